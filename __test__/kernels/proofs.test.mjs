// Checks that are made once before a launch find all that the checks in each work-item would.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Random } from 'fast-check'
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus'
import { context, driver, needsDevice } from '../support/index.mjs'
import { kernelOf } from './support.mjs'

const saxpy = (t, a, x, y) => {
  y[t.x] += a * x[t.x]
}

test('indices that follow from the range, the arguments and counters leave no check in the kernel', () => {
  const x = new Float32Array(4)
  const kernels = [
    saxpy,
    (t, width, image, out) => {
      if (t.x === 0 || t.y === 0 || t.x >= width - 1 || t.y === t.size.y - 1) return
      for (let dy = -1; dy <= 1; dy++)
        for (let dx = -1; dx <= 1; dx++) out[t.y * width + t.x] += image[(t.y + dy) * width + t.x + dx]
    },
    (t, n, a, b) => {
      for (let k = 0; k < n; k++) b[t.y * n + t.x] += a[t.y * n + k] * a[k * n + t.x]
    },
    (t, n, a, b) => {
      b[t.x] =
        a[Math.min(Math.max(Math.floor(a[t.x]) | 0, 0), n - 1)] + a.subarray(t.x).reduce((sum, it) => sum + it, 0)
    },
    (t, _, a, b) => {
      let best = 0
      for (let first = 0; first + 2 <= a.length; first += 2) if (a[first + 1] > a[best + 1]) best = first
      b.set([a[best], a[best + 1]], 2 * t.x)
    },
  ]
  for (const fn of kernels) assert.doesNotMatch(kernelOf(fn).source(4, x, x), /failure/, String(fn))
  const gather = (t, places, a) => {
    a[t.x] = a[places[t.x]]
  }
  assert.equal(
    kernelOf(gather)
      .source(new Int32Array(1), x)
      .match(/in_range_long\(first_failure/g).length,
    1,
  )
})

test('a launch that is like the last one is still tested', needsDevice, async () => {
  const kernel = kernelOf((t, shift, x) => {
    x[t.x + shift] = 1
  })
  for (const [range, shift] of [
    [5, 1],
    [3, 2],
    [{ global: 3, offset: 1 }, 1],
  ]) {
    const x = context.createBuffer(Int32Array, 4)
    for (let turn = 0; turn < 3; turn++) kernel.launch(3, 1, x)
    await x.read()
    kernel.launch(range, shift, x)
    await assert.rejects(x.read(), /is out of range for x/)
  }
})

/** A kernel that adds up the elements at indices near the ends of `x`, under conditions that may or may not guard them. */
function randomKernel(seed) {
  const random = new Random(xoroshiro128plus(seed))
  const pick = (...items) => items[random.nextInt(0, items.length - 1)]
  const names = ['t.x', 't.y', 't.size.x', 'a', 'b', 'x.length', '1', '2']
  const number = (depth) => {
    if (depth === 0) return pick(...names, ...names.slice(8), 't.x')
    const [p, q] = [number(depth - 1), number(pick(0, depth - 1))]
    const quotient = `Math.${pick('floor', 'ceil', 'trunc')}(${p} / ${pick('a', 3)})`
    const bits = `(${p} ${pick('>> 1', '<< 1', '& 5', '| 0', '% a', `& ${q}`, '>>> 1')})`
    return pick(
      `(${p} + ${q})`,
      `(${p} - ${q})`,
      `(${p} * ${q})`,
      `Math.${pick('min', 'max')}(${p}, ${q})`,
      quotient,
      bits,
      `Math.abs(${p})`,
      p,
    )
  }
  const comparison = () =>
    `${number(pick(0, 0, 1))} ${pick('<', '<=', '>', '>=', '===', '!==')} ${number(pick(0, 0, 1))}`
  const condition = () =>
    pick(comparison(), `${comparison()} ${pick('&&', '||')} ${comparison()}`, `!(${comparison()})`)
  const statement = (depth) => {
    const [name, index] = [`v${names.length}`, number(pick(0, 1, 2))]
    const within = (write) => {
      names.push(name)
      const text = write(statement(depth - 1))
      names.pop()
      return text
    }
    if (depth === 0) return pick(`sum += x[${index}];`, `if (${index} ${pick('<', '<=')} x.length) sum += x[${index}];`)
    const [test, other] = [condition(), number(1)]
    return pick(
      () => `if (${test}) { ${statement(depth - 1)} } else { ${pick('', statement(depth - 1))} }`,
      () =>
        within(
          (body) =>
            `{ let ${name} = ${index}; for (let k = ${pick(0, 1)}; k + ${pick(1, 2)} <= ${pick('x.length', 'a')}; k++) { ${pick('', body)} if (${test}) ${name} = k } ${body} }`,
        ),
      () => `if (${test}) return; ${statement(depth - 1)}`,
      () => within((body) => `{ let ${name} = ${index}; if (${test}) ${name} = ${other}; ${body} }`),
      () =>
        within(
          (body) =>
            `for (let ${name} = ${pick(0, 'b', 't.x')}; ${name} ${pick('<', '<=')} a; ${name}++) { ${pick('', `if (${test}) ${name}++;`)} ${body} }`,
        ),
      () =>
        within(
          (body) =>
            `for (let ${name} = ${pick('a', 'x.length - 1')}; ${name} >= ${pick(0, 'b')}; ${name}--) { ${body} if (${test}) break }`,
        ),
    )()
  }
  return new Function('t', 'a', 'b', 'x', 'out', `let sum = 0; ${statement(pick(1, 2, 3))}; if (sum < 0) out[0] = 1`)
}

test('generated kernels fail just when JavaScript would read out of range', needsDevice, async () => {
  const outcomes = new Set()
  for (let seed = 0; seed < Number(process.env.OPENCL_NAPI_PROOFS ?? (driver === 'oclgrind' ? 60 : 6)); seed++) {
    const fn = randomKernel(seed)
    const kernel = kernelOf(fn)
    for (const [width, a, b, length] of [
      [3, 2, 1, 40],
      [4, 3, 2, 4],
      [5, 4, 1, 5],
      [2, 5, 3, 6],
      [4, 1, 4, 3],
      [6, 6, 6, 12],
    ]) {
      let isOutside = false
      const x = new Proxy(new Int32Array(length), {
        get(array, key) {
          isOutside ||= array[key] === undefined
          return array[key]
        },
      })
      for (let id = 0; id < 2 * width; id++)
        fn({ x: id % width, y: id >= width ? 1 : 0, size: { x: width } }, a, b, x, [0])
      const error = await kernel.run([width, 2], a, b, new Int32Array(length), new Int32Array(1)).catch((own) => own)
      assert.equal(/is out of range/.test(error?.message), isOutside, `${[width, a, b, length]}: ${error}\n${fn}`)
      outcomes.add(isOutside)
    }
    kernel.release()
  }
  assert.equal(outcomes.size, 2)
})
