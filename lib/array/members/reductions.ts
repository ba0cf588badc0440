// The reductions. With no `axis` each is awaited and gives a scalar; with one it gives an array at once.

import { BOOL, DOUBLE, type ElementType } from '../../compiler/element-types'
import { arithmetic, call, convert } from '../../compiler/operators'
import { checkOptions, flag, mismatch } from '../../core/checks'
import { folded } from '../accumulation'
import { imaginaryPart, joinParts, realPart } from '../complex'
import type { Member, Members } from '../device-array'
import { compute, flatten, reshape } from '../graph/defer'
import { Value } from '../graph/value'
import { castTo, commonTypeOf, numericOf, products } from '../operations'
import { alongRows, aroundQuantile, between, quantileOfRows } from '../routines/order'
import { reduce } from '../routines/reduce'
import { reduceAxes } from '../routines/reduce-axes'
import * as reducers from '../routines/reducers'
import { downloadOne } from '../routines/transfer'
import { axesOf, distinctAxes, lengthOf, type Shape, show } from '../shape'
import type {
  BoolArray,
  Complex,
  Complex64Array,
  Complex128Array,
  ElementOf,
  Elements,
  MeanOf,
  NumericOf,
  PairFunction,
  PrecisionOption,
  Promoted,
  ReduceOptions,
  SpreadOption,
  TotalOf,
} from '../types'
import { accumulationOf } from './callbacks'

declare module '../device-array' {
  interface DeviceArray<T extends Elements> {
    /** The sum of its elements. Integers are added in 64 bits, and floats in about twice their precision. */
    sum(): Promise<ElementOf<T>>
    /** The sums along an axis. */
    sum(options: ReduceOptions): DeviceArray<TotalOf<T>>
    /** The product of its elements. Only 64-bit integers wrap. */
    prod(): Promise<ElementOf<T>>
    /** The products along an axis. */
    prod(options: ReduceOptions): DeviceArray<TotalOf<T>>
    /** The mean of its elements; NaN if there are none. */
    mean(): Promise<T extends Complex64Array | Complex128Array ? Complex : number>
    /** The means along an axis. */
    mean(options: ReduceOptions): DeviceArray<MeanOf<T>>
    /** Its least element, as `Math.min` gives it. */
    min(): Promise<ElementOf<T>>
    /** The least elements along an axis. */
    min(options: ReduceOptions): DeviceArray<T>
    /** Its greatest element, as `Math.max` gives it. */
    max(): Promise<ElementOf<T>>
    /** The greatest elements along an axis. */
    max(options: ReduceOptions): DeviceArray<T>
    /** The first flat index of what `min` gives. */
    argMin(): Promise<number>
    /** The first position of each least element along an axis. */
    argMin(options: ReduceOptions): DeviceArray<Uint32Array>
    /** The first flat index of what `max` gives. */
    argMax(): Promise<number>
    /** The first position of each greatest element along an axis. */
    argMax(options: ReduceOptions): DeviceArray<Uint32Array>
    /** Whether any element is not 0. */
    any(): Promise<boolean>
    /** 1 where any element along an axis is not 0, and otherwise 0. */
    any(options: ReduceOptions): DeviceArray<BoolArray>
    /** Whether no element is 0. */
    all(): Promise<boolean>
    /** 1 where no element along an axis is 0, and otherwise 0. */
    all(options: ReduceOptions): DeviceArray<BoolArray>
    /** The variances along an axis. */
    variance(options: ReduceOptions & SpreadOption): DeviceArray<MeanOf<T>>
    /** The mean of the squared distances from the mean. */
    variance(options?: SpreadOption): Promise<number>
    /** The standard deviations along an axis. */
    std(options: ReduceOptions & SpreadOption): DeviceArray<MeanOf<T>>
    /** The square root of the variance. */
    std(options?: SpreadOption): Promise<number>
    /** The value below which the share `q` of its elements lies, interpolated linearly. NaN if it has a NaN. */
    quantile(q: number): Promise<number>
    /** The quantiles along an axis. */
    quantile(q: number, options: ReduceOptions): DeviceArray<MeanOf<T>>
    /** The same as `quantile(0.5)`. */
    median(): Promise<number>
    /** The medians along an axis. */
    median(options: ReduceOptions): DeviceArray<MeanOf<T>>
    /** The sum of its products with `other`, which has the same length. Only 64-bit integers wrap. */
    dot<U extends Elements>(other: DeviceArray<U>): Promise<ElementOf<Promoted<T, U>>>
    /** The sums along an axis of its products with `other`, which is broadcast. */
    dot<U extends Elements>(other: DeviceArray<U>, options: ReduceOptions): DeviceArray<TotalOf<Promoted<T, U>>>
    /** The lines along an axis, each combined in order from `start` on. */
    reduce(
      expression: string | PairFunction<T>,
      start: number | bigint,
      options: ReduceOptions & PrecisionOption,
    ): DeviceArray<NumericOf<T>>
    /** Its elements, combined in order from `start` on by a function or expression of `a` and `b`: `reduce((a, b) => a ^ b, 0)`. */
    reduce(
      expression: string | PairFunction<T>,
      start: number | bigint,
      options?: PrecisionOption,
    ): Promise<ElementOf<T>>
  }
}

/** What is reduced. */
interface Along {
  value: Value
  axes: number[]
  /** The shape of the result. */
  shape: Shape
  /** How many elements make one of the result. */
  count: number
}

type Options = Partial<ReduceOptions & SpreadOption & PrecisionOption>

interface Reduction {
  /** How many arguments come before the options. */
  operands?: number
  /** Whether it has no result for no elements. */
  needsElements?: boolean
  moreOptions?: string[]
  /** What is reduced, if that is not the array itself. */
  prepare?(self: Value, operands: unknown[], isFlat: boolean): Value
  along(what: Along, operands: unknown[], options: Options, self: Value): Value
  whole(what: Along, operands: unknown[], options: Options, self: Value): Promise<unknown>
}

/** `shape` with a size of 1 for each of `axes`. */
const collapsed = (shape: Shape, axes: readonly number[]): Shape =>
  shape.map((size, axis) => (axes.includes(axis) ? 1 : size))

function alongAxes(name: string, value: Value, given: unknown, keepsDims: boolean): Along {
  const axes = given === 'all' ? axesOf(value.shape) : distinctAxes(name, given, value.shape.length)
  const shape = keepsDims ? collapsed(value.shape, axes) : value.shape.filter((_, axis) => !axes.includes(axis))
  return { value, axes, shape, count: lengthOf(axes.map((axis) => value.shape[axis] as number)) }
}

function reduction({ operands: count = 0, moreOptions = [], needsElements, prepare, along, whole }: Reduction): Member {
  const hasAxis = (args: unknown[]): boolean => (args[count] as Options | undefined)?.axis !== undefined
  const optionNames = ['axis', 'keepDims', ...moreOptions]
  return {
    most: count + 1,
    isAwaited: (args) => !hasAxis(args),
    run(name, self, ...args) {
      const options = checkOptions(name, args[count] as Options | undefined, optionNames)
      const isFlat = !hasAxis(args)
      const keepsDims = flag(`${name}: keepDims`, options.keepDims, false)
      if (isFlat && keepsDims) throw new TypeError(`${name}: keepDims needs an axis, such as 'all'`)
      const value = prepare?.(self, args, isFlat) ?? self
      const what = isFlat
        ? { value, axes: axesOf(value.shape), shape: [], count: value.length }
        : alongAxes(name, value, options.axis, keepsDims)
      if (needsElements && what.count === 0) {
        const reason = isFlat ? 'the array is empty' : `an axis of the shape ${show(value.shape)} is empty`
        throw new RangeError(`${name} needs at least one element, but ${reason}`)
      }
      return isFlat ? whole(what, args, options, self) : along(what, args, options, self)
    },
  }
}

const by = ({ value, axes, shape }: Along, reducer: reducers.Reducer): Value => reduceAxes(value, axes, shape, reducer)
const meanType = ({ type }: Value): ElementType => (type.kind === 'float' ? type : DOUBLE)

/** A `bigint` only for an array of 64-bit integers. */
function totalOf(total: Promise<number | bigint>, type: ElementType): Promise<number | bigint> {
  return type.bytes === 8 || type.kind === 'float' ? total : total.then(Number)
}

function extreme(make: (value: Value) => reducers.HostReducer<unknown>): Member {
  return reduction({
    needsElements: true,
    along: (what) => by(what, make(what.value)),
    whole: ({ value }) => reduce(value, make(value)),
  })
}

function truthOf(reducer: reducers.Reducer): Member {
  return reduction({
    prepare(self) {
      self.wasComputed = true
      return castTo('truth', self, BOOL)
    },
    along: (what) => by(what, reducer),
    whole: async (what) => (await downloadOne(by(what, reducer))) === 1,
  })
}

/** In two passes, since the mean of the squares less the square of the mean would cancel most of its digits. */
function spreadOf(name: 'variance' | 'std', what: Along, { ddof = 0 }: Options, type: ElementType): Value {
  if (typeof ddof !== 'number') throw mismatch(`${name}: ddof`, 'a number', ddof)
  if (!(ddof >= 0 && Number.isFinite(ddof)))
    throw new RangeError(`${name}: ddof needs a finite number from 0 on, got ${ddof}`)
  const { value, axes, count } = what
  const centre = reduceAxes(value, axes, collapsed(value.shape, axes), reducers.mean(value, count, DOUBLE))
  const squares = compute('squared distance', [value, centre], ([a, b]) => {
    const distance = arithmetic('-', a, b, DOUBLE)
    return arithmetic('*', distance, distance, DOUBLE)
  })
  const source = value.type.kind === 'float' ? value.type : DOUBLE
  const inputs = [
    by({ ...what, value: squares }, reducers.sum(squares, { source })),
    { type: DOUBLE, value: Math.max(count - ddof, 0) },
  ]
  return compute(
    name,
    inputs,
    ([total, divisor]) => {
      const variance = arithmetic('/', total, divisor, DOUBLE)
      return convert(name === 'std' ? call('sqrt', [variance], DOUBLE) : variance, type)
    },
    `${name} ${type.array.name}`,
  )
}

function spread(name: 'variance' | 'std'): Member {
  return reduction({
    moreOptions: ['ddof'],
    along: (what, _, options) => spreadOf(name, what, options, meanType(what.value)),
    whole: (what, _, options) => downloadOne(spreadOf(name, what, options, DOUBLE)),
  })
}

function shareOf(given: unknown): number {
  if (typeof given !== 'number') throw mismatch('quantile', 'a number', given)
  if (given >= 0 && given <= 1) return given
  throw new RangeError(`quantile needs a number from 0 to 1, got ${given}`)
}

function quantile(fixed?: number): Member {
  return reduction({
    operands: fixed === undefined ? 1 : 0,
    needsElements: true,
    along({ value, axes, shape }, [given]) {
      const [q, type] = [fixed ?? shareOf(given), meanType(value)]
      return reshape(alongRows(value, axes, (rows) => [quantileOfRows(rows, q, type)])[0] as Value, shape)
    },
    async whole({ value }, [given]) {
      const [near, far, last, share] = aroundQuantile(reshape(value, [1, value.length]), fixed ?? shareOf(given))
      const [from = 0, to = 0, greatest] = (await Promise.all([near, far, last].map(downloadOne))).map(Number)
      return Number.isNaN(greatest) ? Number.NaN : between(from, to, share)
    },
  })
}

/** An estimate of a product of integers that is below this shows that the product fits in 64 bits. */
const EXACT_PRODUCT = 0.999 * 2 ** 63

/** Only 64-bit integers wrap. */
async function productOf(what: Along): Promise<number | bigint> {
  const { value } = what
  const inFloats = (): Promise<number | bigint> => downloadOne(by(what, reducers.floatProduct(value, DOUBLE)))
  if (value.type.kind === 'float') return inFloats()
  const wrapped = downloadOne(by(what, reducers.integerProduct(value)))
  if (value.type.bytes === 8) return wrapped
  const [exact, estimate] = (await Promise.all([wrapped, inFloats()])).map(Number) as [number, number]
  return Math.abs(estimate) < EXACT_PRODUCT ? exact : estimate
}

/** A sum of products is as precise as that of elements of the operands' type. */
function dotSum({ value, count }: Along, operands: readonly Value[], isAwaited: boolean) {
  const type = commonTypeOf('dot', operands)
  if (type.kind === 'float') return reducers.sum(value, { count, result: type, source: type })
  const widest = Math.max(...operands.map((operand) => operand.type.bytes))
  return reducers.sum(value, { isUnbounded: isAwaited && widest === 4 })
}

/** A linear reduction, which takes a complex array's real and imaginary parts one after the other. */
function alsoOfParts({ along, whole }: Reduction): Member {
  const halves = (what: Along): Along[] =>
    [realPart, imaginaryPart].map((part) => ({ ...what, value: part(what.value) }))
  const member = reduction({
    along(what, ...rest) {
      if (!what.value.type.part) return along(what, ...rest)
      const [re, im] = halves(what).map((half) => along(half, ...rest))
      return joinParts(re, im)
    },
    whole(what, ...rest) {
      if (!what.value.type.part) return whole(what, ...rest)
      return Promise.all(halves(what).map((half) => whole(half, ...rest))).then(([re, im]) => ({ re, im }))
    },
  })
  return { ...member, takesComplex: true }
}

export const REDUCTIONS: Members = {
  sum: alsoOfParts({
    along: (what) => by(what, reducers.sum(what.value, { count: what.count })),
    whole: ({ value }) => totalOf(reduce(value, reducers.sum(value)), value.type),
  }),
  prod: reduction({
    along(what) {
      const { value } = what
      return by(
        what,
        value.type.kind === 'float' ? reducers.floatProduct(value, value.type) : reducers.integerProduct(value),
      )
    },
    whole: productOf,
  }),
  mean: alsoOfParts({
    along: (what) => by(what, reducers.mean(what.value, what.count, meanType(what.value))),
    whole: async ({ value, count }) => Number(await reduce(value, reducers.sum(value, { isUnbounded: true }))) / count,
  }),
  min: extreme((value) => reducers.extremum(value, 'min')),
  max: extreme((value) => reducers.extremum(value, 'max')),
  argMin: extreme((value) => reducers.argExtremum(value, 'argMin')),
  argMax: extreme((value) => reducers.argExtremum(value, 'argMax')),
  any: truthOf(reducers.ANY),
  all: truthOf(reducers.ALL),
  variance: spread('variance'),
  std: spread('std'),
  quantile: quantile(),
  median: quantile(0.5),
  dot: reduction({
    operands: 1,
    prepare(self, [other], isFlat) {
      if (!(other instanceof Value)) throw mismatch('dot', 'a DeviceArray', other)
      if (isFlat && other.length !== self.length) {
        throw new RangeError(`dot needs arrays of one length, got ${self.length} and ${other.length}`)
      }
      const terms = isFlat ? products(flatten(self), flatten(other)) : products(self, other)
      self.wasComputed = other.wasComputed = true
      return terms
    },
    along: (what, [other], _, self) => by(what, dotSum(what, [self, other as Value], false)),
    whole: (what, [other], _, self) =>
      totalOf(reduce(what.value, dotSum(what, [self, other as Value], true)), commonTypeOf('dot', [self, other])),
  }),
  reduce: reduction({
    operands: 2,
    moreOptions: ['precision'],
    along({ value, axes, shape }, operands, { precision }) {
      const totals = folded(value, axes, shape, accumulationOf('reduce', value, operands, precision))
      return castTo('reduce', totals, numericOf(value.type))
    },
    whole({ value }, operands, { precision }) {
      const total = folded(value, undefined, [], accumulationOf('reduce', value, operands, precision, true))
      return totalOf(downloadOne(total), value.type)
    },
  }),
}
