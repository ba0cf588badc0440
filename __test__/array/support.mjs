// Data, lengths and oracles for the tests of DeviceArray.

import assert from 'node:assert/strict'
import { DeviceArray } from 'opencl-napi/array'
import { createKernel } from 'opencl-napi/kernel'
import { backendFor } from '../../dist/array/api/call.js'
import { backendOf } from '../../dist/array/opencl/backend.js'
import { CLContext } from '../../index.js'
import { context, device, driver, isOnHost } from '../support/index.mjs'

export const isSimulated = driver === 'oclgrind'
export const INTEGERS = [
  Int8Array,
  Uint8Array,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  BigInt64Array,
  BigUint64Array,
]
export const FLOATS = isOnHost || device.doubleFpConfig.length > 0 ? [Float32Array, Float64Array] : [Float32Array]
export const TYPES = [...INTEGERS, ...FLOATS]
export const PRIME = isSimulated ? 9001 : 1_000_003

export const from = (data) => DeviceArray.from(context, data)
export const isBig = (Type) => Type.name.startsWith('Big')
export const isFloat = (Type) => Type.name.startsWith('Float')

/** A context whose arrays take the device for one with these `facts`, so that every driver runs the other paths too. The host has one path. */
export function contextWith(facts, options) {
  if (isOnHost) return undefined
  const own = new CLContext(device, options)
  backendOf('test', own, facts)
  return own
}

export const profileOf = (own) => backendFor('test', own).profile

const around = (...sizes) => sizes.flatMap((size) => [size - 1, size, size + 1])
const { isSerial, hasWarps } = profileOf(context)

/** A vector, a team, a group and the tiles; or a serial device's lanes and its shortest run. */
function lengthsFor(serial) {
  return [
    0,
    1,
    2,
    ...(serial ? around(16, 16_384) : around(4, 32, 256, 1024, 4096, ...(hasWarps ? [6144, 8192] : []))),
    PRIME,
  ]
}

/** The device's own kernels first, then those that other devices would get. */
export const SHAPES = [
  { name: 'own kernels', context, lengths: lengthsFor(isSerial) },
  {
    name: isSerial ? 'kernels for GPUs' : 'kernels for CPUs',
    context: contextWith({ isSerial: !isSerial }),
    lengths: isSimulated ? [17, 16_385] : lengthsFor(!isSerial),
  },
  ...(hasWarps
    ? [{ name: 'kernels without PTX', context: contextWith({ hasWarps: false }), lengths: lengthsFor(false) }]
    : []),
].slice(0, isOnHost ? 1 : undefined)

/** Enough to have several groups and a ragged end. */
export const SOME = isSimulated ? 4099 : 50_021

/** Repeatable data. Integers take every value; floats are eighths from -128 to 128, so that their sums are exact. */
export function sample(Type, length, seed = 1) {
  const words = new Uint32Array(2 * length)
  let state = Math.imul(seed, 0x9e3779b9) | 1
  for (let index = 0; index < words.length; index++) {
    state ^= state << 13
    state ^= state >>> 17
    state ^= state << 5
    words[index] = state
  }
  if (!isFloat(Type)) return new Type(words.buffer, 0, length)
  return new Type(length).map((_, index) => ((words[index] >>> 21) - 1024) / 8)
}

/** The values at which arithmetic and ordering go wrong. */
export function edges(Type) {
  if (isFloat(Type)) return Type.of(0, -0, 1, -1, 0.5, -2.5, 3e9, -3e9, 2 ** 63, 1e20, -3e38, Infinity, -Infinity, NaN)
  const top = 1n << BigInt(8 * Type.BYTES_PER_ELEMENT - 1)
  return stored(Type, [0n, 1n, -1n, 2n, 7n, -7n, top - 1n, top, top + 1n])
}

/** Numbers or bigints, as a typed array stores them. */
export function stored(Type, values) {
  return Type.from(values, (value) => {
    if (isBig(Type)) return typeof value === 'bigint' ? value : Number.isFinite(value) ? BigInt(Math.trunc(value)) : 0n
    return typeof value === 'bigint' && !isFloat(Type) ? Number(BigInt.asIntN(32, value)) : Number(value)
  })
}

/** Compares types and elements, telling -0 from 0 but no NaN from another, and names the first difference. */
export async function same(array, expected, label = '') {
  const actual = await array.toArray()
  const place = `${expected.constructor.name}(${expected.length}) ${label}`
  assert.deepEqual([actual.constructor, actual.length], [expected.constructor, expected.length], place)
  const index = expected.findIndex((value, at) => !Object.is(value, actual[at]))
  assert.equal(actual[index], expected[index], `${place}: [${index}] is ${actual[index]}, not ${expected[index]}`)
}

/** The names of the kernels that `work` ran, without their numbers in their programs. The host gives none. */
export async function kernelsOf(work, own = context) {
  if (isOnHost) return void (await work())
  const trace = own.startTrace()
  await work()
  const { traceEvents } = await trace.stop()
  return traceEvents.filter((event) => event.cat === 'ndrange-kernel').map((event) => event.name.replace(/_\d+$/, ''))
}

/** A new context, and a list to which the OpenCL C of each of its programs is added when it is built. */
export function contextWithSources(t, facts = {}) {
  const own = contextWith(facts)
  const sources = []
  for (const name of own ? ['buildProgram', 'buildProgramSync'] : []) {
    const build = own[name]
    t.mock.method(own, name, (text, options) => {
      sources.push(text)
      return build.call(own, text, options)
    })
  }
  return [own, sources]
}

const filling = createKernel((t, array, value) => {
  array[t.x] = value
})

/** Overwrites an array's memory: through its buffer, or on the host with a kernel. */
export const overwrite = (array, value) =>
  array.onHost ? filling.launch(array.length, array, value) : array.buffer.fill(value)
