// Writes the `defines` of a build as `#define` lines.

import { types } from 'node:util'
import { entries, mismatch } from '../core/checks'
import { outlineOf } from './directives'

/** The integer types that have no suffix, by their typed arrays. */
const NARROW_INTEGERS: Record<string, string> = {
  Int8Array: 'char',
  Uint8Array: 'uchar',
  Uint8ClampedArray: 'uchar',
  Int16Array: 'short',
  Uint16Array: 'ushort',
}

/** C has no negative literals, and the least value of a type has no positive counterpart. */
function signed(value: bigint, bits: bigint, suffix: string): string {
  if (value === -(2n ** (bits - 1n))) return `(${value + 1n}${suffix} - 1)`
  return value < 0 ? `(${value}${suffix})` : `${value}${suffix}`
}

/** A literal that gives exactly `value`: a `float` with the suffix `f`, and otherwise a `double`. */
function floating(value: number, suffix: 'f' | ''): string {
  const size = Math.abs(value)
  const shortest = (): number | undefined =>
    [6, 7, 8, 9].map((digits) => Number(size.toPrecision(digits))).find((it) => Math.fround(it) === size)
  const constant = Number.isNaN(value) ? 'NAN' : 'INFINITY'
  const digits = Number.isFinite(value) && String(suffix ? shortest() : size).replace(/^\d+$/, '$&.0')
  const literal = digits ? digits + suffix : suffix ? constant : `((double)${constant})`
  return value < 0 || Object.is(value, -0) ? `(-${literal})` : literal
}

function typedLiteral(place: string, array: NodeJS.TypedArray): string {
  const [type, value] = [array[Symbol.toStringTag] as string, array[0]]
  if (array.length !== 1 || value === undefined) {
    throw new RangeError(`${place} needs a typed array of one element, got one of ${array.length}`)
  }
  if (typeof value === 'bigint') return type === 'BigUint64Array' ? `${value}UL` : signed(value, 64n, 'L')
  if (type === 'Int32Array') return signed(BigInt(value), 32n, '')
  if (type === 'Uint32Array') return `${value}U`
  if (type === 'Float32Array') return floating(value, 'f')
  if (type === 'Float64Array') return floating(value, '')
  return type === 'Float16Array' ? `((half)${floating(value, 'f')})` : `((${NARROW_INTEGERS[type]})${value})`
}

function macroBody(place: string, value: unknown): string {
  if (typeof value === 'boolean') return value ? '1' : '0'
  if (typeof value === 'number') return String(value).replace('Infinity', 'INFINITY').replace('NaN', 'NAN')
  if (types.isTypedArray(value)) return typedLiteral(place, value)
  if (typeof value === 'bigint') {
    if (value === BigInt.asIntN(64, value)) return signed(value, 64n, 'L')
    if (value === BigInt.asUintN(64, value)) return `${value}UL`
    throw new RangeError(`${place} needs a bigint that fits 64 bits, got ${value}`)
  }
  if (typeof value !== 'string') throw mismatch(place, 'a string, number, bigint, boolean or typed array', value)
  const { directives, fault } = outlineOf(`#define NAME ${value}\n#end`, /\p{Cs}/u)
  if (directives[0]?.word === 'flaw') throw new TypeError(`${place} has half of a surrogate pair`)
  // Each of these would let the value reach into the lines after it.
  if (/[\r\n]/.test(value) || fault || directives.length !== 2) {
    throw new TypeError(`${place} must be one line, with no open comment and no backslash at its end`)
  }
  return value
}

export function defineLines(method: string, defines: unknown): string {
  const lines = entries(`${method}: defines`, defines).map(([name, value]) => {
    if (!/^[A-Za-z_]\w*(\([\w\t ,.]*\))?$/.test(name)) throw new TypeError(`${method}: '${name}' cannot name a macro`)
    return `#define ${name} ${macroBody(`${method}: defines.${name}`, value)}\n`
  })
  return lines.join('')
}
