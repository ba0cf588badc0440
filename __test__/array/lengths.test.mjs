// Every kernel against plain JS, at the lengths where its loops and tiles end.

import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { DeviceArray } from 'opencl-napi/array'
import { scope } from '../../index.js'
import { SHAPES, same, sample } from './support.mjs'

for (const { name, context, lengths } of SHAPES) {
  const each = (title, Type, check) =>
    test(title, async () => {
      for (const length of lengths) {
        const data = sample(Type, length, length + 1)
        await scope(() => check(DeviceArray.from(context, data), data))
      }
    })

  describe(name, () => {
    each('a chain of element-wise operations', Float32Array, (x, data) => {
      const indices = DeviceArray.range(context, Uint8Array, data.length)
      return same(
        x.mul(2).add(x.mul(indices)).sub(1),
        data.map((v, i) => 2 * v + v * (i % 256) - 1),
      )
    })

    each('sum and argMax', Int16Array, async (x, data) => {
      assert.equal(
        await x.sum(),
        data.reduce((a, b) => a + b, 0),
      )
      if (data.length > 0) assert.equal(await x.argMax(), data.indexOf(data.reduce((a, b) => Math.max(a, b))))
    })

    each('cumsum, inclusive and exclusive', Uint32Array, async (x, data) => {
      let total = 0
      const sums = data.map((v) => (total += v))
      await same(x.cumsum(), sums)
      await same(
        x.cumsum({ exclusive: true }),
        sums.map((sum, i) => sum - data[i]),
      )
    })

    // The halves of a word are the m and c of a map x => m * x + c, and composing such maps does not commute.
    each('reduce and scan keep the order of the elements', Uint32Array, async (x, data) => {
      const expression = '(a >> 16) * (b >> 16) << 16 | (a * (b >> 16) + b & 0xffff)'
      const compose = (a, b) => ((Math.imul(a >>> 16, b >>> 16) << 16) | ((Math.imul(a, b >>> 16) + b) & 0xffff)) >>> 0
      let total = 0x10000
      const running = data.map((v) => (total = compose(total, v | 0x10000)))
      const maps = x.map('x | 0x10000')
      assert.equal(await maps.reduce(expression, 0x10000), total)
      await same(maps.scan(expression, 0x10000), running)
    })

    each('toSorted', Uint32Array, (x, data) => same(x.toSorted(), data.toSorted()))

    each('argSort is stable', Int16Array, (x, data) => {
      return same(
        x.argSort(),
        Uint32Array.from(data.keys()).sort((a, b) => data[a] - data[b] || a - b),
      )
    })

    each('filter', Int32Array, async (x, data) =>
      same(
        await x.filter('x > k', { k: -5 }),
        data.filter((v) => v > -5),
      ),
    )

    each('gather', Float32Array, (x, data) => {
      const indices = sample(Uint32Array, data.length).map((v) => v % data.length)
      return same(
        x.gather(DeviceArray.from(context, indices)),
        data.map((_, i) => data[indices[i]]),
      )
    })

    each('histogram', Uint8Array, (x, data) => {
      const counts = new Uint32Array(64)
      for (const v of data) counts[v >> 2]++
      return same(x.histogram({ bins: 64, min: 0, max: 256 }), counts)
    })
  })
}
