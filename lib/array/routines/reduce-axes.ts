// Reduces along axes. The array counts as [outer, length, inner], and a line is the `length` elements of one result.
//
// How the work is divided, and so the order of the additions, depends only on the device and those three sizes. It
// never depends on where the elements come from, so fusing cannot change a result.

import type { KernelArgument } from '../../../index'
import { storageOf } from '../../compiler/element-types'
import { storeCode } from '../../compiler/render'
import { viewOf } from '../graph/defer'
import { fuse, type Walk } from '../graph/fuse'
import { derive } from '../graph/store'
import type { Value } from '../graph/value'
import { type Engine, GROUP } from '../runtime/engine'
import { type Block, roundUp } from '../runtime/pool'
import type { Program } from '../runtime/programs'
import { axesOf, lengthOf, type Shape } from '../shape'
import { transposed } from '../view'
import { LONGEST_RUN } from './reduce'
import { accumulatorBytes, accumulatorSource, keyOf, liftSource, type Reducer } from './reducers'

const GROUPS_PER_UNIT = 8
/** A line is shared among work-items only so far that each still has about this many steps. */
const LEAST_STEPS = 8
const LARGE_TEAM = 64
/** A line of up to so many elements is never shared. */
const SHORT_LINE = 32
/** The neighbouring lines that a work-item of a CPU goes along together. */
const SERIAL_COLUMNS = 512

export type Sizes = readonly [outer: number, length: number, inner: number]

/** The constants of a kernel, and its arguments. */
interface Division {
  /** The neighbouring lines of a work-item, or with `step` of 4 the neighbouring elements that it loads at once. */
  columns: number
  step: number
  /** Whether several work-items share a line, or on a CPU several accumulators. */
  isShared: boolean
  /** The pieces that each line is cut into, each of `run` elements, for another pass to combine. */
  pieces: number
  run: number
  /** On a GPU, the work-items of a group that share a line. On a CPU, the units of work of a work-item. */
  team: number
  groups: number
}

const PARAMETERS =
  'uint outer, uint length, uint inner, uint pieces, uint run, uint team, uint count, global void *restrict out INPUTS'

const GROUPED = `
  KERNEL reduceAxes(${PARAMETERS}) {
    const uint me = get_local_id(0), across = inner / COLUMNS, piece = get_group_id(0) % pieces;
#if IS_SHARED
    // Neighbouring work-items read neighbouring elements: of one line if that is contiguous, else of several.
    const uint width = GROUP / team, gap = inner == 1 ? 1 : width;
    const uint member = me / gap % team, line = get_group_id(0) / pieces * width + (inner == 1 ? me / team : me % width);
#else
    const uint member = 0, line = get_group_id(0) / pieces * GROUP + me;
#endif
    const uint row = line / across, column = line % across * COLUMNS;
    const uint end = row < outer ? min(piece * run + run, length) : 0;
    A totals[COLUMNS];
    UNROLLED for (uint k = 0; k < COLUMNS; k++) totals[k] = IDENTITY;
    #pragma unroll 4
    for (uint i = piece * run + member * STEP; i < end; i += team * STEP) {
#if COLUMNS * STEP == 4
      T v[4];
      AT_BLOCK(row, i, column, v);
      UNROLLED for (uint k = 0; k < 4; k++) totals[k % COLUMNS] = combine(totals[k % COLUMNS], lift(v[k], i + k % STEP));
#else
      totals[0] = combine(totals[0], lift(AT(row, i, column), i));
#endif
    }
#if IS_SHARED
    local A shared[COLUMNS][GROUP];
    UNROLLED for (uint k = 0; k < COLUMNS; k++) shared[k][me] = totals[k];
    for (uint rest = team / 2; rest > 0; rest /= 2) {
      BARRIER;
      if (member < rest) {
        UNROLLED for (uint k = 0; k < COLUMNS; k++) shared[k][me] = totals[k] = combine(totals[k], shared[k][me + rest * gap]);
      }
    }
#endif
    if (member > 0 || row >= outer) return;
    UNROLLED for (uint k = 0; k < COLUMNS; k++) emit(out, (row * pieces + piece) * inner + column + k, totals[k], pieces, count);
  }`

// Separate accumulators let the compiler use vectors without reordering any float additions.
const SERIAL = `
  #define LANES 16
  KERNEL reduceAxes(${PARAMETERS}) {
    const uint piece = get_group_id(0) % pieces, across = (inner - 1) / COLUMNS + 1, first = get_group_id(0) / pieces * team;
    const long start = piece * run, end = min(piece * run + run, length), last = min(first + team, outer * across);
    for (long unit = first; unit < last; unit++) {
#if COLUMNS > 1
      const long row = (uint)unit / across, column = (uint)unit % across * COLUMNS, width = min(inner - column, (long)COLUMNS);
      A totals[COLUMNS];
      for (long k = 0; k < width; k++) totals[k] = IDENTITY;
      for (long i = start; i < end; i++) {
        for (long k = 0; k < width; k++) totals[k] = combine(totals[k], lift(AT(row, i, column + k), i));
      }
      for (long k = 0; k < width; k++) emit(out, (row * pieces + piece) * inner + column + k, totals[k], pieces, count);
#else
      A total = IDENTITY;
      long i = start;
  #if IS_SHARED
      A lanes[LANES];
      for (int k = 0; k < LANES; k++) lanes[k] = IDENTITY;
      for (; i + LANES <= end; i += LANES) {
        for (long k = 0; k < LANES; k++) lanes[k] = combine(lanes[k], lift(AT(unit, i + k, 0), i + k));
      }
      for (int k = 0; k < LANES; k++) total = combine(total, lanes[k]);
  #endif
      for (; i < end; i++) total = combine(total, lift(AT(unit, i, 0), i));
      emit(out, unit * pieces + piece, total, pieces, count);
#endif
    }
  }`

/** A later pass reads the accumulators of the one before. */
const PARTIALS = `
  #define T A
  #define INPUTS , global const A *restrict partials
  #define AT(row, i, column) partials[((size_t)(row) * length + (i)) * inner + (column)]
  #define lift(v, i) (v)
`

const floorToPower = (size: number): number => 2 ** Math.floor(Math.log2(Math.max(size, 1)))

function divideForGroups(engine: Engine, [outer, length, inner]: Sizes, isFirst: boolean): Division {
  const columns = isFirst && inner % 4 === 0 ? 4 : 1
  const step = isFirst && inner === 1 && length % 4 === 0 ? 4 : 1
  // Up to 32 neighbouring lines stay in one group, so that its loads are whole cache lines.
  const room = GROUP / Math.min(2 ** Math.ceil(Math.log2(inner / columns)), isFirst ? 32 : 8)
  const most = floorToPower(length / (step * (isFirst ? LEAST_STEPS : 2)))
  // A large team loads nothing while it combines its totals, so its members take twice the steps.
  const team = length <= SHORT_LINE ? 1 : Math.min(isFirst && most > LARGE_TEAM ? most / 2 : most, room)
  const groupsOfLines = Math.ceil((outer * inner * team) / (columns * GROUP))
  const wanted = Math.min(
    (engine.computeUnits * GROUPS_PER_UNIT) / groupsOfLines,
    length / (team * step * 2 * LEAST_STEPS),
  )
  const run = roundUp(Math.max(length, 1) / (isFirst ? Math.max(Math.floor(wanted), 1) : 1), team * step)
  const pieces = Math.max(Math.ceil(length / run), 1)
  return { columns, step, isShared: team > 1, pieces, run, team, groups: groupsOfLines * pieces }
}

function divideForCores(engine: Engine, [outer, length, inner]: Sizes, isFirst: boolean): Division {
  const columns = inner > 1 ? SERIAL_COLUMNS : 1
  const [width, budget] = [Math.min(inner, columns), engine.runLength(outer * length * inner)]
  const rows = Math.max(Math.floor((isFirst ? budget : engine.longestLoop) / width), 2)
  const run = Math.max(Math.min(rows, isFirst ? LONGEST_RUN : Infinity, length), 1)
  const [pieces, team] = [Math.max(Math.ceil(length / run), 1), Math.max(Math.floor(budget / (run * width)), 1)]
  const groups = Math.ceil((outer * Math.ceil(inner / columns)) / team) * pieces
  return { columns, step: 1, isShared: length > 2 * SHORT_LINE, pieces, run, team, groups }
}

function sourceOf(engine: Engine, reducer: Reducer, { columns, step, isShared }: Division, access: string): string {
  const [type, code] = reducer.result
  return `${accumulatorSource(reducer)} ${access}
    #define COLUMNS ${columns}
    #define STEP ${step}
    #define IS_SHARED ${Number(isShared)}
    INLINE void emit(global void *out, size_t index, A a, uint pieces, uint count) {
      if (pieces > 1) ((global A *)out)[index] = a;
      else ${storeCode(type, `((global ${storageOf(type)} *)out)`, 'index', code)};
    }
    ${engine.isSerial ? SERIAL : GROUPED}`
}

/** The value with `axes` next to each other, and where those begin and end. */
export function withAxesTogether(value: Value, axes: readonly number[]): [value: Value, first: number, end: number] {
  const [sorted, count] = [axes.toSorted((a, b) => a - b), value.shape.length]
  const [first = count] = sorted
  if (sorted.every((axis, index) => axis === first + index)) return [value, first, first + axes.length]
  const order = [...axesOf(value.shape).filter((axis) => !axes.includes(axis)), ...sorted]
  return [viewOf(value, transposed(value.shape, order)), count - axes.length, count]
}

export function sizesOf({ shape }: Value, first: number, end: number): Sizes {
  return [lengthOf(shape.slice(0, first)), lengthOf(shape.slice(first, end)), lengthOf(shape.slice(end))]
}

/** By a row, a position in the line, and a column. `blocked` is the one of those along which `AT_BLOCK` goes. */
export function lineWalk(first: number, end: number, blocked: number[] = []): Walk {
  return {
    name: `lines ${first} ${end} ${blocked}`,
    boundaries: [first, end],
    arrange: ({ parts }) => ({ parts, blocked }),
  }
}

function reduceInto(out: Block, value: Value, first: number, end: number, reducer: Reducer): void {
  const { engine } = value
  const [divide, sizes] = [engine.isSerial ? divideForCores : divideForGroups, sizesOf(value, first, end)]
  const [outer, count, inner] = sizes
  const nameOf = ({ columns, step, isShared }: Division): string =>
    `axes ${keyOf(reducer)} ${reducer.result[0].array.name} ${reducer.result[1]} ${columns} ${step} ${isShared}`
  const pass = (program: Program, own: Sizes, division: Division, inputs: readonly KernelArgument[]): void => {
    const { groups, pieces, run, team } = division
    const launch = (target: Block): void =>
      engine.launch(program, 'reduceAxes', groups, [...own, pieces, run, team, count, target, ...inputs])
    if (pieces === 1) {
      launch(out)
      return
    }
    engine.pool.borrow(outer * pieces * inner * accumulatorBytes(reducer), (partials) => {
      launch(partials)
      finish(pieces, partials)
    })
  }
  const finish = (pieces: number, partials: Block | null): void => {
    const division = divide(engine, [outer, pieces, inner], false)
    const program = engine.program(nameOf(division), () => sourceOf(engine, reducer, division, PARTIALS))
    pass(program, [outer, pieces, inner], division, [partials])
  }
  if (count === 0) {
    finish(0, null)
    return
  }
  const division = divide(engine, sizes, true)
  const fused = fuse([value], lineWalk(first, end, division.columns === 4 ? [2] : division.step === 4 ? [1] : []))
  const program = fused.program(nameOf(division), () => sourceOf(engine, reducer, division, liftSource(reducer)))
  pass(program, sizes, division, fused.args)
}

/** `shape` is that of the result. */
export function reduceAxes(source: Value, axes: readonly number[], shape: Shape, reducer: Reducer): Value {
  const [value, first, end] = withAxesTogether(source, axes)
  source.wasComputed = true
  return derive(value, reducer.result[0], shape, (out) => reduceInto(out, value, first, end, reducer))
}
