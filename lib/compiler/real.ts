// Short names for the IR's operations on floats of one type, in which longer formulas stay readable.

import { INT } from './element-types'
import { call, type Expr, infix, text } from './ir'

export type Binary = (a: Expr, b: Expr) => Expr

export const add: Binary = (a, b) => infix(a, '+', b)
export const subtract: Binary = (a, b) => infix(a, '-', b)
export const multiply: Binary = (a, b) => infix(a, '*', b)
export const divide: Binary = (a, b) => infix(a, '/', b)
export const isLess: Binary = (a, b) => infix(a, '<', b, INT)
export const isEqual: Binary = (a, b) => infix(a, '==', b, INT)
export const both: Binary = (a, b) => infix(a, '&', b, INT)
export const either: Binary = (a, b) => infix(a, '|', b, INT)

/** A function of OpenCL C whose result has the type of its first argument. */
export const apply = (name: string, ...args: [Expr, ...Expr[]]): Expr => call(name, args, args[0].type)
export const isZero = (operand: Expr): Expr => isEqual(operand, text('0', INT))
export const isBounded = (operand: Expr): Expr => infix(call('isfinite', [operand], INT), '!=', text('0', INT), INT)
export const isInfinite = (operand: Expr): Expr => infix(call('isinf', [operand], INT), '!=', text('0', INT), INT)
