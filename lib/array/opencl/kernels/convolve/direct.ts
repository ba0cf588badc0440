// Correlation by its definition, on a GPU. The source is already padded, so each result has all of its elements.

import { type ElementType, storageOf } from '../../../../compiler/element-types'
import { storeCode } from '../../../../compiler/render'
import { type AccessPattern, reading } from '../../../access/access'
import { GROUP, type Profile } from '../../../profile'
import { reshaped, type Stored, type Term, type TermOf } from '../../../schedule/terms'
import { ceilToPower, type Shape } from '../../../shape'
import { accessSource } from '../../access'
import type { Recorder, Template } from '../../recipe'
import { inMemory } from '../elementwise'
import { totalSource } from '../product/totals'

type Sizes = readonly [depth: number, height: number, width: number]

/** The most weights down and across that one tile of the source serves. */
const MOST_WEIGHTS = 16

interface Tiling {
  /** The columns of results that a group computes. */
  columns: number
  /** The results of one work-item, which lie below each other. An odd number keeps a narrow tile's rows in different banks. */
  ownRows: number
  /** The part of the weights that one tile serves. */
  partRows: number
  partColumns: number
  /** How far apart in a row the elements are that neighbouring weights apply to: the number of interleaved channels. */
  spacing: number
  /** Whether the last part is as high as the others. */
  isEven: boolean
}

// A work-item reads a column of the tile once, and uses it for each of its results with each weight of that column.
const kernelSource = (
  type: ElementType,
  { columns, ownRows, partRows, partColumns, spacing, isEven }: Tiling,
): string => `
  #define COLUMNS ${columns}
  #define OWN_ROWS ${ownRows}
  #define PART_ROWS ${partRows}u
  #define PART_COLUMNS ${partColumns}u
  #define ROWS (GROUP / COLUMNS * OWN_ROWS)
  #define SPACING ${spacing}u
  #define MARGIN ((PART_COLUMNS - 1) * SPACING)
  #define PITCH (COLUMNS + MARGIN)
  #define TILE_ROWS (ROWS + PART_ROWS - 1)
  #define FETCH(row, column) tile[(row) * PITCH + (column)] = \\
    AT(plane + layer, min(top + partTop + (row), height + weightHeight - 2), min(left + partLeft * SPACING + (column), width + (weightWidth - 1) * SPACING - 1))

  KERNEL correlate(uint height, uint width, uint weightDepth, uint weightHeight, uint weightWidth,
                   global const W *restrict weights, global ${storageOf(type)} *restrict out INPUTS) {
    local W tile[TILE_ROWS * PITCH];
    const uint across = (width - 1) / COLUMNS + 1, down = (height - 1) / ROWS + 1, group = GROUP_ID, me = get_local_id(0);
    const uint left = group % across * COLUMNS, top = group / across % down * ROWS, plane = group / across / down;
    const uint x = me % COLUMNS, y = me / COLUMNS * OWN_ROWS;
    W totals[OWN_ROWS] = {0};
    for (uint layer = 0; layer < weightDepth; layer++) {
      for (uint partTop = 0; partTop < weightHeight; partTop += PART_ROWS) {
        for (uint partLeft = 0; partLeft < weightWidth; partLeft += PART_COLUMNS) {
          BARRIER;
          // A work-item stays in its own column, for which a boundary is then worked out only once.
          UNROLLED for (uint turn = 0; turn <= (TILE_ROWS - 1) / (GROUP / COLUMNS); turn++) {
            const uint row = me / COLUMNS + turn * (GROUP / COLUMNS);
            if ((turn + 1) * (GROUP / COLUMNS) <= TILE_ROWS || row < TILE_ROWS) FETCH(row, x);
          }
  #if PART_COLUMNS > 1
          UNROLLED for (uint turn = 0; turn <= (TILE_ROWS * MARGIN - 1) / GROUP; turn++) {
            const uint i = me + turn * GROUP;
            if (i < TILE_ROWS * MARGIN) FETCH(i / MARGIN, COLUMNS + i % MARGIN);
          }
  #endif
          BARRIER;
          #pragma unroll 1
          for (uint j = 0; j < min(PART_COLUMNS, weightWidth - partLeft); j++) {
            W column[OWN_ROWS + PART_ROWS - 1];
            UNROLLED for (uint i = 0; i < OWN_ROWS + PART_ROWS - 1; i++) column[i] = tile[(y + i) * PITCH + x + j * SPACING];
            UNROLLED for (uint i = 0; i < PART_ROWS; i++) {
              // A weight of 0 would not do past the last row, since the element there may be infinite.
              if (!${Number(isEven)} && partTop + i >= weightHeight) continue;
              const W weight = weights[(layer * weightHeight + partTop + i) * weightWidth + partLeft + j];
              UNROLLED for (uint r = 0; r < OWN_ROWS; r++) totals[r] = MULTIPLY_ADD(column[r + i], weight, totals[r]);
            }
          }
        }
      }
    }
    UNROLLED for (uint r = 0; r < OWN_ROWS; r++) {
      if (left + x >= width || top + y + r >= height) continue;
      ${storeCode(type, 'out', '(plane * height + top + y + r) * width + left + x', 'totals[r]')};
    }
  }`

function tilingOf(
  { hasWarps }: Profile,
  total: ElementType,
  [, , width]: Sizes,
  [, weightHeight, weightWidth]: Sizes,
  spacing: number,
): Tiling {
  const columns = Math.min(ceilToPower(width), total.bytes === 8 ? 64 : 128)
  const evenPart = (size: number, most: number): number => Math.ceil(size / Math.ceil(size / most))
  // These sizes keep a tile within 32 KiB.
  const partRows = evenPart(weightHeight, MOST_WEIGHTS)
  const partColumns = evenPart(weightWidth, Math.ceil(Math.min(columns / 4, MOST_WEIGHTS) / spacing))
  // With NVIDIA's number of rows, Intel's and AMD's compilers spill registers.
  const ownRows = total.bytes === 8 ? 7 : hasWarps ? 19 : 11
  return { columns, ownRows, partRows, partColumns, spacing, isEven: weightHeight % partRows === 0 }
}

/** A single line becomes a column, since a work-item reuses elements only along that. */
function sizesOf(shape: Shape): Sizes {
  const [first = 1, second = 1, third = 1] = shape
  return shape.length === 3 ? [first, second, third] : [1, first, second]
}

const CORRELATE: Template<{ total: ElementType; type: ElementType; tiling: Tiling; access: AccessPattern }> = {
  name: 'correlate',
  source: ({ total, type, tiling, access }, profile) =>
    accessSource(access, profile) + totalSource(profile, total) + kernelSource(type, tiling),
}

/** One result after another. This stands in for the kernel above if the driver refuses its groups. */
const CORRELATE_PLAINLY: Template<{ total: ElementType; type: ElementType; spacing: number; access: AccessPattern }> = {
  name: 'correlate',
  source: ({ total, type, spacing, access }, profile) => `
    ${accessSource(access, profile)}
    ${totalSource(profile, total)}

    KERNEL correlate(uint n, uint run, uint height, uint width, uint weightDepth, uint weightHeight, uint weightWidth,
                     global const W *restrict weights, global ${storageOf(type)} *restrict out INPUTS) {
      EACH_INDEX(i) {
        const uint plane = (uint)i / width / height, y = (uint)i / width % height, x = (uint)i % width;
        W total = 0;
        for (uint row = 0; row < weightDepth * weightHeight; row++) {
          for (uint j = 0; j < weightWidth; j++) {
            total = MULTIPLY_ADD(AT(plane + row / weightHeight, y + row % weightHeight, x + j * ${spacing}), weights[row * weightWidth + j], total);
          }
        }
        ${storeCode(type, 'out', 'i', 'total')};
      }
    }`,
}

/** Both inputs have the type of the totals, and C's own conversion makes a total an element of `out`. */
export function recordCorrelation(
  recorder: Recorder,
  { params: { channels: spacing }, inputs }: TermOf<'correlate'>,
  out: Stored,
): void {
  const [padded, weights] = inputs as [Term, Term]
  const sizes = sizesOf(out.shape)
  const weightSizes = sizesOf(weights.shape)
  const [depth, height, width] = sizes
  const { pattern, args } =
    spacing > 1 ? reading(padded, [0, 1]) : reading(reshaped(padded, sizesOf(padded.shape)), [1, 2])
  const parameters = { total: padded.type, type: out.type, access: pattern }
  const all = [height, width, ...weightSizes, inMemory(recorder, weights), out, ...args]
  if (recorder.profile.isSerial) {
    recorder.launchEach(CORRELATE_PLAINLY, { ...parameters, spacing }, out.length, all, weights.length)
    return
  }
  const tiling = tilingOf(recorder.profile, padded.type, sizes, weightSizes, spacing)
  const tileRows = (GROUP / tiling.columns) * tiling.ownRows
  const groups = depth * Math.ceil(height / tileRows) * Math.ceil(width / tiling.columns)
  recorder.launch(CORRELATE, { ...parameters, tiling }, groups, all)
}
