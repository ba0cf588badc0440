// Classes, objects that may be null, and functions as values.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { agrees, kernelOf, pointedAt } from './support.mjs'

class Vector {
  static ORIGIN = new Vector(0, 0)
  constructor(x, y) {
    this.x = x
    this.y = y
  }
  add(other) {
    this.x += other.x
    this.y += other.y
    return this
  }
  plus(other) {
    return new Vector(this.x + other.x, this.y + other.y)
  }
  get size() {
    return Math.sqrt(this.x * this.x + this.y * this.y)
  }
  static along(angle) {
    return new this(angle, -angle)
  }
}

class Weighted extends Vector {
  #weight = 2
  set weight(value) {
    this.#weight = value
  }
  get size() {
    return this.#scaled(super.size)
  }
  #scaled(value) {
    return value * this.#weight
  }
}

const DATA = Float32Array.of(5, 3, 8, 1, 9, 2, 7, 4)
const results = (count) => new Float64Array(count)

test('a class from outside has its methods, accessors, static members, private names and parent', async () => {
  const fn = (t, out) => {
    const first = new Vector(1, 1)
    const second = first.add(new Vector(2, 3))
    second.x += t.x
    const heavy = Weighted.along(t.x)
    if (t.x & 1) heavy.weight = 10
    const any = t.x & 2 ? heavy : first
    any.add(Vector.ORIGIN.plus(first))
    out.set([first.size, heavy.size, any.size, Number(any instanceof Weighted), Number(any === second)], 5 * t.x)
  }
  const [out] = await agrees(fn, 4, [results(20)], { uses: () => [Vector, Weighted] })
  assert.deepEqual([...out.subarray(0, 5)], [10, 0, 10, 0, 1])
})

test('a constructor function with a prototype, and an object with methods, work as classes do', async () => {
  function Counter(first) {
    this.count = first
  }
  Counter.prototype.step = function (by) {
    this.count += by
    return this
  }
  const settings = {
    scale: 3,
    scaled(value) {
      return value * this.scale
    },
  }
  const fn = (t, out) => {
    const own = {
      value: t.x,
      get twice() {
        return 2 * this.value
      },
      raise() {
        this.value++
      },
    }
    own.raise()
    out[t.x] = settings.scaled(new Counter(t.x).step(own.twice).step(1).count)
  }
  await agrees(fn, 4, [results(4)], { uses: () => [Counter, settings] })
})

test('instances are arguments, with their methods, and are compiled once for all values', async () => {
  const fn = (t, a, b, out) => {
    out[t.x] = a.plus(b).size + (a === b ? 100 : 0) + t.x
  }
  const [a, b] = [new Vector(1.5, 2.5), new Vector(0.1, 7.5)]
  await agrees(fn, 2, [a, b, results(2)])
  await agrees(fn, 2, [a, a, results(2)])
  const [kernel, out] = [kernelOf(fn), results(1)]
  assert.equal(kernel.source(a, b, out), kernel.source(b, a, out))
  kernel.runOnHost(1, a, a, out)
  assert.equal(out[0], 100 + Math.sqrt(34))
  const changing = kernelOf((_, own, sizes) => {
    sizes[0] = own.add(own).size
  })
  await assert.rejects(changing.run(1, a, out), /own comes from outside the function, and cannot be changed/)
  const sizing = kernelOf((_, own, sizes) => {
    sizes[0] = own.size
  })
  await assert.rejects(sizing.run(1, new Weighted(1, 2), out), /private fields/)
})

test("two names for one object see each other's writes, through conditions, loops and lists", async () => {
  const fn = (t, data, out) => {
    const all = [new Vector(1, 0), new Vector(2, 0), new Vector(3, 0)]
    let [current, previous] = all
    for (let k = 0; k <= t.x; k++) {
      previous = current
      if (data[k] > 4) current = new Vector(k, current.y)
      else if (data[k] > 2) current = all[k % 3]
      current.y += 1
      previous.x += 10
    }
    out.set(
      [...all, current, previous].map(({ x, y }) => 100 * x + y),
      6 * t.x,
    )
    out[6 * t.x + 5] = Number(current === previous)
  }
  await agrees(fn, 8, [DATA, results(48)], { uses: () => [Vector] })
})

test('an object or a number may be null or undefined', async () => {
  const fn = (t, data, out) => {
    let best = null
    let last
    let rises = 0
    for (let index = 0; index < t.x; index++) {
      const distance = Math.abs(data[index] - 2.5)
      if (data[index] < 5 && (best === null || distance < best.distance)) best = { distance, index }
      if (index > 1 && data[index] > last) rises++
      last = data[index]
    }
    const { index = -2, missing = 4 } = best ?? {}
    out.set([best?.index ?? -1, index + missing, last, last + 1, rises, typeof last === 'number' ? 1 : 0], 6 * t.x)
  }
  await agrees(fn, 9, [DATA, results(54)])
})

test('a field of null, and a throw, end the work-item with an error that shows the line', async () => {
  const positive = (value) => {
    if (value <= 0) throw new Error(`not positive: ${value}`)
    return value
  }
  for (const barrier of ['', 't.barrier();']) {
    const body = `const own = t.x === bad ? null : { value: positive(t.x - least) }\nconst { value } = own; ${barrier} out[t.x] = value`
    const kernel = kernelOf(new Function('t', 'bad', 'least', 'out', body), { uses: () => [positive] })
    const [range, out] = [{ global: 4, local: 4 }, new Int32Array(4)]
    await kernel.run(range, 9, -1, out)
    assert.deepEqual([...out], [1, 2, 3, 4])
    await assert.rejects(
      kernel.run(range, 2, -2, out),
      (error) => error instanceof RangeError && /is null or undefined/.test(error.message),
    )
    assert.equal(out[2], 3)
    await assert.rejects(
      kernel.run(range, 9, 0, out),
      (error) => /not positive/.test(error.message) && pointedAt(error).startsWith('throw'),
    )
  }
  const unchecked = kernelOf((t, out) => void out.set([positive(t.x)]), { uses: () => [positive], checks: false })
  await assert.rejects(unchecked.run(1, new Int32Array(1)), /not positive/)
})

test('functions are values: callbacks, closures with their tables, choices, and calls to a constant depth', async () => {
  const lookup = (values) => {
    const table = Float32Array.from(values, (it) => it / 3)
    return (index) => table[index % table.length]
  }
  const [thirds, others] = [lookup([1, 2, 3]), lookup([7, 8])]
  const repeat = (count, step, first) => {
    let value = first
    for (let k = 0; k < count; k++) value = step(value, k)
    return value
  }
  const power = (base, exponent) => (exponent === 0 ? 1 : base * power(base, exponent - 1))
  const fn = (t, out) => {
    const table = t.x & 1 ? thirds : others
    const steps = []
    for (let k = 1; k <= 3; k++) steps.push((value) => value + k)
    const nested = repeat(t.x, (sum, k) => repeat(k, (inner) => inner + table(k), sum), 0)
    out[t.x] = steps[t.x % 3](nested) + power(t.x, 3) + Math.max.apply(null, [t.x, 2])
  }
  await agrees(fn, 6, [results(6)], { uses: () => [thirds, others, repeat, power] })
})

test("a helper's scratch is each work-item's own, and state that would carry over or be lost is refused", async () => {
  const { mixed, counted, recorded, sometimes } = (() => {
    const [spare, pair, tally, record] = [new Vector(0, 0), new Float32Array(2), { count: 0 }, new Int32Array(4)]
    return {
      mixed(a, b) {
        for (let k = 0; k < 2; k++) pair[k] = a / (k + 3)
        spare.x = pair[0]
        spare.y = pair[b & 1]
        return spare.size
      },
      counted: () => ++tally.count,
      recorded: (k) => (record[k] = 1),
      sometimes(k) {
        if (k > 1) pair[0] = k
        return pair[0]
      },
    }
  })()
  const calling = (helper) => [(t, out) => void out.set([helper(t.x, t.x)], t.x), { uses: () => [helper] }]
  await agrees(calling(mixed)[0], 4, [results(4)], calling(mixed)[1])
  for (const [helper, message] of [
    [counted, /tally .* could read what another work-item has left/],
    [sometimes, /pair .* could read what another work-item has left/],
    [recorded, /record comes from outside the function, and cannot be changed/],
  ])
    await assert.rejects(kernelOf(...calling(helper)).run(4, results(4)), message)
  const own = new Vector(0, 0)
  const visible = (t, out) => {
    own.x = t.x
    out[0] = own.x
  }
  await assert.rejects(kernelOf(visible, { uses: () => [own] }).run(1, results(1)), /own comes from outside/)
})

test("what a method names is copied at createKernel, as the kernel's own names are", async () => {
  let factor = 2
  const table = [1, 2]
  class Scaler {
    static offset = 1
    scale(value) {
      return value * factor + table[1] + Scaler.offset
    }
  }
  const kernel = kernelOf((_, out) => void out.fill(new Scaler().scale(10)), { uses: () => [Scaler] })
  factor = table[1] = Scaler.offset = 0
  const out = results(1)
  await kernel.run(1, out)
  assert.equal(out[0], 23)
})

test("Object.assign, Object.is, charCodeAt, and a class's own values() give what they give in JavaScript", async () => {
  const fn = (t, x, out) => {
    class Pair {
      constructor(first) {
        Object.assign(this, { first, second: 2 }, t.x > 2 ? { second: 5 } : null)
      }
      values() {
        return [this.first, this.second]
      }
    }
    const [row, item] = [out.subarray(4 * t.x), x[t.x]]
    for (const value of new Pair(t.x).values()) row[0] = 10 * row[0] + value
    row[1] = Object.is(item, -0) + 2 * Object.is(item, Number.NaN) + 4 * Object.is(item, 0) + 8 * Object.is(x, x)
    row[2] = 'ACGT'.charCodeAt(item) + 'ACGT'.length
    row[3] = Math.max.apply(null, x.subarray(t.x))
  }
  await agrees(fn, 6, [Float32Array.of(Number.NaN, -0, 0, 4, 2.5, -1), new Float32Array(24)])
})
