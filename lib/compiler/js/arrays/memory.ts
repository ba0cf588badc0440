// Typed arrays, and the checks of their indices.

import { DOUBLE, type ElementType, FLOAT, isInteger, limitsOf } from '../../element-types'
import { type Node, refusal } from '../../parse-js'
import { checkOf } from '../checks'
import { WALK_AGAIN } from '../decisions'
import { doubt } from '../doubts'
import { outside } from '../objects/scratch'
import type { Place } from '../places'
import { representationOf } from '../representation'
import { binary, constant, knownValue, make, truncated } from '../terms'
import type { Access, Aggregate, Memory, Term, Value, Variable } from '../tree'
import {
  ANY_WHOLE,
  BOOLEAN,
  between,
  bigBetween,
  type Constant,
  FLOAT_REAL,
  fitsFloat,
  INT_LEAST,
  INT_MOST,
  INT32,
  isBoolean,
  isSometimesBoolean,
  isWithin,
  join,
  mayBeMinusZero,
  REAL,
  realLike,
  type Type,
  typeOfConstant,
  type Whole,
} from '../types'
import { isMissing, read, termOf } from '../values'
import type { Walker } from '../walker'

export const PASS_BOTH_VIEWS = 'pass both views as arguments, with an element for each work-item'

/** The type of what is read from an array of this element type. */
export function typeOfElement(element: ElementType): Type {
  if (!isInteger(element)) return element === DOUBLE ? REAL : FLOAT_REAL
  const [least, most] = limitsOf(element)
  return element.bytes === 8 ? bigBetween(least, most) : between(Number(least), Number(most))
}

/** In single precision, nothing could be read from the other half of a double, so the function's own arrays have none. */
export const ownElement = ({ settings }: Walker, element: ElementType): ElementType =>
  element === DOUBLE ? settings.real : element

/** An index that is a number. One that is missing fails its check. */
export function indexOf(given: Value, about: Memory | Aggregate, node: Node): Term {
  const index = given.kind === 'choice' ? termOf(given, node, Number.NaN) : given
  if (index.kind === 'term' && index.type.kind !== 'bigint' && !isBoolean(index.type)) return index
  throw (isMissing(given) ? doubt : refusal)(
    node,
    `an index of ${about.name} must be a number; convert it with Number()`,
  )
}

/** All of an array, or a part of it. */
export interface Part {
  readonly memory: Memory
  readonly start?: Term
  readonly length: Term
  /** What an error calls it. */
  readonly about: Memory | Aggregate
}

/** No launch has room for more elements than this, so the length of an array that grows always fits an `int`. */
export const MAX_GROWN = 2 ** 30

/** The type of a position in memory that grows, and of a length there. */
export const POSITION = between(0, MAX_GROWN)

/** Whether it has the elements of plain arrays that the function makes. */
export const isPlainMemory = ({ className, madeAt }: Memory): boolean => className === 'Array' && madeAt !== undefined

/** The part of a type that is possible for the length of an array that grows. */
export function asGrownLength({ least, most }: Whole): Whole {
  const limited = (value: number): number => Math.min(Math.max(value, 0), MAX_GROWN)
  return between(limited(least), limited(most))
}

export function wholeOf(walker: Walker, memory: Memory, node: Node): Part {
  const lengthNow = (): Term => read(walker, memory.length, node) as Term
  // A loop gives the variable a type with room for all of its turns to add, or all to remove.
  if (memory.isGrowing && !isWithin(lengthNow().type, 0, MAX_GROWN))
    walker.flow.state?.set(memory.length as Variable, asGrownLength(lengthNow().type as Whole))
  return { memory, length: lengthNow(), about: memory }
}

export function accessOf(walker: Walker, { memory, start, length, about }: Part, index: Term, node: Node): Access {
  return { memory, start, index, length, check: checkOf(walker, about, index, length, node) }
}

/** Notes which elements of a helper's scratch array an access reads or writes. */
export function noteScratchUse(walker: Walker, access: Access, isWrite: boolean, node: Node): void {
  const [{ memory, start, index }, { state }] = [access, walker.flow]
  if (!memory.markers) return
  const position = start ? binary('+', start, index, node, walker.settings) : index
  const known = knownValue(position) as number | undefined
  const { least, most } = position.type.kind === 'whole' ? position.type : ANY_WHOLE
  const markers = memory.markers.slice(Math.max(least, 0), Math.max(most + 1, 0))
  if (known === undefined) walker.costlyIndexCount++
  else if (isWrite) for (const marker of markers) state?.set(marker, BOOLEAN)
  const kind = isWrite ? 'write' : markers.every((marker) => state?.has(marker)) ? 'read' : 'early read'
  walker.scratchUses.push({ owner: memory, key: '', kind, node })
}

/** A read with a check is made at once, so that it is checked even if its value turns out not to matter. */
export function load({ flow }: Walker, access: Access): Term {
  const { memory, index, start, check } = access
  const known = start ? undefined : memory.data?.[knownValue(index) as number]
  if (known !== undefined) return constant(known)
  // A read that fails gives 0, which the code behind it must be ready for.
  const zero = typeOfConstant(
    memory.type.kind === 'bigint' ? 0n : memory.type.kind === 'whole' && memory.type.isBoolean ? false : 0,
  )
  const element = {
    ...make('load', check ? (join(memory.type, zero) as Type) : memory.type, index, ...(start ? [start] : [])),
    access,
  }
  if (check && knownValue(element) !== undefined) flow.emit({ kind: 'check', index, length: access.length, check })
  return check ? flow.keep(element, `${memory.name}.item`) : element
}

/** The type in which a plain array keeps values of this type in memory. There are only four, so that few walks settle it. */
function plainTypeFor(type: Type): Type {
  if (isBoolean(type)) return BOOLEAN
  if (isWithin(type, INT_LEAST, INT_MOST) && !mayBeMinusZero(type)) return INT32
  return type.kind === 'whole' ? ANY_WHOLE : REAL
}

/** Has the function walked again if a plain array's memory was made for narrower numbers than `value`. */
function makeRoomFor(memory: Memory, value: Term, node: Node): void {
  const madeAt = memory.madeAt as Place
  const both = join(madeAt.type ?? value.type, value.type)
  if (!both || both.kind === 'bigint' || isSometimesBoolean(both))
    throw refusal(
      node,
      `${memory.name} is kept in memory, and so takes only numbers or only booleans; convert the others with Number()`,
    )
  const wasEmpty = madeAt.isTakenForEmpty
  madeAt.type = plainTypeFor(both)
  if (madeAt.type !== memory.type || wasEmpty) throw WALK_AGAIN
}

/** A typed array of a helper's may become scratch up to this length. */
const MAX_SCRATCH = 256

/** A value as an element of `memory`. */
export function storable(walker: Walker, memory: Memory, value: Term, node: Node): Term {
  const { name, element, type, space, original, data } = memory
  if (space === 'constant') {
    if (!original || (data?.length ?? 0) > MAX_SCRATCH) throw outside(name, node)
    walker.decisions.scratch.add(original)
    throw WALK_AGAIN
  }
  if (isPlainMemory(memory)) {
    if (!memory.madeAt?.items) makeRoomFor(memory, value, node)
    return value
  }
  if ((type.kind === 'bigint') !== (value.type.kind === 'bigint')) {
    const [wanted, convert] = type.kind === 'bigint' ? ['bigint', 'BigInt'] : ['number', 'Number']
    throw refusal(
      node,
      `${name} is a ${element.array.name}, which takes a ${wanted}; convert the value with ${convert}()`,
    )
  }
  return isInteger(element) && element.array.name !== 'Uint8ClampedArray' ? truncated(value) : value
}

/** A read-only array of constants, unless they mix numbers and bigints. `key` is the same for the same constants. */
export function tableOf(
  walker: Walker,
  key: unknown,
  name: string,
  data: ArrayLike<Constant>,
  origin: Pick<Memory, 'className' | 'original' | 'hides' | 'isBuffer' | 'isCustomized'> = { className: 'Array' },
): Memory | undefined {
  const known = walker.tables.get(key)
  if (known) return known
  const isReal = origin.className.startsWith('Float')
  const typeOfItem = (item: Constant): Type => (isReal ? realLike(typeOfConstant(item)) : typeOfConstant(item))
  const types = data.length === 0 ? [REAL] : Array.from(data, typeOfItem)
  const type = types.reduce<Type | undefined>((all, it) => all && join(all, it), types[0])
  if (!type) return undefined
  // An integer type would lose the sign of -0.
  const element = mayBeMinusZero(type) ? (fitsFloat(type) ? FLOAT : DOUBLE) : representationOf(type, walker.settings)
  const table: Memory = {
    kind: 'memory',
    name,
    isNamed: true,
    space: 'constant',
    ...origin,
    element,
    type,
    length: constant(data.length),
    data,
  }
  walker.tables.set(key, table)
  return table
}
