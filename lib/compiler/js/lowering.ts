// What the parts that turn terms into the IR share. Whole numbers, reals and bigints contain each other, so each file
// reaches the others through `Lowering`, which lower.ts implements.

import type { ElementType } from '../element-types'
import { call, type Expr } from '../ir'
import type { Access, Settings, Term, Variable } from './tree'

/**
 * What a read needs of a variable: all of it; only its low bits, 32 of a number and 64 of a bigint; only the nearest
 * float; its value as a double; or only its sign, which for -0 is 1.
 */
export type Need = 'all' | 'bits' | 'float' | 'double' | 'sign'

/** The code around the terms. */
export interface Places {
  read(variable: Variable, term: Term, need: Need): Expr
  load(access: Access): Expr
  hasFailed(): Expr
}

export interface Lowering {
  readonly settings: Settings
  readonly places: Places
  /** Whether an operation on whole numbers was done in doubles, because their range is too wide for an integer. */
  hasWholeDoubles: boolean
  /** The value in `type`, which holds it or else is a float. */
  as(term: Term, type: ElementType): Expr
  /** The value in whichever type takes the fewest conversions. If a float is `wanted`, the nearest one will do. */
  exact(term: Term, wanted?: ElementType): Expr
  /** The value in a float type. An argument is passed in that type, so that 2 and 2.5 can share a program. */
  operand(term: Term, type: ElementType): Expr
  /** The same value in another type, which holds it or else is a float. */
  converted(value: Expr, type: ElementType): Expr
  /** The value as a typed array with these elements stores it. */
  stored(term: Term, element: ElementType): Expr
}

export type Pair = [Term, Term]

export const RING = ['+', '-', '*']

/** A call of the helper for the first argument's type, such as `min_float`. */
export function helper(name: string, args: Expr[], type = (args[0] as Expr).type): Expr {
  return call(`${name}_${(args[0] as Expr).type.name}`, args, type)
}

/** The same number, for a use in which 0 and -0 are alike. */
export function ignoringZeroSign(term: Term): Term {
  const { type } = term
  if (type.kind !== 'whole' || !type.mayBeMinusZero || type.least === type.most) return term
  return { ...term, type: { ...type, mayBeMinusZero: false } }
}
