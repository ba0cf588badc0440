// The reductions. With no `axis` each is awaited and gives a scalar; with one it gives an array at once.

import { BOOL, DOUBLE, type ElementType } from '../../compiler/element-types'
import { arithmetic, call, convert } from '../../compiler/operators'
import { checkOptions, flag, mismatch } from '../../core/extension'
import { folded } from '../accumulation'
import { imaginaryPart, joinParts, realPart } from '../complex'
import { compute, flatten, reshape } from '../graph/defer'
import { Value } from '../graph/value'
import { castTo, commonTypeOf, numericOf, products } from '../operations'
import { alongRows, aroundQuantile, between, quantileOfRows } from '../routines/order'
import { reduce as reduceToHost } from '../routines/reduce'
import { reduceAxes } from '../routines/reduce-axes'
import * as reducers from '../routines/reducers'
import { downloadOne } from '../routines/transfer'
import { axesOf, distinctAxes, lengthOf, type Shape, show } from '../shape'
import type { PrecisionOption, ReduceOptions, SpreadOption } from '../types'
import { accumulationOf } from './callbacks'

type Options = Partial<ReduceOptions & SpreadOption & PrecisionOption>

/** A value for a reduction along an axis, and otherwise the promise of a scalar. */
type Reduced = Value | Promise<unknown>

/** What is reduced, and along which axes. */
interface Along {
  value: Value
  axes: number[]
  /** The shape of the result. */
  shape: Shape
  /** The number of elements that make one element of the result. */
  count: number
  /** Whether no axis was given, so that the result is a scalar on the host. */
  isAwaited: boolean
}

const AXIS_OPTIONS = ['axis', 'keepDims']
const SPREAD_OPTIONS = [...AXIS_OPTIONS, 'ddof']
const FUNCTION_OPTIONS = [...AXIS_OPTIONS, 'precision']

function optionsOf(method: string, given: Options | undefined, names = AXIS_OPTIONS): Options {
  const options = checkOptions(method, given, names)
  const keepsDims = options.keepDims !== undefined && flag(`${method}: keepDims`, options.keepDims, false)
  if (keepsDims && options.axis === undefined) throw new TypeError(`${method}: keepDims needs an axis, such as 'all'`)
  return options
}

/** `shape` with a size of 1 for each of `axes`. */
const collapsed = (shape: Shape, axes: readonly number[]): Shape =>
  shape.map((size, axis) => (axes.includes(axis) ? 1 : size))

function along(method: string, value: Value, { axis: given, keepDims }: Options): Along {
  if (given === undefined) return { value, axes: axesOf(value.shape), shape: [], count: value.length, isAwaited: true }
  const axes = given === 'all' ? axesOf(value.shape) : distinctAxes(method, given, value.shape.length)
  const shape = keepDims ? collapsed(value.shape, axes) : value.shape.filter((_, axis) => !axes.includes(axis))
  return { value, axes, shape, count: lengthOf(axes.map((axis) => value.shape[axis] as number)), isAwaited: false }
}

/** For a reduction that has no result for no elements. */
function alongNonEmpty(method: string, value: Value, options: Options | undefined): Along {
  const what = along(method, value, optionsOf(method, options))
  if (what.count > 0) return what
  const reason = what.isAwaited ? 'the array is empty' : `an axis of the shape ${show(value.shape)} is empty`
  throw new RangeError(`${method} needs at least one element, but ${reason}`)
}

const by = ({ value, axes, shape }: Along, reducer: reducers.Reducer): Value => reduceAxes(value, axes, shape, reducer)
const meanType = ({ type }: Value): ElementType => (type.kind === 'float' ? type : DOUBLE)

/** A total is a `bigint` only for an array of 64-bit integers. */
function totalOf(total: Promise<number | bigint>, type: ElementType): Promise<number | bigint> {
  return type.bytes === 8 || type.kind === 'float' ? total : total.then(Number)
}

/** Runs a linear reduction, which takes a complex array's real and imaginary parts one after the other. */
function byParts(what: Along, reduction: (part: Along) => Reduced): Reduced {
  if (!what.value.type.part) return reduction(what)
  const parts = [realPart(what.value), imaginaryPart(what.value)].map((value) => reduction({ ...what, value }))
  return what.isAwaited ? Promise.all(parts).then(([re, im]) => ({ re, im })) : joinParts(parts[0], parts[1])
}

function realSum(what: Along): Reduced {
  const { value, count } = what
  if (what.isAwaited) return totalOf(reduceToHost(value, reducers.sum(value)), value.type)
  return by(what, reducers.sum(value, { count }))
}

export function sum(method: string, self: Value, options?: Options): Reduced {
  return byParts(along(method, self, optionsOf(method, options)), realSum)
}

function realMean(what: Along): Reduced {
  const { value, count } = what
  if (!what.isAwaited) return by(what, reducers.mean(value, count, meanType(value)))
  return reduceToHost(value, reducers.sum(value, { isUnbounded: true })).then((total) => Number(total) / count)
}

export function mean(method: string, self: Value, options?: Options): Reduced {
  return byParts(along(method, self, optionsOf(method, options)), realMean)
}

/** An estimate of a product of integers that is below this shows that the product fits in 64 bits. */
const EXACT_PRODUCT = 0.999 * 2 ** 63

/** The product of all elements. Only 64-bit integers wrap. */
async function productOf(what: Along): Promise<number | bigint> {
  const { value } = what
  const inFloats = (): Promise<number | bigint> => downloadOne(by(what, reducers.floatProduct(value, DOUBLE)))
  if (value.type.kind === 'float') return inFloats()
  const wrapped = downloadOne(by(what, reducers.integerProduct(value)))
  if (value.type.bytes === 8) return wrapped
  const [exact, estimate] = (await Promise.all([wrapped, inFloats()])).map(Number) as [number, number]
  return Math.abs(estimate) < EXACT_PRODUCT ? exact : estimate
}

export function prod(method: string, self: Value, options?: Options): Reduced {
  const what = along(method, self, optionsOf(method, options))
  if (what.isAwaited) return productOf(what)
  return by(what, self.type.kind === 'float' ? reducers.floatProduct(self, self.type) : reducers.integerProduct(self))
}

/** `min` or `max`, whichever `method` names. */
export function extremum(method: string, self: Value, options?: Options): Reduced {
  const what = alongNonEmpty(method, self, options)
  const reducer = reducers.extremum(self, method as 'min' | 'max')
  return what.isAwaited ? reduceToHost(self, reducer) : by(what, reducer)
}

/** `argMin` or `argMax`, whichever `method` names. */
export function argExtremum(method: string, self: Value, options?: Options): Reduced {
  const what = alongNonEmpty(method, self, options)
  const reducer = reducers.argExtremum(self, method as 'argMin' | 'argMax')
  return what.isAwaited ? reduceToHost(self, reducer) : by(what, reducer)
}

/** `any` or `all`, whichever `method` names. */
export function truth(method: string, self: Value, given?: Options): Reduced {
  const options = optionsOf(method, given)
  self.wasComputed = true
  const what = along(method, castTo('truth', self, BOOL), options)
  const result = by(what, method === 'any' ? reducers.ANY : reducers.ALL)
  return what.isAwaited ? downloadOne(result).then((element) => element === 1) : result
}

/** Takes two passes, since the mean of the squares less the square of the mean would cancel most of its digits. */
function spreadOf(method: string, what: Along, { ddof = 0 }: Options, type: ElementType): Value {
  if (typeof ddof !== 'number') throw mismatch(`${method}: ddof`, 'a number', ddof)
  if (!(ddof >= 0 && Number.isFinite(ddof)))
    throw new RangeError(`${method}: ddof needs a finite number from 0 on, got ${ddof}`)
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
    method,
    inputs,
    ([total, divisor]) => {
      const variance = arithmetic('/', total, divisor, DOUBLE)
      return convert(method === 'std' ? call('sqrt', [variance], DOUBLE) : variance, type)
    },
    `${method} ${type.array.name}`,
  )
}

/** `variance` or `std`, whichever `method` names. */
export function spread(method: string, self: Value, given?: Options): Reduced {
  const options = optionsOf(method, given, SPREAD_OPTIONS)
  const what = along(method, self, options)
  if (what.isAwaited) return downloadOne(spreadOf(method, what, options, DOUBLE))
  return spreadOf(method, what, options, meanType(self))
}

function shareOf(given: unknown): number {
  if (typeof given !== 'number') throw mismatch('quantile', 'a number', given)
  if (given >= 0 && given <= 1) return given
  throw new RangeError(`quantile needs a number from 0 to 1, got ${given}`)
}

async function quantileOfAll(value: Value, q: number): Promise<number> {
  const [near, far, last, share] = aroundQuantile(reshape(value, [1, value.length]), q)
  const [from = 0, to = 0, greatest] = (await Promise.all([near, far, last].map(downloadOne))).map(Number)
  return Number.isNaN(greatest) ? Number.NaN : between(from, to, share)
}

export function quantile(method: string, self: Value, share: unknown, options?: Options): Reduced {
  const { axes, shape, isAwaited } = alongNonEmpty(method, self, options)
  const q = shareOf(share)
  if (isAwaited) return quantileOfAll(self, q)
  return reshape(alongRows(self, axes, (rows) => [quantileOfRows(rows, q, meanType(self))])[0] as Value, shape)
}

export function median(method: string, self: Value, options?: Options): Reduced {
  return quantile(method, self, 0.5, options)
}

/** A sum of products is as precise as a sum of elements of the operands' type. */
function dotSum({ value, count, isAwaited }: Along, operands: readonly Value[]) {
  const type = commonTypeOf('dot', operands)
  if (type.kind === 'float') return reducers.sum(value, { count, result: type, source: type })
  const widest = Math.max(...operands.map((operand) => operand.type.bytes))
  return reducers.sum(value, { isUnbounded: isAwaited && widest === 4 })
}

export function dot(method: string, self: Value, other: unknown, given?: Options): Reduced {
  const options = optionsOf(method, given)
  if (!(other instanceof Value)) throw mismatch('dot', 'a DeviceArray', other)
  const isFlat = options.axis === undefined
  if (isFlat && other.length !== self.length) {
    throw new RangeError(`dot needs arrays of one length, got ${self.length} and ${other.length}`)
  }
  const terms = isFlat ? products(flatten(self), flatten(other)) : products(self, other)
  self.wasComputed = true
  other.wasComputed = true
  const what = along(method, terms, options)
  const reducer = dotSum(what, [self, other])
  return isFlat ? totalOf(reduceToHost(terms, reducer), commonTypeOf('dot', [self, other])) : by(what, reducer)
}

export function reduce(method: string, self: Value, expression: unknown, start: unknown, given?: Options): Reduced {
  const options = optionsOf(method, given, FUNCTION_OPTIONS)
  const { axes, shape, isAwaited } = along(method, self, options)
  const how = accumulationOf(method, self, [expression, start], options.precision, isAwaited)
  if (isAwaited) return totalOf(downloadOne(folded(self, undefined, [], how)), self.type)
  return castTo(method, folded(self, axes, shape, how), numericOf(self.type))
}
