// Reduces along axes. The array counts as [outer, length, inner], and a line is the `length` elements of one result.
// A line that is too long for one group is cut into pieces, whose accumulators are combined afterwards.
//
// How the work is divided, and so the order of the additions, depends only on the profile and those three sizes.

import { UCHAR } from '../../../compiler/element-types'
import { type Access, type AccessOptions, accessOf, isRaggedFor, LEAST_SPECIALIZED, reading } from '../../access/access'
import { Indexing } from '../../access/indexing'
import { GROUP, type Profile } from '../../profile'
import { type Term, type TermOf, termOf, type Write, withReplaced } from '../../schedule/terms'
import { around, ceilToPower, floorToPower, roundUp } from '../../shape'
import { type Argument, type Recorder, runLength } from '../recipe'
import { quickTermsOf } from './quick-sums'
import { LEAST_FOR_LANES, MOST_COUNTERS, REDUCE, type ReduceParameters } from './reduce-kernels'
import { MAX_ACCUMULATOR_BYTES } from './reducers'

const GROUPS_PER_UNIT = 16
/** A line is shared among work-items only so far that each still has about this many steps. */
const LEAST_STEPS = 8
const LARGE_TEAM = 64
/** A line of up to so many steps is done in one pass, however few lines there are, since a launch costs more. */
const MOST_STEPS_ALONE = 16
/** The neighbouring lines that a work-item of a CPU goes along together. */
const SERIAL_COLUMNS = 512
/** The last group of a launch combines the pieces itself, if none of its work-items gets more of them than this. */
const MOST_GATHERED = 8
/** A cancelled launch would leave its counters set. So one that gathers must run whole, and may only have this much to do. */
const MOST_GATHERING_EFFORT = 2 ** 33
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

/** Defines `AT`, and for a long sum in pairs of floats also `QUICK`. */
function readingTerms(reduction: TermOf<'reduce'>, options: AccessOptions): Access {
  const source = reduction.inputs[0] as Term
  const boundaries = [reduction.params.first, reduction.params.end]
  const quick = options.blocked?.length ? quickTermsOf(reduction, source) : undefined
  if (!quick) return reading(source, boundaries, options)
  return accessOf(new Indexing(source.shape, boundaries).read('AT', source).read('QUICK', quick), options)
}

/** `writes` are the reduction's epilogue. */
export function recordReduction(recorder: Recorder, reduction: TermOf<'reduce'>, writes: readonly Write[]): void {
  const { profile } = recorder
  const { reducer, first, end } = reduction.params
  const source = reduction.inputs[0] as Term
  const epilogue = withReplaced(writes, reduction, termOf('total', 'total', [], reduction.type, reduction.shape))
  const output = accessOf(new Indexing(reduction.shape).write('WRITE', epilogue), {
    prefix: 'OUT_',
    totals: [`${reduction.type.name} total`],
  })
  let [outer, length, inner] = around(source.shape, first, end)
  const mayGather = profile.hasWarps && !profile.isSerial && recorder.effort < MOST_GATHERING_EFFORT
  let partials: Argument | undefined
  for (;;) {
    const plan = (profile.isSerial ? planForCores : planForGroups)(profile, [outer, length, inner], !partials)
    const { columns, step, pieces, pieceLength, team, groups } = plan
    const blocked = columns === 4 ? [2] : step === 4 ? [1] : []
    const isRagged = blocked.length > 0 && isRaggedFor(source.length, columns === 4 ? inner : length)
    const input = partials ? undefined : readingTerms(reduction, { blocked, isRagged })
    const next = pieces > 1 ? recorder.scratch(UCHAR, [outer * pieces * inner * MAX_ACCUMULATOR_BYTES]) : undefined
    const gathers = mayGather && pieces <= MOST_GATHERED * team && groups / pieces <= MOST_COUNTERS
    const isLast = !next || gathers
    const parameters: ReduceParameters = {
      reducer,
      type: source.type,
      columns,
      step,
      isShort: profile.isSerial
        ? length < LEAST_FOR_LANES && source.length >= LEAST_SPECIALIZED
        : blocked.length === 0 && pieceLength <= LEAST_STEPS * team,
      isContiguous: inner === 1,
      hasPieces: pieces > 1,
      // Only large work gets a kernel of its own for lines that no work-items share.
      hasTeams: team > 1 || blocked.length === 0,
      input: input?.pattern,
      output: isLast ? output.pattern : undefined,
    }
    const sizes = [outer, length, inner, pieces, pieceLength, team]
    const outputs = [...(isLast ? output.args : []), ...(next ? [next] : [])]
    const args = [...sizes, ...(input?.args ?? [partials ?? null]), ...outputs]
    recorder.launch(REDUCE, parameters, groups, args, next !== undefined && gathers)
    if (isLast) return
    partials = next
    length = pieces
  }
}
