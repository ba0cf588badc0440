// Joins arrays along an axis. An array that gets a few rows appended is given room for more, so that appending in a loop
// costs only the rows. Such an array is a view of the filled part of its reserve, and later appends write beyond that.

import { empty, node, update, viewOf } from '../graph/nodes'
import { holding, storedNow, type Value } from '../graph/value'
import { lengthOf, MAX_LENGTH, type Shape } from '../shape'
import { narrowed } from '../view'

/** All the arrays in one reserve share this. Only the longest of them can be appended to. */
interface Room {
  readonly axis: number
  filled: number
}

/** Appending at most this share of an array's length looks like the start of a loop. */
const SMALL_SHARE = 1 / 8
/** So few parts fit the arguments of one kernel. */
const MOST_PARTS_IN_NODE = 4
/** A longer list of parts is written so many at a time, which keeps the graph shallow. */
const PARTS_AT_ONCE = 64

/** The view by which an array is the filled part of its reserve has the room too. */
const roomOf = (value: Value): Room | undefined => (value.paramsOf('view') as { room?: Room } | undefined)?.room

/** For an array with room to grow: the larger value that it is a view of. */
export function reserveOf(value: Value): Value | undefined {
  return roomOf(value) ? (value.inputs[0] as Value) : undefined
}

/** The length along the axis to allocate for an array that grows from `size` to `total`. */
function capacityFor(size: number, total: number, hasGrown: boolean): number {
  const added = total - size
  if (added === 0 || added > (hasGrown ? size : SMALL_SHARE * size)) return total
  return total + Math.max(added + 1, Math.ceil(total * (hasGrown ? 1 / 2 : SMALL_SHARE)))
}

function updatedWith(target: Value, parts: readonly Value[], axis: number, start: number, isAppend: boolean): Value {
  let result = target
  let position = start
  for (let number = 0; number < parts.length; number++) {
    const part = parts[number] as Value
    const size = part.shape[axis] as number
    result = update(result, narrowed(target.shape, axis, position, size), part, isAppend)
    position += size
    if (number % PARTS_AT_ONCE === PARTS_AT_ONCE - 1) storedNow(result)
  }
  return result
}

/** `target` with `parts` one after another from `start` on. */
function withParts(target: Value, parts: readonly Value[], axis: number, start: number, isAppend: boolean): Value {
  if (parts.length < PARTS_AT_ONCE) return updatedWith(target, parts, axis, start, isAppend)
  // A part that is only a temporary must outlast the storing of the earlier ones.
  return holding(parts, () => updatedWith(target, parts, axis, start, isAppend))
}

/** The `parts` have one type, and together have `shape`. */
export function joined(parts: readonly Value[], axis: number, shape: Shape, mayGrow: boolean): Value {
  const first = parts[0] as Value
  const size = first.shape[axis] as number
  const total = shape[axis] as number
  let room = roomOf(first)
  const reserve = room && (first.inputs[0] as Value)
  let whole: Value
  if (reserve && room?.axis === axis && room.filled === size && total < (reserve.shape[axis] as number)) {
    whole = withParts(reserve, parts.slice(1), axis, size, true)
    room.filled = total
  } else {
    const roomy = shape.with(axis, mayGrow ? capacityFor(size, total, room?.axis === axis) : total)
    const own = lengthOf(roomy) <= MAX_LENGTH ? roomy : shape
    const isOneNode = parts.length <= MOST_PARTS_IN_NODE && parts.every(({ length }) => length > 0)
    whole = isOneNode
      ? node(first.backend, 'join', { axis }, parts, first.type, own, String(axis))
      : withParts(empty(first.backend, first.type, own), parts, axis, 0, false)
    room = { axis, filled: total }
  }
  if (whole.shape[axis] === total) return whole
  const { shape: filled, strides } = narrowed(whole.shape, axis, 0, total)
  const view = { shape: filled, strides, offset: 0, room }
  return viewOf(whole, view)
}
