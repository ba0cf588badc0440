// The IR of an element-wise operation, made once for each combination of its operands' types.

import { type ElementType, needsDouble } from '../../compiler/element-types'
import { type Expr, input, nodesOf } from '../../compiler/ir'

export interface Formula {
  /** No other formula has this. */
  readonly id: number
  /** Its `input` nodes are the operands. */
  readonly expr: Expr
  readonly callCount: number
  readonly usesDouble: boolean
}

/** An operation names only as many as it has. */
export type Operands = [Expr, Expr, Expr, Expr, Expr]

const MAX_FORMULAS = 2048
const known = new Map<string, Formula>()
let lastId = 0

/** `name` and the types must decide what `write` gives. */
export function formulaOf(
  name: string,
  operands: readonly { type: ElementType }[],
  write: (operands: Operands) => Expr,
): Formula {
  let key = ''
  for (const { type } of operands) key += type.array.name
  key += ` ${name}`
  let formula = known.get(key)
  if (!formula) {
    const expr = write(operands.map(({ type }, index) => input(index, type)) as Operands)
    const nodes = nodesOf(expr)
    const callCount = nodes.filter(({ op }) => op === 'call').length
    formula = { id: ++lastId, expr, callCount, usesDouble: nodes.some(({ type }) => needsDouble(type)) }
    if (known.size >= MAX_FORMULAS) known.clear()
    known.set(key, formula)
  }
  return formula
}
