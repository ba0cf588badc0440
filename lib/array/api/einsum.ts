// Reads the subscripts of `einsum`, by NumPy's rules.

import { text } from '../../core/extension'
import type { Value } from '../graph/value'
import { show } from '../shape'
import { contract, type Factor } from './contraction'

/** The search for a cheap order takes time with the fourth power of this. */
const MAX_OPERANDS = 32
const TERM = /^([A-Za-z]*)(\.\.\.)?([A-Za-z]*)$/

/** The axes that `...` stands for are labelled by their distance from the last of them, so that they broadcast. */
const unnamedLabels = (count: number): string[] => Array.from({ length: count }, (_, axis) => String(count - 1 - axis))
const isNamed = (label: string): boolean => label >= 'A'

function parseTerm(term: string): { before: string[]; hasEllipsis: boolean; after: string[] } {
  const [, before, ellipsis, after = ''] = TERM.exec(term) ?? []
  if (before !== undefined) return { before: [...before], hasEllipsis: ellipsis !== undefined, after: [...after] }
  throw new TypeError(
    `einsum: ${JSON.stringify(term.slice(0, 40))} needs to be letters, with at most one '...' among them`,
  )
}

function factorOf(term: string, value: Value): Factor {
  const { before, hasEllipsis, after } = parseTerm(term)
  const unnamed = value.shape.length - before.length - after.length
  if (hasEllipsis ? unnamed < 0 : unnamed !== 0)
    throw new RangeError(`einsum: the subscripts '${term.slice(0, 40)}' do not fit the shape ${show(value.shape)}`)
  return { value, labels: [...before, ...unnamedLabels(unnamed), ...after] }
}

/** An axis of length 1 broadcasts against those of other arrays, but not against one of its own. */
function sizesOf(factors: readonly Factor[]): Map<string, number> {
  const sizes = new Map<string, number>()
  for (const { value, labels } of factors) {
    for (const [axis, label] of labels.entries()) {
      const size = value.shape[axis] as number
      const known = sizes.get(label) ?? 1
      if (size !== value.shape[labels.indexOf(label)] || (size !== known && size !== 1 && known !== 1)) {
        const shapes = factors.map((factor) => show(factor.value.shape)).join(', ')
        throw new RangeError(
          `einsum: the axes of '${isNamed(label) ? label : '...'}' differ in length among the shapes ${shapes}`,
        )
      }
      sizes.set(label, known === 1 ? size : known)
    }
  }
  return sizes
}

/** With no `term`, the result has the unnamed axes, and then the letters that occur once, in the order of their codes. */
function outputOf(term: string | undefined, labels: readonly string[]): string[] {
  const unnamed = unnamedLabels(new Set(labels.filter((label) => !isNamed(label))).size)
  const isLone = (label: string): boolean => isNamed(label) && labels.indexOf(label) === labels.lastIndexOf(label)
  if (term === undefined) return [...unnamed, ...labels.filter(isLone).sort()]
  const { before, hasEllipsis, after } = parseTerm(term)
  if (unnamed.length > 0 && !hasEllipsis) throw new TypeError("einsum: the result needs a '...' for the unnamed axes")
  const output = [...before, ...unnamed, ...after]
  for (const [axis, label] of output.entries()) {
    if (!labels.includes(label)) throw new TypeError(`einsum: the result has '${label}', which no array has`)
    if (output.indexOf(label) !== axis) throw new TypeError(`einsum: the result has '${label}' twice`)
  }
  return output
}

export function einsum(subscripts: unknown, values: readonly Value[]): Value {
  if (values.length > MAX_OPERANDS)
    throw new RangeError(`einsum takes at most ${MAX_OPERANDS} arrays, got ${values.length}`)
  const [inputs = '', output, surplus] = text('einsum: the subscripts', subscripts).replaceAll(' ', '').split('->')
  if (surplus !== undefined) throw new TypeError("einsum: the subscripts may have only one '->'")
  const terms = inputs.split(',')
  if (terms.length !== values.length)
    throw new TypeError(`einsum: the subscripts are for ${terms.length} arrays, but it got ${values.length}`)
  const factors = values.map((value, index) => factorOf(terms[index] as string, value))
  return contract(
    'einsum',
    factors,
    outputOf(
      output,
      factors.flatMap(({ labels }) => labels),
    ),
    sizesOf(factors),
  )
}
