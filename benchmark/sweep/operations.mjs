// Runs a case of the sweep on DeviceArray. sweep_rows.py has the same operations for the peers.

import { scope } from 'opencl-napi'
import { DeviceArray, Half } from 'opencl-napi/array'
import { layerNorm, softmax } from '../layers.mjs'
import { fraction, indices, noise } from '../noise.mjs'
import { complete, measure } from '../timing.mjs'

/** @typedef {import('./cases.mjs').Case} Case */

/** How many elements of a result are compared with the peers'. */
export const PROBES = 64

/** @type {Record<string, (operands: DeviceArray[], options: Case['options']) => DeviceArray>} */
const OPERATIONS = {
  multiplyAdd: ([x, row, column]) => x.mul(row).add(column),
  addTransposed: ([x, y]) => x.T.add(y),
  sum: ([x], { axis = 'all' }) => x.sum({ axis }),
  max: ([x], { axis }) => x.max({ axis }),
  softmax: ([x]) => softmax(x),
  layerNorm: ([x, gain, bias]) => layerNorm(x, { gain, bias }, 1e-5),
  cumsum: ([x], { axis }) => x.cumsum({ axis }),
  sort: ([x], { axis }) => x.toSorted({ axis }),
  argSort: ([x], { axis }) => x.argSort({ axis }),
  gather: ([x, places], { axis }) => x.gather(places, { axis }),
  scatterAdd: ([x, places, values]) => x.scatter(places, values, { combine: 'add' }),
  bincount: ([places, weights], { length }) => places.bincount({ length, weights }),
  setRow: ([x, values], { row }) => x.with(row, values),
  concat: (parts, { axis }) => DeviceArray.concat(parts, { axis }),
  matmul: ([a, b]) => a.matmul(b),
  fft: ([x]) => x.fft(),
  rfft: ([x]) => x.rfft(),
  convolve: ([x, kernel]) => x.convolve(kernel),
}

/**
 * @param {import('./cases.mjs').Operand} operand
 * @param {number} seed
 * @returns {DeviceArray}
 */
function makeOperand({ shape, type, limit }, seed) {
  if (type === 'int32') return DeviceArray.from(indices(shape, seed, limit), { shape })
  const floats = DeviceArray.from(noise(shape, seed), { shape })
  if (type === 'complex64') return DeviceArray.complex(floats, DeviceArray.from(noise(shape, seed + 100), { shape }))
  return type === 'float32' ? floats : floats.astype(type === 'float64' ? Float64Array : Half)
}

/**
 * Reads some elements of a result, the first and the last among them. A complex element gives two numbers.
 * @param {DeviceArray} result
 * @returns {Promise<number[]>}
 */
function probe(result) {
  const places = Array.from({ length: PROBES - 1 }, (_, i) => Math.floor(fraction(i) * result.length))
  return scope(async () => {
    const chosen = result.reshape([-1]).gather([...places, result.length - 1])
    return Array.from(await chosen.toArray(), Number)
  })
}

/**
 * Times a case until its result is in the device's memory.
 * @param {Case} sweepCase
 * @param {import('../timing.mjs').Sampling} sampling
 */
export async function runCase({ operation, operands: descriptions, options }, sampling) {
  const operands = scope(() => descriptions.map((operand, index) => makeOperand(operand, index + 1)))
  const compute = () => scope(() => OPERATIONS[operation](operands, options))
  // The peers set a row in place. Our equivalent is to go on with the new array and release the old one.
  const replace = () => {
    const old = operands[0]
    operands[0] = compute()
    old.release()
    return operands[0].ready()
  }
  try {
    for (const operand of operands) await operand.ready()
    const first = await compute().ready()
    const probes = await probe(first)
    first.release()
    const once = operation === 'setRow' ? replace : () => complete(compute())
    return { probes, time: await measure(once, once, sampling) }
  } finally {
    for (const operand of operands) operand.release()
  }
}
