// Generated functions give on the device what they give in JavaScript. scripts/fuzz-kernels.mjs is the long run.

import { test } from 'node:test'
import { context, driver } from '../support/index.mjs'
import { compareWithJavaScript } from './differential.mjs'
import { needsDouble } from './support.mjs'

// Oclgrind builds ten times as fast as the others.
const BATCHES = driver === 'oclgrind' ? 12 : 2

for (const [precision, options] of [
  ['double', needsDouble],
  ['single', {}],
]) {
  test(`generated functions agree with JavaScript bit for bit: ${precision}`, options, async () => {
    for (let batch = 0; batch < BATCHES; batch++) {
      await compareWithJavaScript({
        context,
        seed: 20261227 + 16 * batch,
        count: 16,
        precision,
        checks: batch % 2 === 0,
      })
    }
  })
}
