// Gives each element-wise operation its type, by the rules for mixing arrays and scalars.

import {
  BOOL,
  type Complex,
  complexOf,
  computedAs,
  DOUBLE,
  type ElementType,
  FLOAT,
  holds,
  INT,
  isComplexScalar,
  isInteger,
  LONG,
  promote,
  realOf,
  type Scalar,
  scalarOf,
  UINT,
} from '../../compiler/element-types'
import { orderedType } from '../../compiler/functions'
import { cast, type Expr, select } from '../../compiler/ir'
import { arithmetic, choose, compare, compareExactly, convert, truth } from '../../compiler/operators'
import { integerType, parse } from '../../compiler/parse-c'
import { convertExactly } from '../../compiler/whole'
import { isRecord, mismatch } from '../../core/extension'
import { converted } from '../graph/forms'
import type { Operands } from '../graph/formula'
import { compute, constant } from '../graph/nodes'
import type { Backend } from '../graph/value'
import { type Input, Value } from '../graph/value'
import { mapped } from '../shape'
import { complexThresholdOf, elementOf, termOf, thresholdOf } from './scalars'

/** Writes an operation on `operands` that is computed in `type`. */
export type Write = (operands: Operands, type: ElementType) => Expr

const MAX_VARIABLES = 32

export function checkedText(place: string, source: unknown): string {
  if (typeof source === 'string') return source
  throw mismatch(place, 'a string or a function', source)
}

/** Refuses a complex array or scalar, for a method that has no meaning for one. */
export function refuseComplex(method: string, operand: unknown): void {
  if (operand instanceof Value ? !operand.type.part : !isComplexScalar(operand)) return
  throw new TypeError(`${method} does not take complex numbers; take real(), imag() or abs() first`)
}

export const uint = (value: number): Scalar => ({ type: UINT, value })

/** The type of the arrays among `operands` together. Only beside `Bool` or as a complex number does a scalar count. */
export function commonTypeOf(method: string, operands: readonly unknown[]): ElementType {
  const types: ElementType[] = []
  for (const operand of operands) if (operand instanceof Value) types.push(operand.type)
  const common = promote(method, types)
  if (operands.some(isComplexScalar)) return complexOf(common)
  if (common !== BOOL) return common
  const numbers = operands.filter((operand) => typeof operand === 'number')
  return numbers.length === 0 ? BOOL : numbers.every(Number.isInteger) ? INT : FLOAT
}

/** The type that arithmetic on elements of `type` gives. */
export const numericOf = (type: ElementType): ElementType => (type === BOOL ? INT : type)

/** A boolean is a scalar only beside `Bool` elements. */
export function checkOperand(
  place: string,
  type: ElementType,
  operand: unknown,
): asserts operand is Value | number | bigint | boolean | Complex {
  if (operand instanceof Value || typeof operand === 'number' || typeof operand === 'bigint') return
  if (isComplexScalar(operand) || (type === BOOL && typeof operand === 'boolean')) return
  throw mismatch(place, 'a DeviceArray or a number', operand)
}

/** A value as it is, or the user's scalar as an element of `type`. */
export function inputOf(place: string, type: ElementType, operand: unknown): Input {
  checkOperand(place, type, operand)
  return operand instanceof Value ? operand : elementOf(place, type, operand)
}

/** For an expression. Beside integer arrays, a scalar has the type that it would have as a literal. */
function literalOf(place: string, type: ElementType, operand: unknown): Input {
  checkOperand(place, INT, operand)
  if (operand instanceof Value) return operand
  if (!isInteger(type)) return scalarOf(place, type, operand)
  const number = operand as number | bigint
  const integer = integerType(number, type.bytes >= 4 ? [type] : []) ?? integerType(number)
  return scalarOf(place, integer ?? (typeof operand === 'bigint' ? LONG : realOf(type)), operand)
}

/** An operand is never rounded to a narrow float before it is used: 70,000 times a `Half` of 0.5 is no infinity. */
function workingTypeOf(type: ElementType, inputs: readonly Input[]): ElementType {
  if (type.kind !== 'float') return type
  for (const input of inputs) if (input.type.bytes >= 4 && input.type !== FLOAT) return DOUBLE
  return computedAs(type)
}

/** How an operation's type follows from its operands': as it is, with `Bool` as a number, or with integers as floats. */
export type Typing = 'same' | 'numeric' | 'real'

/** A scalar for an operation that makes floats, of the type `real`, out of elements of `integers`. */
function termBesideIntegers(method: string, integers: ElementType, real: ElementType, given: unknown): Scalar {
  // A whole exponent stays an integer, so that the power of an integer is exact.
  if (integers !== BOOL && holds(integers, given as number)) return scalarOf(method, integers, given)
  return termOf(method, real, typeof given === 'bigint' && integers.bytes === 8 ? Number(given) : given)
}

/** An operation on values and the user's scalars. */
export function apply(method: string, operands: readonly unknown[], write: Write, typing: Typing = 'numeric'): Value {
  // No scalar changes the type in which `Bool` elements are real numbers.
  const isOfBools = typing === 'real' && (operands[0] as Value).type === BOOL && typeof operands[1] === 'number'
  const common = isOfBools ? BOOL : commonTypeOf(method, operands)
  const type = typing === 'real' ? realOf(common) : typing === 'numeric' ? numericOf(common) : common
  const inputs = mapped(operands, (operand): Input => {
    if (operand instanceof Value) return operand
    checkOperand(method, type, operand)
    const isBesideIntegers = typing === 'real' && type !== common
    return isBesideIntegers ? termBesideIntegers(method, common, type, operand) : termOf(method, type, operand)
  })
  const working = workingTypeOf(type, inputs)
  if (working === type) return compute(method, inputs, (terms) => write(terms, type))
  const rounding = (terms: Operands): Expr => {
    const result = write(terms, working)
    return result.type === working ? convert(result, type) : result
  }
  return compute(method, inputs, rounding, `${method} to ${type.array.name}`)
}

export function castTo(method: string, value: Value, type: ElementType): Value {
  if (value.type.part && !type.part) {
    throw new TypeError(`${method}: ${type.array.name} cannot hold complex numbers; take real(), imag() or abs() first`)
  }
  return value.type === type
    ? value
    : compute(method, [value], ([term]) => converted(term, type), `as ${type.array.name}`)
}

/** `a operator b` for values of one type, and scalars of ours. */
export function combine(a: Value, operator: string, b: Input): Value {
  return compute(operator, [a, b], ([left, right]) => arithmetic(operator, left, right, left.type))
}

/** `self operator other`, by the true values of both. */
export function comparison(method: string, operator: string, self: Value, other: unknown): Value {
  checkOperand(method, self.type, other)
  if (other instanceof Value) {
    return compute(method, [self, other], ([a, b]) => {
      const isComplex = a.type.part || b.type.part
      const type = isComplex ? promote(method, [a.type, b.type]) : orderedType([a, b])
      return cast(compareExactly(operator, a, b, type), BOOL)
    })
  }
  const scalars =
    self.type.part || isComplexScalar(other)
      ? complexThresholdOf(method, complexOf(self.type), operator, other)
      : thresholdOf(computedAs(self.type), operator, typeof other === 'boolean' ? Number(other) : other)
  return compute(method, [self, ...scalars], ([term, threshold, tie]) => {
    const plain = cast(compare(operator, term, threshold, threshold.type), BOOL)
    return select(compare('==', term, threshold, threshold.type), tie, plain)
  })
}

/** A value as it is, or one value for all elements; either way in `type`. */
export function elementsOf(place: string, backend: Backend, type: ElementType, given: unknown): Value {
  const input = inputOf(place, type, given)
  return input instanceof Value ? castTo(place, input, type) : constant(backend, [], input)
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
    return literalOf(place, common.kind === 'float' || isFraction ? real : common, operand)
  }
  const inputs = [self, ...variables.map(([name, operand]) => scalarOfVariable(`${method}: ${name}`, operand))]
  const [names, type] = [['x', ...variables.map(([name]) => name)], target ?? numericOf(common)]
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
