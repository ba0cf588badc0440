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
import { checkOptions, flag, whole } from '../../core/checks'
import { bodyOf, type Form, scanned } from '../accumulation'
import { arrayOf, type DeviceArray, type Member, type Members, type Operand } from '../device-array'
import { broadcast, flatten, indices, reshape } from '../graph/defer'
import { Value } from '../graph/value'
import { castTo, checkOperand, constant, elementsOf, express, flagsOf, numericOf } from '../operations'
import { gather, positionsOf } from '../routines/gather'
import { bincount, histogram } from '../routines/histogram'
import { alongRows, argSortRows, searchSorted, sortRows, topOfRows } from '../routines/order'
import { widened } from '../routines/reducers'
import { scatter } from '../routines/scatter'
import { filter, unique } from '../routines/select'
import { argSort, sort } from '../routines/sort'
import { upload, uploadNested } from '../routines/transfer'
import { axisOf, checkLimits, isSameShape, lengthOf, MAX_AXES, type Shape, show } from '../shape'
import type {
  AxisOption,
  ElementFunction,
  Elements,
  FunctionVariables,
  HistogramOptions,
  Integers,
  NumericOf,
  PairFunction,
  PrecisionOption,
  ScanOptions,
  SummedAs,
  TotalOf,
} from '../types'
import { accumulationOf, applyFunction, namedOperands, refusePrecision } from './callbacks'

type Indices<U extends Integers> = DeviceArray<U> | Integers | readonly number[]

declare module '../device-array' {
  interface DeviceArray<T extends Elements> {
    /** The running sums. `Bool` and integers of 8 and 16 bits give 32, and those wrap. */
    cumsum(options?: ScanOptions): DeviceArray<SummedAs<T>>
    /** The running results, from `start` on, of a function or expression of `a` and `b`: `scan('max(a, b)', -Infinity)`. */
    scan(
      expression: string | PairFunction<T>,
      start: number | bigint,
      options?: ScanOptions & PrecisionOption,
    ): DeviceArray<NumericOf<T>>
    /** Its elements in the order of `TypedArray.prototype.sort`: -0 before 0, and NaN last. */
    toSorted(options?: AxisOption): DeviceArray<T>
    /** The indices that would sort it. Equal elements keep their order. */
    argSort(options?: AxisOption): DeviceArray<Uint32Array>
    /** The `k` greatest elements, or with `largest: false` the least, and their indices: best first, and ties by index. */
    topK(
      k: number,
      options?: AxisOption & { largest?: boolean },
    ): { values: DeviceArray<T>; indices: DeviceArray<Uint32Array> }
    /** The elements at `indices`, as NumPy's `take`. One out of range in a `DeviceArray` rejects whatever is awaited of the result. */
    gather<U extends Integers>(indices: Indices<U>, options?: AxisOption): DeviceArray<T>
    /** A copy with `values` at the flat `indices`, or combined with what is there. By default the last value for an index wins. */
    scatter<U extends Integers>(
      indices: Indices<U>,
      values: Operand,
      options?: { combine?: 'min' | 'max' },
    ): DeviceArray<T>
    /** The same, where `values` may be added. `Bool` then gives an `Int32Array`. */
    scatter<U extends Integers>(
      indices: Indices<U>,
      values: Operand,
      options: { combine?: 'add' | 'min' | 'max' },
    ): DeviceArray<NumericOf<T>>
    /** The elements `x` for which an expression is true, in their order: `filter('x > k', { k })`. */
    filter(expression: string, variables?: Variables): Promise<DeviceArray<T>>
    /** The elements for which a JavaScript function is true: `filter((x, i, { k }) => x > k, { k })`. */
    filter<V extends FunctionVariables>(
      fn: ElementFunction<T, V, unknown>,
      variables?: V,
      options?: PrecisionOption,
    ): Promise<DeviceArray<T>>
    /** The elements for which `mask` is not 0, in their order. A mask of fewer axes selects along the leading ones. */
    filter(mask: DeviceArray): Promise<DeviceArray<T>>
    /** The flat indices of the elements that are not 0. */
    nonzero(): Promise<DeviceArray<Uint32Array>>
    /** Its distinct elements in order, and how often each occurs. All NaNs count as one, as do -0 and 0. */
    unique(): Promise<{ values: DeviceArray<T>; counts: DeviceArray<Uint32Array> }>
    /** Where each of `values` would go in this sorted array: before its equals, or with `side: 'right'` after them. */
    searchSorted(
      values: Operand | Elements | readonly (number | bigint)[],
      options?: { side?: 'left' | 'right' },
    ): DeviceArray<Uint32Array>
    /** How often each whole number below `length` occurs among its elements. Any other is an error. */
    bincount(options: { length: number; weights?: undefined }): DeviceArray<Uint32Array>
    /** For each whole number below `length`, the sum of the `weights` of the elements that equal it. */
    bincount<U extends Elements>(options: { length: number; weights: DeviceArray<U> }): DeviceArray<TotalOf<U>>
    /** How many elements fall in each of `bins` equal parts of [`min`, `max`]. Others, and NaN, are not counted. */
    histogram(options: HistogramOptions): DeviceArray<Uint32Array>
  }
}

/** The options of a method along one axis, with that axis checked. */
function optionsOf<O>(name: string, self: Value, given: unknown, ...others: string[]): AxisOption & Partial<O> {
  const options = checkOptions(name, given as AxisOption & O & object, ['axis', ...others])
  return { ...options, axis: options.axis === undefined ? undefined : axisOf(name, options.axis, self.shape.length) }
}

function sorting(flat: (value: Value) => Value, byRow: (rows: Value) => Value): Member {
  return {
    most: 1,
    run(name, self, options) {
      // A comparator that was ignored would give a wrong order without a word.
      if (typeof options === 'function')
        throw new TypeError(`${name} takes no arguments but { axis }: the order is always ascending`)
      const { axis } = optionsOf(name, self, options)
      return axis === undefined ? flat(self) : alongRows(self, [axis], (rows) => [byRow(rows)])[0]
    },
  }
}

/** `values` at the user's `indices` into `target`, combined by `form` with what is there, in the type `wide`. */
function scattered(
  name: string,
  target: Value,
  indices: unknown,
  values: unknown,
  form?: Form,
  wide = target.type,
): Value {
  const { engine, type } = target
  const { positions } = positionsOf(name, target, indices, target.length)
  const terms = broadcast(name, elementsOf(name, engine, wide, values), positions.shape)
  const body = form ? bodyOf(engine, form, wide) : 'return b'
  return castTo(name, scatter(castTo(name, target, wide), positions, terms, body), type)
}

/** Numbers from the host are compared as they are, so they get the array's type only if that holds them all. */
function wantedOf(name: string, { engine, type }: Value, given: unknown): Value {
  if (given instanceof Value) return given
  if (ArrayBuffer.isView(given)) return upload(engine, typeOfData(name, given), given as Elements)
  if (!Array.isArray(given)) checkOperand(name, type, given)
  const items: unknown[] = [given].flat(MAX_AXES)
  const holdsAll = (candidate: ElementType): boolean =>
    items.every((item) =>
      isInteger(candidate)
        ? holds(candidate, item as number | bigint) && (typeof item !== 'bigint' || candidate.bytes === 8)
        : typeof item === 'number' && Object.is(roundedTo(candidate, item), item),
    )
  return uploadNested(name, engine, [computedAs(type), DOUBLE, LONG, ULONG].find(holdsAll) ?? DOUBLE, given)
}

/** As NumPy's `x[mask]`, for a mask of fewer axes. */
function filterLeading(self: Value, mask: Value): Promise<DeviceArray> {
  const { engine, type, shape } = self
  const rest = shape.slice(mask.shape.length)
  if (!isSameShape(mask.shape, shape.slice(0, mask.shape.length))) {
    const reason = `a mask of the shape ${show(mask.shape)} does not match the leading axes of ${show(shape)}`
    throw new RangeError(`filter: ${reason}; to select elements, use mask.broadcastTo(x.shape)`)
  }
  const shapeFor = (count: number): Shape => checkLimits('filter', [count, ...rest])
  if (lengthOf(rest) === 0) {
    const empty = (kept: Value): Value => constant(engine, shapeFor(kept.length), { type, value: 0 })
    return filter(mask, flagsOf(mask), (kept) => arrayOf(empty(kept)))
  }
  const flags = flagsOf(broadcast('filter', reshape(mask, [...mask.shape, ...rest.map(() => 1)]), shape))
  return filter(self, flags, (kept) => arrayOf(reshape(kept, shapeFor(kept.length / lengthOf(rest)))))
}

const SCATTER_FORMS = new Map<unknown, Form>([
  ['add', '+'],
  ['min', 'Math.min'],
  ['max', 'Math.max'],
])

const always = (): boolean => true

export const ORDERING: Members = {
  cumsum: {
    most: 1,
    run(name, self, options) {
      const { axis, exclusive } = optionsOf<ScanOptions>(name, self, options, 'exclusive')
      const type = summedAs(self.type)
      const start = { type: type.kind === 'float' ? DOUBLE : type, value: 0 }
      return scanned(self, axis, flag('cumsum: exclusive', exclusive, false), type, { start, form: '+' })
    },
  },
  scan: {
    most: 3,
    run(name, self, expression, start, options) {
      const { axis, exclusive, precision } = optionsOf<ScanOptions & PrecisionOption>(
        name,
        self,
        options,
        'exclusive',
        'precision',
      )
      const how = accumulationOf(name, self, [expression, start], precision)
      return scanned(self, axis, flag('scan: exclusive', exclusive, false), numericOf(self.type), how)
    },
  },
  toSorted: sorting(sort, sortRows),
  argSort: sorting(argSort, argSortRows),
  topK: {
    most: 2,
    run(name, self, given, options) {
      const { axis, largest } = optionsOf<{ largest: boolean }>(name, self, options, 'largest')
      const [value, k] = [axis === undefined ? flatten(self) : self, whole('topK: k', given)]
      const size = value.shape[axis ?? 0] as number
      if (k > size) throw new RangeError(`topK: k is ${k}, but there are only ${size} elements to choose from`)
      const best = alongRows(value, [axis ?? 0], (rows) => topOfRows(rows, k, flag('topK: largest', largest, true)))
      return { values: arrayOf(best[0] as Value), indices: arrayOf(best[1] as Value) }
    },
  },
  gather: {
    most: 2,
    takesComplex: true,
    run(name, self, indices, options) {
      const { axis } = optionsOf(name, self, options)
      if (axis === undefined) return gather(self, indices, 0, self.shape.length, self.length)
      return gather(self, indices, axis, axis + 1, self.shape[axis] as number)
    },
  },
  scatter: {
    most: 3,
    run(name, self, indices, values, options) {
      const { combine } = checkOptions(name, options as { combine?: unknown }, ['combine'])
      const form = SCATTER_FORMS.get(combine)
      if (combine !== undefined && !form)
        throw new TypeError(`scatter: combine needs 'add', 'min' or 'max', got ${String(combine)}`)
      if (form !== '+') return scattered(name, self, indices, values, form)
      const target = castTo(name, self, numericOf(self.type))
      return scattered(name, target, indices, values, form, self.type === HALF ? FLOAT : target.type)
    },
  },
  filter: {
    most: 3,
    isAwaited: always,
    run(name, self, test, variables, options) {
      const { precision } = checkOptions(name, options as PrecisionOption, ['precision'])
      if (typeof test !== 'function') refusePrecision(name, precision)
      if (test instanceof Value && variables !== undefined)
        throw new TypeError('filter takes no variables beside a mask')
      if (test instanceof Value && test.shape.length < self.shape.length) return filterLeading(self, test)
      const flags =
        test instanceof Value
          ? flagsOf(broadcast(name, test, self.shape))
          : typeof test === 'function'
            ? applyFunction(name, self, test, variables, 'test', precision)
            : express('filter', self, test, namedOperands(name, self, variables))
      if (flags.length !== self.length)
        throw new RangeError(
          `filter: the variables must broadcast to ${show(self.shape)}, but make ${show(flags.shape)}`,
        )
      return filter(self, flags, arrayOf)
    },
  },
  nonzero: {
    most: 0,
    isAwaited: always,
    run: (_, self) => filter(indices(self.engine, self.shape), flagsOf(self), arrayOf),
  },
  unique: {
    most: 0,
    isAwaited: always,
    run: (_, self) => unique(self, (values, counts) => ({ values: arrayOf(values), counts: arrayOf(counts) })),
  },
  searchSorted: {
    most: 2,
    run(name, self, values, options) {
      const { side = 'left' } = checkOptions(name, options as { side?: unknown }, ['side'])
      if (side !== 'left' && side !== 'right')
        throw new TypeError(`searchSorted: side needs 'left' or 'right', got ${String(side)}`)
      return searchSorted(self, wantedOf(name, self, values), side === 'right')
    },
  },
  bincount: {
    most: 1,
    run(name, self, options) {
      const given = checkOptions(name, options as { length?: unknown; weights?: unknown }, ['length', 'weights'])
      const [length = 0] = checkLimits(name, [whole('bincount: length', given.length)])
      if (given.weights === undefined) return bincount(positionsOf(name, self, self, length).positions, length)
      const [[, weights]] = namedOperands(name, self, { weights: given.weights }) as [[string, unknown]]
      if (!(weights instanceof Value)) throw new TypeError('bincount: weights needs a DeviceArray')
      const type = weights.type.kind === 'float' ? weights.type : widened(weights.type)
      const zeros = constant(self.engine, [length], { type, value: 0 })
      return scattered(name, zeros, self, weights, '+', type.kind === 'float' ? DOUBLE : type)
    },
  },
  histogram: { most: 1, run: (_, self, options) => histogram(self, options as HistogramOptions) },
}
