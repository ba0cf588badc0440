// Scans rows whose elements are neighbours, on a GPU. A team of work-items goes along a row in chunks, so that its
// loads and stores are coalesced.
//
// If there are too few rows to fill the device, each is cut into pieces. A first launch then totals the pieces, and a
// second scans each piece from the scan of those totals.

import type { CLBuffer } from '../../../index'
import { computedAs, type ElementType, storageOf } from '../../compiler/element-types'
import { store4Code, storeCode } from '../../compiler/render'
import { fuse } from '../graph/fuse'
import { derive } from '../graph/store'
import type { Value } from '../graph/value'
import { type Engine, GROUP } from '../runtime/engine'
import { roundUp } from '../runtime/pool'
import { lineWalk, sizesOf } from './reduce-axes'
import { convertedCode, type Monoid } from './scan'

/** A shorter row takes little more than one cache line, and one work-item scans it. */
export const SHORTEST_TEAM_ROW = 32
const GROUPS_PER_UNIT = 4
/** A piece has at least this many chunks, since cutting a row costs two more launches. */
const LEAST_CHUNKS = 8

interface RowLayout {
  /** Whether each four elements of a row are a vector in memory. */
  readonly hasVectors: boolean
  /** The neighbouring elements that a work-item takes from each chunk. */
  readonly elementsPerItem: number
  readonly itemsPerRow: number
  readonly pieceLength: number
  readonly pieces: number
}

function layoutOf({ computeUnits }: Engine, rows: number, length: number): RowLayout {
  const hasVectors = length % 4 === 0
  const elementsPerItem = hasVectors ? 8 : 4
  const itemsPerRow = Math.min(2 ** Math.ceil(Math.log2(length / elementsPerItem)), GROUP)
  const chunk = itemsPerRow * elementsPerItem
  const wanted = Math.max(Math.floor((computeUnits * GROUPS_PER_UNIT * GROUP) / (rows * itemsPerRow)), 1)
  const pieceLength = roundUp(Math.max(length / wanted, LEAST_CHUNKS * chunk), chunk)
  return { hasVectors, elementsPerItem, itemsPerRow, pieceLength, pieces: Math.ceil(length / pieceLength) }
}

/** Expects `T`, `INPUTS`, `AT` and, with vectors, `AT_BLOCK`. Without `out`, the kernel leaves only the pieces' totals. */
function sourceOf(value: Value, { body }: Monoid, type: ElementType, layout: RowLayout): string {
  return `
    #define EACH ${layout.elementsPerItem}
    #define HAS_VECTORS ${Number(layout.hasVectors)}
    INLINE T combine(T a, T b) { ${body} }

    KERNEL scanRows(uint rows, uint length, uint team, uint pieces, uint pieceLength, T identity, uint isExclusive,
                    global const T *restrict starts, global T *restrict totals, global ${storageOf(type)} *restrict out INPUTS) {
      local T slots[2][GROUP];
      const uint me = get_local_id(0), member = me % team, unit = get_group_id(0) * (GROUP / team) + me / team;
      const uint row = unit / pieces, start = unit % pieces * pieceLength;
      // A team past the last row has no elements, but still meets the others at each barrier.
      const uint end = row < rows ? min(start + pieceLength, length) : 0;
      T carried = starts && start > 0 && row < rows ? starts[unit - 1] : identity;
      uint side = 0;
      for (uint chunk = 0; chunk < min(pieceLength, length); chunk += team * EACH) {
        const uint first = start + chunk + member * EACH;
        T own[EACH];
        UNROLLED for (uint k = 0; k < EACH; k++) own[k] = identity;
    #if HAS_VECTORS
        UNROLLED for (uint k = 0; k < EACH; k += 4) if (first + k < end) AT_BLOCK(row, first + k, 0, own + k);
    #else
        UNROLLED for (uint k = 0; k < EACH; k++) if (first + k < end) own[k] = AT(row, first + k, 0);
    #endif
        T through = own[0];
        UNROLLED for (uint k = 1; k < EACH; k++) through = combine(through, own[k]);
        for (uint gap = 1; gap < team; gap *= 2, side ^= 1) {
          slots[side][me] = through;
          BARRIER;
          if (member >= gap) through = combine(slots[side][me - gap], through);
        }
        slots[side][me] = through;
        BARRIER;
        T before = member > 0 ? combine(carried, slots[side][me - 1]) : carried;
        carried = combine(carried, slots[side][me - member + team - 1]);
        side ^= 1;

        ${type.name} results[EACH];
        UNROLLED for (uint k = 0; k < EACH; k++) {
          const T after = combine(before, own[k]);
          results[k] = ${convertedCode(value, 'isExclusive ? before : after', type)};
          before = after;
        }
        const size_t place = (size_t)row * length + first;
    #if HAS_VECTORS
        UNROLLED for (uint k = 0; k < EACH; k += 4) if (out && first + k < end) ${store4Code(type, 'out', 'place + k', 'results + k')};
    #else
        UNROLLED for (uint k = 0; k < EACH; k++) if (out && first + k < end) ${storeCode(type, 'out', 'place + k', 'results[k]')};
    #endif
      }
      if (totals && member == 0 && row < rows) totals[unit] = carried;
    }`
}

/**
 * The scan along an axis that only axes of size 1 follow, computed in the value's own type and stored as `type`.
 * `scanTotals` gives the inclusive scan of the rows of a small array.
 */
export function scanRows(
  value: Value,
  axis: number,
  monoid: Monoid,
  isExclusive: boolean,
  type: ElementType,
  scanTotals: (totals: Value) => Value,
): Value {
  const { engine } = value
  const [rows, length] = sizesOf(value, axis, axis + 1)
  return derive(value, type, value.shape, (out) => {
    const layout = layoutOf(engine, rows, length)
    const { hasVectors, itemsPerRow, pieces, pieceLength } = layout
    const fused = fuse([value], lineWalk(axis, axis + 1, hasVectors ? [1] : []))
    const name = `scan rows ${type.array.name} ${hasVectors} ${monoid.body}`
    const program = fused.program(name, () => sourceOf(value, monoid, type, layout))
    const head = [
      rows,
      length,
      itemsPerRow,
      pieces,
      pieceLength,
      engine.argumentOf(monoid.identity),
      Number(isExclusive),
    ]
    const launch = (...memories: (CLBuffer | null)[]): void =>
      engine.launch(program, 'scanRows', Math.ceil((rows * pieces * itemsPerRow) / GROUP), [
        ...head,
        ...memories,
        ...fused.args,
      ])
    value.wasComputed = true
    const totalsOfPieces = (): Value =>
      derive(value, computedAs(value.type), [rows, pieces], (totals) => launch(null, totals, null))
    launch(pieces > 1 ? (scanTotals(totalsOfPieces()).memory as CLBuffer) : null, null, out)
  })
}
