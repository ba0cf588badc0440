// Compiled, never run: each line holds only if the typings say what the code does.

import type { CLBuffer, CLContext, CLKernel } from 'opencl-napi'
import { Bool, type BoolArray, DeviceArray, Half, type HalfArray } from 'opencl-napi/array'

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

is<Float32Array>()(await floats.mul(2).add(bytes).sin().toArray())
is<Int16Array>()(await bytes.add(bytes.astype(Int8Array)).toArray())
is<Float64Array>()(await longs.sqrt().toArray())
is<Uint8Array>()(await bytes.map('x * k', { k: 2 }).toArray())
is<Float32Array>()(await bytes.map('x * k + y', { k: 2, y: floats }).toArray())
is<Uint32Array>()(await floats.argSort().toArray())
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
is<Float32Array>()(await DeviceArray.from([[1, 2]]).T.toArray())
is<HalfArray>()(await halves.add(bytes).sqrt().toArray())
is<Float32Array>()(await halves.add(floats).toArray())
is<BigUint64Array>()(await bytes.sum({ axis: 0 }).toArray())
is<Float64Array>()(await bytes.std({ axis: 'all', ddof: 1 }).toArray())
const mask = floats.gt(1)
is<BoolArray>()(await mask.bitXor(mask).bitNot().toArray())
is<Int32Array>()(await mask.add(mask).toArray())
is<Int32Array | Float32Array>()(await mask.sub(1).toArray())
is<Int8Array>()(await mask.mul(bytes.astype(Int8Array)).toArray())
is<Int32Array>()(await mask.cumsum().toArray())
is<Uint32Array>()(await bytes.cumsum().toArray())
is<Float32Array>()(await bytes.div(2).toArray())
is<Uint8Array>()(await bytes.floorDiv(2).toArray())
is<number>()(await bytes.reduce((a, b) => a + b, 0, { precision: 'single' }))
is<Uint8Array<ArrayBuffer>>()(await mask.toArray({ into: new Uint8Array(3) }))
export const masks: DeviceArray<Uint8Array>[] = [mask, bytes.astype(Bool), mask.any({ axis: 0 })]
is<Int8Array>()(await floats.map('x', {}, { type: Int8Array }).toArray())
is<Uint32Array>()(await floats.topK(1).indices.toArray())
export const wrapped: DeviceArray<Float32Array>[] = [floats.buffer].map(DeviceArray.wrap)
