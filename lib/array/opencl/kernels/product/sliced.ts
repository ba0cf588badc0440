// The matrix product for a GPU when the result is small or thin, and has too few tiles to fill the device.
//
// A group computes a small tile, and cuts the depth into slices among its work-items. Each reads its factors straight
// from memory, and the group then adds up the slices. The tile's size is an argument, so one kernel serves all sizes.

import type { ElementType } from '../../../../compiler/element-types'
import type { AccessPattern } from '../../../access/access'
import { GROUP, type Profile } from '../../../profile'
import { roundUp } from '../../../shape'
import { LONGEST_SUM } from '../../../totals'
import { accessSource } from '../../access'
import type { Template } from '../../recipe'
import type { Sizes } from './tiles'
import { totalSource } from './totals'

export interface SlicedParameters {
  readonly total: ElementType
  /** The rows of a work-item, which also has four columns. */
  readonly ownRows: 1 | 4
  /** Whether the kernel takes a depth that is no multiple of 4. */
  readonly hasTail: boolean
  /** The blocks of a factor go along its depth or along its lines. */
  readonly a: AccessPattern
  readonly b: AccessPattern
  readonly output: AccessPattern
}

/** Reads 4 steps of the depth for a work-item's lines of a factor, as `own[line][step]`. Lines past the last repeat that one. */
function readingCode(name: 'A' | 'B', { blocked }: AccessPattern, count: string, first: string, lines: string): string {
  const own = name.toLowerCase()
  if (blocked?.[0] === 2) {
    return `UNROLLED for (uint i = 0; i < ${count}; i++) ${name}_AT_BLOCK(batch, min(${first} + i, ${lines} - 1), k, 4, ${own}[i]);`
  }
  return `UNROLLED for (uint step = 0; step < 4; step++) {
            W four[4];
            ${name}_AT_BLOCK(batch, ${first}, k + step, min(${lines} - ${first}, 4u), four);
            UNROLLED for (uint i = 0; i < ${count}; i++) ${own}[i][step] = four[i];
          }`
}

export const SLICED_PRODUCT: Template<SlicedParameters> = {
  name: 'slicedProduct',
  source: ({ total, ownRows, hasTail, a, b, output }, profile) => `
    ${totalSource(profile, total)}
    ${[a, b, output].map((access) => accessSource(access, profile)).join('')}
    #define OWN_ROWS ${ownRows}
    #define EACH_TOTAL UNROLLED for (uint i = 0; i < OWN_ROWS; i++) UNROLLED for (uint j = 0; j < 4; j++)

    // A tile has 2^downBits by 2^acrossBits items. A plane is one matrix of the result, or one matrix
    // of totals over a piece of the depth.
    KERNEL slicedProduct(uint count, uint rows, uint columns, uint depth, uint pieceLength, uint downBits, uint acrossBits
                         A_INPUTS B_INPUTS INPUTS) {
      local ${total.name}4 shared[OWN_ROWS * GROUP];
      const uint me = get_local_id(0), itemBits = downBits + acrossBits, items = 1 << itemBits, slices = GROUP >> itemBits;
      // Neighbouring work-items read neighbours in the second factor.
    #if ${Number(b.blocked?.[0] === 2)}
      const uint slice = me & (slices - 1), item = me >> (${Math.log2(GROUP)} - itemBits);
    #else
      const uint slice = me >> itemBits, item = me & (items - 1);
    #endif
      const uint across = ((columns - 1) >> (acrossBits + 2)) + 1, down = ((rows - 1) / OWN_ROWS >> downBits) + 1;
      const uint plane = GROUP_ID / (across * down), place = GROUP_ID - plane * across * down;
      const uint top = (place / across << downBits) * OWN_ROWS, left = place % across << (acrossBits + 2);
      const uint row = top + (item >> acrossBits) * OWN_ROWS, column = left + 4 * (item & ((1 << acrossBits) - 1));
      const uint batch = plane % count, start = plane / count * pieceLength;
      const uint end = row < rows && column < columns ? min(start + pieceLength, depth) : 0;

      W totals[OWN_ROWS][4];
      EACH_TOTAL totals[i][j] = 0;
      uint k = start + 4 * slice;
      #pragma unroll ${ownRows === 1 ? 2 : 1}
      for (; k + 4 <= end; k += 4 * slices) {
        W a[OWN_ROWS][4], b[4][4];
        ${readingCode('A', a, 'OWN_ROWS', 'row', 'rows')}
        ${readingCode('B', b, '4', 'column', 'columns')}
        UNROLLED for (uint step = 0; step < 4; step++) EACH_TOTAL totals[i][j] = MULTIPLY_ADD(a[i][step], b[j][step], totals[i][j]);
      }
    #if ${Number(hasTail)}
      #pragma unroll 1
      for (; k < end; k++) {
        EACH_TOTAL {
          const W a = A_AT(batch, min(row + i, rows - 1), k), b = B_AT(batch, min(column + j, columns - 1), k);
          totals[i][j] = MULTIPLY_ADD(a, b, totals[i][j]);
        }
      }
    #endif

      UNROLLED for (uint i = 0; i < OWN_ROWS; i++) {
        shared[i * GROUP + (slice << itemBits) + item] = (${total.name}4)(totals[i][0], totals[i][1], totals[i][2], totals[i][3]);
      }
      BARRIER;
      // The whole group shares the results, so that the code has only one copy of the epilogue.
      #pragma unroll 1
      for (uint result = me; result < 4 * items * OWN_ROWS; result += GROUP) {
        const uint within = result & (4 * items - 1), i = result >> (itemBits + 2);
        local const W *parts = (local const W *)(shared + i * GROUP) + within;
        W total = 0;
        #pragma unroll 1
        for (uint other = 0; other < 4 * GROUP; other += 8 * items) total += parts[other] + parts[other + 4 * items];
        const uint y = top + (within >> (acrossBits + 2)) * OWN_ROWS + i, x = left + (within & ((4 << acrossBits) - 1));
        if (y < rows && x < columns) WRITE(total, plane, y, x);
      }
    }`,
}

export interface Slicing {
  readonly ownRows: 1 | 4
  readonly downBits: number
  readonly acrossBits: number
  readonly pieceLength: number
  readonly groups: number
}

/** Tiles shrink until each compute unit has so many. It needs more to hide the waits of work-items that have many steps. */
const TILES_PER_UNIT = 1.2
const TILES_PER_UNIT_IF_DEEP = 2.8
const FEW_STEPS = 12
/** A work-item with more steps of four than this is worth a second launch, if the device is not full. */
const MOST_STEPS = 48

const bitsFor = (count: number): number => Math.ceil(Math.log2(count))

/** `isAlongDepth` says how the second factor lies in memory. */
export function slicingOf({ computeUnits }: Profile, sizes: Sizes, isAlongDepth: boolean): Slicing {
  const { count, rows, columns, depth } = sizes
  const ownRows = rows === 1 ? 1 : 4
  const steps = Math.ceil(depth / 4)
  // The kernel adds its slices in pairs. Work-items along the depth read whole cache lines only if there are at least eight slices.
  const mostBits = 8 - (isAlongDepth ? Math.min(Math.max(bitsFor(steps) - 1, 1), ownRows === 1 ? 5 : 3) : 1)
  let downBits = Math.min(bitsFor(Math.ceil(rows / ownRows)), mostBits)
  let acrossBits = Math.min(bitsFor(Math.ceil(columns / 4)), mostBits)
  const tiles = (): number => count * Math.ceil(rows / (ownRows << downBits)) * Math.ceil(columns / (4 << acrossBits))
  const slices = (): number => GROUP >> (downBits + acrossBits)
  const fillsDevice = (): boolean =>
    tiles() >= computeUnits * (steps / slices() > FEW_STEPS ? TILES_PER_UNIT_IF_DEEP : TILES_PER_UNIT)
  // Two items along the lines read a whole sector of 32 bytes.
  const leastAcross = isAlongDepth ? 0 : 1
  while (downBits + acrossBits > mostBits || (!fillsDevice() && slices() < steps)) {
    if (downBits > 0 && (downBits >= acrossBits || acrossBits <= leastAcross)) downBits--
    else if (acrossBits > leastAcross) acrossBits--
    else break
  }
  const mostPieces = steps / slices() > MOST_STEPS ? steps / slices() / 8 : 1
  const pieces = Math.max(Math.floor(Math.min((4 * computeUnits) / tiles(), mostPieces)), 1)
  const pieceLength = Math.min(roundUp(depth / (fillsDevice() ? 1 : pieces), 4), LONGEST_SUM * slices())
  return { ownRows, downBits, acrossBits, pieceLength, groups: tiles() * Math.ceil(depth / pieceLength) }
}
