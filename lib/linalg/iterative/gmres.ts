// GMRES, with the preconditioner on the right, so that it minimizes the true residual. The device builds an orthonormal
// basis and the matrix's elements in it. The host reads those after each run of iterations, and solves the small problem.

import { scope } from '../../../index'
import { arrayFrom } from '../../array/api/call'
import { liveValue } from '../../array/api/handle'
import { uploadNested } from '../../array/api/transfer'
import { DeviceArray } from '../../array/device-array'
import type { Elements } from '../../array/types'
import { whole } from '../../core/extension'
import type { FloatsOf } from '../types'
import { type Attempt, type Correction, type Method, solveWith, type Vector } from './driver'
import { Hessenberg } from './hessenberg'
import type { GmresOptions, Operator, Solution } from './types'

const USUAL_RESTART = 30
const RUN = 10

/** The part of `vector` that is orthogonal to the rows of `basis`, and its coordinates along them. */
function projected(basis: Vector, vector: Vector): [rest: Vector, coordinates: Vector] {
  const coordinates = basis.dot(vector, { axis: 1 })
  return [vector.sub(basis.mul(coordinates.expandDims(1)).sum({ axis: 0 })), coordinates]
}

/** The basis with its row `count` filled in, and the matrix's next column, which has `count + 1` elements. */
function extended(
  { multiply, precondition }: Attempt,
  basis: Vector,
  count: number,
): { basis: Vector; column: Vector } {
  const known = basis.pick([0, count])
  const [rough, coordinates] = projected(known, multiply(precondition(basis.pick(count - 1))))
  // A second pass restores what the first lost to cancellation, and unlike one row after another needs few launches.
  const [rest, corrections] = projected(known, rough)
  const size = rest.norm({ axis: 0, keepDims: true })
  const next = DeviceArray.where(size.gt(0), rest.div(size), 0)
  return { basis: basis.with([count], next), column: DeviceArray.concat([coordinates.add(corrections), size]) }
}

async function correct(attempt: Attempt, restart: number): Promise<Correction> {
  const { residual, share, mostIterations, precondition, read, report } = attempt
  const { backend, type, length } = liveValue('gmres', residual)
  const most = Math.min(restart, length, mostIterations)
  const size = residual.norm({ axis: 0 })
  let basis = scope(() => residual.div(size).broadcastTo([most + 1, length]))
  const small = new Hessenberg(type)
  for (let count = 0; count < most && small.isOpen && small.share > share; ) {
    const columns: Vector[] = []
    while (columns.length < RUN && count < most) {
      const earlier = basis
      const next = scope(() => extended(attempt, earlier, ++count))
      earlier.release()
      basis = next.basis
      columns.push(next.column)
    }
    small.add(await scope(() => read(DeviceArray.concat(columns))), share)
    report(Math.max(small.side, 1), small.share)
  }
  const weights = arrayFrom<Vector>('gmres', uploadNested('gmres', backend, type, small.solution()))
  const x = precondition(basis.pick([0, small.side]).mul(weights.expandDims(1)).sum({ axis: 0 }).mul(size))
  return { x, iterations: Math.max(small.side, 1), share: small.share }
}

const GMRES: Method = {
  name: 'gmres',
  options: ['restart'],
  advice: 'a must be finite and not singular, and may need a precondition or a larger restart',
  prepare({ restart = USUAL_RESTART }) {
    whole('gmres: restart', restart, 1)
    return (attempt) => correct(attempt, restart)
  },
}

/** Solves `a x = b` by the generalized minimal residual method, for any `a` that is not singular. Not converging rejects. */
export function gmres<T extends Elements>(
  a: Operator<FloatsOf<T>>,
  b: DeviceArray<T>,
  options?: GmresOptions<FloatsOf<T>>,
): Promise<Solution<FloatsOf<T>>>
export function gmres(...args: unknown[]): Promise<unknown> {
  return solveWith(GMRES, args)
}
