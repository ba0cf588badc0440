// The methods that scan, sort, search, count, and move elements by index.

import {
  computedAs,
  DOUBLE,
  type ElementType,
  FLOAT,
  HALF,
  holds,
  isInteger,
  LONG,
  roundedTo,
  summedAs,
  typeOfData,
  ULONG,
} from '../../compiler/element-types'
import { checkOptions, flag, whole } from '../../core/extension'
import { bodyOf, type Form, scanned } from '../accumulation'
import { broadcast, flatten, indices, reshape } from '../graph/defer'
import { Value } from '../graph/value'
import { castTo, checkOperand, constant, elementsOf, express, flagsOf, numericOf } from '../operations'
import { gather as gatherAt, positionsOf } from '../routines/gather'
import * as counting from '../routines/histogram'
import { alongRows, argSortRows, searchSorted as search, sortRows, topOfRows } from '../routines/order'
import { widened } from '../routines/reducers'
import { scatter as scatterAt } from '../routines/scatter'
import * as selecting from '../routines/select'
import * as sorting from '../routines/sort'
import { upload, uploadNested } from '../routines/transfer'
import { axisOf, checkLimits, isSameShape, lengthOf, MAX_AXES, type Shape, show } from '../shape'
import type { AxisOption, Elements, HistogramOptions, PrecisionOption, ScanOptions } from '../types'
import { accumulationOf, applyFunction, namedOperands, refusePrecision } from './callbacks'
import { type ArrayHandle, arrayOf } from './handle'

/** The checked axis of a method that treats the array as flat if it is given none. */
function optionalAxis(method: string, self: Value, axis: unknown): number | undefined {
  return axis === undefined ? undefined : axisOf(method, axis, self.shape.length)
}

export function cumsum(method: string, self: Value, given?: ScanOptions): Value {
  const options = checkOptions(method, given, ['axis', 'exclusive'])
  const axis = optionalAxis(method, self, options.axis)
  const type = summedAs(self.type)
  const start = { type: type.kind === 'float' ? DOUBLE : type, value: 0 }
  return scanned(self, axis, flag('cumsum: exclusive', options.exclusive, false), type, { start, form: '+' })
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

export function toSorted(method: string, self: Value, options?: AxisOption): Value {
  const axis = sortAxis(method, self, options)
  return axis === undefined ? sorting.sort(self) : (alongRows(self, [axis], (rows) => [sortRows(rows)])[0] as Value)
}

export function argSort(method: string, self: Value, options?: AxisOption): Value {
  const axis = sortAxis(method, self, options)
  return axis === undefined
    ? sorting.argSort(self)
    : (alongRows(self, [axis], (rows) => [argSortRows(rows)])[0] as Value)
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
  return { values: arrayOf(best[0] as Value), indices: arrayOf(best[1] as Value) }
}

export function gather(method: string, self: Value, indices: unknown, options?: AxisOption): Value {
  const axis = optionalAxis(method, self, checkOptions(method, options, ['axis']).axis)
  if (axis === undefined) return gatherAt(self, indices, 0, self.shape.length, self.length)
  return gatherAt(self, indices, axis, axis + 1, self.shape[axis] as number)
}

/** A copy of `target` with `values` at the user's `indices`. `form` combines them with what is there, in the type `wide`. */
function scattered(
  method: string,
  target: Value,
  indices: unknown,
  values: unknown,
  form?: Form,
  wide = target.type,
): Value {
  const { engine, type } = target
  const { positions } = positionsOf(method, target, indices, target.length)
  const terms = broadcast(method, elementsOf(method, engine, wide, values), positions.shape)
  const body = form ? bodyOf(engine, form, wide) : 'return b'
  return castTo(method, scatterAt(castTo(method, target, wide), positions, terms, body), type)
}

const SCATTER_FORMS = new Map<unknown, Form>([
  ['add', '+'],
  ['min', 'Math.min'],
  ['max', 'Math.max'],
])

export function scatter(
  method: string,
  self: Value,
  indices: unknown,
  values: unknown,
  options?: { combine?: unknown },
): Value {
  const { combine } = checkOptions(method, options, ['combine'])
  const form = SCATTER_FORMS.get(combine)
  if (combine !== undefined && !form)
    throw new TypeError(`scatter: combine needs 'add', 'min' or 'max', got ${String(combine)}`)
  if (form !== '+') return scattered(method, self, indices, values, form)
  const target = castTo(method, self, numericOf(self.type))
  return scattered(method, target, indices, values, form, self.type === HALF ? FLOAT : target.type)
}

/** Selects along the leading axes by a mask of fewer axes, as NumPy's `x[mask]` does. */
function filterLeading(self: Value, mask: Value): Promise<ArrayHandle> {
  const { engine, type, shape } = self
  const rest = shape.slice(mask.shape.length)
  if (!isSameShape(mask.shape, shape.slice(0, mask.shape.length))) {
    const reason = `a mask of the shape ${show(mask.shape)} does not match the leading axes of ${show(shape)}`
    throw new RangeError(`filter: ${reason}; to select elements, use mask.broadcastTo(x.shape)`)
  }
  const shapeFor = (count: number): Shape => checkLimits('filter', [count, ...rest])
  if (lengthOf(rest) === 0) {
    const empty = (kept: Value): Value => constant(engine, shapeFor(kept.length), { type, value: 0 })
    return selecting.filter(mask, flagsOf(mask), (kept) => arrayOf(empty(kept)))
  }
  const flags = flagsOf(broadcast('filter', reshape(mask, [...mask.shape, ...rest.map(() => 1)]), shape))
  return selecting.filter(self, flags, (kept) => arrayOf(reshape(kept, shapeFor(kept.length / lengthOf(rest)))))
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
  return selecting.filter(self, flags, arrayOf)
}

export function nonzero(_method: string, self: Value): Promise<ArrayHandle> {
  return selecting.filter(indices(self.engine, self.shape), flagsOf(self), arrayOf)
}

export function unique(_method: string, self: Value): Promise<{ values: ArrayHandle; counts: ArrayHandle }> {
  return selecting.unique(self, (values, counts) => ({ values: arrayOf(values), counts: arrayOf(counts) }))
}

/** The values to search for. Numbers from the host are compared as they are, so they get the array's type only if that holds them all. */
function wantedOf(method: string, { engine, type }: Value, given: unknown): Value {
  if (given instanceof Value) return given
  if (ArrayBuffer.isView(given)) return upload(engine, typeOfData(method, given), given as Elements)
  if (!Array.isArray(given)) checkOperand(method, type, given)
  const items: unknown[] = [given].flat(MAX_AXES)
  const holdsAll = (candidate: ElementType): boolean =>
    items.every((item) =>
      isInteger(candidate)
        ? holds(candidate, item as number | bigint) && (typeof item !== 'bigint' || candidate.bytes === 8)
        : typeof item === 'number' && Object.is(roundedTo(candidate, item), item),
    )
  return uploadNested(method, engine, [computedAs(type), DOUBLE, LONG, ULONG].find(holdsAll) ?? DOUBLE, given)
}

export function searchSorted(method: string, self: Value, values: unknown, options?: { side?: unknown }): Value {
  const { side = 'left' } = checkOptions(method, options, ['side'])
  if (side !== 'left' && side !== 'right')
    throw new TypeError(`searchSorted: side needs 'left' or 'right', got ${String(side)}`)
  return search(self, wantedOf(method, self, values), side === 'right')
}

export function bincount(method: string, self: Value, options: { length: number; weights?: unknown }): Value {
  const given = checkOptions(method, options, ['length', 'weights'])
  const [length = 0] = checkLimits(method, [whole('bincount: length', given.length)])
  if (given.weights === undefined) return counting.bincount(positionsOf(method, self, self, length).positions, length)
  const [[, weights]] = namedOperands(method, self, { weights: given.weights }) as [[string, unknown]]
  if (!(weights instanceof Value)) throw new TypeError('bincount: weights needs a DeviceArray')
  const type = weights.type.kind === 'float' ? weights.type : widened(weights.type)
  const zeros = constant(self.engine, [length], { type, value: 0 })
  return scattered(method, zeros, self, weights, '+', type.kind === 'float' ? DOUBLE : type)
}

export function histogram(_method: string, self: Value, options: HistogramOptions): Value {
  return counting.histogram(self, options)
}
