// The matrix product: NumPy's rules for vectors and batches, and the choice between tiles and a plain reduction.

import { type ElementType, FLOAT, scalarOf } from '../../../compiler/element-types'
import { productOfParts } from '../../complex'
import { broadcast, reshape } from '../../graph/defer'
import { faultOf, type Value } from '../../graph/value'
import { castTo, constant } from '../../operations'
import { broadcastShapes, checkLimits, lengthOf, type Shape, show } from '../../shape'
import { needsSumsLast, productTypesOf, sumOfProducts } from '../sums-of-products'
import { isAlongDepth, storeIfCostly, swapped } from './operand'
import { tiledProduct } from './tiled'

/** A result with no more elements in each matrix would leave nearly all of the smallest tile unused. */
const MOST_UNTILED = 64

/** The product as a reduction over the products of all pairs, which reads the larger factor in the order of its memory. */
function reducedProduct(a: Value, b: Value, batch: Shape): Value {
  const [[rows, depth], columns] = [a.shape.slice(-2) as [number, number], b.shape.at(-2) as number]
  const isAlong = needsSumsLast(a.engine) || isAlongDepth(rows >= columns ? a : b)
  // Neighbouring work-items take neighbouring lines of the second factor, unless they go along the depth.
  if (isAlong ? rows < columns : rows > columns) return swapped(reducedProduct(b, a, batch))
  const shape = isAlong ? [...batch, rows, columns, depth] : [...batch, rows, depth, columns]
  const [first, second] = [a, isAlong ? b : swapped(b)].map((value, side) => {
    const place = side === 1 ? -2 : isAlong ? -1 : value.shape.length
    return broadcast('matmul', reshape(value, value.shape.toSpliced(place, 0, 1)), shape)
  }) as [Value, Value]
  return sumOfProducts(first, second, [shape.length - (isAlong ? 1 : 2)], [...batch, rows, columns])
}

/** The product of two real factors of one type, which have the layout that operand.ts describes. */
function realProduct(a: Value, b: Value, batch: Shape, allowsTf32: boolean): Value {
  const { engine } = a
  const [[rows, depth], columns] = [a.shape.slice(-2) as [number, number], b.shape.at(-2) as number]
  const [shape, hasTiles] = [[...batch, rows, columns], !engine.isSerial || engine.hasLargeStack]
  // With one right factor for all, the batch is only more rows, which fill the tiles better.
  const isShared = b.length === columns * depth
  const height = isShared ? lengthOf(batch) * rows : rows
  if (!hasTiles || height === 1 || columns === 1 || height * columns <= MOST_UNTILED) return reducedProduct(a, b, batch)
  if (isShared) return tiledProduct(reshape(a, [height, depth]), reshape(b, [columns, depth]), shape, 0, allowsTf32)
  const [left, right] = [
    broadcast('matmul', a, [...batch, rows, depth]),
    broadcast('matmul', b, [...batch, columns, depth]),
  ]
  return tiledProduct(left, right, shape, batch.length, allowsTf32)
}

function batchOf(a: Shape, b: Shape): Shape {
  const refuse = (reason: string): RangeError =>
    new RangeError(`matmul: shapes ${show(a)} and ${show(b)} do not fit: ${reason}`)
  if (a.length === 0 || b.length === 0) throw refuse('each needs at least one axis')
  const [columns, rows] = [a.at(-1), b.at(b.length === 1 ? -1 : -2)]
  if (columns !== rows) throw refuse(`the first has ${columns} columns, and the second ${rows} rows`)
  const [ownA, ownB] = [a.slice(0, -2), b.slice(0, -2)]
  const clashes = (size: number, axis: number): boolean =>
    size !== 1 && ![1, size].includes(ownB.at(axis - ownA.length) ?? 1)
  if (ownA.some(clashes)) throw refuse('their leading axes do not broadcast')
  return broadcastShapes('matmul', [ownA, ownB])
}

export function matmul(left: Value, right: Value, allowsTf32: boolean): Value {
  const batch = batchOf(left.shape, right.shape)
  const { factor: type, result } = productTypesOf('matmul', left, right)
  const [isRow, isColumn] = [left.shape.length === 1, right.shape.length === 1]
  const shape = checkLimits('matmul', [
    ...batch,
    ...(isRow ? [] : left.shape.slice(-2, -1)),
    ...(isColumn ? [] : right.shape.slice(-1)),
  ])
  if (left.length === 0 || right.length === 0) {
    return Object.assign(constant(left.engine, shape, scalarOf('matmul', result, 0)), { fault: faultOf(left, right) })
  }
  const part: ElementType = type.part ?? type
  const [first, second] = [left, right].map((value) =>
    storeIfCostly(castTo('matmul', value, value.type.part ? type : part)),
  ) as [Value, Value]
  const a = isRow ? reshape(first, [1, first.length]) : first
  const b = isColumn ? reshape(second, [1, second.length]) : swapped(second)
  const product = productOfParts(a, b, (x, y) => realProduct(x, y, batch, allowsTf32 && part === FLOAT))
  return castTo('matmul', reshape(product, shape), result)
}
