import assert from 'node:assert/strict'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { root } from '../support/index.mjs'

const names = (text, pattern) => new Set(Array.from(text.matchAll(pattern), (match) => match[1]))
const page = readFileSync(join(root, 'docs/coverage.md'), 'utf8')

test('the coverage page has every function of cl.h, and no other', () => {
  const header = names(readFileSync('/usr/include/CL/cl.h', 'utf8'), /^\s*(cl[A-Z]\w+)\s*\(/gm)
  assert.deepEqual([...names(page, /`(cl[A-Z]\w+)`/g)].sort(), [...header].sort())
})

test('the addon calls every function that the page lists as exposed', () => {
  const files = readdirSync(join(root, 'src'), { recursive: true }).filter((name) => name.endsWith('.rs'))
  const source = files.map((name) => readFileSync(join(root, 'src', name), 'utf8')).join('\n')
  const called = names(source, /(?:call|create|invoke)!\(\s*(cl\w+)/g)
  const exposed = names(page.slice(0, page.indexOf('## Done another way')), /`(cl[A-Z]\w+)`/g)
  // opencl3's types release their objects themselves, and lifecycle/faults.test.mjs counts those calls.
  assert.deepEqual(
    [...exposed].filter((name) => !called.has(name) && !name.startsWith('clRelease')),
    [],
  )
})
