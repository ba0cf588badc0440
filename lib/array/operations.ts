// Gives each element-wise operation its type, by the rules for mixing arrays and scalars.

import {
  type Complex,
  complexOf,
  computedAs,
  DOUBLE,
  type ElementType,
  FLOAT,
  isComplexScalar,
  isInteger,
  LONG,
  promote,
  realOf,
  type Scalar,
  scalarOf,
  UCHAR,
  UINT,
  ULONG,
} from '../compiler/element-types'
import { orderedType } from '../compiler/functions'
import { cast, type Expr, text } from '../compiler/ir'
import { arithmetic, choose, compare, convert, truth } from '../compiler/operators'
import { integerType, parse } from '../compiler/parse-c'
import { renderBody } from '../compiler/render'
import { convertExactly } from '../compiler/whole'
import { isRecord, mismatch } from '../core/checks'
import { compute, indices } from './graph/defer'
import { formulaOf, type Operands } from './graph/formula'
import { type Input, Value } from './graph/value'
import type { Engine } from './runtime/engine'
import type { Shape } from './shape'

/** Writes an operation on `operands`, whose promoted type is `type`. */
export type Write = (operands: Operands, type: ElementType) => Expr

/** An associative operation. `body` is that of a function of `a` and `b`, which are computed in `type`. */
export interface Monoid {
  readonly body: string
  readonly identity: Scalar
}

const MAX_VARIABLES = 32

function checkedText(place: string, source: unknown): string {
  if (typeof source === 'string') return source
  throw mismatch(place, 'a string or a function', source)
}

/** Refuses a complex array or scalar, for a method that has no meaning for one. */
export function refuseComplex(method: string, operand: unknown): void {
  if (operand instanceof Value ? !operand.type.part : !isComplexScalar(operand)) return
  throw new TypeError(`${method} does not take complex numbers; take real(), imag() or abs() first`)
}

export const uint = (value: number): Scalar => ({ type: UINT, value })

export function commonTypeOf(method: string, operands: readonly unknown[]): ElementType {
  const types: ElementType[] = []
  for (const operand of operands) if (operand instanceof Value) types.push(operand.type)
  const common = promote(method, types)
  return operands.some(isComplexScalar) ? complexOf(common) : common
}

export function checkOperand(place: string, operand: unknown): asserts operand is Value | number | bigint | Complex {
  if (operand instanceof Value || typeof operand === 'number' || typeof operand === 'bigint') return
  if (isComplexScalar(operand)) return
  throw mismatch(place, 'a DeviceArray or a number', operand)
}

/** A value as it is, or the user's scalar in `type`. */
export function inputOf(place: string, type: ElementType, operand: unknown): Input {
  checkOperand(place, operand)
  return operand instanceof Value ? operand : scalarOf(place, type, operand)
}

/** Beside integer arrays, a scalar has the type that it would have as a literal. */
export function literalOf(place: string, type: ElementType, operand: unknown): Input {
  checkOperand(place, operand)
  if (operand instanceof Value || isComplexScalar(operand) || !isInteger(type)) return inputOf(place, type, operand)
  const integer = integerType(operand, type.bytes >= 4 ? [type] : []) ?? integerType(operand)
  return scalarOf(place, integer ?? (typeof operand === 'bigint' ? LONG : realOf(type)), operand)
}

/** An operation on values and the user's scalars. With `isReal`, integers become floats. */
export function apply(method: string, operands: readonly unknown[], write: Write, isReal = false): Value {
  const common = commonTypeOf(method, operands)
  const type = isReal ? realOf(common) : common
  return compute(
    method,
    operands.map((operand) => inputOf(method, type, operand)),
    (terms) => write(terms, type),
  )
}

export function castTo(method: string, value: Value, type: ElementType): Value {
  if (value.type.part && !type.part) {
    throw new TypeError(`${method}: ${type.array.name} cannot hold complex numbers; take real(), imag() or abs() first`)
  }
  return value.type === type
    ? value
    : compute(method, [value], ([term]) => convert(term, type), `as ${type.array.name}`)
}

/** `a operator b` for values of one type, and scalars of ours. */
export function combine(a: Value, operator: string, b: Input): Value {
  return compute(operator, [a, b], ([left, right]) => arithmetic(operator, left, right, left.type))
}

/** 1 or 0 in a `Uint8Array`. */
export function comparison(method: string, operator: string, self: Value, other: unknown): Value {
  const given = literalOf(method, isComplexScalar(other) ? complexOf(self.type) : self.type, other)
  const write = ([a, b]: Operands): Expr => {
    const type = a.type.part || b.type.part ? promote(method, [a.type, b.type]) : orderedType([a, b])
    return cast(compare(operator, a, b, type), UCHAR)
  }
  return compute(method, [self, given], write, `compare ${operator}`)
}

export function constant(engine: Engine, shape: Shape, scalar: Scalar): Value {
  return compute('full', [indices(engine, shape), scalar], ([, value]) => value)
}

/** A value as it is, or one value for all elements; either way in `type`. */
export function elementsOf(place: string, engine: Engine, type: ElementType, given: unknown): Value {
  const input = inputOf(place, type, given)
  return input instanceof Value ? castTo(place, input, type) : constant(engine, [], input)
}

export function where(mask: Value, yes: unknown, no: unknown): Value {
  const hasArray = yes instanceof Value || no instanceof Value
  const type = hasArray
    ? commonTypeOf('where', [yes, no])
    : [yes, no].some((it) => typeof it === 'bigint')
      ? LONG
      : [yes, no].some(isComplexScalar)
        ? complexOf(FLOAT)
        : FLOAT
  const inputs = [mask, inputOf('where', type, yes), inputOf('where', type, no)]
  return compute('where', inputs, ([condition, a, b]) => choose(condition, a, b, type))
}

/** 1 or 0 as `uint`, for counting. */
export function flagsOf(value: Value): Value {
  return compute('flags', [value], ([term]) => cast(truth(term), UINT))
}

/** The terms of a dot product. Integers are multiplied in 64 bits. */
export function products(self: Value, other: Value): Value {
  return apply('dot', [self, other], ([a, b], type) =>
    arithmetic('*', a, b, type.kind === 'signed' ? LONG : type.kind === 'unsigned' ? ULONG : type),
  )
}

/** The names and values of an expression's variables. */
export function variablesOf(method: string, variables: unknown): [string, unknown][] {
  if (variables === undefined) return []
  if (variables instanceof Value) throw new TypeError(`${method}: variables need names, as in { y }`)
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

/** The user's expression: for `map` in `target` or else the arrays' promoted type, and for `filter` as 1 or 0. */
export function express(
  method: 'map' | 'filter',
  self: Value,
  source: unknown,
  variables: [string, unknown][],
  target?: ElementType,
): Value {
  const common = commonTypeOf(method, [self, ...variables.map(([, operand]) => operand)])
  // A float result asks for literals of its own precision, unless an array has more.
  const real = computedAs(target?.kind === 'float' && common !== DOUBLE ? target : realOf(common))
  const scalarOfVariable = (place: string, operand: unknown): Input => {
    const isFraction = typeof operand === 'number' && !Number.isInteger(operand)
    const input = literalOf(place, common.kind === 'float' || isFraction ? real : common, operand)
    self.engine.checkDouble(place, input.type === DOUBLE)
    return input
  }
  const inputs = [self, ...variables.map(([name, operand]) => scalarOfVariable(`${method}: ${name}`, operand))]
  const [names, type] = [['x', ...variables.map(([name]) => name)], target ?? common]
  const write = (terms: Operands): Expr => {
    const term = parse(method, source, new Map(names.map((name, index) => [name, terms[index] as Expr])), real)
    return method === 'map' ? convertExactly(term, type) : cast(truth(term), UINT)
  }
  return compute(
    method,
    inputs,
    write,
    `${method} ${type.array.name} ${real.name} ${names} ${checkedText(`${method}: the expression`, source)}`,
  )
}

const pairOf = (type: ElementType): [Expr, Expr] => [text('a', type), text('b', type)]

const additions = new Map<ElementType, Monoid>()

export function addition(type: ElementType): Monoid {
  if (!additions.has(type))
    additions.set(type, { body: renderBody(arithmetic('+', ...pairOf(type), type)), identity: { type, value: 0 } })
  return additions.get(type) as Monoid
}

/** The user's operation on `a` and `b`. */
export function monoidOf(method: string, { engine, type }: Value, source: unknown, identity: unknown): Monoid {
  const terms = new Map(pairOf(type).map((term) => [term.detail, term]))
  const write = (): Expr => convertExactly(parse(method, source, terms, computedAs(realOf(type))), type)
  const formula = formulaOf(`monoid ${checkedText(`${method}: the expression`, source)}`, [{ type }], write)
  engine.checkDouble(method, formula.usesDouble)
  return { body: renderBody(formula.expr), identity: scalarOf(`${method}: the identity`, type, identity) }
}
