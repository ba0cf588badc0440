// QR factors by Householder reflectors. A large matrix takes a launch for each column, which spreads the rows over the
// whole device, and products for all columns beyond the narrow panel that this one is in.

import type { ElementType } from '../../../../compiler/element-types'
import { GROUP } from '../../../profile'
import type { Stored, Term, TermOf } from '../../../schedule/terms'
import { roundUp } from '../../../shape'
import type { Recorder, Template } from '../../recipe'
import { assign, assignOnes, Matrices, sizesOf } from './matrices'
import { numbersSource, totalsSource } from './numbers'
import { applyBlock, applyReflectors, PASS_ALONG, REFLECTOR, type Reflectors } from './reflectors'
import { blockWidthOf, launchTeams, pitchOf, roomOf, teamTemplate } from './teams'

const PANEL = 32
/** The first chunk of a panel's rows must have all that lie on the diagonal. */
const LEAST_CHUNK = 2 * PANEL
const LEAST_SERIAL_CHUNK = 512
const CHUNKS_PER_UNIT = 2
/** A work-item of the small kernel goes down a column alone, which for more rows would be slow and lose digits. */
const MOST_SMALL_ROWS = 256

// Each work-item has its own columns, and finds each reflector for itself.
const SMALL_QR = teamTemplate(
  'smallQr',
  `${REFLECTOR}
    // Applies the reflector of the column \`k\` of \`own\`, with the given tau and scale, to the column \`c\` of \`target\`.
    #define REFLECT(target, tau, scale) { \\
      T total = ofReal(0); \\
      for (uint i = k + 1; i < rows; i++) total += times(conjugated(own[i * pitch + k]), target[i * pitch + c]); \\
      const T weight = times(tau, target[k * pitch + c] + times(conjugated(scale), total)), scaled = times(scale, weight); \\
      target[k * pitch + c] -= weight; \\
      for (uint i = k + 1; i < rows; i++) target[i * pitch + c] -= times(own[i * pitch + k], scaled); \\
    }

    KERNEL smallQr(TEAM_PARAMETERS, uint rows, uint columns, uint hasQ, MATRICES(r), MATRICES(q) A_INPUTS) {
      FIND_TEAM;
      const uint matrix = task, pitch = columns | 1, steps = min(rows, columns);
      local T *basis = own + rows * pitch, *taus = basis + rows * pitch, *scales = taus + steps, *diagonal = scales + steps;
      LOAD(rows, columns, own[i * pitch + j], A_AT(matrix, i, j));
      EACH_ELEMENT(rows, columns) basis[i * pitch + j] = ofReal(i == j);
      for (uint k = 0; k < steps; k++) {
        SYNC;
        EACH_OF(c, k, columns) {
          R squares = 0;
          for (uint i = k + 1; i < rows; i++) squares += squared(own[i * pitch + k]);
          const Reflector reflector = reflectorOf(own[k * pitch + k], squares);
          if (c == k) taus[k] = reflector.tau, scales[k] = reflector.scale, diagonal[k] = ofReal(reflector.remainder);
          else REFLECT(own, conjugated(reflector.tau), reflector.scale);
        }
      }
      SYNC;
      if (hasQ) EACH_OF(c, 0, steps) for (int k = c; k >= 0; k--) REFLECT(basis, taus[k], scales[k]);
      SYNC;
      if (isSpare) return;
      EACH_ELEMENT(steps, columns) AT(r, i, j) = i == j ? diagonal[i] : own[i * pitch + j];
      if (hasQ) EACH_ELEMENT(rows, steps) AT(q, i, j) = basis[i * pitch + j];
    }`,
)

// A launch applies the reflector of the column before `next` to the rest of the panel. Meanwhile each chunk of rows adds
// up the products of the column `next` with those from there on, from which the next launch makes its reflector. For each
// column, `sums` has those of all chunks, and then the element in the row `next`. A team of work-items has one column.
const REFLECT_PANEL: Template<ElementType> = {
  name: 'reflectPanel',
  source: (type, profile) => `
    ${numbersSource(type, profile)}
    ${totalsSource(type, profile)}
    ${REFLECTOR}
    ${PASS_ALONG}
    #define PANEL ${PANEL}
    #define TEAM (GROUP == 1 ? 1 : GROUP / PANEL)
    #define EACH_COLUMN for (uint turn = 0, c = ME / TEAM; turn < (GROUP == 1 ? PANEL : 1); turn++, c++)
    #define WEIGHT_OF(c) times(conjugated(reflector.tau), heads[c] + conjugated(times(reflector.scale, dots[c])))
    #define UPDATED(i) (column[i] - times(v[i], weight))
    #define PARTNER(i) following[i]
    #define IS_STORED isReflected

    KERNEL reflectPanel(uint rows, uint width, uint next, uint chunk, uint chunks, global const T *earlierSums, global T *sums,
                        MATRICES(panel), MATRICES(vectors), MATRICES(taus)) {
      ROOM_FOR_TOTALS;
      local T dots[PANEL], heads[PANEL];
      const uint matrix = GROUP_ID / chunks, part = GROUP_ID % chunks, top = part * chunk, bottom = min(top + chunk, rows);
      const uint lane = ME % TEAM, j = max(next, 1u) - 1;
      EACH_COLUMN {
        global const T *earlier = earlierSums + (matrix * PANEL + c) * (chunks + 1);
        const bool isKnown = next > 0 && c >= j && c < width;
        T total = ofReal(0), head = ofReal(0);
        if (isKnown) {
          head = earlier[chunks];
          _Pragma("unroll 8") for (uint other = lane; other < chunks; other += TEAM) total += earlier[other];
        }
        total = TEAM_TOTAL(total, TEAM);
        if (lane == 0) dots[c] = total, heads[c] = head;
      }
      SYNC;
      const Reflector reflector = reflectorOf(heads[j], realOf(dots[j]));
      global T *v = &AT(vectors, 0, j), *done = &AT(panel, 0, j), *following = &AT(panel, 0, min(next, width - 1));
      if (next > 0) {
        const T weight = WEIGHT_OF(min(next, width - 1));
        for (uint i = max(top, j) + ME; i < bottom; i += GROUP) {
          const T element = i == j ? ofReal(1) : times(done[i], reflector.scale);
          if (next < width) following[i] -= times(element, weight);
          v[i] = element;
          if (i == j) done[i] = ofReal(reflector.remainder), AT(taus, 0, j) = reflector.tau;
        }
      }
      SYNC_ALL;
      EACH_COLUMN {
        global T *column = &AT(panel, 0, min(c, width - 1)), *ownSums = sums + (matrix * PANEL + c) * (chunks + 1);
        const bool isSummed = c >= next && c < width, isReflected = next > 0 && c > next;
        const T weight = isReflected ? WEIGHT_OF(c) : ofReal(0);
        T total = ofReal(0);
        if (isSummed) PASS_ALONG(column, max(top, next + 1) + lane, bottom, TEAM, total);
        total = TEAM_TOTAL(total, TEAM);
        if (isSummed && lane == 0) {
          ownSums[part] = total;
          if (part == 0 && isReflected) column[j] -= weight, column[next] = UPDATED(next);
          if (part == 0) ownSums[chunks] = column[next];
        }
      }
    }`,
}

function factorPanel(
  recorder: Recorder,
  work: Matrices,
  { vectors, taus }: Reflectors,
  first: number,
  end: number,
): void {
  const { computeUnits, isSerial } = recorder.profile
  const parts = [work.part([first], [first, end]), vectors.part([first], [first, end]), taus.part([], [first, end])]
  const { type, count, rows, columns } = parts[0] as Matrices
  // Sums along a chunk, and sums of the chunks, lose the fewest digits if both are about as long.
  const wanted = Math.min((count * rows) / (CHUNKS_PER_UNIT * computeUnits), 4 * Math.sqrt(rows))
  const chunk = roundUp(Math.max(wanted, isSerial ? LEAST_SERIAL_CHUNK : LEAST_CHUNK), GROUP / PANEL)
  const chunks = Math.ceil(rows / chunk)
  const sums = [0, 1].map(() => recorder.scratch(type, [count, PANEL, chunks + 1]))
  const matrices = parts.flatMap(({ args }) => args)
  recorder.withEffort(4 * count * rows * columns)
  for (let next = 0; next <= columns; next++) {
    const turns = next % 2 === 0 ? sums : sums.toReversed()
    recorder.launch(REFLECT_PANEL, type, count * chunks, [rows, columns, next, chunk, chunks, ...turns, ...matrices])
  }
}

/** Leaves R in the upper triangle of `work`, whose columns are contiguous. */
function factor(recorder: Recorder, work: Matrices): Reflectors {
  const { type, count, rows, columns } = work
  const steps = Math.min(rows, columns)
  const vectors = Matrices.inColumns(recorder, type, count, rows, steps)
  const reflectors = { vectors, taus: Matrices.inRows(recorder, type, count, 1, steps) }
  const width = Math.max(blockWidthOf(recorder.profile), PANEL)
  recorder.fill(vectors.memory, 0)
  for (let first = 0; first < steps; first += width) {
    const end = Math.min(first + width, steps)
    for (let start = first; start < end; start += PANEL) {
      const stop = Math.min(start + PANEL, end)
      factorPanel(recorder, work, reflectors, start, stop)
      if (stop < end) applyBlock(recorder, reflectors, [start, stop], work.part([], [stop, end]), true)
    }
    if (end < columns) applyBlock(recorder, reflectors, [first, end], work.part([], [end]), true)
  }
  return reflectors
}

export function recordQr(recorder: Recorder, { params, inputs }: TermOf<'qr'>, out: Stored): void {
  const source = inputs[0] as Term
  const { type } = source
  const [count, rows, columns] = sizesOf(source)
  const steps = Math.min(rows, columns)
  const matrixLength = out.length / count
  const r = new Matrices(out, { shape: [count, steps, columns], strides: [matrixLength, columns, 1], offset: 0 })
  const q = new Matrices(out, {
    shape: [count, rows, steps],
    strides: [matrixLength, steps, 1],
    offset: steps * columns,
  })
  const share = 2 * rows * pitchOf(columns) + 3 * steps
  if (rows <= MOST_SMALL_ROWS && share <= roomOf(recorder.profile, type)) {
    const tasks = { inputs, count, share, rows: 1, columns, passes: 2 * steps }
    launchTeams(recorder, SMALL_QR, tasks, [rows, columns, Number(params.hasVectors), ...r.args, ...q.args])
    return
  }
  const work = assign(recorder, Matrices.inColumns(recorder, type, count, rows, columns), source)
  const reflectors = factor(recorder, work)
  recorder.fill(out, 0)
  assign(recorder, r, work.part([0, steps], []).term)
  if (!params.hasVectors) return
  assignOnes(recorder, q.diagonal)
  applyReflectors(recorder, reflectors, q, true)
}
