import assert from 'node:assert/strict'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { test } from 'node:test'
import { root } from '../support/index.mjs'

test('every link between the pages leads to a file', () => {
  const pages = ['README.md', ...readdirSync(join(root, 'docs')).map((name) => join('docs', name))]
  const broken = pages
    .filter((page) => page.endsWith('.md'))
    .flatMap((page) => {
      const prose = readFileSync(join(root, page), 'utf8').replace(/```.*?```|`.*?`/gs, '')
      const targets = [...prose.matchAll(/\]\(([^):#]+)[)#]/g)].map(([, target]) => join(dirname(page), target))
      return targets.filter((target) => !existsSync(join(root, target))).map((target) => `${page}: ${target}`)
    })
  assert.deepEqual(broken, [])
})
