// Compiled, never run: each line holds only if the typings say what the code does.

import type { CLBuffer, CLContext, CLKernel } from 'opencl-napi'
import {
  Bool,
  type BoolArray,
  type Complex,
  Complex64,
  type Complex64Array,
  type Complex128Array,
  DeviceArray,
  type Elements,
  Half,
  type HalfArray,
  type Nested,
} from 'opencl-napi/array'
import { cg, eigh, inv, SparseMatrix, solve, svd } from 'opencl-napi/linalg'

type Same<A, B> = (<X>() => X extends A ? 1 : 2) extends <X>() => X extends B ? 1 : 2 ? true : false
declare function is<Expected>(): <Found>(
  value: Found,
  ...proof: Same<Found, Expected> extends true ? [] : [never]
) => void

declare const context: CLContext
declare const kernel: CLKernel

const floats = DeviceArray.from(context, new Float32Array(3))
const bytes = DeviceArray.zeros(context, Uint8Array, 3)
const longs = DeviceArray.range(context, BigInt64Array, 3)

is<DeviceArray<Float32Array>>()(floats.mul(2).add(bytes).sin())
is<DeviceArray<Int16Array>>()(bytes.add(bytes.astype(Int8Array)))
is<DeviceArray<Float64Array>>()(longs.sqrt())
is<DeviceArray<Uint8Array>>()(bytes.map('x * k', { k: 2 }))
is<DeviceArray<Float32Array>>()(bytes.map('x * k + y', { k: 2, y: floats }))
is<DeviceArray<Uint32Array>>()(floats.argSort())
is<CLBuffer<Float32Array>>()((await floats.gather(floats.argSort()).filter('x > y', { y: bytes })).buffer)
is<bigint>()(await longs.add(1n).sum())
is<number>()(await longs.dot(floats))

export const all: DeviceArray[] = [floats, bytes, longs]
kernel.launch(3, floats)

// @ts-expect-error Indices are integers.
floats.gather(floats)
// @ts-expect-error Only a reduction along an axis gives an array.
floats.sum().add(1)

const halves = DeviceArray.from([[1, 2]], { type: Half })
is<DeviceArray<Float32Array>>()(DeviceArray.from([[1, 2]]).T)
is<DeviceArray<HalfArray>>()(halves.add(bytes).sqrt())
is<DeviceArray<Float32Array>>()(halves.add(floats))
is<DeviceArray<BigUint64Array>>()(bytes.sum({ axis: 0 }))
is<DeviceArray<Float64Array>>()(bytes.std({ axis: 'all', ddof: 1 }))
const mask = floats.gt(1)
is<DeviceArray<BoolArray>>()(mask.bitXor(mask).bitNot())
is<DeviceArray<Int32Array>>()(mask.add(mask))
is<DeviceArray<Int32Array | Float32Array>>()(mask.sub(1))
is<DeviceArray<Int8Array>>()(mask.mul(bytes.astype(Int8Array)))
is<DeviceArray<Int32Array>>()(mask.cumsum())
is<DeviceArray<Uint32Array>>()(bytes.cumsum())
is<DeviceArray<Float32Array>>()(bytes.div(2))
is<DeviceArray<Uint8Array>>()(bytes.floorDiv(2))
is<number>()(await bytes.reduce((a, b) => a + b, 0, { precision: 'single' }))
is<Uint8Array<ArrayBuffer>>()(await mask.toArray({ into: new Uint8Array(3) }))
export const masks: DeviceArray<Uint8Array>[] = [mask, bytes.astype(Bool), mask.any({ axis: 0 })]
is<DeviceArray<Int8Array>>()(floats.map('x', {}, { type: Int8Array }))
is<DeviceArray<Uint32Array>>()(floats.topK(1).indices)
export const wrapped: DeviceArray<Float32Array>[] = [floats.buffer].map(DeviceArray.wrap)

// Arithmetic on arrays of one type keeps that type, also where it is a type parameter.
export function blend<T extends Elements>(a: DeviceArray<T>, b: DeviceArray<T>): DeviceArray<T> {
  is<DeviceArray<T>>()(a.add(b))
  return a.mul(2).sub(b).fmax(b).clamp(a, b).floorDiv(b).reshape(-1)
}
export function doubled<T extends Float32Array | Float64Array>(a: DeviceArray<T>): DeviceArray<T> {
  return DeviceArray.concat([a.add(a), a])
}
export const widened = <T extends Elements>(a: DeviceArray<T>): DeviceArray => a.add(floats).add(a)
// @ts-expect-error `T` may be `HalfArray`.
export const narrowed = <T extends Float32Array>(a: DeviceArray<T>): DeviceArray<Float32Array> => a
export const read = <T extends Elements>(a: DeviceArray<T>): Promise<T> => a.toArray()
is<DeviceArray<HalfArray>>()(blend(halves, halves))
is<DeviceArray<Float32Array>>()(mask.sub(1).add(floats))
is<DeviceArray<Float32Array>>()(floats.add(halves))
is<DeviceArray<Float32Array>>()(bytes.clamp(halves, floats))
is<DeviceArray<Uint8Array>>()(bytes.add(mask))

// `Half` and complex arrays are read as floats, but are not arrays of floats.
const complexes = floats.astype(Complex64)
const doubles = floats.astype(Float64Array)
declare function takesFloats(array: DeviceArray<Float32Array>): void
takesFloats(halves.astype(Float32Array))
takesFloats(complexes.real())
// @ts-expect-error The elements have 16 bits.
takesFloats(halves)
// @ts-expect-error The elements are pairs.
takesFloats(complexes)
// @ts-expect-error The elements are pairs.
export const notDoubles: DeviceArray<Float64Array> = doubles.fft()
export const anyType: DeviceArray[] = [halves, complexes, doubles.fft(), mask]
export const eitherType: DeviceArray<Float32Array | HalfArray>[] = [floats, halves]
is<DeviceArray<Complex64Array>>()(floats.add(complexes))
kernel.launch(3, halves)

// Joined arrays have the promoted type.
is<DeviceArray<Float32Array>>()(DeviceArray.concat([floats, floats]))
is<DeviceArray<Float32Array>>()(DeviceArray.concat([bytes, floats]))
is<DeviceArray<Float32Array>>()(DeviceArray.concat([halves, floats]))
is<DeviceArray<HalfArray>>()(DeviceArray.concat([halves, bytes]))
is<DeviceArray<Int16Array>>()(DeviceArray.stack([bytes, bytes.astype(Int8Array)], { axis: 1 }))
is<DeviceArray<Complex64Array>>()(DeviceArray.stack([floats, complexes]))
is<DeviceArray<Complex128Array>>()(DeviceArray.concat([complexes, doubles]))
is<DeviceArray<BoolArray>>()(DeviceArray.stack([mask, mask]))
is<DeviceArray<Uint8Array>>()(DeviceArray.stack([mask, bytes]))

// Nested results can be indexed as they are, or have the stated number of axes.
const rows = await floats.toNested()
export const corner: number = rows[0][1] + rows.length
export const table: number[][] = rows
export const nested: Nested<number> = rows
// @ts-expect-error The elements are numbers.
export const words: string[] = rows
is<number[][]>()(await floats.toNested<2>())
is<bigint>()(await longs.toNested<0>())
is<Complex[]>()(await complexes.toNested<1>())

// Results on the host lie in an `ArrayBuffer`.
is<Float32Array<ArrayBuffer>>()(await floats.toArray())
is<BigInt64Array<ArrayBuffer>>()(await longs.toArray())
export const image = new ImageData(await bytes.astype(Uint8ClampedArray).toArray(), 1)
export const blob = new Blob([
  await floats.toArray(),
  await halves.toArray(),
  await mask.toArray(),
  await all[0].toArray(),
])
export const halvesOnHost: HalfArray = await halves.toArray()
export const complexesOnHost: Float32Array<ArrayBuffer> = await complexes.toArray()

is<[DeviceArray<Float32Array>, DeviceArray<Uint8Array>]>()(await DeviceArray.ready(floats, bytes))
is<DeviceArray<HalfArray>>()(await halves.ready())
// @ts-expect-error Each array is an argument of its own.
DeviceArray.ready([floats, bytes])

is<DeviceArray<Float32Array>>()(DeviceArray.onesLike(floats).maximum(0).mT.softmax({ axis: -1 }))
is<DeviceArray<Uint32Array>>()(DeviceArray.einsum('i,i', bytes, bytes))
is<DeviceArray<Float32Array>>()(DeviceArray.einsum('i,i', bytes, floats))
is<[DeviceArray<Float32Array>, DeviceArray<Uint8Array>]>()(DeviceArray.meshgrid([floats, bytes]))
is<DeviceArray<Float32Array>>()(DeviceArray.fftFreq(8))
is<DeviceArray<Float64Array>>()(DeviceArray.rfftFreq(context, 8, { type: Float64Array }))
is<DeviceArray<Float32Array>>()(floats.fft().norm({ axis: 0 }))
is<DeviceArray<Float32Array>>()(bytes.interp([0, 255], [0, 1]))
is<number>()(await floats.mean({ skipNaN: true }))
is<DeviceArray<Float32Array>>()(floats.mean({ axis: 0, skipNaN: true }))
is<number[]>()(await floats.quantile([0.1, 0.9]))
is<DeviceArray<Uint32Array>>()((await floats.unique({ inverse: true })).inverse)
// @ts-expect-error: there is an inverse only on request.
;(await floats.unique()).inverse

// Linear algebra

declare const wholes: DeviceArray<Int32Array>
declare const waves: DeviceArray<Complex64Array>
is<DeviceArray<Float32Array>>()(inv(halves))
is<DeviceArray<Float64Array>>()(solve(wholes, wholes))
is<DeviceArray<Complex64Array>>()(solve(waves, halves))
is<DeviceArray<Float32Array>>()(svd(waves).s)
is<{ values: DeviceArray<Float32Array> }>()(eigh(waves, { vectors: false }))
const sparse = SparseMatrix.fromEntries({ rows: [0], columns: wholes, values: [1], shape: [1, 1] })
is<DeviceArray<Complex64Array>>()(sparse.T.matmul(waves))
is<SparseMatrix<Float64Array>>()(await SparseMatrix.load('a.mtx', { type: Float64Array }))
is<DeviceArray<Complex64Array>>()((await cg(sparse, waves, { precondition: (r) => r.div(2) })).x)
// @ts-expect-error: only gmres restarts
await cg(sparse, waves, { restart: 3 })
