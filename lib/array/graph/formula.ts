// The IR of an element-wise operation, made once for each combination of its operands' types.

import { type ElementType, needsDouble } from '../../compiler/element-types'
import { type Expr, input, nodesOf } from '../../compiler/ir'
import { TokenMap } from '../../core/token-map'

export interface Formula {
  /** Its `input` nodes are the operands. */
  readonly expr: Expr
  readonly callCount: number
  readonly usesDouble: boolean
}

/** An operation names only as many as it has. */
export type Operands = [Expr, Expr, Expr, Expr, Expr]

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
  return known.add(tokens, { expr, callCount, usesDouble: nodes.some(({ type }) => needsDouble(type)) })
}
