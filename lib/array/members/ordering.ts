// The methods that scan, sort, search, count, and move elements by index.

import { DOUBLE, FLOAT, HALF, type scalarOf, typeOfData } from '../../compiler/element-types'
import { checkOptions, flag, whole } from '../../core/checks'
import {
  applyFunction,
  arrayOf,
  combinerOf,
  type DeviceArray,
  type Member,
  type Members,
  namedOperands,
  type Operand,
} from '../device-array'
import { broadcast, flatten, indices, reshape } from '../graph/defer'
import { Value } from '../graph/value'
import { addition, castTo, constant, elementsOf, express, flagsOf, literalOf, type Monoid } from '../operations'
import { gather, positionsOf } from '../routines/gather'
import { bincount, histogram } from '../routines/histogram'
import { alongRows, argSortRows, searchSorted, sortRows, topOfRows } from '../routines/order'
import { extremum, widened } from '../routines/reducers'
import { scan } from '../routines/scan'
import { scanAxis } from '../routines/scan-axis'
import { scatter } from '../routines/scatter'
import { filter, unique } from '../routines/select'
import { argSort, sort } from '../routines/sort'
import { upload, uploadNested } from '../routines/transfer'
import { axisOf, checkLimits, show } from '../shape'
import type {
  AxisOption,
  ElementFunction,
  Elements,
  FunctionVariables,
  HistogramOptions,
  Integers,
  PairFunction,
  ScanOptions,
  TotalOf,
} from '../types'

type Indices<U extends Integers> = DeviceArray<U> | Integers | readonly number[]

declare module '../device-array' {
  interface DeviceArray<T extends Elements> {
    /** The running sums, in its own type. Integers wrap. */
    cumsum(options?: ScanOptions): DeviceArray<T>
    /** The running results of an associative function or expression of `a` and `b`: `scan('max(a, b)', -Infinity)`. */
    scan(expression: string | PairFunction<T>, identity: number | bigint, options?: ScanOptions): DeviceArray<T>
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
      options?: { combine?: 'add' | 'min' | 'max' },
    ): DeviceArray<T>
    /** The elements `x` for which an expression is true, in their order: `filter('x > k', { k })`. */
    filter(expression: string, variables?: Variables): Promise<DeviceArray<T>>
    /** The elements for which a JavaScript function is true: `filter((x, i, { k }) => x > k, { k })`. */
    filter<V extends FunctionVariables>(fn: ElementFunction<T, V, unknown>, variables?: V): Promise<DeviceArray<T>>
    /** The elements for which `mask` is not 0, in their order. */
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

function scanning(name: string, self: Value, input: Value, monoid: Monoid, given: unknown): Value {
  const { axis, exclusive } = optionsOf<ScanOptions>(name, self, given, 'exclusive')
  const isExclusive = flag(`${name}: exclusive`, exclusive, false)
  self.wasComputed = true
  if (axis !== undefined && self.shape[axis] !== self.length)
    return scanAxis(input, axis, monoid, isExclusive, self.type)
  const flat = scan(input, monoid, isExclusive, self.type)
  return axis === undefined ? flat : reshape(flat, self.shape)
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

/** `values` at the user's `indices` into `target`. */
function scattered(name: string, target: Value, indices: unknown, values: unknown, body: string): Value {
  const { positions } = positionsOf(name, target, indices, target.length)
  return scatter(
    target,
    positions,
    broadcast(name, elementsOf(name, target.engine, target.type, values), positions.shape),
    body,
  )
}

/** Numbers from the host are compared as they are, so those beside integers may be fractions or out of range. */
function wantedOf(name: string, { engine, type }: Value, given: unknown): Value {
  if (given instanceof Value) return given
  if (ArrayBuffer.isView(given)) return upload(engine, typeOfData(name, given), given as Elements)
  if (!Array.isArray(given)) return constant(engine, [], literalOf(name, type, given) as ReturnType<typeof scalarOf>)
  try {
    return uploadNested(name, engine, type.array === Uint8ClampedArray ? FLOAT : type, given)
  } catch (error) {
    if (!(error instanceof RangeError) || !engine.hasDouble) throw error
    return uploadNested(name, engine, DOUBLE, given)
  }
}

const always = (): boolean => true

export const ORDERING: Members = {
  cumsum: {
    most: 1,
    run(name, self, options) {
      const wide = self.type.kind !== 'float' ? self.type : self.engine.hasDouble ? DOUBLE : FLOAT
      return scanning(name, self, castTo(name, self, wide), addition(wide), options)
    },
  },
  scan: {
    most: 3,
    run: (name, self, expression, identity, options) =>
      scanning(name, self, self, combinerOf(name, self, expression, identity), options),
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
      if (combine === 'min' || combine === 'max')
        return scattered(name, self, indices, values, extremum(self, combine).code[2])
      if (combine === 'add' || combine === undefined)
        return scattered(name, self, indices, values, combine ? addition(self.type).body : 'return b')
      throw new TypeError(`scatter: combine needs 'add', 'min' or 'max', got ${String(combine)}`)
    },
  },
  filter: {
    most: 2,
    isAwaited: always,
    run(name, self, test, variables) {
      if (test instanceof Value && variables !== undefined)
        throw new TypeError('filter takes no variables beside a mask')
      const flags =
        test instanceof Value
          ? flagsOf(broadcast(name, test, self.shape))
          : typeof test === 'function'
            ? applyFunction(name, self, test, variables, 'test')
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
      const wide = type === HALF ? FLOAT : type
      const zeros = constant(self.engine, [length], { type: wide, value: 0 })
      return castTo(name, scattered(name, zeros, self, weights, addition(wide).body), type)
    },
  },
  histogram: { most: 1, run: (_, self, options) => histogram(self, options as HistogramOptions) },
}
