// The methods that scan, sort, search and select.

import {
  computedAs,
  DOUBLE,
  type ElementType,
  holds,
  isInteger,
  LONG,
  roundedTo,
  summedAs,
  typeOfData,
  UINT,
  ULONG,
} from '../../compiler/element-types'
import { checkOptions, flag, whole } from '../../core/extension'
import { broadcast, constant, copyOf, flatten, indices, node, reshape } from '../graph/nodes'
import { holding, storedNow, Value } from '../graph/value'
import { axisOf, checkLimits, isSameShape, lengthOf, MAX_AXES, type Shape, show } from '../shape'
import type { AxisOption, Elements, PrecisionOption, ScanOptions, SkipOption, UniqueOptions } from '../types'
import { holdingUntil } from './aborting'
import { accumulationOfText, scanned } from './accumulation'
import { minus } from './arithmetic'
import { rangeAlong } from './axes'
import { accumulationOf, applyFunction, namedOperands, refusePrecision } from './callbacks'
import { imaginaryPart, joinParts, realPart } from './complex'
import { type ArrayHandle, arrayOf, arraysOf } from './handle'
import { longTypeOf } from './lines'
import { castTo, checkOperand, express, flagsOf, numericOf, uint } from './operands'
import { preciseScalar, preciseTypeOf } from './precise'
import * as selecting from './selecting'
import { replacingNaN, skipsNaN } from './skipping'
import { alongRows, sortFlat, sortRows, topOfRows } from './sorting'
import { upload, uploadNested } from './transfer'

/** The checked axis of a method that treats the array as flat if it is given none. */
export function optionalAxis(method: string, self: Value, axis: unknown): number | undefined {
  return axis === undefined ? undefined : axisOf(method, axis, self.shape.length)
}

const RUNNING_OPTIONS = ['axis', 'exclusive', 'skipNaN']

export function cumsum(method: string, self: Value, given?: ScanOptions & SkipOption): Value {
  const options = checkOptions(method, given, RUNNING_OPTIONS)
  const axis = optionalAxis(method, self, options.axis)
  const isExclusive = flag('cumsum: exclusive', options.exclusive, false)
  const runningSums = (value: Value): Value => {
    const type = summedAs(value.type)
    const start =
      type.kind === 'float' ? preciseScalar(preciseTypeOf(self.backend.profile, type), 0) : { type, value: 0 }
    return scanned(value, axis, isExclusive, type, { start, form: '+' })
  }
  const terms = skipsNaN(method, self, options) ? replacingNaN(self, 0) : self
  return self.type.part
    ? joinParts(runningSums(realPart(terms)), runningSums(imaginaryPart(terms)))
    : runningSums(terms)
}

export function cumprod(method: string, self: Value, given?: ScanOptions & SkipOption): Value {
  const options = checkOptions(method, given, RUNNING_OPTIONS)
  const axis = optionalAxis(method, self, options.axis)
  const type = isInteger(self.type) ? longTypeOf(self.type) : self.type
  const factors = castTo(method, skipsNaN(method, self, options) ? replacingNaN(self, 1) : self, computedAs(type))
  const how = accumulationOfText(method, factors, 'a * b', 1)
  return scanned(factors, axis, flag('cumprod: exclusive', options.exclusive, false), type, how)
}

/** The coefficients of a difference of a higher order overflow even a double. */
const MOST_DIFFERENCES = 1024

export function diff(method: string, self: Value, options?: AxisOption & { n?: number }): Value {
  const { axis: given = -1, n = 1 } = checkOptions(method, options, ['axis', 'n'])
  const axis = axisOf(method, given, self.shape.length)
  if (whole('diff: n', n) > MOST_DIFFERENCES) throw new RangeError(`diff: n is at most ${MOST_DIFFERENCES}, got ${n}`)
  let value = castTo(method, self, numericOf(self.type))
  for (let turn = 0, size = self.shape[axis] as number; turn < n && size > 0; turn++, size--) {
    // Each turn reads the one before twice, so without storing that, the work would double with every turn.
    const source = turn > 0 ? copyOf(value) : value
    value = minus(rangeAlong(source, axis, 1, size - 1), rangeAlong(source, axis, 0, size - 1))
  }
  return value
}

export function scan(
  method: string,
  self: Value,
  expression: unknown,
  start: unknown,
  given?: ScanOptions & PrecisionOption,
): Value {
  const options = checkOptions(method, given, ['axis', 'exclusive', 'precision'])
  const axis = optionalAxis(method, self, options.axis)
  const how = accumulationOf(method, self, [expression, start], options.precision)
  return scanned(self, axis, flag('scan: exclusive', options.exclusive, false), numericOf(self.type), how)
}

function sortAxis(method: string, self: Value, options?: AxisOption): number | undefined {
  // A comparator that was ignored would give a wrong order without a word.
  if (typeof options === 'function')
    throw new TypeError(`${method} takes no arguments but { axis }: the order is always ascending`)
  return optionalAxis(method, self, checkOptions(method, options, ['axis']).axis)
}

/** `toSorted` or `argSort`, whichever `method` names. */
export function sort(method: string, self: Value, options?: AxisOption): Value {
  const axis = sortAxis(method, self, options)
  const givesIndices = method === 'argSort'
  if (axis === undefined) return sortFlat(self, givesIndices)
  return alongRows(self, [axis], (rows) => [sortRows(rows, givesIndices)])[0] as Value
}

export function topK(
  method: string,
  self: Value,
  count: unknown,
  given?: AxisOption & { largest?: boolean },
): { values: ArrayHandle; indices: ArrayHandle } {
  const options = checkOptions(method, given, ['axis', 'largest'])
  const axis = optionalAxis(method, self, options.axis)
  const value = axis === undefined ? flatten(self) : self
  const k = whole('topK: k', count)
  const size = value.shape[axis ?? 0] as number
  if (k > size) throw new RangeError(`topK: k is ${k}, but there are only ${size} elements to choose from`)
  const best = alongRows(value, [axis ?? 0], (rows) => topOfRows(rows, k, flag('topK: largest', options.largest, true)))
  return holding(best, () => ({
    values: arrayOf(method, best[0] as Value),
    indices: arrayOf(method, best[1] as Value),
  }))
}

/** Selects along the leading axes by a mask of fewer axes, as NumPy's `x[mask]` does. */
function filterLeading(self: Value, mask: Value): Promise<ArrayHandle> {
  const { backend, type, shape } = self
  const rest = shape.slice(mask.shape.length)
  if (!isSameShape(mask.shape, shape.slice(0, mask.shape.length))) {
    const reason = `a mask of the shape ${show(mask.shape)} does not match the leading axes of ${show(shape)}`
    throw new RangeError(`filter: ${reason}; to select elements, use mask.broadcastTo(x.shape)`)
  }
  const shapeFor = (count: number): Shape => checkLimits('filter', [count, ...rest])
  if (lengthOf(rest) === 0) {
    const empty = (kept: Value): Value => constant(backend, shapeFor(kept.length), { type, value: 0 })
    return selecting.filter(mask, flagsOf(mask), (kept) => arrayOf('filter', empty(kept)))
  }
  const flags = flagsOf(broadcast('filter', reshape(mask, [...mask.shape, ...rest.map(() => 1)]), shape))
  return selecting.filter(self, flags, (kept) =>
    arrayOf('filter', reshape(kept, shapeFor(kept.length / lengthOf(rest)))),
  )
}

export function filter(
  method: string,
  self: Value,
  test: unknown,
  variables: unknown,
  options?: PrecisionOption,
): Promise<ArrayHandle> {
  const { precision } = checkOptions(method, options, ['precision'])
  if (typeof test !== 'function') refusePrecision(method, precision)
  if (test instanceof Value && variables !== undefined) throw new TypeError('filter takes no variables beside a mask')
  if (test instanceof Value && test.shape.length < self.shape.length) return filterLeading(self, test)
  const flags =
    test instanceof Value
      ? flagsOf(broadcast(method, test, self.shape))
      : typeof test === 'function'
        ? applyFunction(method, self, test, variables, 'test', precision)
        : express('filter', self, test, namedOperands(method, self, variables))
  if (flags.length !== self.length)
    throw new RangeError(`filter: the variables must broadcast to ${show(self.shape)}, but make ${show(flags.shape)}`)
  return selecting.filter(self, flags, (kept) => arrayOf(method, kept))
}

export function nonzero(method: string, self: Value): Promise<ArrayHandle> {
  return selecting.filter(indices(self.backend, self.shape), flagsOf(self), (kept) => arrayOf(method, kept))
}

type Distinct = Partial<Record<'values' | 'counts' | 'indices' | 'inverse', ArrayHandle>>

export function unique(method: string, self: Value, given?: UniqueOptions): Promise<Distinct> {
  const options = checkOptions(method, given, ['index', 'inverse'])
  const wantsIndex = flag('unique: index', options.index, false)
  const wantsInverse = flag('unique: inverse', options.inverse, false)
  // The elements are read again once the count is known. By then the user may have written a buffer.
  const source = (wantsIndex || wantsInverse) && self.isExposed ? storedNow(copyOf(self)) : self
  const finish = (values: Value, counts: Value): Distinct => {
    const results = new Map([
      ['values', values],
      ['counts', counts],
    ])
    if (wantsIndex || wantsInverse) {
      const inverse = placesIn(values, source, false)
      if (wantsInverse) results.set('inverse', inverse)
      if (wantsIndex) results.set('indices', firstPositions(inverse, values.length))
    }
    const arrays = arraysOf(method, [...results.values()])
    return Object.fromEntries([...results.keys()].map((name, index) => [name, arrays[index]]))
  }
  const distinct = (): Promise<Distinct> => selecting.unique(source, finish)
  return wantsIndex || wantsInverse ? holdingUntil(source, distinct) : distinct()
}

/** For each whole number below `count`, its first flat position in `numbers`. */
function firstPositions(numbers: Value, count: number): Value {
  const { backend, shape, length } = numbers
  const inputs = [constant(backend, [count], uint(length)), numbers, indices(backend, shape)]
  return node(backend, 'scatter', { form: 'Math.min', isPrecise: false }, inputs, UINT, [count])
}

/** How many of the `sorted` elements go before each of `wanted`. With `isRight`, its equals do too. */
export const placesIn = (sorted: Value, wanted: Value, isRight: boolean): Value =>
  node(sorted.backend, 'search', { isRight }, [sorted, wanted], UINT, wanted.shape)

/** The values to search for. Numbers from the host are compared as they are, so they get the array's type only if that holds them all. */
export function wantedOf(method: string, { backend, type }: Value, given: unknown): Value {
  if (given instanceof Value) return given
  if (ArrayBuffer.isView(given)) return upload(backend, typeOfData(method, given), given as Elements)
  if (!Array.isArray(given)) checkOperand(method, type, given)
  const items: unknown[] = [given].flat(MAX_AXES)
  const holdsAll = (candidate: ElementType): boolean =>
    items.every((item) =>
      isInteger(candidate)
        ? holds(candidate, item as number | bigint) && (typeof item !== 'bigint' || candidate.bytes === 8)
        : typeof item === 'number' && Object.is(roundedTo(candidate, item), item),
    )
  return uploadNested(method, backend, [computedAs(type), DOUBLE, LONG, ULONG].find(holdsAll) ?? DOUBLE, given)
}

export function searchSorted(method: string, self: Value, values: unknown, options?: { side?: unknown }): Value {
  const { side = 'left' } = checkOptions(method, options, ['side'])
  if (side !== 'left' && side !== 'right')
    throw new TypeError(`searchSorted: side needs 'left' or 'right', got ${String(side)}`)
  return placesIn(self, wantedOf(method, self, values), side === 'right')
}
