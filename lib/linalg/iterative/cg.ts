// Conjugate gradients. The device itself knows when it is done, and its later iterations then change nothing. So the host
// needs to look only after each run of iterations.

import { scope } from '../../../index'
import { DeviceArray } from '../../array/device-array'
import type { Elements } from '../../array/types'
import type { FloatsOf } from '../types'
import { type Attempt, type Correction, type Method, solveWith, type Vector } from './driver'
import type { IterationOptions, Operator, Solution } from './types'

/** A run is a share of the iterations so far, within these limits. Longer runs wait less, and waste more at the end. */
const SHORTEST_RUN = 8
const LONGEST_RUN = 64
const SHARE_OF_RUN = 1 / 4

interface State {
  readonly x: Vector
  readonly residual: Vector
  readonly direction: Vector
  /** The residual times the preconditioned one, and times itself. */
  readonly weighted: Vector
  readonly squares: Vector
  /** The iterations of this run that have changed `x`. */
  readonly moves: Vector
}

const realDot = (a: Vector, b: Vector): Vector => a.dot(b, { axis: 0 }).real()

/** The state for a residual, whose direction is still only the preconditioned residual. */
function stateAt({ precondition }: Attempt, x: Vector, residual: Vector): Omit<State, 'moves'> {
  const direction = precondition(residual)
  const squares = realDot(residual, residual)
  return { x, residual, direction, squares, weighted: direction === residual ? squares : realDot(residual, direction) }
}

function advanced(attempt: Attempt, state: State, enough: number): State {
  const product = attempt.multiply(state.direction)
  const length = state.weighted.div(realDot(state.direction, product))
  const isMoving = state.squares.gt(enough).and(length.isFinite())
  const step = DeviceArray.where(isMoving, length, 0)
  const next = stateAt(attempt, state.x.add(state.direction.mul(step)), state.residual.sub(product.mul(step)))
  const kept = DeviceArray.where(isMoving, next.weighted.div(state.weighted), 0)
  return { ...next, direction: next.direction.add(state.direction.mul(kept)), moves: state.moves.add(isMoving) }
}

async function correct(attempt: Attempt): Promise<Correction> {
  const { residual, share, mostIterations, read, report } = attempt
  const first = stateAt(attempt, DeviceArray.zerosLike(residual), residual)
  const [initial = 0] = Array.from(await read(first.squares))
  const enough = initial * share * share
  let state = { ...first, moves: DeviceArray.zerosLike(first.squares) }
  for (let iterations = 0; ; ) {
    const wanted = Math.min(Math.max(Math.floor(SHARE_OF_RUN * iterations), SHORTEST_RUN), LONGEST_RUN)
    const run = Math.min(wanted, mostIterations - iterations)
    for (let turn = 0; turn < run; turn++) {
      const earlier = state
      state = scope(() => advanced(attempt, earlier, enough))
      for (const array of Object.values(earlier)) array.release()
    }
    const [moves = 0, squares = 0] = Array.from(
      await scope(() => read(DeviceArray.stack([state.moves, state.squares]))),
    )
    iterations += moves
    const left = Math.sqrt(squares / initial)
    report(iterations, left)
    if (moves < run || !(squares > enough) || iterations === mostIterations)
      return { x: state.x, iterations, share: left }
    state = { ...state, moves: DeviceArray.zerosLike(state.squares) }
  }
}

const CG: Method = {
  name: 'cg',
  options: [],
  advice: 'a and precondition must be finite, symmetric and positive definite, while gmres takes any matrix',
  prepare: () => correct,
}

/** Solves `a x = b` by conjugate gradients, for a symmetric or Hermitian `a` that is positive definite. Not converging rejects. */
export function cg<T extends Elements>(
  a: Operator<FloatsOf<T>>,
  b: DeviceArray<T>,
  options?: IterationOptions<FloatsOf<T>>,
): Promise<Solution<FloatsOf<T>>>
export function cg(...args: unknown[]): Promise<unknown> {
  return solveWith(CG, args)
}
