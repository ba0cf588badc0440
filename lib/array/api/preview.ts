// What `console.log` shows of an array: its type, its shape, and the values at its corners.

import { inspect } from 'node:util'
import { type Complex, FLOAT, HALF, UINT } from '../../compiler/element-types'
import { take } from '../graph/nodes'
import { failureOf, holding, type Value } from '../graph/value'
import { type Shape, stridesOf } from '../shape'
import { castTo } from './operands'
import { allocateFor, elementsIn, nest, upload } from './transfer'

/** The positions that are shown of an axis: all, or a few at each end. */
function endsOf(size: number, few: number): number[] {
  const count = Math.min(size, 2 * few)
  return Array.from({ length: count }, (_, index) => (index < few ? index : size - count + index))
}

/** The shortest text that gives the same float again. */
function textOf(element: number | bigint | Complex, isSingle: boolean): string {
  if (typeof element === 'object') {
    return `${textOf(element.re, isSingle)}${textOf(element.im, isSingle).replace(/^-?/, (sign) => sign || '+')}i`
  }
  if (typeof element === 'bigint' || !isSingle || !Number.isFinite(element) || element === 0) return inspect(element)
  return String(
    [6, 7, 8, 9].map((digits) => Number(element.toPrecision(digits))).find((it) => Math.fround(it) === element),
  )
}

function format(nested: unknown, [size, ...inner]: Shape, few: number, indent: string): string {
  if (size === undefined) return nested as string
  const items = (nested as unknown[]).map((item) => format(item, inner, few, `${indent}  `))
  if (size > items.length) items.splice(few, 0, '...')
  return inner.length === 0
    ? `[ ${items.join(', ')} ]`
    : `[\n${items.map((item) => `${indent}  ${item}`).join(',\n')}\n${indent}]`
}

/** This blocks until the values are known. It reports no failure of the queue, which stays for the next wait. */
export function previewOf(value: Value): string {
  const { backend, shape, type, length } = value
  if (length === 0) return '[]'
  const [few, strides] = [shape.length <= 2 ? 3 : shape.length <= 4 ? 2 : 1, stridesOf(shape)]
  const ends = shape.map((size) => endsOf(size, few))
  const places = ends.reduce(
    (starts, own, axis) => starts.flatMap((start) => own.map((at) => start + at * (strides[axis] as number))),
    [0],
  )
  try {
    const failure = failureOf([value])?.error
    if (failure) throw failure
    const chosen = take(value, upload(backend, UINT, Uint32Array.from(places)))
    const corners = castTo('inspect', chosen, type === HALF ? FLOAT : type)
    const elements = holding([corners], () => backend.readNow(corners, allocateFor(corners.type, corners.length)))
    if (!elements) return '<waiting for a user event>'
    const texts = Array.from(elementsIn(type, elements), (element) =>
      textOf(element, (type.part ?? type) === FLOAT || type === HALF),
    )
    return format(
      nest(
        texts,
        ends.map((own) => own.length),
      ),
      shape,
      few,
      '',
    )
  } catch (error) {
    return `<failed: ${(error as Error).message}>`
  }
}
