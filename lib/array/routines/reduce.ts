// The built-in reductions. One kernel leaves a partial result for each group, and the host combines those in order.

import { DOUBLE, type ElementType, FLOAT, LONG, limitsOf, ULONG } from '../../compiler/element-types'
import { sortKey } from '../../compiler/operators'
import { fuse } from '../graph/fuse'
import { checked, type Value } from '../graph/value'
import { GROUP } from '../runtime/engine'

/** A reduction whose result does not depend on the order of the elements, rounding aside. */
interface Reducer<R> {
  readonly name: string
  /** The accumulator `A` is one of this type, or a vector of two. */
  readonly type: ElementType
  readonly isPair?: boolean
  /** OpenCL C for the `A` of no elements, of the element `v` at index `i`, and of `a` and `b` together. */
  readonly code: readonly [identity: string, lift: string, combine: string]
  finish(partials: ArrayBuffer): R
}

const GROUPS_PER_UNIT = 8
/** Keeps the additions of one accumulator few enough for its compensation to hold. */
const LONGEST_RUN = 2 ** 17

// Separate accumulators let the compiler use vectors without reordering any float additions.
const SERIAL = `
  #define LANES 16
  KERNEL reduce(uint n, uint run, global A *restrict out INPUTS) {
    A lanes[LANES];
    for (int k = 0; k < LANES; k++) lanes[k] = IDENTITY;
    size_t i = RUN_START;
    const size_t end = RUN_END;
    for (; i + LANES <= end; i += LANES) {
      for (size_t k = 0; k < LANES; k++) lanes[k] = combine(lanes[k], lift(AT(i + k), i + k));
    }
    A total = IDENTITY;
    for (; i < end; i++) total = combine(total, lift(AT(i), i));
    for (int k = 0; k < LANES; k++) total = combine(total, lanes[k]);
    out[get_group_id(0)] = total;
  }`

const GROUPED = `
  KERNEL reduce(uint n, uint run, global A *restrict out INPUTS) {
    local A totals[GROUP];
    const uint me = get_local_id(0), first = get_global_id(0), step = get_global_size(0);
    A total = IDENTITY;
    #pragma unroll 4
    for (uint q = first; q < n / 4; q += step) {
      T v[4];
      AT4(q, v);
      const A low = combine(lift(v[0], 4 * q), lift(v[1], 4 * q + 1));
      total = combine(total, combine(low, combine(lift(v[2], 4 * q + 2), lift(v[3], 4 * q + 3))));
    }
    if (first < n % 4) total = combine(total, lift(AT(n - 1 - first), n - 1 - first));
    totals[me] = total;
    for (uint width = GROUP / 2; width > 0; width /= 2) {
      BARRIER;
      if (me < width) totals[me] = combine(totals[me], totals[me + width]);
    }
    if (me == 0) out[get_group_id(0)] = totals[0];
  }`

async function reduce<R>(value: Value, reducer: Reducer<R>): Promise<R> {
  const { engine, length, fault } = value
  if (length === 0) return reducer.finish(await checked(Promise.resolve(new ArrayBuffer(0)), fault))
  const fused = fuse(value)
  const { reduce } = engine.kernels<'reduce'>(`${reducer.name} ${fused.key}`, () => {
    const [identity, lift, combine] = reducer.code
    return `${fused.source()}
      #define A ${reducer.type.name}${reducer.isPair ? 2 : ''}
      #define IDENTITY (A)(${identity})
      INLINE A lift(T v, uint i) { return ${lift}; }
      INLINE A combine(A a, A b) { ${combine}; }
      ${engine.isSerial ? SERIAL : GROUPED}`
  })
  const run = engine.isSerial ? Math.min(engine.runLength(length), LONGEST_RUN) : 16 * GROUP
  const groups = Math.min(Math.ceil(length / run), engine.isSerial ? Infinity : engine.computeUnits * GROUPS_PER_UNIT)
  const bytes = groups * reducer.type.bytes * (reducer.isPair ? 2 : 1)
  value.wasComputed = true
  const read = engine.pool.borrow(bytes, (partials) => {
    engine.launch(reduce, groups, [length, run, partials, ...fused.args])
    return partials.read({ length: bytes, into: new ArrayBuffer(bytes) })
  })
  return reducer.finish(await checked(read, fault))
}

function plainSum(partials: Float64Array): number {
  let sum = 0
  for (let index = 0; index < partials.length; index++) sum += partials[index] as number
  return sum
}

/** Adds pairs of a sum and its rounding error, as the kernel does. An infinity's error, NaN, is left out. */
function compensatedSum(pairs: Float32Array | Float64Array): number {
  let sum = 0
  let lost = 0
  for (let index = 0; index < pairs.length; index += 2) {
    const term = pairs[index] as number
    const next = sum + term
    const part = next - sum
    lost += sum - (next - part) + (term - part) + (pairs[index + 1] as number)
    sum = next
  }
  return Number.isFinite(lost) ? sum + lost : sum
}

const SUM_IN_DOUBLE: Reducer<number> = {
  name: 'sum in double',
  type: DOUBLE,
  code: ['0', 'v', 'return a + b'],
  finish: (partials) => plainSum(new Float64Array(partials)),
}

/** Keeps each addition's rounding error beside the sum, by Knuth's two-sum. */
function sumInPairs(type: ElementType): Reducer<number> {
  const combine = `
    const T sum = a.x + b.x, part = sum - a.x;
    return (A)(sum, a.y + (b.y + ((a.x - (sum - part)) + (b.x - part))))`
  return {
    name: 'sum in pairs',
    type,
    isPair: true,
    code: ['0', '(A)(v, (T)0)', combine],
    finish: (partials) => compensatedSum(new (type === FLOAT ? Float32Array : Float64Array)(partials)),
  }
}

/** The sum, modulo 2^64, of every `step`th 64-bit integer. Adding halves as numbers spares a `bigint` for each. */
function wrappedSum(partials: ArrayBuffer, first: number, step: number, isSigned: boolean): bigint {
  const halves = new Uint32Array(partials)
  let low = 0
  let high = 0
  for (let index = 2 * first; index < halves.length; index += 2 * step) {
    low += halves[index] as number
    high += halves[index + 1] as number
  }
  return (isSigned ? BigInt.asIntN : BigInt.asUintN)(64, (BigInt(high) << 32n) + BigInt(low))
}

function integerSum({ kind }: ElementType): Reducer<bigint> {
  return {
    name: 'sum of integers',
    type: ULONG,
    code: ['0', '(ulong)v', 'return a + b'],
    finish: (partials) => wrappedSum(partials, 0, 1, kind === 'signed'),
  }
}

/** Sums the halves of 64-bit integers apart, so that nothing wraps. */
function exactSum({ kind }: ElementType): Reducer<bigint> {
  return {
    name: 'exact sum',
    type: ULONG,
    isPair: true,
    code: ['0', '(A)((ulong)(uint)v, (ulong)(v >> 32))', 'return a + b'],
    finish: (partials) => wrappedSum(partials, 0, 2, false) + (wrappedSum(partials, 1, 2, kind === 'signed') << 32n),
  }
}

export function sum(value: Value): Promise<number | bigint> {
  const { type, engine } = value
  if (type.kind !== 'float') return reduce(value, integerSum(type))
  return reduce(value, type === FLOAT && engine.hasDouble ? SUM_IN_DOUBLE : sumInPairs(type))
}

export async function mean(value: Value): Promise<number> {
  const { type, length } = value
  return Number(await (type === LONG || type === ULONG ? reduce(value, exactSum(type)) : sum(value))) / length
}

/** `Math.min` or `Math.max` of all elements, of which there is at least one. */
export function extremum(value: Value, name: 'min' | 'max'): Promise<number | bigint> {
  const { type } = value
  const isMin = name === 'min'
  const [least, most] = type.kind === 'float' ? ['-INFINITY', 'INFINITY'] : limitsOf(type).map(bitsOf)
  const wins = isMin ? '(a < b) | ((a == b) & (signbit(a) != 0))' : '(a > b) | ((a == b) & (signbit(b) != 0))'
  const combine = type.kind === 'float' ? `return (${wins} | (a != a)) ? a : b` : `return ${name}(a, b)`
  return reduce(value, {
    name,
    type,
    code: [`${isMin ? most : least}`, 'v', combine],
    finish(partials) {
      const all = new (type.array as unknown as Float64ArrayConstructor)(partials)
      let best = all[0] as number
      for (let index = 1; index < all.length; index++) {
        const next = all[index] as number
        if (type.kind === 'float') best = isMin ? Math.min(best, next) : Math.max(best, next)
        else if (next < best === isMin) best = next
      }
      return best
    },
  })
}

function bitsOf(integer: bigint): string {
  return `${BigInt.asUintN(64, integer)}UL`
}

/** The first index of what `extremum` gives. It is that of the least pair of a sort key and an index. */
export function argExtremum(value: Value, name: 'argMin' | 'argMax'): Promise<number> {
  const { type } = value
  const { code, type: keyType } = sortKey({ code: 'v', type })
  const nanFirst = type.kind === 'float' ? 'v != v ? 0 : ' : ''
  const key = `(ulong)(${keyType.name})(${nanFirst}${name === 'argMax' ? '~' : ''}${code})`
  const isPair = type.bytes === 8
  return reduce(value, {
    name,
    type: ULONG,
    isPair,
    code: isPair
      ? ['ULONG_MAX', `(A)(${key}, (ulong)i)`, 'return a.x < b.x || (a.x == b.x && a.y < b.y) ? a : b']
      : ['ULONG_MAX', `${key} << 32 | i`, 'return min(a, b)'],
    finish: (partials) => indexOfLeast(new Uint32Array(partials), isPair ? [1, 0, 3, 2] : [1, 0]),
  })
}

/** `order` lists the words of a record from the most significant on. The last is its index. */
function indexOfLeast(words: Uint32Array, order: readonly number[]): number {
  let least = 0
  for (let at = order.length; at < words.length; at += order.length) {
    for (const word of order) {
      const difference = (words[at + word] as number) - (words[least + word] as number)
      if (difference < 0) least = at
      if (difference !== 0) break
    }
  }
  return words[least + (order.at(-1) as number)] as number
}
