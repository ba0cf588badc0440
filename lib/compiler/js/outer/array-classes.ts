// Tells JavaScript's own arrays from those that a program has customized, such as a `Matrix` that extends `Float32Array`.
// A kernel takes the elements of both, but has only the methods of the first.

import { Buffer } from 'node:buffer'

const OF_TYPED = Reflect.ownKeys(Object.getPrototypeOf(Uint8Array.prototype))

/** By its shape, since the array may come from another realm. */
const isStandard = (prototype: object): boolean =>
  Array.isArray(prototype) || Object.hasOwn(prototype, 'BYTES_PER_ELEMENT') || prototype === Buffer.prototype

/** The array, and then the prototypes of the user's classes that it is an instance of. */
function layersOf(array: object): object[] {
  const prototype: object | null = Object.getPrototypeOf(array)
  return prototype === null || isStandard(prototype) ? [array] : [array, ...layersOf(prototype)]
}

/** The keys that a program has put on a plain array. JavaScript lists them after the indices and the length. */
export function otherKeysOf(array: readonly unknown[]): PropertyKey[] {
  const keys = Reflect.ownKeys(array)
  return keys.slice(keys.lastIndexOf('length') + 1)
}

/** Even a subclass that replaces no method changes some, because `map`, `slice` and their kin call its constructor. */
export function isCustomized(array: object): boolean {
  if (layersOf(array).length > 1) return true
  // Listing a typed array's keys would take as long as listing its elements.
  return Array.isArray(array)
    ? otherKeysOf(array).some((key) => key in Array.prototype)
    : OF_TYPED.some((key) => Object.hasOwn(array, key))
}

/** Why not even the elements of a customized array can be taken, if that is so. */
export function faultOf(array: object): string | undefined {
  const replaces = (key: PropertyKey): boolean => layersOf(array).some((layer) => Object.hasOwn(layer, key))
  const own = replaces(Symbol.iterator) ? 'an iterator' : !Array.isArray(array) && replaces('length') ? 'a length' : ''
  return own ? `has ${own} of its own, which a kernel cannot follow; pass its elements in an ordinary array` : undefined
}
