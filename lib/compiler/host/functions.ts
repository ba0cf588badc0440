// The functions that the IR calls, written as JavaScript. Expressions may name others, which arrays on the host refuse.

import { type ElementType, isInteger, limitsOf, ULONG } from '../element-types'
import { converted, fitted, isBig, isDouble, literalOf } from './conversions'
import { erfCode } from './error-function'
import { expCode } from './exponential'

/** Writes a call from its arguments' names. `type` is that of the result, and `first` that of the first argument. */
type Write = (args: readonly [string, string, string], type: ElementType, first: ElementType) => string

const zeroOf = (type: ElementType): string => (isBig(type) ? '0n' : '0')

/** A function of floats that is computed in doubles, and then rounded. */
const real =
  (write: Write): Write =>
  (args, type, first) =>
    fitted(write(args, type, first), type)

const calling = (name: string): Write => real((args) => `${name}(${args.join(', ')})`)

const SAME_IN_MATH =
  'acos acosh asin asinh atan atan2 atanh cbrt cos cosh expm1 hypot log log10 log1p log2 sin sinh sqrt tan tanh'

const BUILT_IN: Readonly<Record<string, Write>> = {
  ...Object.fromEntries(SAME_IN_MATH.split(' ').map((name) => [name, calling(`Math.${name}`)])),
  ceil: ([x]) => `Math.ceil(${x})`,
  floor: ([x]) => `Math.floor(${x})`,
  trunc: ([x]) => `Math.trunc(${x})`,
  round: ([x]) => `roundAway(${x})`,
  rint: ([x]) => `roundToEven(${x})`,
  fabs: ([x]) => `Math.abs(${x})`,
  fmod: ([a, b]) => `(${a} % ${b})`,
  fmin: ([a, b]) => `(${b} < ${a} || ${a} !== ${a} ? ${b} : ${a})`,
  fmax: ([a, b]) => `(${b} > ${a} || ${a} !== ${a} ? ${b} : ${a})`,
  min: ([a, b]) => `(${b} < ${a} ? ${b} : ${a})`,
  max: ([a, b]) => `(${b} > ${a} ? ${b} : ${a})`,
  copysign: ([a, b]) => `(hasSignBit(${b}) ? -Math.abs(${a}) : Math.abs(${a}))`,
  step: ([edge, x]) => `(${x} < ${edge} ? 0 : 1)`,
  isnan: ([x]) => `(${x} !== ${x} ? 1 : 0)`,
  isinf: ([x]) => `(Math.abs(${x}) === Infinity ? 1 : 0)`,
  isfinite: ([x]) => `(Math.abs(${x}) < Infinity ? 1 : 0)`,
  signbit: ([x]) => `(hasSignBit(${x}) ? 1 : 0)`,
  erf: real(([x], type) => erfCode(x, isDouble(type))),
  exp: real(([x], type) => (isDouble(type) ? `Math.exp(${x})` : expCode(x))),
  erfc: calling('erfc'),
  sinpi: calling('sinpi'),
  cospi: calling('cospi'),
  pow: calling('powerInC'),
  pown: calling('powerInC'),
  exp2: real(([x]) => `(2 ** ${x})`),
  exp10: real(([x]) => `(10 ** ${x})`),
  rsqrt: real(([x]) => `(1 / Math.sqrt(${x}))`),
  degrees: real(([x]) => `(${x} * ${180 / Math.PI})`),
  radians: real(([x]) => `(${x} * ${Math.PI / 180})`),
  fdim: real(([a, b]) => `(${a} <= ${b} ? 0 : ${a} - ${b})`),
  mix: real(([a, b, share]) => `(${a} + (${b} - ${a}) * ${share})`),
}

function sortKey([x]: readonly string[], type: ElementType, own: ElementType): string {
  if (!isInteger(own)) return `${isDouble(own) ? 'keyOfDouble' : 'keyOfFloat'}(${x})`
  const [least] = limitsOf(own)
  return fitted(`(${x} - ${literalOf(isBig(own) ? least : Number(least))})`, type)
}

/** The helpers of helpers/elements.ts, without the type at the end of their names. */
const HELPERS: Readonly<Record<string, Write>> = {
  wrap: ([x], _, own) => converted(x, own, ULONG),
  halve: ([x]) => `decodeHalf(encodeHalf(${x}))`,
  divide: ([a, b], type) => `(${b} ? ${fitted(`(${a} / ${b})`, type)} : ${zeroOf(type)})`,
  modulo: ([a, b], type) => `(${b} ? ${fitted(`(${a} % ${b})`, type)} : ${zeroOf(type)})`,
  raise: ([base, exponent], type) =>
    `${isBig(type) ? 'raiseUlong' : isDouble(type) ? 'raiseDouble' : 'raiseFloat'}(${base}, ${exponent})`,
  clamp: ([x, least, most]) =>
    `(${x} < ${least} ? (${least} > ${most} ? ${most} : ${least}) : ${x} > ${most} ? ${most} : ${x})`,
  sign: ([x], type) => (isBig(type) ? `(${x} > 0 ? 1n : ${x} < 0 ? -1n : 0n)` : `Math.sign(${x})`),
  key: sortKey,
}

const ROUNDINGS: Readonly<Record<string, string>> = { e: 'roundToEven', p: 'Math.ceil', n: 'Math.floor' }

/** `convert_int_sat_rte` and its kin. NaN becomes 0. */
function saturating(rounding = 'z'): Write {
  return ([x], type, own) => {
    const [least, most] = limitsOf(type).map((limit) => literalOf(isBig(type) ? limit : Number(limit)))
    const whole = isInteger(own) ? x : `${ROUNDINGS[rounding] ?? 'Math.trunc'}(${x})`
    return `(${x} <= ${least} ? ${least} : ${x} >= ${most} ? ${most} : ${converted(whole, own, type)})`
  }
}

const own = (table: Readonly<Record<string, Write>>, name = ''): Write | undefined =>
  Object.hasOwn(table, name) ? table[name] : undefined

/** The way to write a call of the function of OpenCL C that has this name, if the host has that function. */
export function writerOf(name: string): Write | undefined {
  const conversion = /^convert_\w+?_sat(?:_rt(\w))?$/.exec(name)
  if (conversion) return saturating(conversion[1])
  const helper = /^([a-z]+)_(?:u?(?:char|short|int|long)|float|double)$/.exec(name)
  return own(BUILT_IN, name.replace(/^native_/, '')) ?? own(HELPERS, helper?.[1])
}
