// The kinds of memory that a work-item's own arrays have.

import { CLAMPED, DOUBLE, ELEMENT_TYPES, type ElementType, INT, UCHAR } from '../../element-types'
import type { Place } from '../places'
import type { Memory } from '../tree'
import { ANY_WHOLE, INT32, REAL } from '../types'
import type { Walker } from '../walker'
import { ownElement, POSITION, typeOfElement } from './memory'

export const TYPED_ARRAYS = new Map([...ELEMENT_TYPES, CLAMPED].map((type) => [type.array.name, type]))

export type Kind = Omit<Memory, 'kind' | 'name' | 'length'>

export const typedKind = (walker: Walker, element: ElementType, space: Kind['space'] = 'private'): Kind => ({
  space,
  element: ownElement(walker, element),
  className: element.array.name,
  type: typeOfElement(element),
})

/** The memory for a plain array's numbers, whose type is what earlier walks have seen it get, or for its items' slots. */
export function plainKind({ settings }: Walker, madeAt: Place): Kind {
  const type = madeAt.items ? POSITION : (madeAt.type ?? INT32)
  const element = type === REAL ? settings.real : type === ANY_WHOLE ? DOUBLE : INT
  return { space: 'private', element, className: 'Array', type, madeAt }
}

/** The memory that says which elements of a plain array are numbers, and what the others are. */
export const marksKind = (walker: Walker): Kind => typedKind(walker, UCHAR)
