// Reduces along axes. The array counts as [outer, length, inner], and a line is the `length` elements of one result.
// A line that is too long for one group is cut into pieces, whose accumulators a later pass combines.
//
// How the work is divided, and so the order of the additions, depends only on the profile and those three sizes.

import { type ElementType, UCHAR } from '../../../compiler/element-types'
import { type Formula, formulaOf } from '../../graph/formula'
import type { Reducer } from '../../graph/operations'
import { GROUP, type Profile } from '../../profile'
import { around, ceilToPower, floorToPower, roundUp } from '../../shape'
import {
  type Access,
  type AccessOptions,
  type AccessPattern,
  accessOf,
  isRaggedFor,
  LEAST_SPECIALIZED,
  reading,
} from '../access/access'
import { Indexing } from '../access/indexing'
import { accessSource } from '../access/source'
import { type Argument, type Recorder, runLength, type Template } from '../recipe'
import { replaced, type Term, type TermOf, termOf, type Write } from '../terms'
import { MAX_ACCUMULATOR_BYTES, reducerSource } from './reducers'

const GROUPS_PER_UNIT = 8
/** A line is shared among work-items only so far that each still has about this many steps. */
const LEAST_STEPS = 8
const LARGE_TEAM = 64
/** A line of up to so many steps is done in one pass, however few lines there are, since a launch costs more. */
const MOST_STEPS_ALONE = 16
/** The neighbouring lines that a work-item of a CPU goes along together. */
const SERIAL_COLUMNS = 512
/** A CPU adds a shorter line in one accumulator. */
const LEAST_FOR_LANES = 64
/** Keeps the additions of one accumulator few enough for its compensation to hold. */
const LONGEST_RUN = 2 ** 17

type Sizes = readonly [outer: number, length: number, inner: number]

interface LaunchPlan {
  /** The neighbouring lines of a work-item. */
  readonly columns: number
  /** The neighbouring elements of a line that a work-item loads at once. */
  readonly step: number
  readonly pieces: number
  readonly pieceLength: number
  /** On a GPU, the work-items of a group that share a line. On a CPU, the lines or sets of columns of a work-item. */
  readonly team: number
  readonly groups: number
}

// Both kernels expect the reducer's names, COLUMNS, STEP, AT, and EMIT(index, accumulator).
const PARAMETERS = 'uint outer, uint length, uint inner, uint pieces, uint pieceLength, uint team INPUTS OUT_INPUTS'

/** Sets a work-item's `totals` to those of its share of the lines, which it reads with the macro `at`. */
const groupedLoop = (at: string, combine: string, unrolled: number): string => `
    UNROLLED for (uint k = 0; k < COLUMNS; k++) totals[k] = IDENTITY;
    #pragma unroll ${unrolled}
    for (uint i = piece * pieceLength + member * STEP; i < end; i += team * STEP) {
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

/** A long sum in pairs of floats is first tried without the branches for extreme values, which keep loads from overlapping. */
const quickAttempt = (unrolled: number): string => `
    ${groupedLoop('QUICK', 'pair_quick_add', unrolled)}
    isDone = true;
    UNROLLED for (uint k = 0; k < COLUMNS; k++) isDone &= pair_quick_holds(totals[k]);`

const groupedSource = (unrolled: number, hasQuick: boolean): string => `
  KERNEL reduce(${PARAMETERS}) {
    local A shared[COLUMNS][GROUP];
    const uint me = get_local_id(0), across = (inner - 1) / COLUMNS + 1, piece = get_group_id(0) % pieces;
    // Neighbouring work-items read neighbouring elements: of one line if that is contiguous, else of several.
    const uint width = GROUP / team, gap = inner == 1 ? 1 : width;
    const uint member = me / gap % team, line = get_group_id(0) / pieces * width + (inner == 1 ? me / team : me % width);
    const uint row = line / across, column = line % across * COLUMNS, columns = min(inner - column, (uint)COLUMNS);
    const uint end = row < outer ? min(piece * pieceLength + pieceLength, length) : 0;
    A totals[COLUMNS];
    bool isDone = false;
    ${hasQuick ? quickAttempt(unrolled) : ''}
    if (!isDone) {
      ${groupedLoop('AT', 'combine', hasQuick ? 1 : unrolled)}
    }
    if (team > 1) UNROLLED for (uint k = 0; k < COLUMNS; k++) shared[k][me] = totals[k];
    for (uint rest = team / 2; rest > 0; rest /= 2) {
      BARRIER;
      if (member < rest) {
        UNROLLED for (uint k = 0; k < COLUMNS; k++) shared[k][me] = totals[k] = combine(totals[k], shared[k][me + rest * gap]);
      }
    }
    if (member > 0 || row >= outer) return;
    UNROLLED for (uint k = 0; k < COLUMNS; k++) if (k < columns) EMIT((row * pieces + piece) * inner + column + k, totals[k]);
  }`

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
    const uint piece = get_group_id(0) % pieces, across = (inner - 1) / COLUMNS + 1, first = get_group_id(0) / pieces * team;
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

interface Parameters extends Pick<LaunchPlan, 'columns' | 'step'> {
  /** Whether the kernel is for short lines only. That makes a GPU's build quicker, and a CPU's loop over the lines. */
  readonly isShort: boolean
  readonly reducer: Reducer
  readonly type: ElementType
  /** The first pass has an input, and the last has an output. */
  readonly input: AccessPattern | undefined
  readonly output: AccessPattern | undefined
}

const REDUCE: Template<Parameters> = {
  name: 'reduce',
  source: ({ reducer, type, columns, step, isShort, input, output }, profile) => `
    ${reducerSource(reducer, type, profile)}
    ${input ? accessSource(input, profile) : FROM_PARTIALS}
    ${output ? `${accessSource(output, profile)}\n#define EMIT(index, a) OUT_WRITE(resultOf(a), index)` : TO_PARTIALS}
    #define COLUMNS ${columns}
    #define STEP ${step}
    #define IS_RAGGED ${Number(input?.isRagged === true)}
    ${profile.isSerial ? serialSource(!isShort) : groupedSource(isShort ? 1 : input?.isRagged ? 2 : 4, input?.routines.length === 2)}`,
}

function planForGroups({ computeUnits }: Profile, [outer, length, inner]: Sizes, isFirst: boolean): LaunchPlan {
  const hasBlocks = isFirst && outer * length * inner >= LEAST_SPECIALIZED
  const columns = hasBlocks && inner > 1 ? 4 : 1
  const step = hasBlocks && inner === 1 ? 4 : 1
  const mostAlone = hasBlocks ? MOST_STEPS_ALONE : 3 * MOST_STEPS_ALONE
  const across = Math.ceil(inner / columns)
  const steps = Math.ceil(length / step)
  // With few lines, a larger team shortens the one chain of loads that the kernel's time then consists of.
  const toFill = Math.min(ceilToPower((computeUnits * GROUP) / (outer * across)), ceilToPower(steps / 2))
  const most = floorToPower(steps / (isFirst ? LEAST_STEPS : 2))
  // A large team loads nothing while it combines its totals, so its members take twice the steps.
  const wanted = Math.max(isFirst && most > LARGE_TEAM ? most / 2 : most, toFill)
  const fewest = 8 / columns
  // Up to 32 neighbouring lines stay in one group, so that its loads are whole cache lines.
  const neighbours = !isFirst
    ? 8
    : steps <= mostAlone * (GROUP / fewest) && outer * across * columns < computeUnits * 128
      ? fewest
      : 32
  const team = Math.min(wanted, GROUP / Math.min(ceilToPower(across), neighbours))
  const groupsOfLines = Math.ceil((outer * across * team) / GROUP)
  const mostPieces = isFirst && steps > mostAlone * team ? steps / (team * (LEAST_STEPS / 2)) : 1
  const wantedPieces = Math.max(Math.floor(Math.min((computeUnits * GROUPS_PER_UNIT) / groupsOfLines, mostPieces)), 1)
  const pieceLength = roundUp(length / wantedPieces, team * step)
  const pieces = Math.ceil(length / pieceLength)
  return { columns, step, pieces, pieceLength, team, groups: groupsOfLines * pieces }
}

function planForCores(profile: Profile, [outer, length, inner]: Sizes, isFirst: boolean): LaunchPlan {
  const columns = inner > 1 ? SERIAL_COLUMNS : 1
  const width = Math.min(inner, columns)
  const budget = runLength(profile, outer * length * inner)
  const rows = Math.max(Math.floor((isFirst ? budget : profile.longestLoop) / width), 2)
  const pieceLength = Math.min(rows, isFirst ? LONGEST_RUN : Infinity, length)
  const pieces = Math.ceil(length / pieceLength)
  const team = Math.max(Math.floor(budget / (pieceLength * width)), 1)
  const groups = Math.ceil((outer * Math.ceil(inner / columns)) / team) * pieces
  return { columns, step: 1, pieces, pieceLength, team, groups }
}

const QUICK_FORMS = new Map([
  ['pair_of', 'pair_quick_of'],
  ['pair_product', 'pair_quick_product'],
])

/** Defines `AT`, and for a long sum in pairs of floats also `QUICK`, the same terms without their scaling. */
function readingTerms({ params, inputs }: TermOf<'reduce'>, options: AccessOptions): Access {
  const source = inputs[0] as Term
  const boundaries = [params.first, params.end]
  const expr = source.op === 'formula' ? source.params.expr : undefined
  const detail = expr?.op === 'call' && QUICK_FORMS.get(expr.detail)
  if (!detail || params.reducer !== 'add' || options.blocked?.length === 0) return reading(source, boundaries, options)
  const formula = formulaOf(`quick ${(source.params as Formula).kind}`, [], () => ({ ...expr, detail }))
  const quick = termOf('formula', formula, source.inputs, source.type, source.shape)
  return accessOf(new Indexing(source.shape, boundaries).read('AT', source).read('QUICK', quick), options)
}

/** `writes` are the reduction's epilogue. */
export function recordReduction(recorder: Recorder, reduction: TermOf<'reduce'>, writes: readonly Write[]): void {
  const { profile } = recorder
  const { reducer, first, end } = reduction.params
  const source = reduction.inputs[0] as Term
  const total = new Map<Term, Term>([[reduction, termOf('total', 'total', [], reduction.type, reduction.shape)]])
  const epilogue = writes.map(({ target, value }) => ({ target, value: replaced(value, total) }))
  const output = accessOf(new Indexing(reduction.shape).write('WRITE', epilogue), {
    prefix: 'OUT_',
    totals: [`${reduction.type.name} total`],
  })
  let [outer, length, inner] = around(source.shape, first, end)
  let partials: Argument | undefined
  for (;;) {
    const plan = (profile.isSerial ? planForCores : planForGroups)(profile, [outer, length, inner], !partials)
    const { columns, step, pieces } = plan
    const blocked = columns === 4 ? [2] : step === 4 ? [1] : []
    const isRagged = blocked.length > 0 && isRaggedFor(source.length, columns === 4 ? inner : length)
    const input = partials ? undefined : readingTerms(reduction, { blocked, isRagged })
    const next = pieces > 1 ? recorder.scratch(UCHAR, [outer * pieces * inner * MAX_ACCUMULATOR_BYTES]) : undefined
    const isShort = profile.isSerial
      ? length < LEAST_FOR_LANES && source.length >= LEAST_SPECIALIZED
      : blocked.length === 0 && plan.pieceLength <= LEAST_STEPS * plan.team
    recorder.launch(
      REDUCE,
      {
        reducer,
        type: source.type,
        columns,
        step,
        isShort,
        input: input?.pattern,
        output: next ? undefined : output.pattern,
      },
      plan.groups,
      [
        outer,
        length,
        inner,
        pieces,
        plan.pieceLength,
        plan.team,
        ...(input?.args ?? [partials ?? null]),
        ...(next ? [next] : output.args),
      ],
    )
    if (!next) return
    partials = next
    length = pieces
  }
}
