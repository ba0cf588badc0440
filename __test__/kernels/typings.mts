// This file is only compiled. Each line under a `@ts-expect-error` must be an error.

import { type CLEvent, defaultContext } from 'opencl-napi'
import { DeviceArray } from 'opencl-napi/array'
import { createKernel, type Shaped } from 'opencl-napi/kernel'

const [floats, ints] = [new Float32Array(4), new Int32Array(4)]
const [buffer, array] = [defaultContext().createBuffer(floats), DeviceArray.from(floats)]

const saxpy = createKernel((t, a: number, x: Float32Array, y: Float32Array) => {
  y[t.x] += a * x[t.local.x] + t.shared(Float32Array, 4)[0] + t.atomicAdd(y, 0, 1)
})
await saxpy.run(4, 2, floats, buffer)
saxpy.runSync({ global: [4], local: 2 }, 2, array, floats)
export const event: CLEvent = saxpy.launch({ global: 4, event: true }, 2, array, buffer)
export const source: string = saxpy.source(2, floats, floats)
// @ts-expect-error: an argument is missing.
await saxpy.run(4, 2, floats)
// @ts-expect-error: the elements have another type.
await saxpy.run(4, 2, floats, ints)
// @ts-expect-error: so have these.
await saxpy.run(4, 2, floats, DeviceArray.from(ints))
// @ts-expect-error: and these.
await saxpy.run(4, 2, floats, defaultContext().createBuffer(ints))
// @ts-expect-error: an array is no number.
await saxpy.run(4, floats, floats, floats)
// @ts-expect-error: a launch takes no host data.
saxpy.launch(4, 2, floats, buffer)

const nested = createKernel((t, { data, size }: { data: Shaped<Float32Array>; size: [number, number] }) => {
  data[t.x] = data.shape[0] * size[1]
})
await nested.run(4, { data: array, size: [1, 2] })
// @ts-expect-error: only a DeviceArray has a shape.
await nested.run(4, { data: floats, size: [1, 2] })

class Point {
  #seen = 0
  constructor(readonly x: number) {}
  twice(): number {
    return 2 * this.x + this.#seen++
  }
}
const ofInstance = createKernel((t, point: Point, out: Float32Array) => {
  out[t.x] = point.twice() * Math.random()
})
await ofInstance.run({ global: 4, seed: 1n }, new Point(1), floats)
// @ts-expect-error: its methods are missing.
await ofInstance.run(4, { x: 1 }, floats)

const untyped = createKernel((t, a, x) => {
  x[t.x] = a
  // @ts-expect-error: a work-item has no w.
  x[t.w] = a
})
await untyped.run(4, 2, buffer)
// @ts-expect-error: it still knows how many arguments there are.
await untyped.run(4, 2)

export const mapped: DeviceArray<Float32Array> = array.map((x, i, { k, table }) => x * k + table[i] + table.shape[0], {
  k: 2,
  table: array,
})
export const bytes: DeviceArray<Uint8Array> = array.map((x) => x > 0, undefined, { type: Uint8Array })
export const total: number = await array.reduce((a, b) => Math.max(a, b), 0)
export const made: DeviceArray<Int32Array> = DeviceArray.generate(Int32Array, [2, 3], (row, column) => row * column)
// @ts-expect-error: there is no such variable.
await array.filter((x, _, variables) => x > variables.limit, { k: 2 })
