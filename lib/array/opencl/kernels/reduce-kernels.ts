// The kernels of reduce.ts: one for a GPU, whose work-items share lines in teams, and one for a CPU.

import type { ElementType } from '../../../compiler/element-types'
import type { AccessPattern } from '../../access/access'
import type { Reducer } from '../../graph/operations'
import { accessSource } from '../access'
import type { Template } from '../recipe'
import { reducerSource } from './reducers'

/** A CPU adds a shorter line in one accumulator. */
export const LEAST_FOR_LANES = 64
/** A kernel that combines its own pieces has a counter for each of at most so many groups of lines. */
export const MOST_COUNTERS = 1024

export interface ReduceParameters {
  readonly reducer: Reducer
  readonly type: ElementType
  /** The neighbouring lines of a work-item. */
  readonly columns: number
  /** The neighbouring elements of a line that a work-item loads at once. */
  readonly step: number
  /** Whether the kernel is for short lines only. That makes a GPU's build quicker, and a CPU's loop over the lines. */
  readonly isShort: boolean
  /** What a GPU's kernel may assume. Finding a work-item's place would otherwise cost more than a short line does. */
  readonly isContiguous: boolean
  readonly hasPieces: boolean
  readonly hasTeams: boolean
  /** The first pass has an input, and the last has an output. A pass with pieces and an output combines its own pieces. */
  readonly input: AccessPattern | undefined
  readonly output: AccessPattern | undefined
}

// Both kernels expect the reducer's names, COLUMNS, STEP, AT, and EMIT(index, accumulator).
const PARAMETERS = 'uint outer, uint length, uint inner, uint pieces, uint pieceLength, uint team INPUTS OUT_INPUTS'

/** Sets a work-item's `totals` to those of its share of the lines, which it reads with the macro `at`. */
const groupedLoop = (at: string, combine: string, unrolled: number): string => `
    EACH_COLUMN totals[k] = IDENTITY;
    #pragma unroll ${unrolled}
    for (uint turn = 0, i = start; turn < turns; turn++, i += STEP << teamBits) {
#if STEP == 4
      T v[4];
      const uint count = IS_RAGGED ? min(end - i, 4u) : 4;
      ${at}_BLOCK(row, i, column, count, v);
      UNROLLED for (uint k = 0; k < 4; k++) if (k < count) totals[0] = ${combine}(totals[0], lift(v[k], i + k));
#elif COLUMNS == 4
      T v[4];
      ${at}_BLOCK(row, i, column, columns, v);
      UNROLLED for (uint k = 0; k < 4; k++) totals[k] = ${combine}(totals[k], lift(v[k], i));
#else
      totals[0] = ${combine}(totals[0], lift(${at}(row, i, column), i));
#endif
    }`

/** Quick-sums.ts explains this. */
const quickAttempt = (unrolled: number): string => `
    ${groupedLoop('QUICK', 'pair_quick_add', unrolled)}
    isDone = true;
    EACH_COLUMN isDone &= pair_quick_holds(totals[k]);`

/**
 * Leaves a group's totals in `partials`. The last group to do so for its lines goes on, with a share of all pieces' totals
 * for each work-item. Which group that is does not change the order of the additions. PTX's counter starts at 0, and wraps
 * to 0 with the last group, so nothing has to clear it.
 */
const GATHERING = `
      if (member == 0 && row < outer) EACH_COLUMN if (k < columns) partials[(row * pieces + piece) * inner + column + k] = totals[k];
      asm volatile("membar.gl;" ::: "memory");
      BARRIER;
      if (me == 0) {
        uint count;
        asm volatile("{ .global .u32 counters[${MOST_COUNTERS}]; .reg .u64 own; mov.u64 own, counters; mad.wide.u32 own, %1, 4, own;"
                     "atom.global.inc.u32 %0, [own], %2; membar.gl; }" : "=r"(count) : "r"(lines), "r"(pieces - 1) : "memory");
        earlierGroups = count;
      }
      BARRIER;
      if (earlierGroups != pieces - 1) return;
      EACH_COLUMN totals[k] = IDENTITY;
      #pragma unroll 1
      for (uint i = member; i < pieces && row < outer; i += team) {
        A others[COLUMNS];
        EACH_COLUMN others[k] = partials[(row * pieces + i) * inner + column + min(k, columns - 1)];
        EACH_COLUMN totals[k] = combine(totals[k], others[k]);
      }`

function groupedSource({ isShort, isContiguous, hasPieces, hasTeams, input, output }: ReduceParameters): string {
  const unrolled = isShort ? 1 : input?.isRagged || !hasTeams ? 2 : 4
  const hasQuick = input?.routines.length === 2
  const gathers = hasPieces && output !== undefined
  return `
  #define IS_RAGGED ${Number(input?.isRagged === true)}
  #define IS_CONTIGUOUS ${Number(isContiguous)}
  #define HAS_PIECES ${Number(hasPieces)}
  #define HAS_TEAMS ${Number(hasTeams)}
  #define EACH_COLUMN UNROLLED for (uint k = 0; k < COLUMNS; k++)

  KERNEL reduce(${PARAMETERS}${gathers ? ', volatile global A *partials' : ''}) {
    local A shared[COLUMNS][HAS_TEAMS ? GROUP : 1];
    local uint earlierGroups;
    const uint me = get_local_id(0), across = IS_CONTIGUOUS ? 1 : (inner - 1) / COLUMNS + 1;
    const uint lines = HAS_PIECES ? GROUP_ID / pieces : GROUP_ID, piece = HAS_PIECES ? GROUP_ID - lines * pieces : 0;
    // Neighbouring work-items read neighbouring elements: of one line if that is contiguous, else of several.
    const uint teamBits = HAS_TEAMS ? 31 - clz(team) : 0, width = GROUP >> teamBits, gap = IS_CONTIGUOUS ? 1 : width;
    const uint member = IS_CONTIGUOUS ? me & ((1 << teamBits) - 1) : me >> (31 - clz(width));
    const uint line = lines * width + (IS_CONTIGUOUS ? me >> teamBits : me & (width - 1));
    const uint row = line / across, column = (line - row * across) * COLUMNS, columns = IS_CONTIGUOUS ? 1 : min(inner - column, (uint)COLUMNS);
    const uint start = piece * pieceLength + member * STEP, end = row < outer ? min(piece * pieceLength + pieceLength, length) : 0;
    const uint turns = start < end ? ((end - start - 1) / STEP >> teamBits) + 1 : 0;
    A totals[COLUMNS];
    bool isDone = false;
    ${hasQuick ? quickAttempt(unrolled) : ''}
    if (!isDone) {
      ${groupedLoop('AT', 'combine', hasQuick ? 1 : unrolled)}
    }
    ${gathers ? '_Pragma("unroll 1") for (uint pass = 0;; pass++)' : ''} {
#if HAS_TEAMS
      if (team > 1) EACH_COLUMN shared[k][me] = totals[k];
      for (uint rest = team / 2; rest > 0; rest /= 2) {
        BARRIER;
        if (member < rest) EACH_COLUMN shared[k][me] = totals[k] = combine(totals[k], shared[k][me + rest * gap]);
      }
#endif
      ${gathers ? `if (pass > 0) break;${GATHERING}` : ''}
    }
    if (member > 0 || row >= outer) return;
    EACH_COLUMN if (k < columns) EMIT(${output ? 'row' : '(row * pieces + piece)'} * (IS_CONTIGUOUS ? 1 : inner) + column + k, totals[k]);
  }`
}

/**
 * Combines into `total` the elements from `i` up to `end`, which `element(i)` gives. Separate accumulators let a CPU's
 * compiler use vectors without reordering any float additions.
 */
export const serialLoop = (element: (index: string) => string, suffix = '', mayBeLong = true): string => `
      if (${mayBeLong ? `end - i >= ${LEAST_FOR_LANES}` : 0}) {
        A${suffix} lanes[16];
        for (int k = 0; k < 16; k++) lanes[k] = IDENTITY${suffix};
        for (; i + 16 <= end; i += 16) {
          for (long k = 0; k < 16; k++) lanes[k] = combine${suffix}(lanes[k], lift${suffix}(${element('i + k')}, i + k));
        }
        for (int k = 0; k < 16; k++) total = combine${suffix}(total, lanes[k]);
      }
      for (; i < end; i++) total = combine${suffix}(total, lift${suffix}(${element('i')}, i));`

const serialSource = (mayBeLong: boolean): string => `
  KERNEL reduce(${PARAMETERS}) {
    const uint piece = GROUP_ID % pieces, across = (inner - 1) / COLUMNS + 1, first = GROUP_ID / pieces * team;
    const long start = piece * pieceLength, end = min(piece * pieceLength + pieceLength, length);
    for (long unit = first, last = min(first + team, outer * across); unit < last; unit++) {
#if COLUMNS > 1
      const long row = (uint)unit / across, column = (uint)unit % across * COLUMNS, width = min(inner - column, (long)COLUMNS);
      A totals[COLUMNS];
      for (long k = 0; k < width; k++) totals[k] = IDENTITY;
      for (long i = start; i < end; i++) {
        for (long k = 0; k < width; k++) totals[k] = combine(totals[k], lift(AT(row, i, column + k), i));
      }
      for (long k = 0; k < width; k++) EMIT((row * pieces + piece) * inner + column + k, totals[k]);
#else
      A total = IDENTITY;
      long i = start;
      ${serialLoop((index) => `AT(unit, ${index}, 0)`, '', mayBeLong)}
      EMIT(unit * pieces + piece, total);
#endif
    }
  }`

/** A later pass reads the accumulators of the one before. */
const FROM_PARTIALS = `
  #define INPUTS , global const A *restrict partials
  #define AT(row, i, column) partials[((size_t)(row) * length + (i)) * inner + (column)]
  #undef lift
  #define lift(v, i) (v)`

const TO_PARTIALS = `
  #define OUT_INPUTS , global A *restrict out
  #define EMIT(index, a) out[index] = (a)`

export const REDUCE: Template<ReduceParameters> = {
  name: 'reduce',
  source(parameters, profile) {
    const { reducer, type, columns, step, isShort, input, output } = parameters
    return `
    ${reducerSource(reducer, type, profile)}
    ${input ? accessSource(input, profile) : FROM_PARTIALS}
    ${output ? `${accessSource(output, profile)}\n#define EMIT(index, a) OUT_WRITE(resultOf(a), index)` : TO_PARTIALS}
    #define COLUMNS ${columns}
    #define STEP ${step}
    ${profile.isSerial ? serialSource(!isShort) : groupedSource(parameters)}`
  },
}
