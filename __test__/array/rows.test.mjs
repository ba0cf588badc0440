// The kernels that a team or a group of a GPU runs on whole rows, at the lengths where their layout changes.

import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { DeviceArray } from 'opencl-napi/array'
import { context, driver } from '../support/index.mjs'
import { edges, isSimulated, profileOf, SHAPES, same, sample } from './support.mjs'

/** Drivers for CPUs take seconds to build each kernel with barriers, so they get fewer cases. */
const isQuick = driver === 'nvidia'
const rowsOf = (data, width) =>
  Array.from({ length: data.length / width }, (_, row) => data.slice(row * width, (row + 1) * width))
const joined = (Type, rows) => Type.from(rows.flatMap((row) => [...row]))

const gpuShapes = SHAPES.filter((it) => !profileOf(it.context).isSerial)
if (gpuShapes.length === 0) test('kernels for GPUs', { skip: 'the host does not run them' })

for (const { name, context: own } of gpuShapes) {
  describe(name, () => {
    const matrix = (data, width) => DeviceArray.from(own, data, { shape: [data.length / width, width] })

    test('a scan along rows is that of each row', async () => {
      const long = isSimulated ? [] : [40_000, 70_001]
      for (const width of [31, 32, 33, 100, 1023, 1025, 2048, 2052, ...long]) {
        const data = sample(Int32Array, (width > 2000 ? 2 : 9) * width, width)
        const running = (row, isExclusive) => {
          let total = 0
          return row.map((item) => {
            total = (total + item) | 0
            return isExclusive ? total - item : total
          })
        }
        for (const exclusive of [false, true]) {
          const expected = joined(
            Int32Array,
            rowsOf(data, width).map((row) => running(row, exclusive)),
          )
          await same(matrix(data, width).cumsum({ axis: 1, exclusive }), expected, `${width} ${exclusive}`)
        }
      }
    })

    test('a sort along rows is stable, and puts NaN last and -0 first', async () => {
      const cases = [
        [Float32Array, [129, 256]],
        ...(isQuick
          ? [
              [Float32Array, [257, 1500, 3000, 4096, 4097]],
              [Float64Array, [700, 2048, 2049]],
              [Uint8Array, [4000]],
              [Int16Array, [999]],
            ]
          : isSimulated
            ? [[Uint8Array, [2100]]]
            : []),
      ]
      for (const [Type, widths] of cases) {
        for (const width of widths) {
          const data = sample(Type, 3 * width, width)
          data.set(edges(Type), width - 7)
          const rows = rowsOf(data, width)
          const order = (row) => {
            const sorted = row.toSorted()
            const taken = new Set()
            return Array.from(sorted, (item) => {
              const column = row.findIndex((other, at) => Object.is(other, item) && !taken.has(at))
              return taken.add(column) && column
            })
          }
          await same(
            matrix(data, width).toSorted({ axis: 1 }),
            joined(
              Type,
              rows.map((row) => row.toSorted()),
            ),
            `${width}`,
          )
          await same(matrix(data, width).argSort({ axis: 1 }), joined(Uint32Array, rows.map(order)), `${width}`)
        }
      }
    })
  })
}

test('a real transform of an even length is the first half of the complex one', async () => {
  const shapes = [[[256], 0], [[3, 514], 1], [[600, 5], 0], ...(isSimulated ? [] : [[[20_000], 0]])]
  for (const [shape, axis] of isQuick ? shapes : shapes.slice(2)) {
    const x = DeviceArray.from(
      context,
      sample(
        Float32Array,
        shape.reduce((a, b) => a * b),
      ),
      { shape },
    )
    const half = shape[axis] / 2
    const actual = x.rfft({ axis })
    const expected = x.fft({ axis }).pick(...Array(axis).fill([]), [0, half + 1])
    assert.deepEqual(actual.shape, expected.shape)
    assert.ok((await actual.sub(expected).abs().max()) < 1e-6 * (await expected.abs().max()), String(shape))
    assert.equal(await actual.imag().gather([0, half], { axis }).abs().max(), 0)
  }
})
