// A matrix product by tiles. It waits, so that the element-wise work that follows can run in its kernel.

import { DOUBLE, type ElementType, HALF } from '../../../compiler/element-types'
import { convert } from '../../../compiler/operators'
import type { Arrangement } from '../../graph/access'
import { defer } from '../../graph/defer'
import { formulaOf } from '../../graph/formula'
import { type Fused, fuse, type Walk } from '../../graph/fuse'
import { type Operation, type Routine, type Value, withTemporaries } from '../../graph/value'
import { castTo } from '../../operations'
import type { Block } from '../../runtime/pool'
import { lengthOf, type Shape } from '../../shape'
import { sumOfTotals, totalSource, totalTypeOf } from '../sums-of-products'
import { commonSource, cpuSource, portableSource, type Reading, type Variant } from './kernels'
import { aligned, isAlongDepth } from './operand'
import { tensorSource } from './tensor-cores'
import { chooseTile, groupSizeOf, type Sizes, type TensorType, type Tile, tileCount } from './tiles'

const SOURCES = { portable: portableSource, tensor: tensorSource, cpu: cpuSource }

interface Division {
  readonly sizes: Sizes
  readonly tile: Tile
  readonly run: number
  /** The result's axes from this one up to the last count as the rows. */
  readonly rowAxis: number
}

function walkOf(boundaries: number[], more: Omit<Arrangement, 'parts'>): Walk {
  const { prefix, blocked, hasAddress } = more
  return {
    name: `matmul ${prefix} ${boundaries} ${blocked} ${hasAddress}`,
    boundaries,
    arrange: ({ parts }) => ({ parts, ...more }),
  }
}

function read(prefix: string, factor: Value, { kernel }: Tile): [Fused<Arrangement>, Reading] {
  const hasAddress = kernel === 'tensor'
  const value = hasAddress ? aligned(factor) : castTo('matmul', factor, totalTypeOf(factor.type))
  const [count, alongDepth] = [value.shape.length, kernel === 'cpu' || isAlongDepth(value)]
  const hasBlocks = kernel === 'portable' && (value.shape.at(alongDepth ? -1 : -2) as number) % 4 === 0
  const blocked = hasBlocks ? [alongDepth ? 2 : 1] : []
  return [
    fuse([value], walkOf([count - 2, count - 1], { prefix, blocked, hasAddress })),
    { isAlongDepth: alongDepth, hasBlocks },
  ]
}

function keyOf({ tile, a, b, storesVectors, isRagged, isShallow }: Variant): string {
  return `${tile.name} ${a.isAlongDepth} ${a.hasBlocks} ${b.isAlongDepth} ${b.hasBlocks} ${storesVectors} ${isRagged} ${isShallow}`
}

function launch(out: Block, self: Value, root: Value, { sizes, tile, run, rowAxis }: Division): void {
  const { engine, shape, operation } = self
  const { count, rows, columns, depth } = sizes
  const [left, right] = (operation as Operation).inputs as [Value, Value]
  const [total, storesVectors] = [totalTypeOf(left.type), columns % 4 === 0]
  const [[a, readingA], [b, readingB]] = [read('A_', left, tile), read('B_', right, tile)]
  const result = fuse([root], walkOf([rowAxis, shape.length - 1], { total, blocked: storesVectors ? [2] : [] }), self)
  const isMostlyEmpty = (size: number, side: number): boolean => ((size - 1) % side) + 1 <= side / 2
  const isRagged = tile.kernel !== 'cpu' && (isMostlyEmpty(rows, tile.rows) || isMostlyEmpty(columns, tile.columns))
  const variant: Variant = { tile, a: readingA, b: readingB, storesVectors, isRagged, isShallow: depth < tile.step }
  const program = result.program(
    `matmul ${root.type.array.name} ${keyOf(variant)} ${a.key} ${b.key}`,
    () =>
      a.source +
      b.source +
      totalSource(engine, total) +
      commonSource(variant, root.type) +
      SOURCES[tile.kernel](variant, total),
    { groupSize: groupSizeOf(tile) },
  )
  const groups = tileCount(tile, sizes) * Math.ceil(depth / run)
  engine.launch(program, 'matmul', groups, [
    count,
    rows,
    columns,
    depth,
    run,
    out,
    ...a.args,
    ...b.args,
    ...result.args,
  ])
}

function waiting(a: Value, b: Value, type: ElementType, shape: Shape, division: Division): Value {
  const total = totalTypeOf(a.type)
  const formula = formulaOf(`total as ${type.array.name}`, [{ type: total }], ([term]) => convert(term, type))
  const run: Routine['run'] = (out, self, root) => withTemporaries(() => launch(out, self, root, division))
  return defer(a.engine, type, shape, {
    kind: 'routine',
    signature: formula,
    inputs: [a, b],
    total,
    formula,
    run,
  })
}

/** The smallest tile for tensor cores has this side, and doubles have narrower tiles without them. */
const TENSOR_SIDE = 64

function tensorTypeOf({ engine, type }: Value, { rows, columns }: Sizes, allowsTf32: boolean): TensorType | undefined {
  if (!engine.hasTensorCores) return undefined
  if (type === DOUBLE)
    return engine.hasDoubleTensorCores && Math.min(rows, columns) > TENSOR_SIDE / 2 ? 'double' : undefined
  return type === HALF ? 'half' : allowsTf32 ? 'tf32' : undefined
}

/**
 * The factors have one type and the same batch axes, and are as operand.ts says. `shape` is that of the result, whose
 * axes from `rowAxis` up to the last are the rows of `a`.
 */
export function tiledProduct(a: Value, b: Value, shape: Shape, rowAxis: number, allowsTf32: boolean): Value {
  const { engine, type } = a
  const [rows, depth] = a.shape.slice(-2) as [number, number]
  const sizes = { count: lengthOf(a.shape.slice(0, -2)), rows, columns: shape.at(-1) as number, depth }
  const { tile, run } = chooseTile(engine, totalTypeOf(type), sizes, tensorTypeOf(a, sizes, allowsTf32))
  if (run >= depth) return waiting(a, b, type, shape, { sizes, tile, run, rowAxis })
  const pieces = waiting(a, b, totalTypeOf(type), [Math.ceil(depth / run), ...shape], {
    sizes,
    tile,
    run,
    rowAxis: rowAxis + 1,
  })
  return castTo('matmul', sumOfTotals(pieces, [0], shape), type)
}
