// What the methods that take a function or an expression have in common.

import type { ElementType } from '../../compiler/element-types'
import type { Value } from '../graph/value'
import { type Accumulation, accumulationOfText } from './accumulation'
import { operandOf } from './handle'
import { refuseComplex, variablesOf } from './operands'

/** The compiler for JavaScript functions. Loading it takes time, so that waits until a program uses a function. */
export const scripts = (): typeof import('./functions') => require('./functions')

/** Applies the user's function to each element. The arrays among `variables` reach the compiler as their values. */
export function applyFunction(
  method: string,
  self: Value,
  fn: unknown,
  variables: unknown,
  purpose: ElementType | 'test',
  precision: unknown,
): Value {
  const unwrap = (given: unknown): unknown => operandOf(method, self.backend, given)
  return scripts().applyToElements({ method, fn: fn as never, variables, unwrap, precision }, self, purpose)
}

export function refusePrecision(method: string, precision: unknown): void {
  if (precision !== undefined) throw new TypeError(`${method}: precision goes only with a JavaScript function`)
}

/** The operation of `reduce` or `scan`, from a function or an expression. */
export function accumulationOf(
  method: string,
  self: Value,
  [given, start]: readonly unknown[],
  precision: unknown,
  isAwaited = false,
): Accumulation {
  if (typeof given === 'function') {
    return scripts().accumulationOf(
      { method, fn: given as never, unwrap: (it) => it, precision },
      self,
      start,
      isAwaited,
    )
  }
  refusePrecision(method, precision)
  return accumulationOfText(method, self, given, start)
}

/** The names of an expression's variables, each with its scalar or the value of its array. */
export function namedOperands(method: string, { backend }: Value, variables: unknown): [string, unknown][] {
  return variablesOf(method, variables).map(([name, given]) => {
    const operand = operandOf(method, backend, given)
    refuseComplex(`${method}: ${name}`, operand)
    return [name, operand]
  })
}
