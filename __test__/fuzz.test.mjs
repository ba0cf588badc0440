import { test } from 'node:test'
import fc from 'fast-check'
import { inputsOf, PARSERS, repeated, repetitionsOf } from './support/fuzz.mjs'

for (const [name, parser] of Object.entries(PARSERS)) {
  test(`the parser of ${name} takes or refuses any input`, () => {
    fc.assert(fc.property(inputsOf(parser), parser.run), { seed: 20_261_227, numRuns: 2000 })
    // scripts/fuzz.mjs checks that time grows in line with size. These find what overflows the stack.
    for (const parts of fc.sample(repetitionsOf(parser), { seed: 20_261_227, numRuns: 20 })) {
      parser.run(repeated(parts, 100_000))
    }
  })
}
