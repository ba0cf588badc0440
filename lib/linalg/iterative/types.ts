// The arguments and results of the iterative solvers.

import type { DeviceArray } from '../../array/device-array'
import type { Elements } from '../../array/types'
import type { SparseMatrix } from '../sparse/matrix'

/** A square matrix, or a function that multiplies a vector by one. The function runs in a `scope`, and must not be async. */
export type Operator<T extends Elements = Elements> =
  DeviceArray | SparseMatrix | ((vector: DeviceArray<T>) => DeviceArray)

/** The options of `cg` and `gmres`. */
export interface IterationOptions<T extends Elements = Elements> {
  /** The `residual` to reach. The default is 1e-5, or where rounding prevents that the least that it allows, up to 0.01. */
  tolerance?: number
  /** By default, ten times the length of `b`. */
  maxIterations?: number
  /** The first guess, by default zeros. */
  start?: DeviceArray
  /** Multiplies a vector by something close to the inverse of `a`, such as `(r) => r.div(diagonal)`. */
  precondition?: Operator<T>
  /** Aborting it rejects with its reason. */
  signal?: AbortSignal
  /** Called every few iterations. The residual is the method's own estimate. */
  onProgress?: (iterations: number, maxIterations: number, residual: number) => void
}

/** The options of `gmres`. */
export interface GmresOptions<T extends Elements = Elements> extends IterationOptions<T> {
  /** After so many iterations, by default 30, the method begins again from its best `x`. It keeps a vector for each. */
  restart?: number
}

/** What an iterative solver gives. The error of one that does not converge has these fields too. */
export interface Solution<T extends Elements = Elements> {
  /** The solution. */
  x: DeviceArray<T>
  /** How many iterations it took. */
  iterations: number
  /** The norm of `b - a x` over that of `b`, computed anew from `x`. */
  residual: number
}
