// The types that the dense solvers share.

import type { Elements, HalfArray, Promoted, RealOf } from '../array/types'

/** The type that a solver computes in for an array of `T`. Integers become floats as for `sqrt`, and `Half` becomes `Float32Array`. */
export type FloatsOf<T extends Elements> = T extends HalfArray ? Float32Array : RealOf<T>

/** The type of the solutions for matrices of `T` and right-hand sides of `U`. */
export type SolvedAs<T extends Elements, U extends Elements> = FloatsOf<Promoted<T, U>>

/** What happens with a matrix that is singular, or is not positive definite. */
export interface CheckOption {
  /** By default, whatever is awaited of the result rejects. With `false`, that matrix's result is NaN, and the others stand. */
  check?: boolean
}

/** Which singular values count as 0. */
export interface ToleranceOption {
  /** Those that are at most this share of the greatest. The default is the size of their rounding errors. */
  tolerance?: number
}

/** A norm of matrices, as NumPy names them: `'fro'`, `'nuc'`, 1, -1, 2, -2, `Infinity` or `-Infinity`. */
export type NormOrder = 'fro' | 'nuc' | number
