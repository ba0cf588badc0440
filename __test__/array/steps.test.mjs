// What whole steps of a program cost: the kernels that are built, the launches, and the elements that are moved.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { DeviceArray, Half } from 'opencl-napi/array'
import { scope } from '../../index.js'
import { context, counting, isOnHost, needs, needsDevice } from '../support/index.mjs'
import { contextWith, contextWithSources, isSimulated, kernelsOf, profileOf, SHAPES, same, sample } from './support.mjs'

const EACH_ROW = { axis: -1, keepDims: true }
const GPU = { isSerial: false }
const needsSpeed = needs(!isSimulated, 'a device that is not simulated')

const kernelCount = (sources) => sources.join('').match(/^\s*KERNEL \w+\(/gm)?.length ?? 0
const matrix = (own, shape, seed) =>
  DeviceArray.from(
    own,
    sample(Float32Array, shape[0] * shape[1], seed).map((it) => it / 64),
    { shape },
  )

function assertClose(actual, expected, tolerance = 1e-5) {
  assert.equal(actual.length, expected.length)
  for (const [index, wanted] of expected.entries()) {
    assert.ok(Math.abs(actual[index] - wanted) <= tolerance, `[${index}] is ${actual[index]}, not ${wanted}`)
  }
}

function softmax(x) {
  const powers = x.sub(x.max(EACH_ROW)).exp()
  return powers.div(powers.sum(EACH_ROW))
}

const layerNorm = (x) => x.sub(x.mean(EACH_ROW)).div(x.variance(EACH_ROW).add(1e-5).sqrt())

const total = (row) => row.reduce((sum, it) => sum + it)

function plainSoftmax(row) {
  const powers = row.map((it) => Math.exp(it - Math.max(...row)))
  return powers.map((it) => it / total(powers))
}

function plainLayerNorm(row) {
  const mean = total(row) / row.length
  const deviation = Math.sqrt(total(row.map((it) => (it - mean) ** 2)) / row.length + 1e-5)
  return row.map((it) => (it - mean) / deviation)
}

/** Ways in which programs drive a loop. Each gets the state, and the function that makes the next. */
const LOOPS = {
  'as plain calls': (state, step) => step(state),
  'in scopes': (state, step) => {
    const next = scope(() => step(state))
    for (const array of Object.values(state)) array.release()
    return next
  },
  'with a read in each turn': async (state, step) => {
    const next = step(state)
    await next.w.sum()
    return next
  },
}

for (const [manner, turn] of Object.entries(LOOPS)) {
  test(`60 steps of Adam ${manner} build at most 12 kernels`, async (t) => {
    const [own, sources] = contextWithSources(t)
    const zeros = () => DeviceArray.zeros(own, Float32Array, [8, 8])
    let state = { w: matrix(own, [8, 8], 1), m: zeros(), v: zeros() }
    let expected = Array.from(await state.w.toArray(), (w) => ({ w, m: 0, v: 0 }))
    for (let count = 1; count <= 60; count++) {
      const rate = 0.01 / (1 - 0.9 ** count)
      const scale = 1 - 0.999 ** count
      state = await turn(state, ({ w, m, v }) => {
        const gradient = w.sub(5).mul(2)
        const mean = m.mul(0.9).add(gradient.mul(0.1))
        const square = v.mul(0.999).add(gradient.mul(gradient).mul(0.001))
        return { w: w.sub(mean.mul(rate).div(square.div(scale).sqrt().add(1e-8))), m: mean, v: square }
      })
      expected = expected.map(({ w, m, v }) => {
        const gradient = 2 * (w - 5)
        const mean = 0.9 * m + 0.1 * gradient
        const square = 0.999 * v + 0.001 * gradient ** 2
        return { w: w - (mean * rate) / (Math.sqrt(square / scale) + 1e-8), m: mean, v: square }
      })
    }
    assertClose(
      await state.w.toArray(),
      expected.map(({ w }) => w),
    )
    assert.ok(kernelCount(sources) <= 12, `${kernelCount(sources)} kernels`)
  })
}

for (const { name, context: own } of SHAPES) {
  test(`a softmax and a layer norm are one launch each, with the ${name}`, async () => {
    for (const width of [2, 33, 1030]) {
      const x = matrix(own, [3, width], width)
      const rows = await x.toNested()
      for (const [operation, oracle] of [
        [softmax, plainSoftmax],
        [layerNorm, plainLayerNorm],
      ]) {
        const kernels = await kernelsOf(
          async () => assertClose(await operation(x).toArray(), rows.flatMap(oracle)),
          own,
        )
        if (!isOnHost) assert.deepEqual(kernels, ['rows'])
      }
    }
  })

  test(`many long rows and many short ones are normalized as a few are, with the ${name}`, needsSpeed, async () => {
    for (const width of [516, 5]) {
      const few = matrix(own, [3, width], width)
      const expected = (await few.toNested()).flatMap(plainLayerNorm)
      const many = await few.broadcastTo([Math.ceil(2 ** 19 / width), 3, width]).ready()
      assertClose(await (await layerNorm(many).ready()).pick(-1).toArray(), expected)
      await same((await many.max({ axis: -1 }).ready()).pick(-1), await few.max({ axis: -1 }).toArray())
    }
  })
}

for (const [kind, facts] of Object.entries({ "the device's own kernels": {}, 'kernels for GPUs': GPU })) {
  test(`attention over a growing cache builds at most 2 more kernels, with ${kind}`, async (t) => {
    const [own, sources] = contextWithSources(t, facts)
    const HEADS = 2
    const WIDTH = 4
    const all = matrix(own, [HEADS * 141, WIDTH], 3).reshape([HEADS, 141, WIDTH])
    const query = matrix(own, [HEADS, WIDTH], 4).reshape([HEADS, 1, WIDTH])
    let cache = await all.pick([], [0, 9]).ready()
    let mixed
    let atFirst
    for (let length = 10; length <= 140; length++) {
      const old = cache
      ;[cache, mixed] = await scope(async () => {
        const grown = DeviceArray.concat([old, all.pick([], [length - 1, length])], { axis: 1 })
        return [
          grown,
          await softmax(query.matmul(grown.transpose([0, 2, 1])))
            .matmul(grown)
            .toArray(),
        ]
      })
      old.release()
      atFirst ??= kernelCount(sources)
    }
    assert.ok(kernelCount(sources) - atFirst <= 2, `${atFirst} kernels, and then ${kernelCount(sources)}`)
    const queries = await query.toNested()
    const expected = (await all.pick([], [0, 140]).toNested()).flatMap((keys, head) => {
      const weights = plainSoftmax(keys.map((key) => total(key.map((it, at) => it * queries[head][0][at]))))
      return keys[0].map((_, at) => total(keys.map((key, token) => key[at] * weights[token])))
    })
    assertClose(mixed, expected)
  })
}

/** How many copies between buffers, and how many launches, `work` needs. */
async function effortOf(own, work) {
  const trace = own.startTrace()
  await work()
  const { traceEvents } = await trace.stop()
  return {
    copies: traceEvents.filter(({ cat }) => cat === 'copy-buffer').length,
    launches: traceEvents.filter(({ cat }) => cat === 'ndrange-kernel').length,
  }
}

test('setting a row of an array that is then released writes only that row', needsDevice, async () => {
  const row = DeviceArray.from(context, counting(Int32Array, 50))
  let x = DeviceArray.zeros(context, Int32Array, [40, 50])
  const effort = await effortOf(context, async () => {
    for (let index = 0; index < 40; index++) {
      const old = x
      x = scope(() => old.with(index, row.add(50 * index)))
      old.release()
      if (index % 3 === 0) await x.ready()
    }
  })
  assert.deepEqual(effort, { copies: 0, launches: 40 })
  await same(x, counting(Int32Array, 2000))
})

test('setting a row of an array that is kept leaves that array as it was', async () => {
  const old = DeviceArray.from(context, counting(Int32Array, 6), { shape: [2, 3] })
  const view = old.pick(1)
  const changed = old.with(1, -1)
  old.release()
  await same(changed, Int32Array.of(0, 1, 2, -1, -1, -1))
  await same(view, Int32Array.of(3, 4, 5))
})

test('a window that moves through an array reads and writes the right elements, whatever its alignment', async () => {
  for (const { context: own } of SHAPES) {
    const source = DeviceArray.from(own, counting(Int32Array, 200))
    const expected = new Int32Array(200)
    let x = DeviceArray.zeros(own, Int32Array, 200)
    for (let start = 0; start < 150; start += 3) {
      const window = source.pick([start, start + 16])
      const old = x
      x = await old.with([[start + 1, start + 17]], window.flip().add(window.cumsum())).ready()
      old.release()
      for (let k = 0; k < 16; k++) expected[start + 1 + k] = start + 15 - k + (k + 1) * start + (k * (k + 1)) / 2
      await same(
        window.toSorted(),
        counting(Int32Array, 16, (k) => start + k),
      )
    }
    await same(x, expected)
  }
})

test(
  'appending rows to an array moves it only a few times, and its earlier selves keep their values',
  needsDevice,
  async () => {
    const rowAt = (index) => DeviceArray.full(context, Int32Array, [1, 2], index)
    const rowsUpTo = (count) => counting(Int32Array, 2 * count, (it) => it >> 1)
    const selves = [DeviceArray.from(context, rowsUpTo(16), { shape: [16, 2] })]
    const { copies, launches } = await effortOf(context, async () => {
      for (let count = 16; count < 216; count++)
        selves.push(await DeviceArray.concat([selves.at(-1), rowAt(count)]).ready())
    })
    // Each move makes room for half as many rows again.
    assert.ok(copies + launches <= 200 + 8, `${copies} copies and ${launches} launches`)
    const branch = DeviceArray.concat([selves[190], rowAt(-1)])
    await same(branch, Int32Array.of(...rowsUpTo(206), -1, -1))
    for (const index of [0, 1, 190, 191, 200]) await same(selves[index], rowsUpTo(16 + index))
  },
)

test('on a GPU, no kernel for floats uses doubles', needsDevice, () => {
  const own = contextWith({ ...GPU, hasDouble: true })
  assert.equal(profileOf(own).isSerial, false)
  for (const Type of [Float32Array, Half]) {
    const x = DeviceArray.zeros(own, Type, [70, 300])
    const places = DeviceArray.from(own, new Uint8Array(70))
    const column = x.pick([], 0)
    const results = {
      arithmetic: x.mul(0.1).add(x).div(3).pow(2).pow(1.5).exp().sqrt().clamp(0.1, 0.7),
      comparison: x.gt(0.1),
      function: x.map((it) => it * 0.1 + Math.sin(it)),
      expression: x.map('x * 0.1 + sin(x)'),
      softmax: softmax(x),
      layerNorm: layerNorm(x),
      dot: x.dot(x, { axis: 1 }),
      cumsum: x.cumsum(),
      'cumsum of rows': x.cumsum({ axis: 1 }),
      'scan of a + b': x.scan('a + b', 1, { axis: 0 }),
      'reduce by a + b': x.reduce((a, b) => a + b, 0, { axis: 0 }),
      scatter: column.scatter(places, column, { combine: 'add' }),
      bincount: places.bincount({ length: 3, weights: column }),
      histogram: x.histogram({ bins: 10, min: 0.1, max: 0.7 }),
      matmul: x.matmul(x.T),
      convolve: x.convolve(x.pick([0, 3], [0, 3])),
      fft: x.fft(),
      rfft: x.rfft(),
    }
    for (const method of ['sum', 'mean', 'variance', 'std', 'prod', 'median']) results[method] = x[method]({ axis: 0 })
    const withDoubles = Object.keys(results).filter((name) => /\bdouble/.test(results[name].explain({ source: true })))
    assert.deepEqual(withDoubles, [], Type.name)
  }
})

test('totals that another kernel reads are stored after their rounding', () => {
  const x = matrix(contextWith(GPU), [12, 20], 1)
  assert.match(x.mean({ axis: 1 }).argMin({ axis: 0 }).explain(), /^1\. reduce: mean -> Float32Array \[12\]$/m)
})

test('explain lists the kernels with the methods in each, and runs nothing', needsDevice, async () => {
  const x = matrix(context, [12, 20], 1)
  const result = softmax(x.matmul(x.T).mul(0.5))
  let text
  assert.deepEqual(await kernelsOf(() => (text = result.explain())), [])
  const [count, ...lines] = text.split('\n')
  const ran = await kernelsOf(() => result.ready())
  assert.equal(count, `${ran.length} kernels`)
  // Only a build shows that the driver refuses a kernel, whose substitute then runs.
  const listed = lines.map((line) => /^\d+\. (\w+):/.exec(line)[1])
  assert.deepEqual(process.env.FAULT_SMALL ? listed.with(0, 'plainProduct') : listed, ran)
  assert.match(lines[0], /matmul, mul -> Float32Array \[12, 12\]$/)
  assert.match(lines.at(-1), /max, sub, exp, sum, div -> Float32Array \[12, 12\]$/)
  assert.equal(result.explain(), '0 kernels')
  assert.throws(() => result.explain({ sources: true }), TypeError)
})

test('the source that explain gives can be built', needsDevice, async () => {
  const [, , ...source] = matrix(context, [2, 3], 1).exp().explain({ source: true }).split('\n')
  const { kernels } = await context.buildProgram(source.join('\n'))
  assert.deepEqual(Object.keys(kernels), ['elementwise'])
})

test('a layer norm of one row has the kernel of a layer norm of several', needsDevice, () => {
  const own = contextWith(GPU)
  const kernelFor = (rows) => {
    const text = layerNorm(matrix(own, [rows, 96], 5)).explain({ source: true })
    return text.slice(text.indexOf('KERNEL'))
  }
  assert.match(kernelFor(1), /BARRIER/)
  assert.equal(kernelFor(1), kernelFor(9))
})

test(
  "a GPU's compiler is started while a model's weights are uploaded, but not for a few arrays",
  needsDevice,
  async (t) => {
    const [own, sources] = contextWithSources(t, GPU)
    const upload = (count) => Array.from({ length: count }, (_, index) => DeviceArray.from(own, Float32Array.of(index)))
    upload(4)
    assert.equal(sources.length, 0)
    const weights = upload(40)
    assert.equal(sources.length, 1)
    await same(weights[3].add(weights[4]), Float32Array.of(7))
  },
)
