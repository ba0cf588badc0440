// The Cholesky factor. Halving the columns again and again leaves products, and columns of blocks.

import type { Stored, Term, TermOf } from '../../../schedule/terms'
import type { Recorder } from '../../recipe'
import { assign, halfOf, Matrices, sizesOf, subtractProduct } from './matrices'
import { blockSideOf, launchTeams, pitchOf, teamTemplate } from './teams'

// A task is the block on the diagonal and a chunk of the rows below it. Each factors that block again, which is quicker
// than a launch of its own.
const CHOLESKY = teamTemplate(
  'cholesky',
  `KERNEL cholesky(TEAM_PARAMETERS, uint rows, uint side, uint chunk, uint chunks, MATRICES(out) A_INPUTS) {
      FIND_TEAM;
      const uint matrix = task / chunks, skipped = task % chunks * chunk;
      const uint height = min(side + chunk, rows - skipped), pitch = side | 1;
      LOAD(height, side, own[i * pitch + j], A_AT(matrix, i < side ? i : i + skipped, j));
      for (uint left = 0; left < side; left += STRIP) {
        const uint width = min((uint)STRIP, side - left);
        uint starts[STRIP];
        EACH_IN_STRIP(c) starts[c] = (left + min(c, width - 1)) * pitch;
        SYNC;
        // Subtracts all earlier columns from the strip.
        if (left > 0) EACH_OF(i, left, height) {
          local T *row = own + i * pitch;
          T strip[STRIP];
          EACH_IN_STRIP(c) strip[c] = row[left + min(c, width - 1)];
          for (uint first = 0; first < left; first += 4) UNROLLED for (uint k = 0; k < 4; k++) {
            const T element = row[first + k];
            EACH_IN_STRIP(c) strip[c] = lessProduct(strip[c], element, conjugated((own + first + starts[c])[k]));
          }
          EACH_IN_STRIP(c) if (c < width) row[left + c] = strip[c];
        }
        SYNC;
        // Each work-item factors the strip's square for itself.
        T square[STRIP][STRIP];
        R roots[STRIP], reciprocals[STRIP];
        if (left + member < height) EACH_IN_STRIP(r) if (r < width) EACH_IN_STRIP(c) if (c <= r) {
          T element = own[starts[r] + left + c];
          EACH_IN_STRIP(k) if (k < c) element -= times(square[r][k], conjugated(square[c][k]));
          if (c < r) square[r][c] = element * reciprocals[c];
          else roots[r] = realOf(element) > 0 ? sqrt(realOf(element)) : NAN, reciprocals[r] = 1 / roots[r];
        }
        SYNC;
        EACH_OF(i, left, height) {
          local T *row = own + i * pitch + left;
          T strip[STRIP];
          EACH_IN_STRIP(c) if (c < width) {
            T element = row[c];
            EACH_IN_STRIP(k) if (k < c) element -= times(strip[k], conjugated(square[c][k]));
            strip[c] = i == left + c ? ofReal(roots[c]) : element * reciprocals[c];
          }
          EACH_IN_STRIP(c) if (c < width) row[c] = strip[c];
        }
      }
      SYNC;
      if (!isSpare) EACH_ELEMENT(height, side) if (i >= side || skipped == 0) AT(out, i + skipped, j) = own[i * pitch + j];
    }`,
)

function factorBlockColumn(recorder: Recorder, source: Term, out: Matrices): void {
  const { type, count, rows, columns: side } = out
  const chunk = Math.min(rows - side, blockSideOf(recorder.profile, type) / 2)
  const chunks = chunk === 0 ? 1 : Math.ceil((rows - side) / chunk)
  const share = (side + chunk) * pitchOf(side)
  const tasks = { inputs: [source], count: count * chunks, share, rows: side + chunk, columns: side, passes: side }
  launchTeams(recorder, CHOLESKY, tasks, [rows, side, chunk, chunks, ...out.args])
}

/** `work` has some columns from the diagonal down, from which all earlier columns have been subtracted. */
function factor(recorder: Recorder, work: Matrices, out: Matrices): void {
  const { type, columns } = work
  const blockSide = blockSideOf(recorder.profile, type)
  if (columns <= blockSide) {
    factorBlockColumn(recorder, work.term, out)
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
  const result = Matrices.over(out)
  if (result.rows <= blockSideOf(recorder.profile, out.type)) factorBlockColumn(recorder, source, result)
  else factor(recorder, assign(recorder, Matrices.inRows(recorder, out.type, ...sizesOf(source)), source), result)
}
