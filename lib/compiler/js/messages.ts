// What the host makes of the checks and logs of a kernel that has run.

import { DOUBLE, FLOAT } from '../element-types'
import { LOG_WORDS } from '../helpers/checks'
import { placeOf } from '../parse-js'
import type { LogItem } from './print'
import { BIG } from './representation'
import type { Check } from './tree'

/** The size of the record in which a kernel reports its first failed check. */
export const RECORD_BYTES = 24
export const LOG_BYTES = 8 * (LOG_WORDS + 1)

/** The error of a check, in the parts that stand around the index and the length. */
export function messageOf(name: string, { node, about }: Pick<Check, 'about'> & Partial<Check>): string[] {
  const place = node ? placeOf(node) : ''
  if (typeof about === 'string') return [`${name}: ${about}${place}`]
  return [`${name}: index `, ` is out of range for ${about.name}, whose length is `, place]
}

export function errorOf(parts: readonly string[], index: unknown, length: unknown): RangeError {
  return new RangeError(parts.length === 1 ? parts[0] : `${parts[0]}${index}${parts[1]}${length}${parts[2]}`)
}

/** The error in a record, if it has one. For `launch` and `run`, src/cl/verdict/records.rs does the same. */
export function errorIn(record: ArrayBuffer, messages: readonly (readonly string[])[]): RangeError | undefined {
  const [[check = 0], [, whole, length]] = [new Uint32Array(record), new BigInt64Array(record)]
  const index = [whole, new Float32Array(record)[2], new Float64Array(record)[1]][check % 4]
  return check === 0 ? undefined : errorOf(messages[(check >> 2) - 1] as string[], index, length)
}

/** Prints the entries of a log, with JavaScript's own formatting. */
export function printLog(log: ArrayBuffer, entries: readonly (readonly LogItem[])[]): void {
  const [words, floats, doubles] = [new BigInt64Array(log), new Float32Array(log), new Float64Array(log)]
  let position = 1
  const take = (item: LogItem): unknown => {
    if (typeof item === 'string') return item
    const [{ type, as }, at] = [item, position++]
    const word = words[at] as bigint
    const isUnsigned = type === BIG ? words[position++] === 0n : type.kind === 'unsigned'
    if (as === 'bigint') return isUnsigned ? BigInt.asUintN(64, word) : word
    const value = type === FLOAT ? floats[2 * at] : type === DOUBLE ? doubles[at] : Number(word)
    return as === 'boolean' ? Boolean(value) : value
  }
  while (words[position]) console.log(...(entries[Number(words[position++]) - 1] as LogItem[]).map(take))
  if ((new Uint32Array(log)[0] as number) > LOG_WORDS)
    console.log(`(a kernel's log holds ${LOG_WORDS} numbers and lines; the rest was left out)`)
}
