// Seeded chains of steps on an array. oracle.py runs the same steps in NumPy.

import { Bool, DeviceArray, Half } from 'opencl-napi/array'

const contextOf = (x) => (x.onHost ? undefined : x.context)

export const DTYPES = {
  b1: Bool,
  i1: Int8Array,
  u1: Uint8Array,
  i2: Int16Array,
  u2: Uint16Array,
  i4: Int32Array,
  u4: Uint32Array,
  i8: BigInt64Array,
  u8: BigUint64Array,
  f2: Half,
  f4: Float32Array,
  f8: Float64Array,
}

/** Numbers travel as text, since JSON has no NaN and no infinities. */
const SCALARS =
  `0 1 2 -1 -3 7 0.5 -2.5 255 256 2049 65520 -1e9 16777217 2147483647 2147483648 4294967296 9007199254740991
  9007199254740992 9223372036854775808 1e-50 1e39 -1e300 Infinity -Infinity NaN`.split(/\s+/)
const ARITHMETIC = 'add sub mul div truncDiv floorDiv fmod fmin fmax'.split(' ')
const TESTS = 'lt le gt ge eq ne and or'.split(' ')

const lengthOf = (shape) => shape.reduce((a, b) => a * b, 1)
const cycle = (x, shape, period, start = 0) =>
  DeviceArray.range(contextOf(x), Int32Array, shape).add(start).fmod(period).astype(x.arrayType)
const reducing = (name) => (x, axis, keepDims) => x[name]({ axis, keepDims })
const along = (name) => (x, axis) => x[name]({ axis })
const each = (names, make) => Object.fromEntries(names.split(' ').map((name) => [name, make(name)]))

/** The steps that are not simply the method of that name. */
const STEPS = {
  ...each('sum prod min max any all argMin argMax mean std', reducing),
  ...each('cumsum toSorted argSort', along),
  pad: (x, widths, mode) => x.pad(widths, { mode, value: mode === 'constant' ? 1 : undefined }),
  roll: (x, shift, axis) => x.roll(shift, { axis }),
  gather: (x, indices, axis) => x.gather(DeviceArray.from(contextOf(x), Int32Array.from(indices)), { axis }),
  scatter: (x, indices, start, combine) =>
    x.scatter(indices, cycle(x, indices.length, 7, start), { combine: combine ?? undefined }),
  concat: (x, axis) => DeviceArray.concat([x, x.flip(), x], { axis }),
  stack: (x, axis) => DeviceArray.stack([x, x.flip()], { axis }),
  where: (x, mask, other) => DeviceArray.where(mask, x, other),
  dot: (x, other, axis, keepDims) => x.dot(other, { axis, keepDims }),
  searchSorted: (x, wanted, side) => x.toSorted().searchSorted(wanted, { side }),
  double: (x) => x.add(x),
  mirror: (x) => x.sub(x.flip()),
  astype: (x, dtype) => x.astype(DTYPES[dtype]),
  topK: (x, k, axis, largest) => x.topK(k, { axis, largest }).indices,
  quantile: (x, axis, keepDims) => x.quantile(0.3, { axis, keepDims }),
}

export const applyStep = (x, [name, ...args]) => (STEPS[name] ? STEPS[name](x, ...args) : x[name](...args))

/** The step with its scalars as numbers, and its other operands as the arrays that `load` gives for their seeds. */
export function withOperands(step, load) {
  return Promise.all(step.map((it) => (it?.scalar ? Number(it.scalar) : it?.dtype ? load(it.seed) : it)))
}

/** A chain for arrays of at most `most` elements. The shapes that steps give are learnt by making waiting arrays. */
export function chainOf(context, seed, most) {
  let state = Math.imul(seed + 1, 0x9e3779b9) | 1
  const below = (count) => {
    state ^= state << 13
    state ^= state >>> 17
    state ^= state << 5
    return (state >>> 8) % count
  }
  const one = (list) => list[below(list.length)]
  const shuffled = (list) =>
    list
      .map((item) => [below(1000), item])
      .sort((a, b) => a[0] - b[0])
      .map(([, item]) => item)
  const size = () => (below(40) === 0 ? 0 : one([1, 1, 2, 3, 4, 4, 5, 8, 16, 17, 20, 33, 36, 64, 131, 260, 1031]))
  let operandCount = 0
  const dtype = () => one([...Object.keys(DTYPES), 'f2', 'f4', 'f8'])
  const array = (shape) => ({ dtype: dtype(), shape, seed: 1000 * seed + operandCount++ })
  let start
  do start = Array.from({ length: one([0, 1, 2, 2, 2, 3, 3, 4]) }, size)
  while (lengthOf(start.map((it) => it || 1)) > most)

  const input = array(start)
  let shape = start
  const steps = []
  for (let count = 2 + below(4); steps.length < count; ) {
    const [rank, length, axis, keep] = [shape.length, lengthOf(shape), below(shape.length || 1), below(2) === 1]
    const [side, allAxes] = [shape[axis], [...shape.keys()]]
    const selector = (extent) =>
      extent > 0 && below(4) === 0
        ? below(2 * extent) - extent
        : [one([null, 1, 4, -3]), one([null, null, -1, 9]), one([1, 1, 2, -1, -3])]
    const selectors = () => shape.slice(0, 1 + below(rank)).map(selector)
    const partner = () =>
      [...(rank < 4 && below(3) === 0 ? [3] : []), ...shape.map((it) => (below(2) ? it : 1))].slice(below(2))
    const operand = (...more) => (below(2) ? array(partner()) : { scalar: one([...SCALARS, ...more]) })
    const someAxes = () => one([axis, axis - rank, shuffled(allAxes).slice(0, 2), 'all'])
    const indices = (extent) => Array.from({ length: one([1, 4, 70]) }, () => below(Math.min(extent, one([3, 1e9]))))
    const anyShape = [
      () => [
        'reshape',
        length > 0 && length % 4 === 0
          ? one([
              [-1, 4],
              [2, -1, 2],
            ])
          : [length],
      ],
      () => ['transpose', shuffled(allAxes)],
      () => ['broadcastTo', [2, ...shape.map((it) => (it === 1 ? 4 : it))]],
      () => ['expandDims', below(rank + 1)],
      () => [one(['squeeze', 'double', 'abs', 'mirror'])],
      ...Array(5).fill(() => [one(ARITHMETIC), operand()]),
      ...Array(2).fill(() => [one(TESTS), operand('0.1', '1e-40', '5e-324')]),
      () => ['where', array(partner()), operand('0.1')],
      () => ['searchSorted', operand('0.1'), one(['left', 'right'])],
      () => ['stack', below(rank + 1)],
      () => ['astype', dtype()],
    ]
    const withAxes = [
      () => ['transpose', allAxes.toReversed()],
      () => ['flip', axis],
      () => ['pick', ...selectors(), ...(keep ? [null] : [])],
      () => ['with', selectors(), 1],
      () => ['roll', below(50) - 25, axis],
      () => ['concat', axis],
      () => [one(['sum', 'sum', 'prod', 'any', 'all']), someAxes(), keep],
      () => ['dot', array(shape), someAxes(), keep],
      () => [one(['cumsum', 'toSorted', 'argSort']), axis],
    ]
    const withElements = [
      () => [
        'pad',
        shape.map(() => [one([0, 1, 4]), one([0, 2, 7])]),
        one(['constant', 'edge', 'reflect', 'symmetric', 'wrap']),
      ],
      () => ['gather', indices(side), axis],
      () => ['scatter', indices(length), below(7), one([null, 'add', 'min', 'max'])],
      () => [one(['min', 'max']), someAxes(), keep],
      () => [one(['argMin', 'argMax']), axis, keep],
      () => ['topK', Math.min(side, one([1, 3, 10, 40])), axis, keep],
      ...Array(2).fill(() => [one(['mean', 'std', 'quantile']), someAxes(), keep]),
    ]
    const step = one([...anyShape, ...(rank > 0 ? withAxes : []), ...(rank > 0 && length > 0 ? withElements : [])])()
    const next = shapeAfter(context, shape, step)
    if (lengthOf(next.map((it) => it || 1)) > 4 * most || next.length > 5) continue
    steps.push(step)
    shape = next
  }
  return { seed, input, steps }
}

/** Steps that would run a kernel have their shapes worked out here. */
function shapeAfter(context, shape, step) {
  const [name, first, second] = step
  if (name === 'dot') return shapeAfter(context, shape, ['sum', ...step.slice(2)])
  if (name === 'searchSorted') return first.shape ?? []
  if ([...ARITHMETIC, ...TESTS, 'where'].includes(name)) {
    const ranges = [shape, first.shape ?? [], second?.shape ?? []].map((it) =>
      DeviceArray.range(context, Int32Array, it),
    )
    return [...ranges.reduce((a, b) => a.add(b)).shape]
  }
  if (/^(sum|prod|min|max|any|all|argM..|mean|std|quantile)$/.test(name)) {
    const axes =
      first === 'all' ? [...shape.keys()] : [first].flat().map((axis) => (axis + shape.length) % shape.length)
    return shape.flatMap((size, axis) => (axes.includes(axis) ? (second ? 1 : []) : size))
  }
  if (/^(with|scatter|cumsum|toSorted|argSort|astype)$/.test(name)) return shape
  if (name === 'concat') return shape.with(first, 3 * shape[first])
  if (name === 'stack') return shape.toSpliced(first, 0, 2)
  if (name === 'gather' || name === 'topK') return shape.with(second, first.length ?? first)
  return [...applyStep(DeviceArray.range(context, Int32Array, shape), step).shape]
}
