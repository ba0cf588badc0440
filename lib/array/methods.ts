// The element-wise methods of DeviceArray: their typings, and a row for each that says how it is written.

import type { DeviceArray } from './device-array'
import type { Write } from './elementwise'
import { absolute, arithmetic, call, clamp, convert, extreme, negate, sign } from './operators'
import type { Elements, Promoted, RealOf } from './types'

/** An array of the same length, or one value for all elements. */
export type Operand<U extends Elements = Elements> = DeviceArray<U> | number | bigint

/** The element-wise methods of a `DeviceArray`. Each gives a new array, and is fused with its neighbours. */
export interface ElementwiseMethods<T extends Elements> {
  /** The sums. Integers wrap. */
  add<U extends Elements = T>(other: Operand<U>): DeviceArray<Promoted<T, U>>
  /** The differences. Integers wrap. */
  sub<U extends Elements = T>(other: Operand<U>): DeviceArray<Promoted<T, U>>
  /** The products. Integers wrap. */
  mul<U extends Elements = T>(other: Operand<U>): DeviceArray<Promoted<T, U>>
  /** The quotients. Those of integers are truncated, and 0 for a divisor of 0. */
  div<U extends Elements = T>(other: Operand<U>): DeviceArray<Promoted<T, U>>
  /** The remainders, with the sign of this array, as `%` gives them. */
  fmod<U extends Elements = T>(other: Operand<U>): DeviceArray<Promoted<T, U>>
  /** The lesser of each pair, or the one that is not NaN. */
  fmin<U extends Elements = T>(other: Operand<U>): DeviceArray<Promoted<T, U>>
  /** The greater of each pair, or the one that is not NaN. */
  fmax<U extends Elements = T>(other: Operand<U>): DeviceArray<Promoted<T, U>>
  /** Each element, brought into a range. NaN stays NaN. */
  clamp<U extends Elements = T>(min: Operand<U>, max: Operand<U>): DeviceArray<Promoted<T, U>>
  /** Each element to a power. */
  pow<U extends Elements = T>(exponent: Operand<U>): DeviceArray<RealOf<Promoted<T, U>>>
  /** The angle of each point, whose y is in this array. */
  atan2<U extends Elements = T>(x: Operand<U>): DeviceArray<RealOf<Promoted<T, U>>>
  /** The length of each vector of two, without overflow in between. */
  hypot<U extends Elements = T>(other: Operand<U>): DeviceArray<RealOf<Promoted<T, U>>>
  /** Each element, negated. */
  neg(): DeviceArray<T>
  /** The absolute value of each element. */
  abs(): DeviceArray<T>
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
}

interface Method {
  /** How many arguments it takes. */
  readonly operands: number
  readonly write: Write
  /** Whether integers become floats first. */
  readonly isReal?: boolean
}

const infix = (operator: string): Method => ({ operands: 1, write: ([a, b], type) => arithmetic(operator, a, b, type) })

const real = (name: string, operands = 0): Method => ({
  operands,
  write: (terms, type) => call(name, terms, type),
  isReal: true,
})

const rounding = (name: string): Method => ({
  operands: 0,
  write: (terms, type) => (type.kind === 'float' ? call(name, terms, type) : convert(terms[0], type)),
})

export const METHODS: Record<keyof ElementwiseMethods<Elements>, Method> = {
  add: infix('+'),
  sub: infix('-'),
  mul: infix('*'),
  div: infix('/'),
  fmod: infix('%'),
  fmin: { operands: 1, write: ([a, b], type) => extreme('min', a, b, type) },
  fmax: { operands: 1, write: ([a, b], type) => extreme('max', a, b, type) },
  clamp: { operands: 2, write: (terms, type) => clamp(...terms, type) },
  neg: { operands: 0, write: ([term]) => negate(term) },
  abs: { operands: 0, write: ([term]) => absolute(term) },
  fabs: { operands: 0, write: ([term]) => absolute(term) },
  sign: { operands: 0, write: ([term]) => sign(term) },
  floor: rounding('floor'),
  ceil: rounding('ceil'),
  trunc: rounding('trunc'),
  round: rounding('round'),
  rint: rounding('rint'),
  pow: real('pow', 1),
  atan2: real('atan2', 1),
  hypot: real('hypot', 1),
  sqrt: real('sqrt'),
  rsqrt: real('rsqrt'),
  cbrt: real('cbrt'),
  exp: real('exp'),
  exp2: real('exp2'),
  exp10: real('exp10'),
  expm1: real('expm1'),
  log: real('log'),
  log2: real('log2'),
  log10: real('log10'),
  log1p: real('log1p'),
  sin: real('sin'),
  cos: real('cos'),
  tan: real('tan'),
  asin: real('asin'),
  acos: real('acos'),
  atan: real('atan'),
  sinh: real('sinh'),
  cosh: real('cosh'),
  tanh: real('tanh'),
  asinh: real('asinh'),
  acosh: real('acosh'),
  atanh: real('atanh'),
  erf: real('erf'),
  erfc: real('erfc'),
}
