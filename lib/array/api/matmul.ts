// The matrix product: NumPy's rules for vectors and batches, and the choice between a product node and a plain reduction.
// Both factors are seen as [...batch, line, depth]: a line is a row of the left factor or a column of the right one.

import { FLOAT, isInteger, scalarOf } from '../../compiler/element-types'
import { broadcast, constant, node, reshape, viewOf } from '../graph/nodes'
import type { Value } from '../graph/value'
import { isAlongDepth, swappedView } from '../layout'
import { broadcastShapes, checkLimits, lengthOf, type Shape, show } from '../shape'
import { totalTypeOf } from '../totals'
import { productOfParts } from './complex'
import { castTo } from './operands'
import { productTypesOf, sumOfProducts } from './sums-of-products'

/** A result with no more elements in each matrix would leave nearly all of the smallest tile unused. */
const MOST_UNTILED = 64
/** A GPU gives each matrix of a batch a whole group, which is a waste for so many small ones. */
const MANY_MATRICES = 1024

const swapped = (value: Value): Value => viewOf(value, swappedView(value.shape))

/** A factor that is broadcast for a reduction, which then reads each of its elements many times. */
function repeated(factor: Value, place: number, shape: Shape): Value {
  const view = broadcast('matmul', reshape(factor, factor.shape.toSpliced(place, 0, 1)), shape)
  if (view !== factor && view.extent === 'expands') Object.assign(view, { extent: 'rereads', rowAxes: 0 })
  return view
}

/** The product as a reduction over the products of all pairs, which reads the larger factor in the order of its memory. */
function reducedProduct(a: Value, b: Value, batch: Shape): Value {
  const [rows, depth] = a.shape.slice(-2) as [number, number]
  const columns = b.shape.at(-2) as number
  // Where loops are limited, summing along any axis but the last would leave a total in memory for every few products.
  const isAlong = a.backend.profile.limitsLoops || isAlongDepth(rows >= columns ? a : b)
  // Neighbouring work-items take neighbouring lines of the second factor, unless they go along the depth.
  if (isAlong ? rows < columns : rows > columns) return swapped(reducedProduct(b, a, batch))
  const shape = isAlong ? [...batch, rows, columns, depth] : [...batch, rows, depth, columns]
  const first = repeated(a, isAlong ? -1 : a.shape.length, shape)
  const second = repeated(isAlong ? b : swapped(b), -2, shape)
  return sumOfProducts(first, second, { axes: [shape.length - (isAlong ? 1 : 2)], shape: [...batch, rows, columns] })
}

function prefersReduction({ backend, type }: Value, count: number, rows: number, columns: number): boolean {
  const { isHost, isSerial, hasLargeStack } = backend.profile
  // The addon multiplies only floats.
  if (isHost && isInteger(type)) return true
  if (isSerial) return !hasLargeStack || rows === 1 || columns === 1 || rows * columns <= MOST_UNTILED
  return rows * columns === 1 || (count >= MANY_MATRICES && rows * columns <= MOST_UNTILED)
}

/** The product of two real factors of one type. The result's elements are in the order of [...batch, rows, columns]. */
function realProduct(a: Value, b: Value, batch: Shape, allowsTf32: boolean): Value {
  const { backend, type } = a
  const rows = a.shape[a.shape.length - 2] as number
  const depth = a.shape[a.shape.length - 1] as number
  const columns = b.shape[b.shape.length - 2] as number
  // With one right factor for all, the batch is only more rows, which fill the tiles better.
  const isShared = b.length === columns * depth
  const height = isShared ? lengthOf(batch) * rows : rows
  const planes = isShared ? [] : batch
  if (prefersReduction(a, lengthOf(planes), height, columns)) return reducedProduct(a, b, batch)
  const left = isShared ? reshape(a, [height, depth]) : broadcast('matmul', a, [...batch, rows, depth])
  const right = isShared ? reshape(b, [columns, depth]) : broadcast('matmul', b, [...batch, columns, depth])
  // The kernels take a vector as their left factor. The transposed result has its elements in the same order.
  const factors = columns === 1 ? [right, left] : [left, right]
  const shape = columns === 1 ? [...planes, 1, height] : [...batch, rows, columns]
  const rowAxis = planes.length
  const totals = node(
    backend,
    'product',
    { rowAxis, allowsTf32 },
    factors,
    totalTypeOf(type),
    shape,
    `${rowAxis} ${allowsTf32}`,
  )
  return castTo('matmul', totals, type)
}

function batchOf(a: Shape, b: Shape): Shape {
  const refuse = (reason: string): RangeError =>
    new RangeError(`matmul: shapes ${show(a)} and ${show(b)} do not fit: ${reason}`)
  if (a.length === 0 || b.length === 0) throw refuse('each needs at least one axis')
  const columns = a[a.length - 1]
  const rows = b[Math.max(b.length - 2, 0)]
  if (columns !== rows) throw refuse(`the first has ${columns} columns, and the second ${rows} rows`)
  const ownA = a.slice(0, -2)
  if (b.length <= 2) return ownA
  const ownB = b.slice(0, -2)
  const clashes = (size: number, axis: number): boolean =>
    size !== 1 && ![1, size].includes(ownB.at(axis - ownA.length) ?? 1)
  if (ownA.some(clashes)) throw refuse('their leading axes do not broadcast')
  return broadcastShapes('matmul', [ownA, ownB])
}

export function matmul(left: Value, right: Value, allowsTf32: boolean): Value {
  const batch = batchOf(left.shape, right.shape)
  const { factor: type, result } = productTypesOf('matmul', left, right)
  const isRow = left.shape.length === 1
  const isColumn = right.shape.length === 1
  const shape = batch.slice()
  if (!isRow) shape.push(left.shape[left.shape.length - 2] as number)
  if (!isColumn) shape.push(right.shape[right.shape.length - 1] as number)
  checkLimits('matmul', shape)
  if (left.length === 0 || right.length === 0) {
    return constant(left.backend, shape, scalarOf('matmul', result, 0), [left, right])
  }
  const part = type.part ?? type
  const first = castTo('matmul', left, left.type.part ? type : part)
  const second = castTo('matmul', right, right.type.part ? type : part)
  const a = isRow ? reshape(first, [1, first.length]) : first
  const b = isColumn ? reshape(second, [1, second.length]) : swapped(second)
  const product = productOfParts(a, b, (x, y) => realProduct(x, y, batch, allowsTf32 && part === FLOAT))
  return castTo('matmul', reshape(product, shape), result)
}
