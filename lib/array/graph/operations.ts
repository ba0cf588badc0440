// The primitive operations, from which api/ builds all others: the parameters of each, and the rules for scheduling it.

import type { Expr } from '../../compiler/ir'
import type { View } from '../view'
import type { Form } from './forms'
import type { Formula } from './formula'

/** A line is the elements along the axes from `first` up to `end`, for one position along the other axes. */
export interface Lines {
  readonly first: number
  readonly end: number
}

/**
 * How a line becomes one element, in an order that the back end chooses. `add` and `multiply` compute in the elements'
 * own type. `addCarefully` keeps the rounding errors of doubles, and `multiplyCarefully` never overflows on the way.
 */
export type Reducer = 'add' | 'addCarefully' | 'multiply' | 'multiplyCarefully' | 'min' | 'max' | 'argMin' | 'argMax'

/** Which running values of a line are kept: the one after each element, the one before each, or only the last. */
export type Keeping = 'after' | 'before' | 'last'

/** What was made from a user's function or expression. */
export interface Script {
  /** The OpenCL C for a device. On the host, it only tells one script from another. */
  readonly source: string
  /**
   * The same in the IR, for the host. The inputs of `apply`'s are the flat index and then the node's inputs. Those of a
   * combiner's are the running value, the next element, and then the log and the record.
   */
  readonly term: Expr
  /** The parameters for a log and for a record of checks, which the kernel around the script must declare. */
  readonly reporting: readonly string[]
  /** Gives a number that stands for the whole script in a cache key. */
  toJSON(): number
}

/** A user's operation on the running value `a` and the next element `b`. The script defines `combine(a, b)`. */
export interface Combiner {
  readonly script: Script
  readonly mayLoop: boolean
  /**
   * Whether the operation may be run on values that the loop in order would never meet. A log or a check would tell
   * of those, and a loop of the user's might not end for them.
   */
  readonly allowsGuesses: boolean
}

/** A part of an array: along each axis, the positions from `start` up to `end`. */
export interface Box {
  readonly start: readonly number[]
  readonly end: readonly number[]
}

/** The parameters of each operation. A comment begins with the operation's inputs. */
export interface Parameters {
  /** None: the elements are in memory. */
  stored: undefined
  /** Arrays of the node's shape, and scalars. */
  formula: Formula
  /** The source. */
  view: View
  /** None: each element is its own flat index. */
  index: undefined
  /** The source, and `uint` positions along its lines, which are in range. */
  take: Lines
  /** The source, which is computed into memory of its own. */
  copy: undefined
  /** None: the elements are unspecified. */
  empty: undefined
  /** The seed. */
  random: { readonly isNormal: boolean }
  /** The target, and the values that replace its `part`. With `isAppend`, no reader of the target looks at that part. */
  update: { readonly part: View; readonly isAppend: boolean }
  /** Parts that lie one after the other along `axis`. The node may be longer there, and the rest is unspecified. */
  join: { readonly axis: number }
  /** The source, which is not empty. */
  reduce: Lines & { readonly reducer: Reducer }
  /** The source and the identity of `form`, in whose type the scan is computed. */
  scan: Lines & { readonly form: Form; readonly keeps: Keeping }
  /** The source, the starting value, and the combiner's log and record if it has them. */
  inOrder: Lines & Combiner & { readonly keeps: Keeping }
  /** A matrix, each row of which is sorted. */
  sort: { readonly givesIndices: boolean }
  /** A matrix of `ulong`. The node has the least elements of each row, in order. */
  least: undefined
  /** A sorted array, and the values to find places for. */
  search: { readonly isRight: boolean }
  /** The target, positions in it that are in range, and values. With no `form`, the last value for a position wins. */
  scatter: { readonly form?: Form; readonly isPrecise: boolean }
  /** `uint` bins. The node has how often each occurs, and bins beyond its length are not counted. */
  count: undefined
  /** The source, flags of 0 or 1, and a stored `uint` that gets the number of 1s. The flagged elements come first. */
  compact: undefined
  /** Indices and a limit. The node has the first position whose index is not below the limit, and that index. */
  check: undefined
  /** Factors of `[...batch, lines, depth]`. The node's axes from `rowAxis` up to the last count the first one's lines. */
  product: { readonly rowAxis: number; readonly allowsTf32: boolean }
  /**
   * A complex array. For a device, its length along `axis` is short or has only small prime factors, unless the chirp and the filter
   * of Bluestein's method follow. The node may have only the first frequencies.
   */
  transform: { readonly axis: number; readonly isInverse: boolean }
  /** A padded source and weights, of up to three axes. With several `channels`, only the source has an axis for those. */
  correlate: { readonly channels: number }
  /** The source and weights of a correlation, and its sums and their scales by FFT, in which `results` are the results. */
  repair: { readonly axes: readonly number[]; readonly results: View; readonly inside: Box }
  // The dense solvers take floats of the shape `[count, rows, columns]`, and leave the unused half of a triangle unspecified.
  /**
   * Matrices, and perhaps more columns for them. The node has U, and L below it. Two more columns follow: the row with
   * which each step exchanged its own, and the row of the input that each row comes from.
   */
  lu: undefined
  /** Square matrices. The diagonal of one that is not positive definite ends in NaN. */
  cholesky: undefined
  /** Triangular matrices, and the columns to solve for. */
  substitute: { readonly isLower: boolean }
  /** Matrices whose largest elements are near 1. For each, the node has the elements of R, and then those of Q. */
  qr: { readonly hasVectors: boolean }
  /** Finite Hermitian matrices whose largest elements are near 1. The node has a row of ascending values, and then the vectors. */
  eigh: { readonly hasVectors: boolean }
  /**
   * Finite square matrices whose largest elements are near 1. The node has a row of descending values, then U, and then V.
   * The vectors have yet to be made orthonormal, as linalg/singular-values.ts explains.
   */
  svd: { readonly hasVectors: boolean }
  /** A sparse matrix's starts, columns, values and milestones, which sparse-layout.ts explains, and a dense matrix. */
  sparseProduct: undefined
  /** The arguments of the script's kernel `apply`, and then its log and record if it has them. */
  apply: Script
}

export type Operation = keyof Parameters

export interface Rules {
  /**
   * `inline`: any kernel can compute single elements of the node. `anchor`: the node needs a kernel of its own, which can
   * also do the element-wise work that follows. `alone`: the node needs kernels of its own, and is stored.
   */
  readonly role: 'inline' | 'anchor' | 'alone'
  /** Whether each element of an input is read many times, so that the input is stored unless it is next to free. */
  readonly rereadsInputs?: true
}

export const RULES: Readonly<Record<Operation, Rules>> = {
  stored: { role: 'inline' },
  formula: { role: 'inline' },
  view: { role: 'inline' },
  index: { role: 'inline' },
  take: { role: 'inline' },
  reduce: { role: 'anchor' },
  product: { role: 'anchor', rereadsInputs: true },
  copy: { role: 'alone' },
  empty: { role: 'alone' },
  random: { role: 'alone' },
  update: { role: 'alone' },
  join: { role: 'alone' },
  scan: { role: 'alone' },
  inOrder: { role: 'alone' },
  sort: { role: 'alone' },
  least: { role: 'alone' },
  search: { role: 'alone' },
  scatter: { role: 'alone' },
  count: { role: 'alone' },
  compact: { role: 'alone' },
  check: { role: 'alone' },
  transform: { role: 'alone' },
  correlate: { role: 'alone' },
  repair: { role: 'alone' },
  lu: { role: 'alone' },
  cholesky: { role: 'alone' },
  substitute: { role: 'alone' },
  qr: { role: 'alone' },
  eigh: { role: 'alone' },
  svd: { role: 'alone' },
  sparseProduct: { role: 'alone' },
  apply: { role: 'alone' },
}
