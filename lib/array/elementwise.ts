// Gives each element-wise operation its type and its code.

import { type ElementType, LONG, promote, realOf, type Scalar, scalarOf, UINT, ULONG } from '../compiler/element-types'
import { integerType, parse } from '../compiler/expression'
import { arithmetic, convert, input, type Term } from '../compiler/operators'
import { isRecord, mismatch } from '../core/checks'
import { defer } from './graph/evaluate'
import { type Input, Value } from './graph/value'
import type { Monoid } from './routines/scan'

/** Writes an operation on `terms`, whose promoted type is `type`. */
export type Write = (terms: [Term, Term, Term], type: ElementType) => Term

const MAX_VARIABLES = 32

function commonTypeOf(method: string, self: Value, operands: readonly unknown[]): ElementType {
  const types = [self.type]
  for (const operand of operands) {
    if (!(operand instanceof Value)) continue
    if (operand.length !== self.length) {
      throw new RangeError(`${method} needs arrays of one length, got ${self.length} and ${operand.length}`)
    }
    types.push(operand.type)
  }
  return promote(method, types)
}

function checkOperand(place: string, operand: unknown): asserts operand is Value | number | bigint {
  if (operand instanceof Value || typeof operand === 'number' || typeof operand === 'bigint') return
  throw mismatch(place, 'a DeviceArray or a number', operand)
}

function deferTerm(method: string, inputs: [Value, ...Input[]], { code, type }: Term): Value {
  inputs[0].engine.checkType(method, type, code)
  return defer(inputs[0], type, { code, inputs })
}

/** An operation on `self` and on values or the user's scalars. With `isReal`, integers become floats. */
export function apply(method: string, self: Value, operands: readonly unknown[], write: Write, isReal = false): Value {
  const common = commonTypeOf(method, self, operands)
  const type = isReal ? realOf(common) : common
  const inputs: [Value, ...Input[]] = [self]
  for (const operand of operands) {
    checkOperand(method, operand)
    inputs.push(operand instanceof Value ? operand : scalarOf(method, type, operand))
  }
  const terms = inputs.map((it, index) => input(index, it.type)) as [Term, Term, Term]
  return deferTerm(method, inputs, write(terms, type))
}

export function cast(method: string, self: Value, type: ElementType): Value {
  return apply(method, self, [], ([term]) => convert(term, type))
}

/** The terms of a dot product. Integers are multiplied in 64 bits. */
export function products(self: Value, other: Value): Value {
  return apply('dot', self, [other], ([a, b], type) => {
    return arithmetic('*', a, b, { float: type, signed: LONG, unsigned: ULONG }[type.kind])
  })
}

/** Beside integer arrays, a scalar has the type that it would have as a literal. */
function variableOf(place: string, type: ElementType, value: number | bigint): Scalar {
  if (type.kind === 'float') return scalarOf(place, type, value)
  const integer = integerType(value, type.bytes >= 4 ? [type] : []) ?? integerType(value)
  return scalarOf(place, integer ?? (typeof value === 'bigint' ? LONG : realOf(type)), value)
}

/** The names and values of an expression's variables. */
export function variablesOf(method: string, variables: unknown): [string, unknown][] {
  if (variables === undefined) return []
  if (!isRecord(variables)) throw mismatch(`${method}: variables`, 'a plain object', variables)
  const entries = Object.entries(variables)
  if (entries.length > MAX_VARIABLES) {
    throw new RangeError(`${method} takes at most ${MAX_VARIABLES} variables, got ${entries.length}`)
  }
  for (const [name] of entries) {
    if (name === 'x') throw new TypeError(`${method}: x is the array itself, so no variable can have that name`)
    if (!/^[A-Za-z_]\w*$/.test(name)) throw new TypeError(`${method}: '${name}' cannot be a variable's name`)
  }
  return entries
}

/** The user's expression: for `map` in the arrays' promoted type, and for `filter` as 1 or 0. */
export function express(method: 'map' | 'filter', self: Value, source: unknown, variables: [string, unknown][]): Value {
  const operands = variables.map(([, operand]) => operand)
  const type = commonTypeOf(method, self, operands)
  const inputs: [Value, ...Input[]] = [self]
  const terms = new Map([['x', input(0, self.type)]])
  for (const [name, operand] of variables) {
    const place = `${method}: ${name}`
    checkOperand(place, operand)
    const known = operand instanceof Value ? operand : variableOf(place, type, operand)
    self.engine.checkType(place, known.type)
    terms.set(name, input(inputs.push(known) - 1, known.type))
  }
  const term = parse(method, source, terms, realOf(type))
  return deferTerm(method, inputs, method === 'map' ? convert(term, type) : { code: `(${term.code} != 0)`, type: UINT })
}

function pairOf(type: ElementType): [Term, Term] {
  return [
    { code: 'a', type },
    { code: 'b', type },
  ]
}

export function addition(type: ElementType): Monoid {
  return { code: arithmetic('+', ...pairOf(type), type).code, identity: { type, value: 0 } }
}

/** The user's operation on `a` and `b`. */
export function monoidOf(method: string, { engine, type }: Value, source: unknown, identity: unknown): Monoid {
  const terms = new Map(pairOf(type).map((term) => [term.code, term]))
  const { code } = convert(parse(method, source, terms, realOf(type)), type)
  engine.checkType(method, type, code)
  return { code, identity: scalarOf(`${method}: the identity`, type, identity) }
}
