// The Cholesky factor. Halving the columns again and again leaves products, and strips that are as wide as a block.

import type { Stored, Term, TermOf } from '../../../schedule/terms'
import type { Recorder } from '../../recipe'
import { assign, halfOf, Matrices, sizesOf, subtractProduct } from './matrices'
import { blockSideOf, launchTeams, pitchOf, teamTemplate } from './teams'

// A task is the block on the diagonal and a chunk of the rows below it. Each factors that block again, which is quicker
// than a launch of its own.
const CHOLESKY = teamTemplate(
  'cholesky',
  `INLINE R rootOf(T corner) { return realOf(corner) > 0 ? sqrt(realOf(corner)) : NAN; }

    KERNEL cholesky(TEAM_PARAMETERS, uint rows, uint side, uint chunk, uint chunks, MATRICES(from), MATRICES(to)) {
      FIND_TEAM;
      const uint matrix = task / chunks, skipped = task % chunks * chunk;
      const uint height = min(side + chunk, rows - skipped), pitch = side | 1;
      EACH_ELEMENT(height, side) own[i * pitch + j] = AT(from, i < side ? i : i + skipped, j);
      for (uint k = 0; k < side; k++) {
        SYNC;
        const R root = rootOf(own[k * pitch + k]);
        EACH_OF(i, k + 1, height) own[i * pitch + k] /= root;
        SYNC;
        SUBTRACT_OUTER(own[i * pitch + j], k + 1, height, k + 1, side, own[i * pitch + k], conjugated(own[j * pitch + k]));
      }
      SYNC;
      if (!isSpare) EACH_ELEMENT(height, side) {
        const T element = own[i * pitch + j];
        if (i >= side || skipped == 0) AT(to, i + skipped, j) = i == j ? ofReal(rootOf(element)) : element;
      }
    }`,
)

function factorStrip(recorder: Recorder, from: Matrices, to: Matrices): void {
  const { type, count, rows, columns: side } = from
  const chunk = Math.min(rows - side, blockSideOf(recorder.profile, type) / 2)
  const chunks = chunk === 0 ? 1 : Math.ceil((rows - side) / chunk)
  const share = (side + chunk) * pitchOf(side)
  const tasks = { type, count: count * chunks, share, rows: side + chunk, columns: side, passes: side }
  launchTeams(recorder, CHOLESKY, tasks, [rows, side, chunk, chunks, ...from.args, ...to.args])
}

/** `work` has some columns from the diagonal down, from which all earlier columns have been subtracted. */
function factor(recorder: Recorder, work: Matrices, out: Matrices): void {
  const { type, columns } = work
  const blockSide = blockSideOf(recorder.profile, type)
  if (columns <= blockSide) {
    factorStrip(recorder, work, out)
    return
  }
  const half = halfOf(columns, blockSide)
  factor(recorder, work.part([], [0, half]), out.part([], [0, half]))
  const rest = work.part([half], [half])
  subtractProduct(recorder, rest, out.part([half], [0, half]), out.part([half, columns], [0, half]).H)
  factor(recorder, rest, out.part([half], [half]))
}

export function recordCholesky(recorder: Recorder, { inputs }: TermOf<'cholesky'>, out: Stored): void {
  const source = inputs[0] as Term
  factor(
    recorder,
    assign(recorder, Matrices.inRows(recorder, out.type, ...sizesOf(source)), source),
    Matrices.over(out),
  )
}
