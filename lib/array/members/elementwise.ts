// The element-wise methods. Each gives a new array, broadcasts its operands, and is fused with its neighbours.

import type { ArrayOf, ArrayType } from '../../../index'
import { complexExp, eitherPart } from '../../compiler/complex'
import { BOOL, FLOAT, INT, typeOfConstructor } from '../../compiler/element-types'
import * as ir from '../../compiler/ir'
import {
  absolute,
  arithmetic,
  bitwise,
  call,
  clamp,
  convert,
  extreme,
  flooredQuotient,
  isNotANumber,
  negate,
  power,
  shift,
  sign,
  truncatedQuotient,
  truth,
} from '../../compiler/operators'
import { checkOptions } from '../../core/checks'
import { type Member, type Members, type Operand, takingComplex } from '../device-array'
import { compute } from '../graph/defer'
import { Value } from '../graph/value'
import {
  apply,
  castTo,
  checkOperand,
  commonTypeOf,
  comparison,
  express,
  numericOf,
  type Typing,
  type Write,
} from '../operations'
import { boundOf, truthOf } from '../scalars'
import type {
  BoolArray,
  Chosen,
  Complex,
  ComplexOf,
  Computed,
  ElementFunction,
  Elements,
  FunctionVariables,
  Integers,
  NumericOf,
  PartOf,
  PrecisionOption,
  Promoted,
  RealOf,
} from '../types'
import { applyFunction, namedOperands, refusePrecision } from './callbacks'

type TypesIn<V> = V extends { readonly arrayType: ArrayType<infer U extends Elements> } ? U : never

declare module '../device-array' {
  interface DeviceArray<T extends Elements> {
    /** The sums. Integers wrap. */
    add<U extends Elements = never>(other: Operand<U>): DeviceArray<Computed<T, U>>
    /** The sums with a complex number. */
    add(other: Complex): DeviceArray<ComplexOf<T>>
    /** The differences. Integers wrap. */
    sub<U extends Elements = never>(other: Operand<U>): DeviceArray<Computed<T, U>>
    /** The differences with a complex number. */
    sub(other: Complex): DeviceArray<ComplexOf<T>>
    /** The products. Integers wrap. */
    mul<U extends Elements = never>(other: Operand<U>): DeviceArray<Computed<T, U>>
    /** The products with a complex number. */
    mul(other: Complex): DeviceArray<ComplexOf<T>>
    /** The quotients. Integers give floats, of the type that `sqrt` gives. */
    div<U extends Elements = T>(other: Operand<U>): DeviceArray<RealOf<Promoted<T, U>>>
    /** The quotients with a complex number. */
    div(other: Complex): DeviceArray<ComplexOf<T>>
    /** The quotients, rounded toward 0. For integers, a divisor of 0 gives 0. */
    truncDiv<U extends Elements = never>(other: Operand<U>): DeviceArray<Computed<T, U>>
    /** The quotients, rounded down, as NumPy's `//`. For integers, a divisor of 0 gives 0. */
    floorDiv<U extends Elements = never>(other: Operand<U>): DeviceArray<Computed<T, U>>
    /** The remainders, with the sign of this array, as `%` gives them. */
    fmod<U extends Elements = never>(other: Operand<U>): DeviceArray<Computed<T, U>>
    /** The lesser of each pair, or the one that is not NaN. */
    fmin<U extends Elements = never>(other: Operand<U>): DeviceArray<Computed<T, U>>
    /** The greater of each pair, or the one that is not NaN. */
    fmax<U extends Elements = never>(other: Operand<U>): DeviceArray<Computed<T, U>>
    /** Each element, brought into a range. The result is NaN where the element or a bound is. */
    clamp<U extends Elements = never>(min: Operand<U>, max: Operand<U>): DeviceArray<Computed<T, U>>
    /** Each element to a power. */
    pow<U extends Elements = T>(exponent: Operand<U>): DeviceArray<RealOf<Promoted<T, U>>>
    /** The angle of each point, whose y is in this array. */
    atan2<U extends Elements = T>(x: Operand<U>): DeviceArray<RealOf<Promoted<T, U>>>
    /** The length of each vector of two, without overflow in between. */
    hypot<U extends Elements = T>(other: Operand<U>): DeviceArray<RealOf<Promoted<T, U>>>
    /** Each element, negated. */
    neg(): DeviceArray<NumericOf<T>>
    /** The absolute value of each element. */
    abs(): DeviceArray<PartOf<T>>
    /** OpenCL's name for `abs`. */
    fabs(): DeviceArray<T>
    /** The sign of each element, as `Math.sign` gives it. */
    sign(): DeviceArray<T>
    /** Each element, rounded down. */
    floor(): DeviceArray<T>
    /** Each element, rounded up. */
    ceil(): DeviceArray<T>
    /** Each element, rounded toward 0. */
    trunc(): DeviceArray<T>
    /** Each element, rounded with halves away from 0. */
    round(): DeviceArray<T>
    /** Each element, rounded with halves to even. */
    rint(): DeviceArray<T>
    /** The square root of each element. */
    sqrt(): DeviceArray<RealOf<T>>
    /** The reciprocal of the square root of each element. */
    rsqrt(): DeviceArray<RealOf<T>>
    /** The cube root of each element. */
    cbrt(): DeviceArray<RealOf<T>>
    /** e to the power of each element. */
    exp(): DeviceArray<RealOf<T>>
    /** 2 to the power of each element. */
    exp2(): DeviceArray<RealOf<T>>
    /** 10 to the power of each element. */
    exp10(): DeviceArray<RealOf<T>>
    /** `exp(x) - 1`, accurate near 0, of each element. */
    expm1(): DeviceArray<RealOf<T>>
    /** The natural logarithm of each element. */
    log(): DeviceArray<RealOf<T>>
    /** The base-2 logarithm of each element. */
    log2(): DeviceArray<RealOf<T>>
    /** The base-10 logarithm of each element. */
    log10(): DeviceArray<RealOf<T>>
    /** `log(1 + x)`, accurate near 0, of each element. */
    log1p(): DeviceArray<RealOf<T>>
    /** The sine of each element. */
    sin(): DeviceArray<RealOf<T>>
    /** The cosine of each element. */
    cos(): DeviceArray<RealOf<T>>
    /** The tangent of each element. */
    tan(): DeviceArray<RealOf<T>>
    /** The arc sine of each element. */
    asin(): DeviceArray<RealOf<T>>
    /** The arc cosine of each element. */
    acos(): DeviceArray<RealOf<T>>
    /** The arc tangent of each element. */
    atan(): DeviceArray<RealOf<T>>
    /** The hyperbolic sine of each element. */
    sinh(): DeviceArray<RealOf<T>>
    /** The hyperbolic cosine of each element. */
    cosh(): DeviceArray<RealOf<T>>
    /** The hyperbolic tangent of each element. */
    tanh(): DeviceArray<RealOf<T>>
    /** The inverse hyperbolic sine of each element. */
    asinh(): DeviceArray<RealOf<T>>
    /** The inverse hyperbolic cosine of each element. */
    acosh(): DeviceArray<RealOf<T>>
    /** The inverse hyperbolic tangent of each element. */
    atanh(): DeviceArray<RealOf<T>>
    /** The error function of each element. */
    erf(): DeviceArray<RealOf<T>>
    /** The complementary error function of each element. */
    erfc(): DeviceArray<RealOf<T>>
    /** 1 where it is equal to `other`, and otherwise 0. */
    eq(other: Operand | Complex): DeviceArray<BoolArray>
    /** 1 where it is not equal to `other`, and otherwise 0. */
    ne(other: Operand | Complex): DeviceArray<BoolArray>
    /** 1 where it is less than `other`, and otherwise 0. */
    lt(other: Operand): DeviceArray<BoolArray>
    /** 1 where it is at most `other`, and otherwise 0. */
    le(other: Operand): DeviceArray<BoolArray>
    /** 1 where it is greater than `other`, and otherwise 0. */
    gt(other: Operand): DeviceArray<BoolArray>
    /** 1 where it is at least `other`, and otherwise 0. */
    ge(other: Operand): DeviceArray<BoolArray>
    /** 1 where it is NaN, and otherwise 0. */
    isNaN(): DeviceArray<BoolArray>
    /** 1 where it is neither infinite nor NaN, and otherwise 0. */
    isFinite(): DeviceArray<BoolArray>
    /** 1 where neither is 0, and otherwise 0. */
    and(other: Operand): DeviceArray<BoolArray>
    /** 1 where at least one is not 0, and otherwise 0. */
    or(other: Operand): DeviceArray<BoolArray>
    /** 1 where it is 0, and otherwise 0. */
    not(): DeviceArray<BoolArray>
    /** The bits that both integers have. */
    bitAnd<U extends Integers = never>(other: Operand<U>): DeviceArray<Chosen<T, U>>
    /** The bits that either integer has. */
    bitOr<U extends Integers = never>(other: Operand<U>): DeviceArray<Chosen<T, U>>
    /** The bits that exactly one of the integers has. */
    bitXor<U extends Integers = never>(other: Operand<U>): DeviceArray<Chosen<T, U>>
    /** Each integer, shifted left. A count of its width or more gives 0, but a `Uint8ClampedArray` clamps what `<<` gives. */
    shiftLeft<U extends Integers = never>(count: Operand<U>): DeviceArray<Computed<T, U>>
    /** Each integer, shifted right. A signed one keeps its sign. */
    shiftRight<U extends Integers = never>(count: Operand<U>): DeviceArray<Computed<T, U>>
    /** Each integer with its bits inverted. For `Bool`, the same as `not()`. */
    bitNot(): DeviceArray<T>
    /** Its elements, converted as a typed array of `type` would store them. `Bool` is 1 for all but 0. */
    astype<C extends ArrayType>(type: C): DeviceArray<ArrayOf<C>>
    /** An OpenCL C expression of each element `x`, and of `variables`: `map('sin(x) * k + y', { k: 2, y })`. */
    map<V extends Variables = Record<never, never>>(
      expression: string,
      variables?: V,
      options?: { type?: undefined },
    ): DeviceArray<Computed<T, TypesIn<V[keyof V]>>>
    /** The same, with the result converted to `type`. */
    map<C extends ArrayType>(
      expression: string,
      variables: Variables | undefined,
      options: { type: C },
    ): DeviceArray<ArrayOf<C>>
    /** A JavaScript function of each element, stored in the array's own type: `map((x, i, { k }) => x * k, { k: 2 })`. */
    map<V extends FunctionVariables>(
      fn: ElementFunction<T, V>,
      variables?: V,
      options?: { type?: undefined } & PrecisionOption,
    ): DeviceArray<NumericOf<T>>
    /** The same, with the result stored as `type`. */
    map<V extends FunctionVariables | undefined, C extends ArrayType>(
      fn: ElementFunction<T, V>,
      variables: V,
      options: { type: C } & PrecisionOption,
    ): DeviceArray<ArrayOf<C>>
  }
}

/** A method with exactly `count` operands. */
function method(count: number, write: Write, typing?: Typing): Member {
  return {
    least: count,
    most: count,
    run: (name, ...operands) => apply(name, operands.slice(0, count + 1), write, typing),
  }
}

/** A method whose operands are bounds, which may lie beyond all that the array's type holds. */
function bounding(sides: readonly ('lower' | 'upper')[], write: Write): Member {
  return {
    ...method(sides.length, write),
    run(name, self, ...given) {
      const type = commonTypeOf(name, [self, ...given])
      const bounds = sides.map((side, index) => boundOf(type, side, given[index], name !== 'clamp'))
      return apply(name, [self, ...bounds], write)
    },
  }
}

/** As in NumPy, a bound that is NaN spreads. */
const clamping: Write = ([term, least, most], type) => {
  const clamped = clamp(term, least, most, type)
  if (type.kind !== 'float') return clamped
  const isLost = ir.infix(isNotANumber(least), '|', isNotANumber(most))
  return ir.select(isLost, arithmetic('+', least, most, type), clamped)
}

function onIntegers(count: number, write: Write, typing?: Typing): Member {
  const { run, ...arity } = method(count, write, typing)
  return {
    ...arity,
    run(name, ...operands) {
      const type = commonTypeOf(name, operands)
      if (type.kind === 'float') throw new TypeError(`${name} needs integers, got ${type.array.name}`)
      return run(name, ...operands)
    },
  }
}

function logical(operator: string): Member {
  return {
    least: 1,
    most: 1,
    run(name, self, other) {
      checkOperand(name, BOOL, other)
      const inputs = [self, other instanceof Value ? other : truthOf(other as number | bigint | boolean)]
      return compute(name, inputs, ([a, b]) => ir.cast(ir.infix(truth(a), operator, truth(b)), BOOL))
    },
  }
}

const infix = (operator: string, typing?: Typing): Member =>
  method(1, ([a, b], type) => arithmetic(operator, a, b, type), typing)
const bits = (operator: string): Member => onIntegers(1, ([a, b], type) => bitwise(operator, a, b, type), 'same')
const real = (name: string, count = 0): Member => method(count, (terms, type) => call(name, terms, type), 'real')
const rounding = (name: string): Member =>
  method(0, ([term], type) => (type.kind === 'float' ? call(name, [term], type) : term), 'same')
const negation = (term: ir.Expr): ir.Expr => ir.cast(ir.prefix('!', truth(term)), BOOL)
const comparing = (operator: string): Member => ({
  least: 1,
  most: 1,
  run: (name, self, other) => comparison(name, operator, self, other),
})

/** Every integer is finite as a float too. */
const test = (name: string, term: ir.Expr): ir.Expr =>
  truth(ir.call(name, [term.type.kind === 'float' ? term : convert(term, FLOAT)], INT))
const hasNaN = (term: ir.Expr): ir.Expr => (term.type.part ? eitherPart(term, hasNaN) : test('isnan', term))
const isNotFinite = (term: ir.Expr): ir.Expr =>
  term.type.part ? eitherPart(term, isNotFinite) : ir.prefix('!', test('isfinite', term))

const each = (names: string, make: (name: string) => Member): Members =>
  Object.fromEntries(names.split(/\s+/).map((name) => [name, make(name)]))

const ALSO_COMPLEX = takingComplex({
  add: infix('+'),
  sub: infix('-'),
  mul: infix('*'),
  div: infix('/', 'real'),
  neg: method(0, ([term], type) => negate(term.type === BOOL ? convert(term, type) : term)),
  abs: method(0, ([term]) => absolute(term)),
  exp: method(0, ([term], type) => (type.part ? complexExp(term) : call('exp', [term], type)), 'real'),
  eq: comparing('=='),
  ne: comparing('!='),
  isNaN: method(0, ([term]) => ir.cast(hasNaN(term), BOOL)),
  isFinite: method(0, ([term]) => ir.cast(ir.prefix('!', isNotFinite(term)), BOOL)),
  astype: { most: 1, run: (name, self, type) => castTo(name, self, typeOfConstructor(name, type)) },
})

export const ELEMENTWISE: Members = {
  ...ALSO_COMPLEX,
  truncDiv: method(1, ([a, b], type) => truncatedQuotient(a, b, type)),
  floorDiv: method(1, ([a, b], type) => flooredQuotient(a, b, type)),
  fmod: infix('%'),
  fmin: bounding(['upper'], ([a, b], type) => extreme('min', a, b, type)),
  fmax: bounding(['lower'], ([a, b], type) => extreme('max', a, b, type)),
  clamp: bounding(['lower', 'upper'], clamping),
  fabs: method(0, ([term]) => absolute(term)),
  sign: method(0, ([term]) => sign(term)),
  ...each('floor ceil trunc round rint', rounding),
  pow: method(1, ([base, exponent], type) => power(base, exponent, type), 'real'),
  ...each('atan2 hypot', (name) => real(name, 1)),
  ...each(
    `sqrt rsqrt cbrt exp2 exp10 expm1 log log2 log10 log1p erf erfc
    sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh`,
    real,
  ),
  lt: comparing('<'),
  le: comparing('<='),
  gt: comparing('>'),
  ge: comparing('>='),
  and: logical('&'),
  or: logical('|'),
  not: method(0, ([term]) => negation(term)),
  bitAnd: bits('&'),
  bitOr: bits('|'),
  bitXor: bits('^'),
  bitNot: onIntegers(0, ([term], type) => (type === BOOL ? negation(term) : ir.prefix('~', term)), 'same'),
  shiftLeft: onIntegers(1, ([term, count], type) => shift('<<', term, count, type)),
  shiftRight: onIntegers(1, ([term, count], type) => shift('>>', term, count, type)),
  map: {
    most: 3,
    run(name, self, expression, variables, options) {
      const { type, precision } = checkOptions(name, options as { type?: unknown } & PrecisionOption, [
        'type',
        'precision',
      ])
      const target = type === undefined ? undefined : typeOfConstructor('map: the type', type)
      if (typeof expression === 'function')
        return applyFunction(name, self, expression, variables, target ?? numericOf(self.type), precision)
      refusePrecision(name, precision)
      return express('map', self, expression, namedOperands(name, self, variables), target)
    },
  },
}
