// The element-wise methods. Each gives a new value, broadcasts its operands, and is fused with its neighbours.

import { eitherPart } from '../../compiler/complex'
import { BOOL, computedAs, FLOAT, INT, isInteger, realOf, typeOfConstructor } from '../../compiler/element-types'
import * as ir from '../../compiler/ir'
import * as operators from '../../compiler/operators'
import { arithmetic, call, convert, truth } from '../../compiler/operators'
import { isInfinite } from '../../compiler/real'
import * as special from '../../compiler/special'
import { checkOptions } from '../../core/extension'
import { compute } from '../graph/nodes'
import { Value } from '../graph/value'
import type { PrecisionOption } from '../types'
import { applyFunction, namedOperands, refusePrecision } from './callbacks'
import {
  apply,
  castTo,
  checkOperand,
  commonTypeOf,
  comparison,
  elementsOf,
  express,
  numericOf,
  type Typing,
  type Write,
} from './operands'
import { boundOf, truthOf } from './scalars'

// Arithmetic

export function add(method: string, self: Value, other: unknown): Value {
  return apply(method, [self, other], ([a, b], type) => arithmetic('+', a, b, type))
}

export function sub(method: string, self: Value, other: unknown): Value {
  return apply(method, [self, other], ([a, b], type) => arithmetic('-', a, b, type))
}

export function mul(method: string, self: Value, other: unknown): Value {
  return apply(method, [self, other], ([a, b], type) => arithmetic('*', a, b, type))
}

export function div(method: string, self: Value, other: unknown): Value {
  return apply(method, [self, other], ([a, b], type) => arithmetic('/', a, b, type), 'real')
}

export function truncDiv(method: string, self: Value, other: unknown): Value {
  return apply(method, [self, other], ([a, b], type) => operators.truncatedQuotient(a, b, type))
}

export function floorDiv(method: string, self: Value, other: unknown): Value {
  return apply(method, [self, other], ([a, b], type) => operators.flooredQuotient(a, b, type))
}

export function fmod(method: string, self: Value, other: unknown): Value {
  return apply(method, [self, other], ([a, b], type) => arithmetic('%', a, b, type))
}

export function mod(method: string, self: Value, other: unknown): Value {
  return apply(method, [self, other], ([a, b], type) => operators.flooredRemainder(a, b, type))
}

export function square(_method: string, self: Value): Value {
  return mul('mul', self, self)
}

export function reciprocal(method: string, self: Value): Value {
  return apply(method, [self], ([term], type) => arithmetic('/', operators.integer(1), term, type), 'real')
}

/** NumPy too multiplies for whole exponents below this, which keeps the powers of small Gaussian integers exact. */
const MOST_MULTIPLIED = 100

/** A complex array to a whole power other than 0, by repeated squaring. */
function wholePower(base: Value, exponent: number): Value {
  if (exponent < 0) return reciprocal('reciprocal', wholePower(base, -exponent))
  if (exponent === 1) return base
  const even = square('square', wholePower(base, exponent >> 1))
  return exponent % 2 === 0 ? even : mul('mul', even, base)
}

const writePower: Write = ([base, power], type) =>
  type.part ? special.complexPower(convert(base, type), convert(power, type)) : operators.power(base, power, type)

export function pow(method: string, self: Value, exponent: unknown): Value {
  // A driver's `pow` can cost hundreds of multiplications, and need not round a square correctly.
  const isSquare = exponent === 2 || (exponent === 2n && isInteger(self.type) && self.type.bytes === 8)
  if (isSquare) return apply('square', [self], ([base], type) => arithmetic('*', base, base, type), 'real')
  const isSmallWhole = Number.isInteger(exponent) && exponent !== 0 && Math.abs(exponent as number) < MOST_MULTIPLIED
  if (self.type.part && isSmallWhole) return wholePower(self, exponent as number)
  return apply(method, [self, exponent], writePower, 'real')
}

export function neg(method: string, self: Value): Value {
  return apply(method, [self], ([term], type) => operators.negate(term.type === BOOL ? convert(term, type) : term))
}

export function abs(method: string, self: Value): Value {
  return apply(method, [self], ([term]) => operators.absolute(term))
}

export function sign(method: string, self: Value): Value {
  return apply(method, [self], ([term]) => operators.sign(term))
}

// Bounds. A scalar bound may lie beyond all that the array's type holds.

export function fmin(method: string, self: Value, other: unknown): Value {
  const bound = boundOf(commonTypeOf(method, [self, other]), 'upper', other, true)
  return apply(method, [self, bound], ([a, b], type) => operators.extreme('min', a, b, type))
}

export function fmax(method: string, self: Value, other: unknown): Value {
  const bound = boundOf(commonTypeOf(method, [self, other]), 'lower', other, true)
  return apply(method, [self, bound], ([a, b], type) => operators.extreme('max', a, b, type))
}

/** `minimum` or `maximum`, whichever `method` names. */
export function extremeOfTwo(method: string, self: Value, other: unknown): Value {
  const name = method === 'minimum' ? 'min' : 'max'
  const bound = boundOf(commonTypeOf(method, [self, other]), name === 'min' ? 'upper' : 'lower', other, false)
  return apply(method, [self, bound], ([a, b], type) => operators.mathExtreme(name, convert(a, type), convert(b, type)))
}

/** A bound that is NaN makes the result NaN, as in NumPy. */
const writeClamp: Write = ([term, least, most], type) => {
  const clamped = operators.clamp(term, least, most, type)
  if (type.kind !== 'float') return clamped
  const hasNaNBound = ir.infix(operators.isNotANumber(least), '|', operators.isNotANumber(most))
  return ir.select(hasNaNBound, arithmetic('+', least, most, type), clamped)
}

export function clamp(method: string, self: Value, min: unknown, max: unknown): Value {
  const type = commonTypeOf(method, [self, min, max])
  return apply(method, [self, boundOf(type, 'lower', min, false), boundOf(type, 'upper', max, false)], writeClamp)
}

// OpenCL C's built-in functions

/** The built-in function that has the method's name, such as `sqrt`. Integers become floats first. */
export function builtIn(method: string, self: Value): Value {
  const write: Write = ([term], type) =>
    type.part ? (special.COMPLEX_FUNCTIONS[method] as (z: ir.Expr) => ir.Expr)(term) : call(method, [term], type)
  return apply(method, [self], write, 'real')
}

/** The built-in function of two arguments that has the method's name, such as `hypot`. */
export function builtInOfTwo(method: string, self: Value, other: unknown): Value {
  return apply(method, [self, other], (terms, type) => call(method, terms, type), 'real')
}

/** The built-in rounding function that has the method's name, such as `floor`. Integers stay as they are. */
export function rounded(method: string, self: Value): Value {
  return apply(method, [self], ([term], type) => (type.kind === 'float' ? call(method, [term], type) : term), 'same')
}

export function copySign(method: string, self: Value, other: unknown): Value {
  // A scalar of -0 would lose its sign beside an integer array, so -1 stands in for it.
  const source = Object.is(other, -0) ? -1 : other
  return apply(method, [self, source], (terms, type) => call('copysign', terms, type), 'real')
}

// Functions that are written out in compiler/special.ts

export function sigmoid(method: string, self: Value): Value {
  return apply(method, [self], ([term], type) => special.sigmoid(convert(term, type)), 'real')
}

export function logAddExp(method: string, self: Value, other: unknown): Value {
  return apply(method, [self, other], ([a, b], type) => special.logAddExp(convert(a, type), convert(b, type)), 'real')
}

export function nextAfter(method: string, self: Value, other: unknown): Value {
  const type = realOf(other instanceof Value ? commonTypeOf(method, [self, other]) : self.type)
  const inputs = [castTo(method, self, type), elementsOf(method, self.backend, type, other)]
  return compute(method, inputs, ([from, to]) =>
    convert(special.nextAfter(convert(from, computedAs(type)), convert(to, computedAs(type)), type), type),
  )
}

// Comparisons and logic

export const eq = (method: string, self: Value, other: unknown): Value => comparison(method, '==', self, other)
export const ne = (method: string, self: Value, other: unknown): Value => comparison(method, '!=', self, other)
export const lt = (method: string, self: Value, other: unknown): Value => comparison(method, '<', self, other)
export const le = (method: string, self: Value, other: unknown): Value => comparison(method, '<=', self, other)
export const gt = (method: string, self: Value, other: unknown): Value => comparison(method, '>', self, other)
export const ge = (method: string, self: Value, other: unknown): Value => comparison(method, '>=', self, other)

/** Calls `isnan` or `isfinite`. An integer is tested as a float, in which every integer is finite. */
const classify = (name: string, term: ir.Expr): ir.Expr =>
  truth(ir.call(name, [term.type.kind === 'float' ? term : convert(term, FLOAT)], INT))
const hasNaN = (term: ir.Expr): ir.Expr => (term.type.part ? eitherPart(term, hasNaN) : classify('isnan', term))
const isNotFinite = (term: ir.Expr): ir.Expr =>
  term.type.part ? eitherPart(term, isNotFinite) : ir.prefix('!', classify('isfinite', term))
const negation = (term: ir.Expr): ir.Expr => ir.cast(ir.prefix('!', truth(term)), BOOL)

export function testNaN(method: string, self: Value): Value {
  return apply(method, [self], ([term]) => ir.cast(hasNaN(term), BOOL))
}

export function testFinite(method: string, self: Value): Value {
  return apply(method, [self], ([term]) => ir.cast(ir.prefix('!', isNotFinite(term)), BOOL))
}

const hasInfinity = (term: ir.Expr): ir.Expr =>
  term.type.part ? eitherPart(term, isInfinite) : classify('isinf', term)

export function testInfinite(method: string, self: Value): Value {
  return apply(method, [self], ([term]) => ir.cast(hasInfinity(term), BOOL))
}

export function signBit(method: string, self: Value): Value {
  return apply(method, [self], ([term]) => ir.cast(classify('signbit', term), BOOL))
}

function logical(method: string, operator: string, self: Value, other: unknown): Value {
  checkOperand(method, BOOL, other)
  const inputs = [self, other instanceof Value ? other : truthOf(other as number | bigint | boolean)]
  return compute(method, inputs, ([a, b]) => ir.cast(ir.infix(truth(a), operator, truth(b)), BOOL))
}

export const and = (method: string, self: Value, other: unknown): Value => logical(method, '&', self, other)
export const or = (method: string, self: Value, other: unknown): Value => logical(method, '|', self, other)
export const xor = (method: string, self: Value, other: unknown): Value => logical(method, '^', self, other)
export const not = (method: string, self: Value): Value => apply(method, [self], ([term]) => negation(term))

// Bits

function applyToIntegers(method: string, operands: readonly unknown[], write: Write, typing?: Typing): Value {
  const type = commonTypeOf(method, operands)
  if (type.kind === 'float') throw new TypeError(`${method} needs integers, got ${type.array.name}`)
  return apply(method, operands, write, typing)
}

function bitwise(method: string, operator: string, self: Value, other: unknown): Value {
  return applyToIntegers(method, [self, other], ([a, b], type) => operators.bitwise(operator, a, b, type), 'same')
}

export const bitAnd = (method: string, self: Value, other: unknown): Value => bitwise(method, '&', self, other)
export const bitOr = (method: string, self: Value, other: unknown): Value => bitwise(method, '|', self, other)
export const bitXor = (method: string, self: Value, other: unknown): Value => bitwise(method, '^', self, other)

export function bitNot(method: string, self: Value): Value {
  const write: Write = ([term], type) => (type === BOOL ? negation(term) : ir.prefix('~', term))
  return applyToIntegers(method, [self], write, 'same')
}

export function shiftLeft(method: string, self: Value, count: unknown): Value {
  return applyToIntegers(method, [self, count], ([term, bits], type) => operators.shift('<<', term, bits, type))
}

export function shiftRight(method: string, self: Value, count: unknown): Value {
  return applyToIntegers(method, [self, count], ([term, bits], type) => operators.shift('>>', term, bits, type))
}

// Conversion, and the user's own expressions

export function astype(method: string, self: Value, type: unknown): Value {
  return castTo(method, self, typeOfConstructor(method, type))
}

export function map(
  method: string,
  self: Value,
  expression: unknown,
  variables: unknown,
  options?: { type?: unknown } & PrecisionOption,
): Value {
  const { type, precision } = checkOptions(method, options, ['type', 'precision'])
  const target = type === undefined ? undefined : typeOfConstructor('map: the type', type)
  if (typeof expression === 'function')
    return applyFunction(method, self, expression, variables, target ?? numericOf(self.type), precision)
  refusePrecision(method, precision)
  return express('map', self, expression, namedOperands(method, self, variables), target)
}
