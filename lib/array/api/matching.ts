// Compares each element with others: those that are close, those of a set, and the points of a table.

import { BOOL, computedAs, type ElementType, INT, realOf, UINT } from '../../compiler/element-types'
import { cast, type Expr, infix, select } from '../../compiler/ir'
import { extreme, integer, isNotANumber } from '../../compiler/operators'
import { add, divide, isBounded, isEqual, multiply, subtract } from '../../compiler/real'
import { checkOptions, flag, mismatch } from '../../core/extension'
import type { Operands } from '../graph/formula'
import { compute, constant, take } from '../graph/nodes'
import { Value } from '../graph/value'
import { axesOf, broadcastShapes, isList, show } from '../shape'
import type { CloseOptions } from '../types'
import { absolute, finiteMask, minus, nanMask, plus, times } from './arithmetic'
import { and, eq, le, or } from './elementwise'
import { reduced } from './lines'
import { castTo, commonTypeOf, elementsOf, uint } from './operands'
import { placesIn, wantedOf } from './ordering'
import { sortFlat } from './sorting'
import { downloadOne, uploadNested } from './transfer'

function toleranceOf(place: string, given: unknown): number {
  if (typeof given !== 'number') throw mismatch(place, 'a number', given)
  if (given >= 0) return given
  throw new RangeError(`${place} needs a number from 0 on, got ${given}`)
}

export function isClose(method: string, self: Value, other: unknown, given?: CloseOptions): Value {
  const { rtol = 1e-5, atol = 1e-8, equalNaN } = checkOptions(method, given, ['rtol', 'atol', 'equalNaN'])
  if (other instanceof Value) broadcastShapes(method, [self.shape, other.shape])
  const type = computedAs(realOf(commonTypeOf(method, [self, other])))
  const a = castTo(method, self, type)
  const b = elementsOf(method, self.backend, type, typeof other === 'bigint' ? Number(other) : other)
  const allowed = plus(times(absolute(b), toleranceOf(`${method}: rtol`, rtol)), toleranceOf(`${method}: atol`, atol))
  const isNear = and('and', le('le', absolute(minus(a, b)), allowed), finiteMask(b))
  const result = or('or', isNear, eq('eq', a, b))
  return flag(`${method}: equalNaN`, equalNaN, false) ? or('or', result, and('and', nanMask(a), nanMask(b))) : result
}

export async function allClose(method: string, self: Value, other: unknown, options?: CloseOptions): Promise<boolean> {
  const mask = isClose(method, self, other, options)
  return (await downloadOne(reduced(mask, { axes: axesOf(mask.shape), shape: [] }, 'min'))) === 1
}

/** The places, with the one behind the last of `length` elements moved onto that one. */
const within = (places: Value, length: number): Value =>
  compute('place within', [places, uint(length - 1)], ([place, last]) => extreme('min', place, last, UINT))

export function isIn(method: string, self: Value, values: unknown): Value {
  const members = wantedOf(method, self, values)
  if (members.length === 0) return constant(self.backend, self.shape, { type: BOOL, value: 0 }, [self, members])
  const sorted = sortFlat(members, false)
  return eq('eq', self, take(sorted, within(placesIn(sorted, self, false), sorted.length)))
}

/** The value at `x` of the line through two points. The points coincide where `x` lies outside the table. */
function writeInterpolation([x, x0, x1, y0, y1]: Operands): Expr {
  const share = divide(subtract(x, x0), subtract(x1, x0))
  const rise = subtract(y1, y0)
  // Weighing both ends is less accurate, but is right beside an infinity and where the rise overflows.
  const weighed = add(multiply(y0, subtract(integer(1, x.type), share)), multiply(y1, share))
  const between = select(isBounded(rise), add(y0, multiply(rise, share)), weighed)
  const isAtPoint = infix(isEqual(x, x0), '|', isEqual(x0, x1), INT)
  return select(isNotANumber(x), x, select(isAtPoint, y0, between))
}

function columnOf(place: string, { backend }: Value, type: ElementType, given: unknown): Value {
  if (!(given instanceof Value) && !isList(given)) throw mismatch(place, 'a DeviceArray or a list of numbers', given)
  const column = given instanceof Value ? castTo(place, given, type) : uploadNested(place, backend, type, given)
  if (column.shape.length === 1 && column.length > 0) return column
  throw new RangeError(`${place} needs one axis with at least one element, got the shape ${show(column.shape)}`)
}

export function interp(method: string, self: Value, xs: unknown, ys: unknown): Value {
  const result = realOf(commonTypeOf(method, [self, xs, ys]))
  const type = computedAs(result)
  const givenXs = columnOf('interp: xs', self, type, xs)
  const givenYs = columnOf('interp: ys', self, type, ys)
  const count = givenXs.length
  if (givenYs.length !== count)
    throw new RangeError(`interp needs as many ys as xs, got ${givenYs.length} and ${count}`)
  // Sorting costs little beside the search, and points that are out of order would otherwise give nonsense.
  const order = sortFlat(givenXs, true)
  const sortedXs = take(givenXs, order)
  const x = castTo(method, self, type)
  const places = placesIn(sortedXs, x, true)
  const previous = compute('place before', [places], ([place]) =>
    cast(infix(extreme('max', place, integer(1), UINT), '-', integer(1)), UINT),
  )
  const ends = [take(order, previous), take(order, within(places, count))]
  const points = [givenXs, givenYs].flatMap((column) => ends.map((end) => take(column, end)))
  return castTo(method, compute(method, [x, ...points], writeInterpolation), result)
}
