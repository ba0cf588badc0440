// The parameters of a translated function in OpenCL C.

import { DOUBLE, type ElementType, FLOAT, storageOf, UINT } from '../element-types'
import { bitsOf } from '../soft'
import type { Printer } from './print'
import type { Memory, Settings } from './tree'

/** A value of the signature that the function uses. */
export interface Parameter {
  /** The position among the signature's values. */
  readonly slot: number
  readonly name: string
  /** The type of a number, or of an array's elements. */
  readonly type: ElementType
  readonly array?: { readonly isWritten: boolean }
  /** Turns a number into the kernel's argument, if that is not the number itself. */
  readonly encode?: (value: number) => number | bigint
  /** For a large table of `uses`, which has no position among the values: its numbers. */
  readonly table?: Float64Array
  /**
   * For an array in scratch memory: which it is, and whether this is its buffer, the step from one work-item's first
   * element to the next one's, or the step from one of its elements to the next.
   */
  readonly scratch?: { readonly index: number; readonly part: 'buffer' | 'apart' | 'step' }
  /** For an array that the body gets through a second pointer: what the parameter itself points to. */
  readonly givenAs?: string
}

const pointerTo = (element: string, { array }: Parameter): string =>
  `global ${array?.isWritten ? '' : 'const '}${element} *`

export function declarationOf(parameter: Parameter): string {
  const { name, type, array, givenAs } = parameter
  if (!array) return `${type.name} ${name}`
  return givenAs ? `${pointerTo(givenAs, parameter)}${name}_given` : pointerTo(storageOf(type), parameter) + name
}

/** The statements that make the second pointers. */
export function aliasesOf(parameters: readonly Parameter[]): string[] {
  return parameters.flatMap((parameter) => {
    const { name, type, givenAs } = parameter
    const pointer = pointerTo(`${name}_element`, parameter)
    const lines = [
      `typedef ${storageOf(type)} __attribute__((may_alias)) ${name}_element;`,
      `${pointer}${name} = (${pointer})${name}_given;`,
    ]
    return givenAs ? lines : []
  })
}

export function parametersOf(
  { slots, memories, written }: Printer,
  { hasDouble }: Settings,
  isKernel: boolean,
  tables: readonly Memory[],
): Parameter[] {
  const isSoft = (type: ElementType): boolean => type === DOUBLE && !hasDouble
  const numbers = slots.all().flatMap((slot): Parameter[] => {
    const from = slot.variable.input?.from
    const encode = slot.type === FLOAT ? Math.fround : isSoft(slot.type) ? bitsOf : undefined
    return typeof from === 'number' ? [{ slot: from, name: slots.nameOf(slot), type: slot.type, encode }] : []
  })
  const given = [...memories].filter(([memory]) => memory.space === 'global' || tables.includes(memory))
  // C's compilers assume that arrays of different types never overlap, but two views of one buffer do.
  const types = new Set(given.map(([{ element }]) => storageOf(element)))
  const mayOverlap = types.size > 1 && given.some(([memory]) => written.has(memory))
  const arrays = given.map(([memory, name]): Parameter => {
    const type = memory.element
    // A launch would refuse a Float64Array for a pointer to the integers that stand for doubles.
    const givenAs = isKernel && isSoft(type) ? 'void' : mayOverlap ? storageOf(type) : undefined
    const table = memory.data && Float64Array.from(memory.data, Number)
    return { slot: memory.slot ?? -1, name, type, array: { isWritten: written.has(memory) }, givenAs, table }
  })
  const scratch = [...memories].flatMap(([{ scratchIndex: index, element }, name]): Parameter[] => {
    if (index === undefined) return []
    const buffer: Parameter = {
      slot: -1,
      name,
      type: element,
      array: { isWritten: true },
      givenAs: 'void',
      scratch: { index, part: 'buffer' },
    }
    const parts = (['apart', 'step'] as const).map((part) => ({
      slot: -1,
      name: `scratch_${part}_${index}`,
      type: UINT,
      scratch: { index, part },
    }))
    return [buffer, ...parts]
  })
  return [...numbers, ...arrays, ...scratch].sort((a, b) => a.slot - b.slot)
}
