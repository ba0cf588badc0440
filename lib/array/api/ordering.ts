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
  UINT,
  ULONG,
} from '../../compiler/element-types'
import { checkOptions, flag, whole } from '../../core/extension'
import type { Form } from '../graph/forms'
import { broadcast, constant, failingWith, flatten, indices, node, reshape } from '../graph/nodes'
import { holding, Value } from '../graph/value'
import { axisOf, checkLimits, isSameShape, lengthOf, MAX_AXES, type Shape, show } from '../shape'
import type { AxisOption, Elements, HistogramOptions, PrecisionOption, ScanOptions } from '../types'
import { scanned } from './accumulation'
import { accumulationOf, applyFunction, namedOperands, refusePrecision } from './callbacks'
import { type ArrayHandle, arrayOf } from './handle'
import * as counting from './histogram'
import { longTypeOf } from './lines'
import { castTo, checkOperand, elementsOf, express, flagsOf, numericOf } from './operands'
import { gather as gatherAt, positionsOf } from './positions'
import { preciseScalar, preciseTypeOf } from './precise'
import * as selecting from './selecting'
import { alongRows, sortFlat, sortRows, topOfRows } from './sorting'
import { upload, uploadNested } from './transfer'

/** The checked axis of a method that treats the array as flat if it is given none. */
function optionalAxis(method: string, self: Value, axis: unknown): number | undefined {
  return axis === undefined ? undefined : axisOf(method, axis, self.shape.length)
}

export function cumsum(method: string, self: Value, given?: ScanOptions): Value {
  const options = checkOptions(method, given, ['axis', 'exclusive'])
  const axis = optionalAxis(method, self, options.axis)
  const type = summedAs(self.type)
  const start = type.kind === 'float' ? preciseScalar(preciseTypeOf(self.backend.profile, type), 0) : { type, value: 0 }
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

export function gather(method: string, self: Value, indices: unknown, options?: AxisOption): Value {
  const axis = optionalAxis(method, self, checkOptions(method, options, ['axis']).axis)
  if (axis === undefined) return gatherAt(self, indices, 0, self.shape.length, self.length)
  return gatherAt(self, indices, axis, axis + 1, self.shape[axis] as number)
}

/**
 * A copy of `target` with `values` at the user's `indices`. `form` combines them with what is there, and for
 * `isPrecise` does so with more digits than a float has.
 */
function scattered(
  method: string,
  target: Value,
  indices: unknown,
  values: unknown,
  form?: Form,
  isPrecise = false,
): Value {
  const { backend, type, shape } = target
  const { positions } = positionsOf(method, target, indices, target.length)
  const own = form === '+' && type === HALF ? FLOAT : type
  const terms = broadcast(method, elementsOf(method, backend, own, values), positions.shape)
  if (positions.length === 0) return failingWith(target, [positions, terms])
  const inputs = [castTo(method, target, own), positions, terms]
  return castTo(method, node(backend, 'scatter', { form, isPrecise }, inputs, own, shape), type)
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
  return scattered(method, form === '+' ? castTo(method, self, numericOf(self.type)) : self, indices, values, form)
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

export function unique(method: string, self: Value): Promise<{ values: ArrayHandle; counts: ArrayHandle }> {
  return selecting.unique(self, (values, counts) => ({
    values: arrayOf(method, values),
    counts: arrayOf(method, counts),
  }))
}

/** The values to search for. Numbers from the host are compared as they are, so they get the array's type only if that holds them all. */
function wantedOf(method: string, { backend, type }: Value, given: unknown): Value {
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
  const wanted = wantedOf(method, self, values)
  return node(self.backend, 'search', { isRight: side === 'right' }, [self, wanted], UINT, wanted.shape)
}

export function bincount(method: string, self: Value, options: { length: number; weights?: unknown }): Value {
  const given = checkOptions(method, options, ['length', 'weights'])
  const [length = 0] = checkLimits(method, [whole('bincount: length', given.length)])
  if (given.weights === undefined) return counting.bincount(positionsOf(method, self, self, length).positions, length)
  const [[, weights]] = namedOperands(method, self, { weights: given.weights }) as [[string, unknown]]
  if (!(weights instanceof Value)) throw new TypeError('bincount: weights needs a DeviceArray')
  const type = weights.type.kind === 'float' ? weights.type : longTypeOf(weights.type)
  const zeros = constant(self.backend, [length], { type, value: 0 })
  return scattered(method, zeros, self, weights, '+', type.kind === 'float')
}

export function histogram(_method: string, self: Value, options: HistogramOptions): Value {
  return counting.histogram(self, options)
}
