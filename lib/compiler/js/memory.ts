// Typed arrays, and the checks of their indices.

import { DOUBLE, type ElementType, FLOAT, isInteger, limitsOf } from '../element-types'
import { type Node, refusal } from '../parse-js'
import { checkOf } from './checks'
import { representationOf } from './representation'
import { constant, knownValue, make, truncated } from './terms'
import type { Access, Aggregate, Memory, Term, Value } from './tree'
import {
  between,
  bigBetween,
  type Constant,
  FLOAT_REAL,
  fitsFloat,
  join,
  mayBeMinusZero,
  REAL,
  realLike,
  type Type,
  typeOfConstant,
} from './types'
import { read } from './values'
import type { Walker } from './walker'

/** The type of what is read from an array of this element type. */
export function typeOfElement(element: ElementType): Type {
  if (!isInteger(element)) return element === DOUBLE ? REAL : FLOAT_REAL
  const [least, most] = limitsOf(element)
  return element.bytes === 8 ? bigBetween(least, most) : between(Number(least), Number(most))
}

/** In single precision, nothing could be read from the other half of a double, so the function's own arrays have none. */
export const ownElement = ({ settings }: Walker, element: ElementType): ElementType =>
  element === DOUBLE ? settings.real : element

/** An index that is a number. */
export function indexOf(given: Value, about: Memory | Aggregate, node: Node): Term {
  const isNumber = given.kind === 'term' && given.type.kind !== 'bigint'
  if (!isNumber || (given.type.kind === 'whole' && given.type.isBoolean)) {
    throw refusal(node, `an index of ${about.name} must be a number; convert it with Number()`)
  }
  return given
}

export function accessOf(walker: Walker, memory: Memory, index: Term, node: Node): Access {
  const length = read(walker, memory.length, node) as Term
  return { memory, index, length, check: checkOf(walker, memory, index, length, node) }
}

/** A read with a check is made at once, so that it is checked even if its value turns out not to matter. */
export function load({ flow }: Walker, access: Access): Term {
  const { memory, index, check } = access
  const known = memory.data?.[knownValue(index) as number]
  if (known !== undefined) return constant(known)
  // A read that fails gives 0, which the code behind it must be ready for.
  const zero = typeOfConstant(
    memory.type.kind === 'bigint' ? 0n : memory.type.kind === 'whole' && memory.type.isBoolean ? false : 0,
  )
  const element = { ...make('load', check ? (join(memory.type, zero) as Type) : memory.type, index), access }
  if (check && knownValue(element) !== undefined) flow.emit({ kind: 'check', index, length: access.length, check })
  return check ? flow.keep(element, `${memory.name}.item`) : element
}

/** A value as an element of `memory`. */
export function storable(memory: Memory, value: Term, node: Node): Term {
  const { name, element, type, space } = memory
  if (space === 'constant') {
    throw refusal(
      node,
      `${name} comes from outside the function, and cannot be changed; pass it as an argument instead`,
    )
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
  isReal = false,
): Memory | undefined {
  const known = walker.tables.get(key)
  if (known) return known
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
    element,
    type,
    length: constant(data.length),
    data,
  }
  walker.tables.set(key, table)
  return table
}
