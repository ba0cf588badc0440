import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import { root } from '../support/index.mjs'
import { behaviourOf, entryPointsOf, typesOf, valuesOf } from './surface.mjs'

const recordIn = (file) => JSON.parse(readFileSync(new URL(file, import.meta.url), 'utf8'))
const released = recordIn('284afd2.json')
/** The entry points that are newer than that release. */
const added = recordIn('added.json')
const entryPoints = entryPointsOf(root)

/** The words of `before` that `now` lacks. Additions are fine. */
function lost(before, now) {
  return Object.entries(before).flatMap(([name, words]) => {
    const kept = new Set(now[name]?.split(' '))
    return words.split(' ').flatMap((word) => (kept.has(word) ? [] : `${name}: ${word}`))
  })
}

test('the names of every entry point in package.json are recorded', () => {
  for (const kind of ['values', 'types']) {
    const recorded = new Set(Object.keys({ ...released[kind], ...added[kind] }).map((key) => key.split(' ')[0]))
    const missing = entryPoints.map(({ name }) => name).filter((name) => !recorded.has(name))
    assert.deepEqual(missing, [], `added.json lacks the ${kind} of ${missing}; surface.mjs says how to record them`)
  }
})

test('every recorded export and member is still there', () => {
  assert.deepEqual(lost({ ...released.values, ...added.values }, valuesOf(entryPoints)), [])
})

test('every recorded type is still there, with its members', async () => {
  assert.deepEqual(lost({ ...released.types, ...added.types }, await typesOf(entryPoints)), [])
})

test('errors have the classes and codes of the release 284afd2, and objects print the same', async () => {
  assert.deepEqual(await behaviourOf(root), released.behaviour)
})
