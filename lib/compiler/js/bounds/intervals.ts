// The least and the most that a whole number can be in one launch, as a formula of the arguments and the range.

/** What is known when a kernel is launched. */
export interface Launch {
  /** The signature's values. */
  readonly values: ArrayLike<unknown>
  readonly range: {
    readonly global: readonly number[]
    readonly offset: readonly number[]
    readonly local?: readonly number[]
  }
}

export type Interval = readonly [least: number, most: number]

export interface Bound {
  readonly op: string
  readonly args: readonly Bound[]
  /** For one that depends on nothing. */
  readonly fixed?: Interval
  /** For an argument or an id. */
  readonly read?: (launch: Launch) => Interval
  /** What holds in all launches, by the types of the arguments. */
  readonly widest: Interval
}

export const ANY: Interval = [-Infinity, Infinity]

const spanning = (...all: number[]): Interval => [Math.min(...all), Math.max(...all)]
/** An interval that reaches infinity has no infinite number, so its product with 0 is 0. */
const times = (a: number, b: number): number => (a === 0 || b === 0 ? 0 : a * b)

const quotient =
  (round: (value: number) => number) =>
  ([a, b]: Interval, [c, d]: Interval): Interval =>
    c > 0 && d < Infinity ? spanning(round(a / c), round(a / d), round(b / c), round(b / d)) : ANY

const wrapped =
  (least: number, most: number) =>
  (value: Interval): Interval =>
    value[0] >= least && value[1] <= most ? value : [least, most]

/** Rounding never swaps two numbers, so these hold for JavaScript's rounded results too. */
export const OPERATIONS: Readonly<Record<string, (a: Interval, b: Interval) => Interval>> = {
  '+': ([a, b], [c, d]) => [a + c, b + d],
  '-': ([a, b], [c, d]) => [a - d, b - c],
  '*': ([a, b], [c, d]) => spanning(times(a, c), times(a, d), times(b, c), times(b, d)),
  '**': ([a, b], [c, d]) => (a >= 1 && c >= 0 ? [a ** c, b === 1 ? 1 : b ** d] : ANY),
  '%': ([a, b], [c, d]) => (c > 0 ? [a >= 0 ? 0 : Math.max(a, 1 - d), b <= 0 ? 0 : Math.min(b, d - 1)] : ANY),
  min: ([a, b], [c, d]) => [Math.min(a, c), Math.min(b, d)],
  max: ([a, b], [c, d]) => [Math.max(a, c), Math.max(b, d)],
  negate: ([a, b]) => [-b, -a],
  abs: ([a, b]) => [Math.max(a, -b, 0), Math.max(-a, b)],
  'floor quotient': quotient(Math.floor),
  'ceil quotient': quotient(Math.ceil),
  'trunc quotient': quotient(Math.trunc),
  int32: wrapped(-(2 ** 31), 2 ** 31 - 1),
  uint32: wrapped(0, 2 ** 32 - 1),
  /** Both operands of `&` have been cut to 32 bits already. */
  '&': ([a, b], [c, d]) => (a >= 0 || c >= 0 ? [0, Math.min(a >= 0 ? b : Infinity, c >= 0 ? d : Infinity)] : ANY),
  either: ([a, b], [c, d]) => [Math.min(a, c), Math.max(b, d)],
  // What is known of the first number if a comparison with the second holds.
  '==': ([a, b], [c, d]) => [Math.max(a, c), Math.min(b, d)],
  '!=': ([a, b], [c, d]) => (c === d ? [a === c ? a + 1 : a, b === c ? b - 1 : b] : [a, b]),
  '<': ([a, b], [, d]) => [a, Math.min(b, d - 1)],
  '<=': ([a, b], [, d]) => [a, Math.min(b, d)],
  '>': ([a, b], [c]) => [Math.max(a, c + 1), b],
  '>=': ([a, b], [c]) => [Math.max(a, c), b],
  /** 0 if the upper end of the second interval covers that of the first, and otherwise anything up to infinity. */
  excess: ([, b], [, d]) => [0, b <= d ? 0 : Infinity],
  // A number that only rises, or only falls, from its first value.
  rising: ([a]) => [a, Infinity],
  falling: ([, b]) => [-Infinity, b],
}

/** Makes bounds, and gives the same object for the same formula. */
export class Bounds {
  private readonly known = new Map<string, Bound>()
  private readonly numbers = new Map<Bound, number>()

  private shared(key: string, bound: Bound): Bound {
    if (!this.known.has(key)) {
      this.known.set(key, bound)
      this.numbers.set(bound, this.numbers.size)
    }
    return this.known.get(key) as Bound
  }

  fixed(fixed: Interval): Bound {
    return this.shared(String(fixed), { op: 'fixed', args: [], fixed, widest: fixed })
  }

  input(key: string, read: Bound['read'], widest = ANY): Bound {
    return this.shared(`input ${key}`, { op: 'input', args: [], read, widest })
  }

  of(op: string, a: Bound, b = a): Bound {
    if ((op === 'either' || op === '==') && a === b) return a
    if (a.fixed && b.fixed) return this.fixed(OPERATIONS[op]?.(a.fixed, b.fixed) as Interval)
    return this.shared(`${op} ${this.numbers.get(a)} ${this.numbers.get(b)}`, {
      op,
      args: [a, b],
      widest: OPERATIONS[op]?.(a.widest, b.widest) as Interval,
    })
  }
}

/** Computes bounds for one launch, each only once. */
export function evaluator(launch: Launch): (bound: Bound) => Interval {
  const known = new Map<Bound, Interval>()
  const evaluate = (bound: Bound): Interval => {
    const { op, args, fixed, read } = bound
    let interval = fixed ?? known.get(bound)
    if (interval) return interval
    interval = read
      ? read(launch)
      : (OPERATIONS[op]?.(evaluate(args[0] as Bound), evaluate(args[1] as Bound)) as Interval)
    known.set(bound, interval)
    return interval
  }
  return evaluate
}
