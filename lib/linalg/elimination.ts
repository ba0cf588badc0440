// The functions that rest on LU and Cholesky factors.
//
// Each column is scaled by itself. That changes neither the choice of pivots nor any rounding.

import { absolute, applied, minus, nanMask, over, times } from '../array/api/arithmetic'
import { rangeAlong } from '../array/api/axes'
import { realPart } from '../array/api/complex'
import { triangle } from '../array/api/diagonals'
import { reciprocal } from '../array/api/elementwise'
import { joined } from '../array/api/growing'
import { arraysOf } from '../array/api/handle'
import { matmul } from '../array/api/matmul'
import { castTo, comparison, where } from '../array/api/operands'
import { prod, sum } from '../array/api/reductions'
import type { DeviceArray } from '../array/device-array'
import { broadcast, empty, indices, node, reshape } from '../array/graph/nodes'
import type { Value } from '../array/graph/value'
import { checkLimits, integer, type Shape, show } from '../array/shape'
import type { Elements, PartOf, SummedAs } from '../array/types'
import { summedAs, UINT } from '../compiler/element-types'
import { checkOptions, flag } from '../core/extension'
import {
  anyOf,
  batchOf,
  checkedResult,
  checkSquare,
  diagonalOf,
  leadingAxesOf,
  placeMask,
  resultsOf,
  sizesOf,
  spoiledWhere,
  transposedOf,
  valuesOf,
} from './batches'
import { greatestAlong, magnitudesOf, moderatingScales, phasesOf, scaled, unscaled } from './scaling'
import { type Systems, systemsOf } from './systems'
import type { CheckOption, FloatsOf, SolvedAs } from './types'

/** The factors keep the numbers of rows as floats, which are exact up to this. */
const MOST_ROWS = 2 ** 24

const SINGULAR = 'is singular'

const isChecked = (method: string, { check }: CheckOption): boolean => flag(`${method}: check`, check, true)
const checkOptionOf = (method: string, options?: CheckOption): boolean =>
  isChecked(method, checkOptions(method, options, ['check']))

const columnScalesOf = (batch: Value): Value => moderatingScales(greatestAlong(batch, [1]))
const zerosAmong = (value: Value): Value => comparison('eq', '==', value, 0)
const singularAmong = (triangles: Value): Value => anyOf(zerosAmong(diagonalOf(triangles)))

/** The identity, with the type and shape of `matrices`. */
function identityLike(matrices: Value): Value {
  const side = matrices.shape.at(-1) as number
  return broadcast('eye', castTo('eye', placeMask(matrices, side, side, '=='), matrices.type), matrices.shape)
}

/** The node of the operation `lu`. */
function packedFactorsOf(method: string, ...parts: Value[]): Value {
  const { backend, type, shape } = parts[0] as Value
  const columns = parts.reduce((total, part) => total + sizesOf(part)[2], 2)
  const ownShape = checkLimits(method, shape.with(2, columns))
  // No kernel can read an empty array.
  const inputs = parts.filter(({ length }) => length > 0)
  return inputs.length > 0
    ? node(backend, 'lu', undefined, inputs, type, ownShape)
    : empty(backend, type, ownShape, parts)
}

function substituted(triangles: Value, sides: Value, isLower: boolean): Value {
  return node(sides.backend, 'substitute', { isLower }, [triangles, sides], sides.type, sides.shape)
}

/** Turns systems into ones with triangular matrices and the same solutions. */
type Triangulation = (matrices: Value, sides: Value) => [triangles: Value, sides: Value]

/** Factoring the matrices together with their sides also does the exchanges and the forward substitution. */
const eliminated: Triangulation = (matrices, sides) => {
  const [, side, width] = sizesOf(sides)
  const packed = packedFactorsOf('solve', matrices, sides)
  return [rangeAlong(packed, 2, 0, side), rangeAlong(packed, 2, side, width)]
}

/** The solutions, and a flag for each singular matrix. */
function solutionsOf(matrices: Value, sides: Value, triangulate: Triangulation, isLower = false): [Value, Value] {
  const [ofMatrices, ofSides] = [columnScalesOf(matrices), columnScalesOf(sides)]
  const [triangles, ownSides] = triangulate(scaled(matrices, ofMatrices), scaled(sides, ofSides))
  const solutions = scaled(substituted(triangles, ownSides, isLower), over(transposedOf(ofMatrices), ofSides))
  return [solutions, singularAmong(triangles)]
}

/** The user's array of `batch`, in which the flagged matrices are NaN or else make it fail. */
function finished<Result>(
  method: string,
  { leading, shaped }: Pick<Systems, 'leading' | 'shaped'>,
  [batch, flags]: readonly [Value, Value],
  checks: boolean,
  fault = SINGULAR,
): Result {
  const result = shaped(spoiledWhere(flags, batch))
  return checks ? checkedResult(method, result, flags, leading, fault) : (arraysOf(method, [result])[0] as Result)
}

/** How to give a batch the shape of `value`. */
const shapeLike = (value: Value): { leading: Shape; shaped(batch: Value): Value } => ({
  leading: leadingAxesOf(value),
  shaped: (batch) => reshape(batch, value.shape),
})

/** The `x` for which `a.matmul(x)` is `b`. `b` is one vector if it has one axis, and otherwise has a column for each system. */
export function solve<T extends Elements, U extends Elements>(
  a: DeviceArray<T>,
  b: DeviceArray<U>,
  options?: CheckOption,
): DeviceArray<SolvedAs<T, U>>
export function solve(...args: unknown[]): unknown {
  const [a, b] = valuesOf('solve', args, 2) as [Value, Value]
  const checks = checkOptionOf('solve', args[2] as CheckOption)
  checkSquare('solve', a)
  const systems = systemsOf('solve', a, b)
  return finished('solve', systems, solutionsOf(systems.matrices, systems.sides, eliminated), checks)
}

/** The same as `solve`, for the upper triangle of `a`, or with `lower` the lower one. The other elements are not read. */
export function solveTriangular<T extends Elements, U extends Elements>(
  a: DeviceArray<T>,
  b: DeviceArray<U>,
  options?: CheckOption & { lower?: boolean },
): DeviceArray<SolvedAs<T, U>>
export function solveTriangular(...args: unknown[]): unknown {
  const method = 'solveTriangular'
  const [a, b] = valuesOf(method, args, 2) as [Value, Value]
  const options = checkOptions(method, args[2] as CheckOption & { lower?: boolean }, ['lower', 'check'])
  const isLower = flag(`${method}: lower`, options.lower, false)
  checkSquare(method, a)
  const systems = systemsOf(method, a, b)
  const triangles = triangle(isLower ? 'tril' : 'triu', systems.matrices)
  const solutions = solutionsOf(triangles, systems.sides, (...given) => given, isLower)
  return finished(method, systems, solutions, isChecked(method, options))
}

/** The identity needs no scales of its own. */
function inversesOf(matrices: Value): [Value, Value] {
  const scales = columnScalesOf(matrices)
  const [triangles, sides] = eliminated(scaled(matrices, scales), identityLike(matrices))
  return [scaled(substituted(triangles, sides, false), transposedOf(scales)), singularAmong(triangles)]
}

/** The inverse. To apply it to something, `solve` is quicker and more accurate. */
export function inv<T extends Elements>(a: DeviceArray<T>, options?: CheckOption): DeviceArray<FloatsOf<T>>
export function inv(...args: unknown[]): unknown {
  const [a] = valuesOf('inv', args, 1) as [Value]
  const checks = checkOptionOf('inv', args[1] as CheckOption)
  checkSquare('inv', a)
  return finished('inv', shapeLike(a), inversesOf(batchOf('inv', a)), checks)
}

/** `base` to a positive power, by repeated squaring. */
function powerOf(base: Value, exponent: number): Value {
  if (exponent === 1) return base
  const root = powerOf(base, Math.floor(exponent / 2))
  const square = matmul(root, root, false)
  return exponent % 2 === 0 ? square : matmul(square, base, false)
}

/** The product of `n` factors `a`, with the type that `matmul` gives. A negative `n` takes the inverse, which has floats. */
export function matrixPower<T extends Elements>(
  a: DeviceArray<T>,
  n: number,
  options?: CheckOption,
): DeviceArray<SummedAs<T> | FloatsOf<T>>
export function matrixPower(...args: unknown[]): unknown {
  const method = 'matrixPower'
  const [a] = valuesOf(method, args, 1, 3) as [Value]
  const exponent = integer(`${method}: the exponent`, args[1])
  const checks = checkOptionOf(method, args[2] as CheckOption)
  if (!Number.isSafeInteger(exponent)) throw new RangeError(`${method}: the exponent ${exponent} is beyond 2^53`)
  checkSquare(method, a)
  if (exponent < 0) {
    const [inverses, flags] = inversesOf(batchOf(method, a))
    return finished(method, shapeLike(a), [powerOf(inverses, -exponent), flags], checks)
  }
  const base = castTo(method, a, summedAs(a.type))
  return arraysOf(method, [exponent === 0 ? identityLike(base) : powerOf(base, exponent)])[0]
}

/** The packed factors of scaled columns, and their scales. */
function factorsOf(method: string, matrices: Value): [packed: Value, scales: Value] {
  if (sizesOf(matrices)[1] > MOST_ROWS)
    throw new RangeError(`${method} takes at most ${MOST_ROWS} rows, got the shape ${show(matrices.shape.slice(1))}`)
  const scales = columnScalesOf(matrices)
  return [packedFactorsOf(method, scaled(matrices, scales)), scales]
}

/**
 * LU factors with partial pivoting, of any matrix: the rows of `a` in the order `permutation` are `l.matmul(u)`.
 * `l` has ones on its diagonal. A singular matrix has a 0 on that of `u`.
 */
export function lu<T extends Elements>(
  a: DeviceArray<T>,
): { permutation: DeviceArray<Uint32Array>; l: DeviceArray<FloatsOf<T>>; u: DeviceArray<FloatsOf<T>> }
export function lu(...args: unknown[]): unknown {
  const [a] = valuesOf('lu', args, 1, 1) as [Value]
  const matrices = batchOf('lu', a)
  const [count, rows, columns] = sizesOf(matrices)
  const steps = Math.min(rows, columns)
  const [packed, scales] = factorsOf('lu', matrices)
  const origins =
    columns > 0
      ? castTo('lu', realPart(rangeAlong(packed, 2, columns + 1, 1)), UINT)
      : broadcast('lu', indices(a.backend, [rows]), [count, rows])
  const lower = where(placeMask(a, rows, steps, '=='), 1, triangle('tril', rangeAlong(packed, 2, 0, steps)))
  const upper = triangle('triu', unscaled(rangeAlong(rangeAlong(packed, 1, 0, steps), 2, 0, columns), scales))
  const [permutation, l, u] = resultsOf('lu', leadingAxesOf(a), [
    [origins, [rows]],
    [lower, [rows, steps]],
    [upper, [steps, columns]],
  ])
  return { permutation, l, u }
}

/** The sign of each determinant, and one row of sizes and one of scales, whose quotients multiply to its absolute value. */
function determinantsOf(method: string, a: Value): { signs: Value; sizes: Value; scales: Value } {
  checkSquare(method, a)
  const matrices = batchOf(method, a)
  const [, side] = sizesOf(matrices)
  const [packed, scales] = factorsOf(method, matrices)
  const pivots = diagonalOf(packed)
  const exchanges = realPart(transposedOf(rangeAlong(packed, 2, side, 1)))
  const isKept = comparison('eq', '==', exchanges, castTo(method, indices(a.backend, [side]), exchanges.type))
  const phases = phasesOf(pivots)
  const product = prod('prod', where(isKept, phases, times(phases, -1)), { axis: 2, keepDims: true }) as Value
  // Many complex phases drift from the unit circle.
  return { signs: where(anyOf(zerosAmong(pivots)), 0, phasesOf(product)), sizes: absolute(pivots), scales }
}

/** The determinant. For a large matrix it easily overflows, which `slogdet` avoids. */
export function det<T extends Elements>(a: DeviceArray<T>): DeviceArray<FloatsOf<T>>
export function det(...args: unknown[]): unknown {
  const [a] = valuesOf('det', args, 1, 1) as [Value]
  const { signs, sizes, scales } = determinantsOf('det', a)
  const [count, , side] = sizesOf(sizes)
  const inverseScales = reciprocal('reciprocal', scales)
  const factors = joined([sizes, inverseScales], 1, [count, 2, side], false)
  const product = prod('prod', factors, { axis: [1, 2], keepDims: true }) as Value
  return resultsOf('det', leadingAxesOf(a), [[scaled(signs, product), []]])[0]
}

/** The determinant as `sign` times the exponential of `logAbs`. A singular matrix has 0 and `-Infinity`. */
export function slogdet<T extends Elements>(
  a: DeviceArray<T>,
): { sign: DeviceArray<FloatsOf<T>>; logAbs: DeviceArray<PartOf<FloatsOf<T>>> }
export function slogdet(...args: unknown[]): unknown {
  const [a] = valuesOf('slogdet', args, 1, 1) as [Value]
  const { signs, sizes, scales } = determinantsOf('slogdet', a)
  const logarithms = sum('sum', minus(applied('log', sizes), applied('log', scales)), { axis: 2 }) as Value
  const [sign, logAbs] = resultsOf('slogdet', leadingAxesOf(a), [
    [signs, []],
    [logarithms, []],
  ])
  return { sign, logAbs }
}

/** The lower triangular `l` for which `l.matmul(l.mT.conj())` is the positive definite `a`. Only the lower triangle is read. */
export function cholesky<T extends Elements>(a: DeviceArray<T>, options?: CheckOption): DeviceArray<FloatsOf<T>>
export function cholesky(...args: unknown[]): unknown {
  const [a] = valuesOf('cholesky', args, 1) as [Value]
  const checks = checkOptionOf('cholesky', args[1] as CheckOption)
  checkSquare('cholesky', a)
  const matrices = batchOf('cholesky', a)
  // A row and its column get the same scale, which keeps the matrix Hermitian.
  const ofColumns = moderatingScales(magnitudesOf(realPart(diagonalOf(matrices))), true)
  const ofRows = transposedOf(ofColumns)
  const balanced = scaled(scaled(matrices, ofRows), ofColumns)
  const factors = node(a.backend, 'cholesky', undefined, [balanced], matrices.type, matrices.shape)
  const lower = triangle('tril', unscaled(factors, ofRows))
  return finished(
    'cholesky',
    shapeLike(a),
    [lower, anyOf(nanMask(diagonalOf(factors)))],
    checks,
    'is not positive definite',
  )
}
