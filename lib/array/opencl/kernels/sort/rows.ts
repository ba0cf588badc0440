// Sorts rows that fit in local memory, on a GPU. A group takes one row through all passes of the radix sort, so the
// row is read once and written once.

import type { ElementType } from '../../../../compiler/element-types'
import { GROUP, type Profile } from '../../../profile'
import type { Stored, Term } from '../../../schedule/terms'
import type { Recorder, Template } from '../../recipe'
import { inMemory } from '../elementwise'
import { definitionsOf, RANK_TILE } from './pass-kernels'

/** The keys of a work-item. Each is a kernel of its own, and a row takes the least that holds it. */
const KEYS_PER_ITEM = [1, 2, 4, 6, 8, 12, 16]

/** Expects the macros of `definitionsOf`. Either of the outputs may be missing. */
const KERNEL = `
  KERNEL sortRows(uint width, global const void *restrict input, global K *restrict out, global uint *restrict outIndices) {
    // The keys, their columns and the portable teams' votes take turns in this room.
    local ulong room[TILE * sizeof(K) > TEAMS * DIGITS * 4 ? TILE * sizeof(K) / 8 : TEAMS * DIGITS / 2];
    local uint counted[TEAMS * DIGITS], slots[2 * GROUP];
    local uint *words = (local uint *)room;
    local K *ordered = (local K *)room;
    local ushort *orderedColumns = (local ushort *)room;
    const uint me = get_local_id(0), member = me % 32, first = me / 32 * 32 * EACH + member;
    const size_t rowStart = (size_t)GROUP_ID * width;
    local uint *ours = counted + me / 32 * DIGITS;

    K keys[EACH];
    uint columns[EACH];
    EACH_KEY(k) {
      columns[k] = first + 32 * k;
      keys[k] = columns[k] < width ? KEYS[rowStart + columns[k]] : LAST_KEY;
    }
    for (uint shift = 0; shift < 8 * sizeof(K); shift += 8) {
      ${RANK_TILE}
      BARRIER;
      EACH_KEY(k) keys[k] = ordered[first + 32 * k];
      BARRIER;
  #if HAS_INDICES
      EACH_KEY(k) orderedColumns[ranks[k]] = columns[k];
      BARRIER;
      EACH_KEY(k) columns[k] = orderedColumns[first + 32 * k];
      BARRIER;
  #endif
    }
    EACH_KEY(k) {
      if (first + 32 * k >= width) continue;
      if (out) out[rowStart + first + 32 * k] = keys[k];
      if (HAS_INDICES) outIndices[rowStart + first + 32 * k] = columns[k];
    }
  }`

/** Keys of 8 bytes get half as many, so that a group needs at most 32 KiB of local memory. */
function keysPerItemFor(type: ElementType, width: number): number | undefined {
  return KEYS_PER_ITEM.find((count) => count * GROUP >= width && count * type.bytes <= 64)
}

const SORT_ROWS: Template<{ type: ElementType; hasIndices: boolean; keysPerItem: number }> = {
  name: 'sortRows',
  source: ({ type, hasIndices, keysPerItem }, profile) =>
    definitionsOf(profile, type, hasIndices, keysPerItem) + KERNEL,
}

export function fitsOneGroup({ isSerial }: Profile, type: ElementType, width: number): boolean {
  return !isSerial && keysPerItemFor(type, width) !== undefined
}

/** Sorts each `width` elements of `rows`, which `fitsOneGroup`, and writes the sorted keys, their columns or both. */
export function sortInGroups(
  recorder: Recorder,
  rows: Term,
  width: number,
  keys: Stored | null,
  columns: Stored | null,
): void {
  const { type, length } = rows
  const parameters = { type, hasIndices: columns !== null, keysPerItem: keysPerItemFor(type, width) as number }
  recorder.launch(SORT_ROWS, parameters, length / width, [width, inMemory(recorder, rows), keys, columns])
}
