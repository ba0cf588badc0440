// Random numbers on the host: the same stream of Philox4x32-10 as opencl/kernels/random.ts gives a device.

import { DOUBLE, FLOAT } from '../../compiler/element-types'
import { cospi, sinpi } from '../../compiler/host/runtime'
import { inChunks } from '../../host/chunks'
import type { Work } from '../../host/queue'
import type { ScalarTerm, Stored, TermOf } from '../schedule/terms'
import type { Workbench } from './workbench'

const BLOCK_BYTES = 16
const STEPS_IN_BLOCK = 128
const FIRST_FACTOR = 0xd251_1f53
const SECOND_FACTOR = 0xcd9e_8d57

/**
 * The high 32 bits of a product whose `low` ones are known, plus about a half, which the caller's `^` cuts off. The product
 * in a double is off by at most 2^11, and the half keeps that error from reaching the whole part.
 */
const highBits = (factor: number, word: number, low: number): number =>
  (factor * (word >>> 0) - (low >>> 0)) * 2 ** -32 + 0.5

/** Puts the four words for a counter into `words`, from `place` on. */
function philox(counter: number, lowKey: number, highKey: number, words: Uint32Array, place: number): void {
  let a = counter | 0
  let b = 0
  let c = 0
  let d = 0
  for (let round = 0; round < 10; round++) {
    const first = Math.imul(FIRST_FACTOR, a)
    const second = Math.imul(SECOND_FACTOR, c)
    const third = highBits(FIRST_FACTOR, a, first) ^ d ^ (highKey + Math.imul(round, 0xbb67_ae85))
    a = highBits(SECOND_FACTOR, c, second) ^ b ^ (lowKey + Math.imul(round, 0x9e37_79b9))
    b = second
    c = third
    d = first
  }
  words[place] = a
  words[place + 1] = b
  words[place + 2] = c
  words[place + 3] = d
}

/** Turns pairs of uniform numbers into normal ones, by Box and Muller's method. */
function makeNormal(numbers: Float32Array | Float64Array): void {
  for (let index = 0; index < numbers.length; index += 2) {
    const radius = Math.sqrt(-2 * Math.log(1 - (numbers[index] as number)))
    const halfTurns = 2 * (numbers[index + 1] as number)
    numbers[index] = radius * cospi(halfTurns)
    numbers[index + 1] = radius * sinpi(halfTurns)
  }
}

export function random(bench: Workbench, { params, inputs }: TermOf<'random'>, out: Stored): Work {
  const seed = BigInt(bench.scalarOf(inputs[0] as ScalarTerm) as number | bigint)
  const lowKey = Number(BigInt.asIntN(32, seed))
  const highKey = Number(BigInt.asIntN(32, seed >> 32n))
  // The size of a block's memory is always a multiple of 16 bytes, so the last counter has room for all of its words.
  const { buffer, length } = bench.blockOf(out).bytes()
  return inChunks(Math.ceil(length / BLOCK_BYTES), STEPS_IN_BLOCK, (start, end) => {
    const words = new Uint32Array(buffer, start * BLOCK_BYTES, 4 * (end - start))
    for (let counter = start; counter < end; counter++) philox(counter, lowKey, highKey, words, 4 * (counter - start))
    if (out.type === FLOAT) {
      const floats = new Float32Array(buffer, words.byteOffset, words.length)
      for (let index = 0; index < floats.length; index++) floats[index] = ((words[index] as number) >>> 8) * 2 ** -24
      if (params.isNormal) makeNormal(floats)
    } else if (out.type === DOUBLE) {
      const doubles = new Float64Array(buffer, words.byteOffset, words.length / 2)
      for (let index = 0; index < doubles.length; index++)
        doubles[index] = (words[2 * index + 1] as number) * 2 ** -32 + ((words[2 * index] as number) >>> 11) * 2 ** -53
      if (params.isNormal) makeNormal(doubles)
    }
  })
}
