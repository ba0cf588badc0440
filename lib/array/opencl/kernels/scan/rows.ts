// Scans rows whose elements are neighbours, on a GPU. A team of work-items goes along a row in chunks, so that its
// loads and stores are coalesced.
//
// If there are too few rows to fill the device, each is cut into pieces. A first launch then totals the pieces, and a
// second scans each piece from the scan of those totals.

import { computedAs, type ElementType, storageOf } from '../../../../compiler/element-types'
import { store4Code, storeCode } from '../../../../compiler/render'
import { type AccessPattern, reading } from '../../../access/access'
import type { Form } from '../../../graph/forms'
import type { Lines } from '../../../graph/operations'
import { GROUP, type Profile } from '../../../profile'
import type { Stored, Term } from '../../../schedule/terms'
import { around, ceilToPower, roundUp } from '../../../shape'
import { accessSource } from '../../access'
import type { Recorder, Template } from '../../recipe'
import { combineSource, convertedCode, type Monoid } from './monoid'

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

function layoutOf({ computeUnits }: Profile, rows: number, length: number, stored: ElementType): RowLayout {
  const hasVectors = length % 4 === 0 && stored.bytes <= 8
  const elementsPerItem = hasVectors ? 8 : 4
  const itemsPerRow = Math.min(ceilToPower(length / elementsPerItem), GROUP)
  const chunk = itemsPerRow * elementsPerItem
  const wanted = Math.max(Math.floor((computeUnits * GROUPS_PER_UNIT * GROUP) / (rows * itemsPerRow)), 1)
  const pieceLength = roundUp(Math.max(length / wanted, LEAST_CHUNKS * chunk), chunk)
  return { hasVectors, elementsPerItem, itemsPerRow, pieceLength, pieces: Math.ceil(length / pieceLength) }
}

interface Parameters extends Pick<RowLayout, 'hasVectors' | 'elementsPerItem'> {
  readonly form: Form
  /** The type that the scan is computed in, and the one that it is stored in. */
  readonly from: ElementType
  readonly type: ElementType
  readonly access: AccessPattern
}

// Without `out`, the kernel leaves only the pieces' totals.
const SCAN_ROWS: Template<Parameters> = {
  name: 'scanRows',
  source: ({ form, from, type, hasVectors, elementsPerItem, access }, profile) => `
    #define EACH ${elementsPerItem}
    #define HAS_VECTORS ${Number(hasVectors)}
    ${accessSource(access, profile)}
    ${combineSource(form, from, profile)}

    KERNEL scanRows(uint rows, uint length, uint team, uint pieces, uint pieceLength, T identity, uint isExclusive,
                    global const T *restrict starts, global T *restrict totals, global ${storageOf(type)} *restrict out INPUTS) {
      local T slots[2][GROUP];
      const uint me = get_local_id(0), member = me % team, unit = GROUP_ID * (GROUP / team) + me / team;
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
        UNROLLED for (uint k = 0; k < EACH; k += 4) if (first + k < end) AT_BLOCK(row, first + k, 0, 4, own + k);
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
          results[k] = ${convertedCode('isExclusive ? before : after', from, type, profile)};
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
    }`,
}

/** The scan of lines that only axes of size 1 follow. `scanTotals` gives the inclusive scan of the rows of a small array. */
export function scanRows(
  recorder: Recorder,
  source: Term,
  { first, end }: Lines,
  { form, identity }: Monoid,
  isExclusive: boolean,
  out: Stored,
  scanTotals: (totals: Stored) => Stored,
): void {
  const [rows, length] = around(source.shape, first, end)
  const { hasVectors, elementsPerItem, itemsPerRow, pieces, pieceLength } = layoutOf(
    recorder.profile,
    rows,
    length,
    out.type,
  )
  const { pattern, args } = reading(source, [first, end], { blocked: hasVectors ? [1] : [] })
  const parameters = { form, from: source.type, type: out.type, hasVectors, elementsPerItem, access: pattern }
  const head = [rows, length, itemsPerRow, pieces, pieceLength, identity, Number(isExclusive)]
  const launch = (...buffers: (Stored | null)[]): void =>
    recorder.launch(SCAN_ROWS, parameters, Math.ceil((rows * pieces * itemsPerRow) / GROUP), [
      ...head,
      ...buffers,
      ...args,
    ])
  const totals = pieces > 1 ? recorder.scratch(computedAs(source.type), [rows, pieces]) : null
  if (totals) launch(null, totals, null)
  launch(totals && scanTotals(totals), null, out)
}
