// Solves triangular systems. Halving the triangle again and again leaves products, and blocks that fit into local memory.

import { type Stored, type Term, type TermOf, viewed } from '../../../schedule/terms'
import { flipped } from '../../../view'
import type { Recorder } from '../../recipe'
import { assign, halfOf, Matrices, type Range, sizesOf, subtractProduct } from './matrices'
import { blockSideOf, launchTeams, pitchOf, roomOf, teamTemplate } from './teams'

/** What a triangle's diagonal has: its own elements, their reciprocals, or anything at all in the place of ones. */
const DIAGONALS = { own: 0, reciprocal: 1, unit: 2 }

const MOST_COLUMNS = 32

interface Kind {
  readonly isLower: boolean
  readonly diagonal: keyof typeof DIAGONALS
}

export interface Triangle extends Kind {
  readonly matrices: Matrices
}

// A task is a lower triangle and a chunk of the columns. Each work-item solves for its own columns, a strip at a time.
const SUBSTITUTE = teamTemplate(
  'substitute',
  `KERNEL substitute(TEAM_PARAMETERS, uint side, uint columns, uint chunk, uint diagonal, MATRICES(out) A_INPUTS B_INPUTS) {
      FIND_TEAM;
      const uint chunks = (columns - 1) / chunk + 1, matrix = task / chunks, left = task % chunks * chunk;
      const uint width = min(chunk, columns - left), pitch = side | 1;
      local T *b = own + side * pitch;
      LOAD(side, side, own[i * pitch + j], A_AT(matrix, i, j));
      LOAD(side, width, b[i * chunk + j], B_AT(matrix, i, left + j));
      SYNC;
      EACH_OF(j, 0, width) for (uint top = 0; top < side; top += STRIP) {
        T strip[STRIP];
        uint starts[STRIP];
        EACH_IN_STRIP(r) starts[r] = min(top + r, side - 1) * pitch, strip[r] = b[min(top + r, side - 1) * chunk + j];
        for (uint first = 0; first < top; first += 4) UNROLLED for (uint k = 0; k < 4; k++) {
          const T solved = b[(first + k) * chunk + j];
          EACH_IN_STRIP(r) strip[r] = lessProduct(strip[r], (own + first + starts[r])[k], solved);
        }
        EACH_IN_STRIP(r) if (top + r < side) {
          local const T *row = own + top + starts[r];
          EACH_IN_STRIP(k) if (k < r) strip[r] = lessProduct(strip[r], row[k], strip[k]);
          if (diagonal == ${DIAGONALS.own}) strip[r] = over(strip[r], row[r]);
          if (diagonal == ${DIAGONALS.reciprocal}) strip[r] = times(strip[r], row[r]);
          b[(top + r) * chunk + j] = strip[r];
        }
      }
      SYNC_ALL;
      if (!isSpare) EACH_ELEMENT(side, width) AT(out, i, left + j) = b[i * chunk + j];
    }`,
)

/** `inputs` are the triangles and the right-hand sides. */
function substituteInBlock(recorder: Recorder, inputs: Term[], { isLower, diagonal }: Kind, out: Matrices): void {
  const { type, count, rows: side, columns } = out
  const chunk = Math.min(columns, MOST_COLUMNS, Math.floor(roomOf(recorder.profile, type) / side) - pitchOf(side))
  const share = side * (pitchOf(side) + chunk)
  // Read backwards, an upper triangle is a lower one.
  const own = isLower ? inputs : inputs.map((it, number) => viewed(it, flipped(it.shape, number === 0 ? [1, 2] : [1])))
  const tasks = {
    inputs: own,
    count: count * Math.ceil(columns / chunk),
    share,
    rows: side,
    columns: Math.max(side, chunk),
    passes: side,
  }
  launchTeams(recorder, SUBSTITUTE, tasks, [
    side,
    columns,
    chunk,
    DIAGONALS[diagonal],
    ...(isLower ? out : out.upsideDown).args,
  ])
}

/** Replaces the right-hand `sides` by the solutions. */
export function substitute(recorder: Recorder, triangle: Triangle, sides: Matrices): void {
  const blockSide = blockSideOf(recorder.profile, sides.type)
  if (sides.rows <= blockSide) {
    substituteInBlock(recorder, [triangle.matrices.term, sides.term], triangle, sides)
    return
  }
  const { matrices, isLower } = triangle
  const top: Range = [0, halfOf(sides.rows, blockSide)]
  const bottom: Range = [top[1]]
  const [first, second] = isLower ? [top, bottom] : [bottom, top]
  substitute(recorder, { ...triangle, matrices: matrices.part(first, first) }, sides.part(first, []))
  subtractProduct(recorder, sides.part(second, []), matrices.part(second, first), sides.part(first, []))
  substitute(recorder, { ...triangle, matrices: matrices.part(second, second) }, sides.part(second, []))
}

export function recordSubstitution(recorder: Recorder, { params, inputs }: TermOf<'substitute'>, out: Stored): void {
  const [triangles, sides] = inputs as [Term, Term]
  const kind: Kind = { isLower: params.isLower, diagonal: 'own' }
  const result = Matrices.over(out)
  if (result.rows <= blockSideOf(recorder.profile, out.type)) {
    substituteInBlock(recorder, [triangles, sides], kind, result)
    return
  }
  const matrices = assign(recorder, Matrices.inRows(recorder, out.type, ...sizesOf(triangles)), triangles)
  substitute(recorder, { ...kind, matrices }, assign(recorder, result, sides))
}
