// The IR of an element-wise operation, made once for each combination of its operands' types.

import { COMPLEX128, type ElementType } from '../../compiler/element-types'
import { type Expr, input, nodesOf } from '../../compiler/ir'
import { TokenMap } from '../../core/extension'

export interface Formula {
  /** The expression, whose `input` nodes are the operands. */
  readonly expr: Expr
  readonly callCount: number
  readonly hasLoop: boolean
  /** Whether it has complex doubles, of which there are none in software. */
  readonly usesComplex128: boolean
}

/** An operation names only as many as it has. */
export type Operands = [Expr, Expr, Expr, Expr, Expr]

/** Finds a loop in OpenCL C, or the call of a function that loops over the bits of an exponent. */
export const LOOPING = /\b(for |fmod|remainder|raise_\w+)\(/

const MAX_FORMULAS = 2048
const known = new TokenMap<Formula>(MAX_FORMULAS)

/** `name` and the types must decide what `write` gives. */
export function formulaOf(
  name: string,
  operands: readonly { type: ElementType }[],
  write: (operands: Operands) => Expr,
): Formula {
  const tokens: unknown[] = [name]
  for (const { type } of operands) tokens.push(type)
  const formula = known.get(tokens)
  if (formula) return formula
  const expr = write(operands.map(({ type }, index) => input(index, type)) as Operands)
  const nodes = nodesOf(expr)
  const callCount = nodes.filter(({ op }) => op === 'call').length
  const hasLoop = nodes.some(({ op, detail, definition }) => op === 'call' && LOOPING.test(definition ?? `${detail}(`))
  return known.add(tokens, { expr, callCount, hasLoop, usesComplex128: nodes.some(({ type }) => type === COMPLEX128) })
}
