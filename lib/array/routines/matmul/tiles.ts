// How a matrix product is cut into tiles, each of which one group computes.

import type { ElementType } from '../../../compiler/element-types'
import type { Engine } from '../../runtime/engine'
import { roundUp } from '../../runtime/pool'
import { LONGEST_SUM } from '../sums-of-products'

export interface Tile {
  readonly kernel: 'portable' | 'tensor' | 'cpu'
  /** No other tile has this. */
  readonly name: string
  readonly rows: number
  readonly columns: number
  /** How far along the depth it goes in one step. */
  readonly step: number
  /** The results that one work-item holds in registers, or for tensor cores one warp. */
  readonly ownRows: number
  readonly ownColumns: number
  /** The tile's speed on a large product, relative to the other tiles for its type. These were measured on an H200. */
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
  narrow: table('portable', [[128, 128, 8, 8, 8, 0.97], [64, 128, 16, 8, 8, 0.95], [64, 64, 16, 8, 8, 0.92], ...SMALL]),
  /** For totals of 8 bytes, which take twice the registers. */
  wide: table('portable', SMALL),
  /** These two need the 255 registers and the 48 KiB that NVIDIA allows. */
  largeNarrow: table('portable', [
    [128, 128, 8, 16, 8, 1],
    [96, 128, 16, 12, 8, 0.98],
  ]),
  largeWide: table('portable', [[128, 128, 8, 8, 8, 1.2]]),
  half: table('tensor', [
    [128, 128, 32, 64, 64, 1],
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
const LEAST_PIECE = 256

export function groupSizeOf({ kernel, rows, columns, ownRows, ownColumns }: Tile): number {
  return kernel === 'cpu' ? 1 : (rows / ownRows) * (columns / ownColumns) * (kernel === 'tensor' ? 32 : 1)
}

export function tileCount(tile: Tile, { count, rows, columns }: Sizes): number {
  return count * Math.ceil(rows / tile.rows) * Math.ceil(columns / tile.columns)
}

function tilesFor(engine: Engine, total: ElementType, tensor: TensorType | undefined): Tile[] {
  if (engine.isSerial) return TILES.cpu
  if (tensor) return TILES[tensor]
  const [usual, large] = total.bytes === 8 ? [TILES.wide, TILES.largeWide] : [TILES.narrow, TILES.largeNarrow]
  return engine.hasWarps ? [...large, ...usual] : usual
}

/**
 * The tile, and the length `run` of the pieces into which the depth is cut if there are too few tiles to fill the
 * device. Both depend only on the device and the sizes, so the order of the additions does too.
 */
export function chooseTile(
  engine: Engine,
  total: ElementType,
  sizes: Sizes,
  tensor?: TensorType,
): { tile: Tile; run: number } {
  const { computeUnits, isSerial } = engine
  const tiles = tilesFor(engine, total, tensor)
  const cheapest = (turnsOf: (tile: Tile) => number): Tile => {
    const costs = tiles.map((tile) => (turnsOf(tile) * tile.rows * tile.columns) / tile.efficiency)
    return tiles[costs.indexOf(Math.min(...costs))] as Tile
  }
  // A lone group leaves its compute unit idle at each barrier, so it is hardly quicker than two.
  const whole = cheapest((tile) => Math.max(Math.ceil(tileCount(tile, sizes) / computeUnits), 2))
  if (2 * tileCount(whole, sizes) > computeUnits || sizes.depth < 2 * LEAST_PIECE)
    return { tile: whole, run: Math.min(sizes.depth, LONGEST_SUM) }
  const tile = cheapest((it) => tileCount(it, sizes))
  // A GPU needs several groups on a compute unit to hide their waits for memory.
  const wanted = (computeUnits * (isSerial ? 1 : 512 / groupSizeOf(tile))) / tileCount(tile, sizes)
  const run = roundUp(Math.max(sizes.depth / Math.floor(wanted), LEAST_PIECE), tile.step)
  return { tile, run: Math.min(run, LONGEST_SUM) }
}
