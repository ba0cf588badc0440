// One operation for each family of kernels, beside the same in plain JavaScript.

const assert = require('node:assert/strict')
const { DeviceArray } = require('opencl-napi/array')

const WIDTH = 132
const total = (list) => list.reduce((sum, it) => sum + it, 0)
const ascending = (list) => list.toSorted((a, b) => a - b)
const columnsOf = (rows) => rows[0].map((_, column) => rows.map((row) => row[column]))

function runningSums(list) {
  let sum = 0
  return list.map((it) => {
    sum += it
    return sum
  })
}

function counts(list, length) {
  const bins = new Array(length).fill(0)
  for (const it of list) bins[it]++
  return bins
}

/** Each has ours of a matrix of small whole numbers, and the plain one of its rows. */
const KINDS = {
  'element-wise': [
    (x) => x.mul(3).sub(x.pick(1)),
    (rows) => rows.map((row) => row.map((it, at) => 3 * it - rows[1][at])),
  ],
  transposition: [(x) => x.T.add(1), (rows) => columnsOf(rows).map((row) => row.map((it) => it + 1))],
  'sums of columns': [(x) => x.sum({ axis: 0 }), (rows) => columnsOf(rows).map(total)],
  'work on rows': [
    (x) => x.sub(x.max({ axis: 1, keepDims: true })),
    (rows) => rows.map((row) => row.map((it) => it - Math.max(...row))),
  ],
  product: [
    (x) => x.matmul(x.pick([0, 18]).T),
    (rows) => rows.map((row) => rows.slice(0, 18).map((other) => total(row.map((it, at) => it * other[at])))),
  ],
  correlation: [
    (x) =>
      x.correlate(DeviceArray.from(x.onHost ? undefined : x.context, Float32Array.of(1, 2, 3, 4), { shape: [2, 2] }), {
        mode: 'valid',
      }),
    (rows) =>
      rows.slice(1).map((row, y) => row.slice(1).map((it, x) => rows[y][x] + 2 * rows[y][x + 1] + 3 * row[x] + 4 * it)),
  ],
  scan: [(x) => x.reshape([-1]).cumsum(), (rows) => runningSums(rows.flat())],
  sort: [(x) => x.reshape([-1]).toSorted(), (rows) => ascending(rows.flat())],
  counts: [(x) => x.reshape([-1]).astype(Int32Array).bincount({ length: 7 }), (rows) => counts(rows.flat(), 7)],
  update: [(x) => x.add(1).with(2, 0), (rows) => rows.map((row, at) => row.map((it) => (at === 2 ? 0 : it + 1)))],
  transform: [(x) => x.fft().ifft().real().round().abs(), (rows) => rows],
}

/** `options` go to `toArray`. */
exports.checkEachKind = async (context, height, options) => {
  const rows = Array.from({ length: height }, (_, y) =>
    Array.from({ length: WIDTH }, (_, x) => ((x * x + 31 * y) % 97) % 7),
  )
  const x = DeviceArray.from(context, Float32Array.from(rows.flat()), { shape: [height, WIDTH] })
  const checks = Object.entries(KINDS).map(async ([name, [ours, plain]]) => {
    const [actual, wanted] = [await ours(x).toArray(options), plain(rows).flat()]
    const wrong = wanted.findIndex((it, at) => it !== actual[at])
    assert.deepEqual([actual.length, actual[wrong]], [wanted.length, wanted[wrong]], `${name} at ${wrong}`)
  })
  await Promise.all(checks)
}
