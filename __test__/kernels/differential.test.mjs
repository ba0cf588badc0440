// Generated functions give on the device what they give in JavaScript. scripts/fuzz-kernels.mjs is the long run.

import { test } from 'node:test'
import { context, driver } from '../support/index.mjs'
import { compareWithJavaScript } from './differential.mjs'
import { contextPosedWith } from './support.mjs'

// Oclgrind builds ten times as fast as the other drivers, and the host has no build.
const BATCHES = driver === 'host' ? 30 : driver === 'oclgrind' ? 12 : 2

const NO_DOUBLES = { doubleFpConfig: [], singleFpConfig: [] }

for (const [name, precision, posed] of [
  ['double', 'double'],
  ['single', 'single'],
  ...(driver === 'host' ? [] : [['doubles in software', 'double', NO_DOUBLES]]),
]) {
  test(`generated functions agree with JavaScript bit for bit: ${name}`, async () => {
    for (let batch = 0; batch < (posed ? BATCHES / 2 : BATCHES); batch++) {
      await compareWithJavaScript({
        context: posed ? contextPosedWith(posed) : context,
        seed: 20261227 + 16 * batch,
        count: 16,
        precision,
        checks: batch % 2 === 0,
      })
    }
  })
}

for (const [kind, what, count, first] of [
  ['arrays', 'plain arrays that grow, shrink and have holes', 4, 20270101],
  ['tables', 'arrays of rows or objects', 1, 10],
]) {
  test(`generated functions with ${what} agree with JavaScript`, async () => {
    for (let batch = 0; batch < (driver === 'host' ? 12 : driver === 'oclgrind' ? 3 : 1); batch++)
      await compareWithJavaScript({
        context,
        seed: first + count * batch,
        count,
        precision: 'double',
        checks: batch % 3 !== 2,
        kind,
      })
  })
}

test('generated functions with classes, nulls, arrays and functions as values agree with JavaScript', async () => {
  for (let batch = 0; batch < (driver === 'host' ? 20 : 2); batch++) {
    const precision = batch % 2 === 0 ? 'double' : 'single'
    await compareWithJavaScript({
      context,
      seed: 20261231 + 8 * batch,
      count: 8,
      precision,
      checks: batch % 3 !== 2,
      kind: 'objects',
    })
  }
})
