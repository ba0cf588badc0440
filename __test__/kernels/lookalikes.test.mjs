// What only looks like one of JavaScript's own arrays or functions behaves as itself in a kernel, or is refused.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { runInNewContext } from 'node:vm'
import fc from 'fast-check'
import { agrees, kernelOf, pointedAt } from './support.mjs'

const sample = (arbitrary, numRuns) => fc.sample(arbitrary, { seed: 26, numRuns })

/** Compares a function of a position and some arguments with JavaScript's results. `agrees` would copy the arguments. */
async function givesSame(text, count, args) {
  const fn = new Function('t', 'out', '...args', `out.set((${text})(t.x, ...args), 16 * t.x)`)
  const [actual, expected] = [0, 1].map(() => new Float64Array(16 * count))
  for (let x = 0; x < count; x++) fn({ x }, expected, ...args)
  await kernelOf(fn).run(count, actual, ...args)
  assert.deepEqual(actual, expected)
}

function refuses(body, argument, place, reason) {
  const run = async () => kernelOf(new Function('t', 'x', 'out', body)).run(1, argument, new Float64Array(1))
  return assert.rejects(run, (error) => {
    assert.match(error.message, reason)
    return error instanceof TypeError && pointedAt(error).startsWith(place)
  })
}

test("a Buffer's searches find bytes, runs of bytes and strings, as Node's do", async () => {
  const text = Buffer.from(sample(fc.constantFrom('a', 'b', '\n', 'é'), 24).join(''))
  const odd = fc.constantFrom(Number.NaN, Infinity, -Infinity, -0.5, 2.5, 97 + 256, 97.9, 195 - 256)
  const numbers = Float64Array.from(sample(fc.oneof(fc.integer({ min: -40, max: 40 }), odd), 400))
  const search = (i, bytes, all) => {
    const [start, byte, run] = [all[i], all[i + 200], bytes.subarray(i % 30, (i % 30) + (i % 4))]
    return [
      ...[byte, run, 'é\n', ''].flatMap((wanted) => [bytes.indexOf(wanted, start), bytes.lastIndexOf(wanted, start)]),
      bytes.indexOf('\n'),
      bytes.lastIndexOf(run),
      bytes.lastIndexOf(97, undefined),
      bytes.subarray(i % 30).includes('ab'),
      (i & 1 ? bytes : new Uint8Array(bytes)).indexOf(byte),
    ]
  }
  await givesSame(search, 200, [text, numbers])
  const find = (t, out) => {
    out[t.x] = text.indexOf('\n', t.x)
  }
  await agrees(find, 20, [new Int32Array(20)], { uses: () => [text] })
  await refuses("out[0] = x.indexOf('6162', 'hex')", text, 'x.indexOf', /takes no encoding/)
})

test('a Buffer is filled as Node fills it, and only some of its copies are Buffers', async () => {
  const copies = (i, bytes) => {
    const [filled, whole] = [bytes.map((byte) => byte), bytes.filter(() => true)]
    filled.fill(i, i & 3, i >> 2)
    whole.fill(9, undefined, 1)
    const others = [whole, bytes.toSorted(), bytes.toReversed(), bytes.with(0, 9)]
    return [filled[0], filled[1], filled[2], whole[2], ...others.map((it) => it.indexOf(256 + 9))]
  }
  await givesSame(copies, 16, [Buffer.of(3, 9, 1)])
  const fill = kernelOf((_, bytes, start, end) => void bytes.fill(1, start, end))
  for (const range of [
    [-1, 2],
    [0, 3],
  ]) {
    assert.throws(() => Buffer.alloc(2).fill(1, ...range), RangeError)
    await assert.rejects(fill.run(1, Buffer.alloc(2), ...range), RangeError)
  }
  await refuses('out[0] = x.constructor === Uint8Array', Buffer.alloc(1), 'x.constructor', /Buffer is not available/)
})

class Matrix extends Float32Array {
  constructor(rows, columns) {
    super(rows * columns)
    for (let index = 0; index < this.length; index++) this[index] = index
  }
  at(row, column) {
    return this[2 * row + column]
  }
  set(row, column, value) {
    this[2 * row + column] = value
  }
}

class Triple extends Array {
  constructor(x = 0, y = x, z = x) {
    super(x, y, z)
  }
}

test('an instance of a subclass of an array gives and takes its elements, whatever its constructor needs', async () => {
  const [table, triple, matrix] = [new Matrix(2, 2), new Triple(1, 2, 3), new Matrix(2, 2)]
  const add = (t, own, list) => {
    own[t.x] += 10 * table[t.x] + Math.max(...list) + (own instanceof Float32Array) + Array.from(triple)[1]
  }
  const kernel = kernelOf(add, { uses: () => [table, triple] })
  // The first run copies its arrays while the kernel is built, and the second does not.
  await kernel.run(4, matrix, triple)
  await kernel.run(4, matrix, triple)
  assert.deepEqual([...matrix], [12, 33, 54, 75])
})

test('runOnHost takes a subclass of an array, and searches one Buffer for another', () => {
  const [pair, out] = [Object.assign(new Triple(1, 2, 3), { length: 2 }), new Int32Array(1)]
  const fn = (t, list, bytes, run, results) => {
    results[t.x] = 100 * list.length + 10 * bytes.indexOf(run) + run[list[0] + t.x]
  }
  kernelOf(fn).runOnHost(1, pair, Buffer.of(1, 2, 3), Buffer.of(2, 3), out)
  assert.equal(out[0], 213)
})

test("the methods of a customized array are not taken for JavaScript's own", async () => {
  const reason = /x is an array with a class or methods of its own/
  await refuses('out[0] = x.at(1, 1)', new Matrix(2, 2), 'x.at', reason)
  await refuses('out[0] = x.filter((v) => v > 5).length', new Triple(1, 2, 3), 'x.filter', reason)
  await refuses('for (const v of x.values()) out[0] += v', new Triple(1), 'x.values', reason)
  await refuses('out[0] = x.constructor === Array', new Triple(1), 'x.constructor', reason)
  await refuses('class Own {} out[0] = x instanceof Own', new Triple(1), 'x instanceof', reason)
  await refuses('let y = out; for (let k = 0; k < x[1]; k++) y = x; y.fill(1)', new Matrix(2, 2), 'y.fill', reason)
  for (const array of [[1], Int32Array.of(1)])
    await refuses('out[0] = x.at(0)', Object.assign(array, { at: () => 7 }), 'x.at', reason)
  const x = new Matrix(2, 2)
  const outer = kernelOf((_, out) => void out.fill(x.at(1, 1)), { uses: () => [x] })
  await assert.rejects(async () => outer.run(1, new Float64Array(1)), reason)
})

test('an array with a length or an iterator of its own is refused', async () => {
  class Vector extends Float32Array {
    get length() {
      return Math.hypot(this[0], this[1])
    }
  }
  const backwards = Object.assign([1, 2], { [Symbol.iterator]: () => [2, 1].values() })
  const first = kernelOf((_, x, out) => void out.fill(x[0]))
  for (const [x, reason] of [
    [Vector.of(300, 400), /has a length of its own/],
    [backwards, /has an iterator of its own/],
  ]) {
    await assert.rejects(async () => first.run(1, x, new Float64Array(1)), reason)
    const outer = kernelOf((_, out) => void out.fill(x[0]), { uses: () => [x] })
    await assert.rejects(async () => outer.run(1, new Float64Array(1)), reason)
  }
})

test("a plain array's method is not borrowed for a typed array, whose own would round", async () => {
  await refuses('out[0] = [].map.call(x, (v) => v / 2)[0]', Int32Array.of(1), '[].map', /must be called on its array/)
  await givesSame((_, x) => [].map.call(x, (v) => v / 2), 1, [[1, 3]])
})

test('a built-in function is known by what it is, under any name and from any realm', async () => {
  const [{ isArray }, { is }, { max: most }] = [Array, Object, Math]
  const { isNaN: converting } = globalThis
  const [foreign, floor, list] = runInNewContext('[Math, Math.floor, [5, 6]]')
  const fn = (t, out) => {
    const tests = [isArray(list), isArray(out), is(-t.x, -0), converting(t.x ? t.x : undefined)]
    out.set([...tests, most(t.x, 0.5), foreign.abs(-t.x), floor(t.x / 2), list.at(t.x & 1)], 8 * t.x)
  }
  await agrees(fn, 3, [new Float64Array(24)], { uses: () => [isArray, is, most, converting, foreign, floor, list] })
})

test('nothing is taken for a built-in because of its name', async () => {
  const { log } = console
  const source = kernelOf((t, out) => void out.fill(log(t.x) ?? 1), { uses: () => [log] }).source(new Float64Array(1))
  assert.doesNotMatch(source, /\blog\(/)
  for (const [other, reason] of [
    [{ sin: new Proxy(Math.sin, { apply: () => 7 }) }, /has no text to compile/],
    [{ __proto__: Math, sin: () => 7 }, /cannot take from outside/],
  ]) {
    const run = async () =>
      kernelOf((t, out) => void out.fill(other.sin(t.x)), { uses: () => [other] }).run(1, new Float64Array(1))
    await assert.rejects(run, reason)
  }
  const withMath = new Function('Math', 'return [(t, out) => { out[0] = Math.abs(-2) }, () => [Math]]')
  const [fn, uses] = withMath({ abs: (x) => 10 * x })
  assert.throws(() => kernelOf(fn), /Math is defined outside the function/)
  await agrees(fn, 1, [new Float64Array(1)], { uses })
})

test('a variable that is not set yet is compared as in JavaScript', async () => {
  const extremes = (i, x) => {
    let most
    let least = null
    for (const value of x.subarray(i)) if (most < value || (most === undefined && value >= -9)) most = value
    for (const value of [x[i], x[0]]) if (!(least <= value)) least = value
    return [most ?? 99, least ?? 99]
  }
  await givesSame(extremes, 4, [Float64Array.of(-1, 7, Number.NaN, -20)])
  await refuses('out[0] = x.wrong < 1', { right: 0 }, 'x.wrong', /needs a number, but gets undefined/)
})
