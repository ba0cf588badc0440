// Kernels that go through all elements of a shape, and store one or more values for each.

import { type AccessOptions, type AccessPattern, accessOf, isRaggedFor } from '../../access/access'
import { type Axis, Indexing } from '../../access/indexing'
import type { Formula } from '../../graph/formula'
import { GROUP, type Profile } from '../../profile'
import { inOrder, replaced, type Stored, type Term, type Write } from '../../schedule/terms'
import { isContiguous } from '../../view'
import { accessSource } from '../access'
import { type Recorder, runLength, type Template } from '../recipe'

/** Below this extent, the rows that a transposition crosses stay in the cache anyway. So does all of a small array. */
const LEAST_TILED_SIDE = 16
const LEAST_TILED_LENGTH = 2 ** 18
/** The blocks in a tile: along the axis that is contiguous in an input, and along the result's last. */
const TILE_DOWN = 32
const TILE_ACROSS = 8

// Each kernel expects INPUTS, and WRITE or WRITE_BLOCK.
const KERNELS = {
  singly: `
    KERNEL elementwise(uint n, uint run INPUTS) {
      EACH_INDEX(i) WRITE(i);
    }`,
  // A work-item of a GPU computes four neighbours of a row, so that its loads and stores are wide.
  fours: `
    KERNEL elementwise(uint n, uint width INPUTS) {
      const uint item = get_global_id(0), blocksInRow = (width + 3) / 4;
      if (item >= n) return;
      const uint row = HAS_ROWS ? item / blocksInRow : 0, column = 4 * (item - row * blocksInRow);
      WRITE_BLOCK(row, column, min(width - column, 4u));
    }`,
  // A work-item of a CPU goes row by row, so that its inner loop has no division and can be vectorized.
  rows: `
    KERNEL elementwise(uint n, uint run, uint width INPUTS) {
      long row = RUN_START / width, column = RUN_START % width;
      for (long i = RUN_START, end = RUN_END; i < end; row++, column = 0) {
        const long count = min(width - column, end - i);
        for (long k = 0; k < count; k++) WRITE(row, column + k);
        i += count;
      }
    }`,
  // An input is contiguous along another axis than the result. Neighbouring work-items then cover a tile of both axes,
  // each with a square of SIDE by SIDE elements, which it transposes in registers.
  tiles: `
    KERNEL elementwise(uint n, uint run, uint height, uint between, uint width INPUTS) {
      const uint tilesDown = (height - 1) / (SIDE * ${TILE_DOWN}) + 1, tilesAcross = (width - 1) / (SIDE * ${TILE_ACROSS}) + 1;
      for (uint tile = RUN_START; tile < RUN_END; tile++) {
        const uint plane = tile / tilesAcross / tilesDown, outer = plane / between, middle = plane % between;
        const uint top = tile / tilesAcross % tilesDown * ${TILE_DOWN}, left = tile % tilesAcross * ${TILE_ACROSS};
        for (uint me = get_local_id(0); me < ${TILE_DOWN * TILE_ACROSS}; me += GROUP) {
          const uint y = SIDE * (top + me / ${TILE_ACROSS}), x = SIDE * (left + me % ${TILE_ACROSS});
          if (y >= height || x >= width) continue;
    #if SIDE == 4
          WRITE_BLOCK(outer, y, middle, x, 4);
    #else
          WRITE(outer, y, middle, x);
    #endif
        }
      }
    }`,
}

const ELEMENTWISE: Template<{ walk: keyof typeof KERNELS; access: AccessPattern }> = {
  name: 'elementwise',
  source: ({ walk, access }, profile) => `
    #define HAS_ROWS ${Number((access.parts[0]?.length ?? 0) > 0)}
    #define SIDE ${access.blocked?.length === 2 ? 4 : 1}
    ${accessSource(access, profile)}
    ${KERNELS[walk]}`,
}

const extentOf = (axes: readonly Axis[]): number => axes.reduce((product, { extent }) => product * extent, 1)

/** The position among `outer` of an axis along which some array is contiguous, while it is not along `last`. */
function crossedAxis({ indices }: Indexing, outer: readonly Axis[], last: Axis): number {
  if (last.extent < LEAST_TILED_SIDE || extentOf(outer) * last.extent < LEAST_TILED_LENGTH) return -1
  const crosses = ({ variable, extent }: Axis): boolean =>
    extent >= LEAST_TILED_SIDE &&
    indices.some(
      ({ factors }) =>
        Math.abs(factors[variable] ?? 0) === 1 && Math.abs(factors[last.variable] ?? 0) >= LEAST_TILED_SIDE,
    )
  return outer.findIndex(crosses)
}

/** If the term's elements lie in memory as they are: the stored array that has them, and the first one's index there. */
function storedPart(term: Term): { source: Stored; offset: number } | undefined {
  if (term.op === 'stored') return { source: term, offset: 0 }
  const [source] = term.inputs
  if (term.op !== 'view' || source?.op !== 'stored' || term.params.member !== undefined) return undefined
  return isContiguous(term.params) ? { source, offset: term.params.offset } : undefined
}

function needsOwnWorkItems({ limitsLoops }: Profile, writes: readonly Write[]): boolean {
  const hasLoop = ({ op, params }: Term): boolean => op === 'formula' && (params as Formula).hasLoop
  return limitsLoops === true && [...inOrder(writes.map(({ value }) => value))].some(hasLoop)
}

/** The values of `writes` have one length. */
export function recordElementwise(recorder: Recorder, writes: readonly Write[]): void {
  const { profile } = recorder
  const [{ target, value, place }] = writes as [Write]
  const part = writes.length === 1 && !place ? storedPart(value) : undefined
  if (part) {
    recorder.copy(part.source, part.offset, target)
    return
  }
  const { length } = value
  const indexing = new Indexing(value.shape).write('WRITE', writes)
  if (needsOwnWorkItems(profile, writes)) {
    const { pattern, args } = accessOf(indexing)
    recorder.launchEach(ELEMENTWISE, { walk: 'singly', access: pattern }, length, args, profile.longestLoop)
    return
  }
  const launch = (walk: keyof typeof KERNELS, options: AccessOptions, groups: number, sizes: number[]): void => {
    const { pattern, args } = accessOf(indexing, options)
    recorder.launch(ELEMENTWISE, { walk, access: pattern }, groups, [...sizes, ...args])
  }
  const [axes = []] = indexing.parts()
  const outer = axes.slice(0, -1)
  const last = axes.at(-1) as Axis
  const width = last.extent
  const crossed = crossedAxis(indexing, outer, last)
  const down = outer[crossed]
  if (down) {
    const between = outer.slice(crossed + 1)
    const side = down.extent % 4 === 0 && width % 4 === 0 ? 4 : 1
    const tilesInPlane = Math.ceil(down.extent / (side * TILE_DOWN)) * Math.ceil(width / (side * TILE_ACROSS))
    const tiles = (length / (down.extent * width)) * tilesInPlane
    const run = profile.isSerial ? Math.ceil(runLength(profile, length) / (side * side * TILE_DOWN * TILE_ACROSS)) : 1
    const options = { parts: [outer.slice(0, crossed), [down], between, [last]], blocked: side === 4 ? [1, 3] : [] }
    launch('tiles', options, Math.ceil(tiles / run), [tiles, run, down.extent, extentOf(between), width])
  } else if (profile.isSerial) {
    const run = recorder.serialRun(length)
    launch('rows', { parts: [outer, [last]] }, Math.ceil(length / run), [length, run, width])
  } else {
    const blocks = extentOf(outer) * Math.ceil(width / 4)
    const options = { parts: [outer, [last]], blocked: [1], isRagged: isRaggedFor(length, width) }
    launch('fours', options, Math.ceil(blocks / GROUP), [blocks, width])
  }
}

/** A copy of the term in scratch memory. */
export function copied(recorder: Recorder, value: Term): Stored {
  const target = recorder.scratch(value.type, value.shape)
  recordElementwise(recorder, [{ target, value }])
  return target
}

/** The term's elements from the start of a buffer on: where they lie already, or else in a copy. */
export function inMemory(recorder: Recorder, term: Term): Stored {
  const part = storedPart(term)
  return part?.offset === 0 ? { ...part.source, shape: term.shape, length: term.length } : copied(recorder, term)
}

/** Does the same as `recordElementwise`, with a kernel for each formula. */
export function recordOneByOne(recorder: Recorder, writes: readonly Write[]): void {
  const results = new Map<Term, Term>()
  for (const term of inOrder(writes.map(({ value }) => value))) {
    // A formula of another length lies behind a view, and may be far too large to store.
    if (term.op !== 'formula' || term.length !== writes[0]?.value.length) continue
    results.set(term, copied(recorder, replaced(term, results)))
  }
  for (const { target, value } of writes) recordElementwise(recorder, [{ target, value: replaced(value, results) }])
}
