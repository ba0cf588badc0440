// The reductions. With no `axis` each is awaited and gives a scalar; with one it gives an array at once.

import { BOOL, DOUBLE, type ElementType, FLOAT_PAIR, LONG, ULONG } from '../../compiler/element-types'
import { arithmetic } from '../../compiler/operators'
import { mismatch } from '../../core/extension'
import { combined } from '../graph/forms'
import { compute, flatten, reshape } from '../graph/nodes'
import type { Reducer } from '../graph/operations'
import { Value } from '../graph/value'
import { folded } from './accumulation'
import { accumulationOf } from './callbacks'
import { complexProducts, imaginaryPart, joinParts, realPart } from './complex'
import { neg } from './elementwise'
import { type Along, longTypeOf, realTotalsOf, reduced, totalsOf, totalsOfHalves } from './lines'
import { castTo, commonTypeOf, flagsOf, numericOf } from './operands'
import { dividedBy, exactProducts, isSingle, rootOf, squaredDistances, widened } from './precise'
import {
  AXIS_OPTIONS,
  along,
  alongNonEmpty,
  finished,
  keepingDims,
  meanType,
  type Options,
  optionsOf,
  type Reduced,
  type Request,
  SKIPPING_OPTIONS,
} from './requests'
import * as skipping from './skipping'
import { replacingNaN, skipsNaN } from './skipping'
import { rowsOf } from './sorting'
import { downloadOne, downloadScalars } from './transfer'

const SPREAD_OPTIONS = [...SKIPPING_OPTIONS, 'ddof']
const FUNCTION_OPTIONS = [...AXIS_OPTIONS, 'precision']

/** A total is a `bigint` only for an array of 64-bit integers. */
function totalOf(total: Promise<number | bigint>, type: ElementType): Promise<number | bigint> {
  return type.bytes === 8 || type.kind === 'float' ? total : total.then(Number)
}

/** The exact sum of 64-bit integers. */
async function unboundedSum(value: Value, what: Along): Promise<bigint> {
  const [low = 0n, high = 0n] = (await downloadScalars(...totalsOfHalves(value, what))) as bigint[]
  return low + (high << 32n)
}

/** The complex result that has these two results as its parts. */
function joinedResults({ isAwaited }: Request, parts: readonly Reduced[]): Reduced {
  return isAwaited ? Promise.all(parts).then(([re, im]) => ({ re, im })) : joinParts(parts[0], parts[1])
}

/** Runs a linear reduction, which takes a complex array's real and imaginary parts one after the other. */
function byParts(what: Request, reduction: (part: Request) => Reduced): Reduced {
  if (!what.value.type.part) return reduction(what)
  const parts = [realPart(what.value), imaginaryPart(what.value)].map((value) => reduction({ ...what, value }))
  return joinedResults(what, parts)
}

function realSum(what: Request): Reduced {
  const { type } = what.value
  const totals = totalsOf(what.value, what)
  if (what.isAwaited) return totalOf(downloadOne(totals), type)
  return type.kind === 'float' ? castTo('sum', totals, type) : totals
}

export function sum(method: string, self: Value, given?: Options): Reduced {
  const options = optionsOf(method, given, SKIPPING_OPTIONS)
  return byParts(along(method, skipsNaN(method, self, options) ? replacingNaN(self, 0) : self, options), realSum)
}

export function countNonzero(method: string, self: Value, options?: Options): Reduced {
  const what = along(method, flagsOf(self), optionsOf(method, options))
  return finished(what, reduced(what.value, what, 'add'), what.value.type)
}

function realMean(what: Request): Reduced {
  const { value, count } = what
  if (!what.isAwaited) return castTo('mean', dividedBy(realTotalsOf(value, what), count), meanType(value))
  const mayWrap = value.type === LONG || value.type === ULONG
  const total = mayWrap ? unboundedSum(value, what) : downloadOne(totalsOf(value, what))
  return total.then((it) => Number(it) / count)
}

export function mean(method: string, self: Value, given?: Options): Reduced {
  const options = optionsOf(method, given, SKIPPING_OPTIONS)
  if (!skipsNaN(method, self, options)) return byParts(along(method, self, options), realMean)
  const what = along(method, replacingNaN(self, 0), options)
  const counts = skipping.numberCounts(self, what)
  return byParts(what, ({ value }) => finished(what, dividedBy(totalsOf(value, what), counts), value.type))
}

/** An estimate of a product of integers that is below this shows that the product fits in 64 bits. */
const EXACT_PRODUCT = 0.999 * 2 ** 63

function realProducts(what: Request): Value {
  const factors = widened(what.value)
  return reduced(factors, what, factors.type === FLOAT_PAIR ? 'multiply' : 'multiplyCarefully')
}

/** An awaited product wraps only for 64-bit integers. */
export function prod(method: string, self: Value, given?: Options): Reduced {
  const options = optionsOf(method, given, SKIPPING_OPTIONS)
  const what = along(method, skipsNaN(method, self, options) ? replacingNaN(self, 1) : self, options)
  if (self.type.kind === 'float') return finished(what, realProducts(what), self.type)
  if (self.type.part) {
    const value = reshape(complexProducts(rowsOf(what.value, what.axes)), what.shape)
    return what.isAwaited ? byParts({ ...what, value }, (part) => downloadOne(part.value)) : value
  }
  const wrapped = reduced(castTo(method, self, longTypeOf(self.type)), what, 'multiply')
  if (!what.isAwaited || self.type.bytes === 8) return finished(what, wrapped, wrapped.type)
  return downloadScalars(wrapped, realProducts(what)).then(([exact, estimate]) =>
    Math.abs(estimate as number) < EXACT_PRODUCT ? Number(exact) : estimate,
  )
}

/** `min`, `max`, `argMin` or `argMax`, whichever `method` names. */
export function extremum(method: string, self: Value, given?: Options): Reduced {
  const options = optionsOf(method, given, SKIPPING_OPTIONS)
  const what = alongNonEmpty(method, self, options)
  const name = method === 'min' || method === 'argMin' ? 'min' : 'max'
  const result = !skipsNaN(method, self, options)
    ? reduced(self, what, method as Reducer)
    : method === name
      ? skipping.extremeOfNumbers(self, what, name)
      : skipping.positionOfExtreme(what, name)
  return finished(what, result, result.type)
}

/** `any` or `all`, whichever `method` names. */
export function truth(method: string, self: Value, given?: Options): Reduced {
  const what = along(method, castTo('truth', self, BOOL), optionsOf(method, given))
  const result = reduced(what.value, what, method === 'any' ? 'max' : 'min')
  return what.isAwaited ? downloadOne(result).then((element) => element === 1) : result
}

export function ddofOf(method: string, ddof: unknown): number {
  if (typeof ddof !== 'number') throw mismatch(`${method}: ddof`, 'a number', ddof)
  if (ddof >= 0 && Number.isFinite(ddof)) return ddof
  throw new RangeError(`${method}: ddof needs a finite number from 0 on, got ${ddof}`)
}

const preciseSum = (a: Value, b: Value): Value => compute('precise sum', [a, b], ([x, y]) => combined('+', x, y))

/**
 * `variance` or `std`, whichever `method` names. This takes two passes, since the mean of the squares less the square
 * of the mean would cancel most of its digits.
 */
export function spread(method: string, self: Value, given?: Options): Reduced {
  const options = optionsOf(method, given, SPREAD_OPTIONS)
  const what = along(method, self, options)
  const ddof = ddofOf(method, options.ddof ?? 0)
  const isSkipping = skipsNaN(method, self, options)
  const source = isSkipping ? replacingNaN(self, 0) : self
  const lines = keepingDims(what)
  const counts = isSkipping ? skipping.numberCounts(self, lines) : what.count
  const squares = (source.type.part ? [realPart(source), imaginaryPart(source)] : [source])
    .map((part) => squaredDistances(part, dividedBy(realTotalsOf(part, lines), counts)))
    .reduce(preciseSum)
  const terms = isSkipping ? skipping.termsOfNumbers(squares, self) : squares
  const total = reduced(terms, what, isSingle(self.type.part ?? self.type) ? 'add' : 'addCarefully')
  const divisor =
    typeof counts === 'number'
      ? Math.max(counts - ddof, 0)
      : reshape(skipping.degreesOfFreedom(counts, ddof), what.shape)
  const variance = dividedBy(total, divisor)
  return finished(what, method === 'std' ? rootOf(variance) : variance, meanType(self))
}

/** The terms of a dot product whose operands have the common `type`. Those of floats and of integers of up to 32 bits are exact. */
function productsOf(a: Value, b: Value, type: ElementType): Value {
  const fitsFloat = (it: ElementType): boolean => isSingle(it) || it.bytes < 4
  if (isSingle(type) && fitsFloat(a.type) && fitsFloat(b.type)) return exactProducts(a, b)
  const wide = type.kind === 'float' ? DOUBLE : longTypeOf(type)
  return compute('dot', [a, b], ([x, y]) => arithmetic('*', x, y, wide))
}

/** The sum of the products with the conjugates of `a`, as NumPy's `vdot` has it. */
function complexDot(a: Value, b: Value, part: ElementType, options: Options): Reduced {
  const partsOf = (value: Value): Value[] =>
    [realPart(value), imaginaryPart(value)].map((it) => castTo('dot', it, part))
  const [aRe, aIm, bRe, bIm] = [...partsOf(a), ...partsOf(b)] as [Value, Value, Value, Value]
  const re = preciseSum(productsOf(aRe, bRe, part), productsOf(aIm, bIm, part))
  const im = preciseSum(productsOf(aRe, bIm, part), productsOf(neg('neg', aIm), bRe, part))
  const what = along('dot', re, options)
  const totals = [re, im].map((terms) =>
    finished(what, reduced(terms, what, part === DOUBLE ? 'addCarefully' : 'add'), part),
  )
  return joinedResults(what, totals)
}

export function dot(method: string, self: Value, other: unknown, given?: Options): Reduced {
  const options = optionsOf(method, given)
  if (!(other instanceof Value)) throw mismatch('dot', 'a DeviceArray', other)
  const isFlat = options.axis === undefined
  if (isFlat && other.length !== self.length) {
    throw new RangeError(`dot needs arrays of one length, got ${self.length} and ${other.length}`)
  }
  const type = commonTypeOf('dot', [self, other])
  const [a, b] = isFlat ? [flatten(self), flatten(other)] : [self, other]
  if (type.part) return complexDot(a, b, type.part, options)
  const terms = productsOf(a, b, type)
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
