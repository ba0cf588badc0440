// The reductions. With no `axis` each is awaited and gives a scalar; with one it gives an array at once.

import { BOOL, DOUBLE, type ElementType, FLOAT_PAIR, LONG, ULONG } from '../../compiler/element-types'
import { arithmetic } from '../../compiler/operators'
import { checkOptions, flag, mismatch } from '../../core/extension'
import { compute, flatten, reshape } from '../graph/nodes'
import type { Reducer } from '../graph/operations'
import { Value } from '../graph/value'
import { axesOf, axisOf, distinctAxes, mapped, type Shape, show } from '../shape'
import type { PrecisionOption, ReduceOptions, SpreadOption } from '../types'
import { folded } from './accumulation'
import { accumulationOf } from './callbacks'
import { imaginaryPart, joinParts, realPart } from './complex'
import { type Along, longTypeOf, realTotalsOf, reduced, totalsOf, totalsOfHalves } from './lines'
import { castTo, commonTypeOf, numericOf } from './operands'
import { dividedBy, exactProducts, isSingle, rootOf, squaredDistances, widened } from './precise'
import { alongRows, aroundQuantile, between, quantileOfRows } from './sorting'
import { downloadOne, downloadScalars } from './transfer'

type Options = Partial<ReduceOptions & SpreadOption & PrecisionOption>

/** A value for a reduction along an axis, and otherwise the promise of a scalar. */
type Reduced = Value | Promise<unknown>

/** What is reduced, and along which axes. */
interface Request extends Along {
  value: Value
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
  mapped(shape, (size, axis) => (axes.includes(axis) ? 1 : size))

function along(method: string, value: Value, { axis: given, keepDims }: Options): Request {
  const { shape: own } = value
  if (given === undefined) return { value, axes: axesOf(own), shape: [], count: value.length, isAwaited: true }
  const axes =
    typeof given === 'number'
      ? [axisOf(method, given, own.length)]
      : given === 'all'
        ? axesOf(own)
        : distinctAxes(method, given, own.length)
  const shape = keepDims ? collapsed(own, axes) : own.filter((_, axis) => !axes.includes(axis))
  let count = 1
  for (const axis of axes) count *= own[axis] as number
  return { value, axes, shape, count, isAwaited: false }
}

/** For a reduction that has no result for no elements. */
function alongNonEmpty(method: string, value: Value, options: Options | undefined): Request {
  const what = along(method, value, optionsOf(method, options))
  if (what.count > 0) return what
  const reason = what.isAwaited ? 'the array is empty' : `an axis of the shape ${show(value.shape)} is empty`
  throw new RangeError(`${method} needs at least one element, but ${reason}`)
}

const meanType = ({ type }: Value): ElementType => (type.kind === 'float' ? type : DOUBLE)

/** A total is a `bigint` only for an array of 64-bit integers. */
function totalOf(total: Promise<number | bigint>, type: ElementType): Promise<number | bigint> {
  return type.bytes === 8 || type.kind === 'float' ? total : total.then(Number)
}

/** An awaited result keeps all its digits, and one along an axis is rounded to `type`. */
function finished({ isAwaited }: Request, result: Value, type: ElementType): Reduced {
  return isAwaited ? downloadOne(result) : castTo('reduce', result, type)
}

/** The exact sum of 64-bit integers. */
async function unboundedSum(value: Value, what: Along): Promise<bigint> {
  const [low = 0n, high = 0n] = (await downloadScalars(...totalsOfHalves(value, what))) as bigint[]
  return low + (high << 32n)
}

/** Runs a linear reduction, which takes a complex array's real and imaginary parts one after the other. */
function byParts(what: Request, reduction: (part: Request) => Reduced): Reduced {
  if (!what.value.type.part) return reduction(what)
  const parts = [realPart(what.value), imaginaryPart(what.value)].map((value) => reduction({ ...what, value }))
  return what.isAwaited ? Promise.all(parts).then(([re, im]) => ({ re, im })) : joinParts(parts[0], parts[1])
}

function realSum(what: Request): Reduced {
  const { type } = what.value
  const totals = totalsOf(what.value, what)
  if (what.isAwaited) return totalOf(downloadOne(totals), type)
  return type.kind === 'float' ? castTo('sum', totals, type) : totals
}

export function sum(method: string, self: Value, options?: Options): Reduced {
  return byParts(along(method, self, optionsOf(method, options)), realSum)
}

function realMean(what: Request): Reduced {
  const { value, count } = what
  if (!what.isAwaited) return castTo('mean', dividedBy(realTotalsOf(value, what), count), meanType(value))
  const mayWrap = value.type === LONG || value.type === ULONG
  const total = mayWrap ? unboundedSum(value, what) : downloadOne(totalsOf(value, what))
  return total.then((it) => Number(it) / count)
}

export function mean(method: string, self: Value, options?: Options): Reduced {
  return byParts(along(method, self, optionsOf(method, options)), realMean)
}

/** An estimate of a product of integers that is below this shows that the product fits in 64 bits. */
const EXACT_PRODUCT = 0.999 * 2 ** 63

function realProducts(what: Request): Value {
  const factors = widened(what.value)
  return reduced(factors, what, factors.type === FLOAT_PAIR ? 'multiply' : 'multiplyCarefully')
}

/** An awaited product wraps only for 64-bit integers. */
export function prod(method: string, self: Value, options?: Options): Reduced {
  const what = along(method, self, optionsOf(method, options))
  if (self.type.kind === 'float') return finished(what, realProducts(what), self.type)
  const wrapped = reduced(castTo(method, self, longTypeOf(self.type)), what, 'multiply')
  if (!what.isAwaited || self.type.bytes === 8) return finished(what, wrapped, wrapped.type)
  return downloadScalars(wrapped, realProducts(what)).then(([exact, estimate]) =>
    Math.abs(estimate as number) < EXACT_PRODUCT ? Number(exact) : estimate,
  )
}

/** `min`, `max`, `argMin` or `argMax`, whichever `method` names. */
export function extremum(method: string, self: Value, options?: Options): Reduced {
  const what = alongNonEmpty(method, self, options)
  const result = reduced(self, what, method as Reducer)
  return finished(what, result, result.type)
}

/** `any` or `all`, whichever `method` names. */
export function truth(method: string, self: Value, given?: Options): Reduced {
  const what = along(method, castTo('truth', self, BOOL), optionsOf(method, given))
  const result = reduced(what.value, what, method === 'any' ? 'max' : 'min')
  return what.isAwaited ? downloadOne(result).then((element) => element === 1) : result
}

function ddofOf(method: string, { ddof = 0 }: Options): number {
  if (typeof ddof !== 'number') throw mismatch(`${method}: ddof`, 'a number', ddof)
  if (ddof >= 0 && Number.isFinite(ddof)) return ddof
  throw new RangeError(`${method}: ddof needs a finite number from 0 on, got ${ddof}`)
}

/**
 * `variance` or `std`, whichever `method` names. This takes two passes, since the mean of the squares less the square
 * of the mean would cancel most of its digits.
 */
export function spread(method: string, self: Value, given?: Options): Reduced {
  const options = optionsOf(method, given, SPREAD_OPTIONS)
  const what = along(method, self, options)
  const { axes, count } = what
  const divisor = Math.max(count - ddofOf(method, options), 0)
  const centre = dividedBy(realTotalsOf(self, { axes, shape: collapsed(self.shape, axes) }), count)
  const total = reduced(squaredDistances(self, centre), what, isSingle(self.type) ? 'add' : 'addCarefully')
  const variance = dividedBy(total, divisor)
  return finished(what, method === 'std' ? rootOf(variance) : variance, meanType(self))
}

function shareOf(given: unknown): number {
  if (typeof given !== 'number') throw mismatch('quantile', 'a number', given)
  if (given >= 0 && given <= 1) return given
  throw new RangeError(`quantile needs a number from 0 to 1, got ${given}`)
}

async function quantileOfAll(value: Value, q: number): Promise<number> {
  const [near, far, last, share] = aroundQuantile(reshape(value, [1, value.length]), q)
  const [from = 0, to = 0, greatest] = (await downloadScalars(near, far, last)).map(Number)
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

/** The terms of a dot product whose operands have the common `type`. Those of floats and of integers of up to 32 bits are exact. */
function productsOf(a: Value, b: Value, type: ElementType): Value {
  const fitsFloat = (it: ElementType): boolean => isSingle(it) || it.bytes < 4
  if (isSingle(type) && fitsFloat(a.type) && fitsFloat(b.type)) return exactProducts(a, b)
  const wide = type.kind === 'float' ? DOUBLE : longTypeOf(type)
  return compute('dot', [a, b], ([x, y]) => arithmetic('*', x, y, wide))
}

export function dot(method: string, self: Value, other: unknown, given?: Options): Reduced {
  const options = optionsOf(method, given)
  if (!(other instanceof Value)) throw mismatch('dot', 'a DeviceArray', other)
  const isFlat = options.axis === undefined
  if (isFlat && other.length !== self.length) {
    throw new RangeError(`dot needs arrays of one length, got ${self.length} and ${other.length}`)
  }
  const type = commonTypeOf('dot', [self, other])
  const terms = isFlat ? productsOf(flatten(self), flatten(other), type) : productsOf(self, other, type)
  const what = along(method, terms, options)
  if (isFlat && type.kind !== 'float' && Math.max(self.type.bytes, other.type.bytes) === 4) {
    return totalOf(unboundedSum(terms, what), type)
  }
  const totals = reduced(terms, what, type === DOUBLE ? 'addCarefully' : 'add')
  if (isFlat) return totalOf(downloadOne(totals), type)
  return type.kind === 'float' ? castTo(method, totals, type) : totals
}

export function reduce(method: string, self: Value, expression: unknown, start: unknown, given?: Options): Reduced {
  const options = optionsOf(method, given, FUNCTION_OPTIONS)
  const { axes, shape, isAwaited } = along(method, self, options)
  const how = accumulationOf(method, self, [expression, start], options.precision, isAwaited)
  if (isAwaited) return totalOf(downloadOne(folded(self, undefined, [], how)), self.type)
  return castTo(method, folded(self, axes, shape, how), numericOf(self.type))
}
