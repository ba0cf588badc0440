// The IR of an element-wise operation, made once for each combination of its operands' types.

import { COMPLEX128, type ElementType } from '../../compiler/element-types'
import { type Expr, input, nodesOf } from '../../compiler/ir'
import { TokenMap } from '../../core/extension'
import { newKind } from './kinds'

/** An operation names only as many operands as it has. */
export type Operands = [Expr, Expr, Expr, Expr, Expr]

/** Finds a loop in OpenCL C, or the call of a function that loops over the bits of an exponent. */
export const LOOPING = /\b(for |fmod|remainder|raise_\w+)\(/
export const OWN_LOOP = /\bfor \(/

export class Formula {
  /** The number by which cached plans and kernels know this formula. */
  readonly kind = newKind()
  readonly callCount: number
  /** The functions of OpenCL C, and the helpers, that the formula calls. */
  readonly functions: readonly string[]
  readonly hasLoop: boolean
  /** Whether a function of the user's has a loop, which may have any number of turns. */
  readonly hasOwnLoop: boolean
  /** Whether the formula has complex doubles, of which there are none in software. */
  readonly usesComplex128: boolean

  /** The `input` nodes of `expr` stand for the operands. */
  constructor(readonly expr: Expr) {
    const nodes = nodesOf(expr)
    const calls = nodes.filter(({ op }) => op === 'call')
    this.callCount = calls.length
    this.functions = calls.flatMap(({ detail, definition }) => (definition ? [] : detail))
    this.hasLoop = calls.some(({ detail, definition }) => LOOPING.test(definition ?? `${detail}(`))
    this.hasOwnLoop = calls.some(({ definition }) => OWN_LOOP.test(definition ?? ''))
    this.usesComplex128 = nodes.some(({ type }) => type === COMPLEX128)
  }

  toJSON(): number {
    return this.kind
  }
}

const MAX_FORMULAS = 2048
const known = new TokenMap<Formula>(MAX_FORMULAS)

/** `name` and the operands' types must decide what `write` gives. */
export function formulaOf(
  name: string,
  operands: readonly { type: ElementType }[],
  write: (operands: Operands) => Expr,
): Formula {
  const tokens: unknown[] = [name]
  for (const { type } of operands) tokens.push(type)
  return (
    known.get(tokens) ??
    known.add(tokens, new Formula(write(operands.map(({ type }, index) => input(index, type)) as Operands)))
  )
}
