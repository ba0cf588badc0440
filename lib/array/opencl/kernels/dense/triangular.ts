// Solves triangular systems. Halving the triangle again and again leaves products, and blocks that fit into local memory.

import type { Stored, Term, TermOf } from '../../../schedule/terms'
import type { Recorder } from '../../recipe'
import { assign, halfOf, Matrices, type Range, sizesOf, subtractProduct } from './matrices'
import { blockSideOf, launchTeams, pitchOf, teamTemplate } from './teams'

/** What a triangle's diagonal has: its own elements, their reciprocals, or anything at all in the place of ones. */
const DIAGONALS = { own: 0, reciprocal: 1, unit: 2 }

export interface Triangle {
  readonly matrices: Matrices
  readonly isLower: boolean
  readonly diagonal: keyof typeof DIAGONALS
}

// A task is a lower triangle and a chunk of the columns.
const SUBSTITUTE = teamTemplate(
  'substitute',
  `KERNEL substitute(TEAM_PARAMETERS, uint side, uint columns, uint chunk, uint diagonal, MATRICES(triangle), MATRICES(sides)) {
      FIND_TEAM;
      const uint chunks = (columns - 1) / chunk + 1, matrix = task / chunks, left = task % chunks * chunk;
      const uint width = min(chunk, columns - left), pitch = side | 1;
      local T *b = own + side * pitch;
      EACH_OF(at, 0, side * side) {
        const uint i = at / side, j = at - i * side;
        if (j <= i) own[i * pitch + j] = AT(triangle, i, j);
      }
      EACH_ELEMENT(side, width) b[i * chunk + j] = AT(sides, i, left + j);
      for (uint k = 0; k < side; k++) {
        SYNC;
        const T corner = own[k * pitch + k];
        local T *row = b + k * chunk;
        if (diagonal != ${DIAGONALS.unit}) EACH_OF(j, 0, width) row[j] = diagonal == ${DIAGONALS.own} ? over(row[j], corner) : times(row[j], corner);
        SYNC;
        SUBTRACT_OUTER(b[i * chunk + j], k + 1, side, 0, width, own[i * pitch + k], row[j]);
      }
      SYNC_ALL;
      if (!isSpare) EACH_ELEMENT(side, width) AT(sides, i, left + j) = b[i * chunk + j];
    }`,
)

function substituteInBlock(recorder: Recorder, { matrices, isLower, diagonal }: Triangle, sides: Matrices): void {
  const { type, count, rows: side, columns } = sides
  const chunk = Math.min(columns, blockSideOf(recorder.profile, type) / 2)
  const share = side * (pitchOf(side) + chunk)
  const tasks = { type, count: count * Math.ceil(columns / chunk), share, rows: side, columns: chunk, passes: side }
  // Read backwards, an upper triangle is a lower one.
  const [triangle, own] = isLower ? [matrices, sides] : [matrices.upsideDown.mirrored, sides.upsideDown]
  launchTeams(recorder, SUBSTITUTE, tasks, [side, columns, chunk, DIAGONALS[diagonal], ...triangle.args, ...own.args])
}

/** Replaces the right-hand `sides` by the solutions. */
export function substitute(recorder: Recorder, triangle: Triangle, sides: Matrices): void {
  const blockSide = blockSideOf(recorder.profile, sides.type)
  if (sides.rows <= blockSide) {
    substituteInBlock(recorder, triangle, sides)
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
  const matrices = assign(recorder, Matrices.inRows(recorder, out.type, ...sizesOf(triangles)), triangles)
  substitute(
    recorder,
    { matrices, isLower: params.isLower, diagonal: 'own' },
    assign(recorder, Matrices.over(out), sides),
  )
}
