import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import { root } from '../support/index.mjs'
import { behaviourOf, typesOf, valuesOf } from './surface.mjs'

const released = JSON.parse(readFileSync(new URL('284afd2.json', import.meta.url), 'utf8'))

/** The words of `before` that `now` lacks. Additions are fine. */
function lost(before, now) {
  return Object.entries(before).flatMap(([name, words]) => {
    const kept = new Set(now[name]?.split(' '))
    return words.split(' ').flatMap((word) => (kept.has(word) ? [] : `${name}: ${word}`))
  })
}

test('every export and member of the release 284afd2 is still there', () => {
  assert.deepEqual(lost(released.values, valuesOf(root)), [])
})

test('every type of the release 284afd2 is still there, with its members', async () => {
  assert.deepEqual(lost(released.types, await typesOf(root)), [])
})

test('errors have the classes and codes of the release 284afd2, and objects print the same', async () => {
  assert.deepEqual(await behaviourOf(root), released.behaviour)
})
