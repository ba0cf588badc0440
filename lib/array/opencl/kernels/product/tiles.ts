// How a matrix product is cut into tiles, each of which one group computes.

import type { ElementType } from '../../../../compiler/element-types'
import type { Profile } from '../../../profile'
import { roundUp } from '../../../shape'
import { LONGEST_SUM } from '../../../totals'

export interface Tile {
  readonly kernel: 'portable' | 'tensor' | 'cpu'
  /** Tiles with one name are equal. */
  readonly name: string
  readonly rows: number
  readonly columns: number
  /** How far along the depth it goes in one step. */
  readonly step: number
  /** The results that one work-item holds in registers, or for tensor cores one warp. */
  readonly ownRows: number
  readonly ownColumns: number
  /** The tile's speed on a large product, relative to the other tiles for its type. These were measured on an H100 and an H200. */
  readonly efficiency: number
}

/** What tensor cores multiply. */
export type TensorType = 'half' | 'tf32' | 'double'

export interface Sizes {
  readonly count: number
  readonly rows: number
  readonly columns: number
  readonly depth: number
}

type Row = [rows: number, columns: number, step: number, ownRows: number, ownColumns: number, efficiency: number]

function table(kernel: Tile['kernel'], all: Row[]): Tile[] {
  return all.map(([rows, columns, step, ownRows, ownColumns, efficiency]) => ({
    kernel,
    name: [kernel, rows, columns, step, ownRows, ownColumns].join(' '),
    rows,
    columns,
    step,
    ownRows,
    ownColumns,
    efficiency,
  }))
}

const SMALL: Row[] = [
  [64, 64, 8, 4, 4, 0.66],
  [32, 32, 16, 4, 4, 0.58],
  [128, 16, 8, 4, 4, 0.46],
  [16, 128, 8, 4, 4, 0.6],
]

/** `narrow` and `wide` need at most 32 KiB of local memory and about 128 registers, which any GPU has. */
export const TILES = {
  narrow: table('portable', [[128, 128, 8, 8, 8, 0.99], [64, 128, 16, 8, 8, 0.98], [64, 64, 16, 8, 8, 0.92], ...SMALL]),
  /** For totals of 8 bytes, which take twice the registers. */
  wide: table('portable', SMALL),
  /** These two need the 255 registers and the 48 KiB that NVIDIA allows. */
  largeNarrow: table('portable', [
    [128, 128, 8, 16, 8, 1],
    [96, 128, 16, 12, 8, 0.96],
  ]),
  largeWide: table('portable', [[128, 128, 8, 8, 8, 1.2]]),
  half: table('tensor', [
    [128, 128, 32, 64, 64, 1],
    [160, 128, 32, 80, 64, 0.95],
    [64, 64, 32, 32, 32, 0.58],
  ]),
  tf32: table('tensor', [
    [128, 128, 16, 64, 64, 1],
    [64, 64, 16, 32, 32, 0.61],
  ]),
  double: table('tensor', [
    [128, 64, 8, 64, 32, 1],
    [64, 64, 8, 32, 32, 0.85],
  ]),
  /** Six rows of one 64-byte vector fill AVX2's registers, and a tile's copies fit a core's second-level cache. */
  cpu: table('cpu', [[96, 128, 128, 6, 0, 1]]),
}

/** A piece of the depth that is shorter would cost more to add up than it saves. */
const LEAST_PIECE = 128

// Costs are counted in the multiplications that one compute unit could do in that time. They were measured on an H100.
/** Each step along the depth waits so long for memory, however little a unit has to do. */
const LATENCY = 8500
/** Adding up the pieces takes a launch, and then so much for each of their totals. */
const SECOND_LAUNCH = 1e6
const PER_TOTAL = 0.45
/** Tensor cores do so many times more multiplications in those times. */
const TENSOR_SPEED = { half: 6.5, tf32: 3.2, double: 1.2 }

export function groupSizeOf({ kernel, rows, columns, ownRows, ownColumns }: Tile): number {
  return kernel === 'cpu' ? 1 : (rows / ownRows) * (columns / ownColumns) * (kernel === 'tensor' ? 32 : 1)
}

export function tileCount(tile: Tile, { count, rows, columns }: Sizes): number {
  return count * Math.ceil(rows / tile.rows) * Math.ceil(columns / tile.columns)
}

function tilesFor(profile: Profile, total: ElementType, tensor: TensorType | undefined): Tile[] {
  if (profile.tile) return Object.values(TILES).flatMap((tiles) => tiles.filter(({ name }) => name === profile.tile))
  if (profile.isSerial) return TILES.cpu
  if (tensor) return TILES[tensor]
  const [usual, large] = total.bytes === 8 ? [TILES.wide, TILES.largeWide] : [TILES.narrow, TILES.largeNarrow]
  return profile.hasWarps ? [...large, ...usual] : usual
}

/**
 * The tile, and the length of the pieces into which the depth is cut if there are too few tiles to fill the
 * device. Both depend only on the device and the sizes, so the order of the additions does too.
 */
export function chooseTile(
  profile: Profile,
  total: ElementType,
  sizes: Sizes,
  tensor?: TensorType,
): { tile: Tile; pieceLength: number } {
  const { computeUnits, isSerial } = profile
  const { count, rows, columns, depth } = sizes
  const costOf = (tile: Tile, pieceLength: number): number => {
    const pieces = Math.ceil(depth / pieceLength)
    // A lone group leaves its compute unit idle at each barrier.
    const turns = Math.max(Math.ceil((tileCount(tile, sizes) * pieces) / computeUnits), isSerial ? 1 : 1.15)
    const perStep = Math.max((turns * tile.rows * tile.columns) / tile.efficiency, LATENCY)
    const joining = pieces > 1 ? SECOND_LAUNCH + PER_TOTAL * pieces * count * rows * columns : 0
    return pieceLength * perStep + joining * (tensor ? TENSOR_SPEED[tensor] : 1)
  }
  const choices = tilesFor(profile, total, tensor).flatMap((tile) => {
    const lengths = [Math.min(depth, LONGEST_SUM)]
    // Only a product with too few tiles to fill the device is cut, so the pieces' totals take little memory.
    const mostPieces = Math.min(depth / LEAST_PIECE, (8 * computeUnits) / tileCount(tile, sizes))
    for (let pieces = 2; pieces <= mostPieces; pieces = Math.ceil(1.3 * pieces)) {
      lengths.push(Math.min(roundUp(depth / pieces, tile.step), LONGEST_SUM))
    }
    return lengths.map((pieceLength) => ({ tile, pieceLength, cost: costOf(tile, pieceLength) }))
  })
  return choices.reduce((best, choice) => (choice.cost < best.cost ? choice : best))
}
