// A row for each element-wise method of DeviceArray, which says how it is written in OpenCL C.

import { absolute, arithmetic, call, clamp, convert, extreme, negate, sign } from '../compiler/operators'
import type { Write } from './elementwise'

export interface Method {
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

export const METHODS = {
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
} satisfies Record<string, Method>
