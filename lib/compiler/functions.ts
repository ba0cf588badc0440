// The functions and constants that an expression may name.

import {
  computedAs,
  DOUBLE,
  ELEMENT_TYPES,
  type ElementType,
  FLOAT,
  HALF,
  INT,
  LONG,
  UINT,
  ULONG,
  unsignedOf,
} from './element-types'
import type { Expr } from './ir'
import * as ir from './ir'
import { absolute, call, choose, clamp, convert, extreme, power, sign, truth } from './operators'
import { convertExactly } from './whole'

export interface BuiltIn {
  readonly arity: number
  /** Gives a term, or else the words for what it needs. `real` is the float type for integer arguments. */
  apply(args: [Expr, Expr, Expr], real: ElementType): Expr | string
}

/** The type in which C combines these terms. */
export function commonType(terms: readonly Expr[]): ElementType {
  const has = (type: ElementType): boolean => terms.some((term) => (term.type === HALF ? FLOAT : term.type) === type)
  return [DOUBLE, FLOAT, ULONG, LONG, UINT].find(has) ?? INT
}

/** The same, but such that a negative `int` stays below every `uint`. */
export function orderedType(terms: readonly Expr[]): ElementType {
  const type = commonType(terms)
  return type === UINT && terms.some((term) => term.type.kind === 'signed') ? LONG : type
}

function floatType(terms: readonly Expr[], real: ElementType): ElementType {
  const type = commonType(terms)
  return type.kind === 'float' ? type : real
}

export const FUNCTIONS = new Map<string, BuiltIn>()

function define(names: string, arity: number, make: (name: string) => BuiltIn['apply']): void {
  for (const name of names.split(/\s+/)) FUNCTIONS.set(name, { arity, apply: make(name) })
}

const ofFloats: Parameters<typeof define>[2] = (name) => (args, real) => call(name, args, floatType(args, real))
const ofSingles: Parameters<typeof define>[2] = (name) => (args) => call(name, args, FLOAT)

/** These work on bits, so the first argument keeps its width. */
const ofIntegers: Parameters<typeof define>[2] = (name) => (args) => {
  if (commonType(args).kind === 'float') return 'integers'
  const { type } = args[0]
  const operands = args.map((arg) => ir.cast(arg, type))
  return ir.call(name, operands, name === 'abs_diff' ? unsignedOf(type) : type)
}

define(
  `acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi degrees erf erfc exp exp2 exp10 expm1
  fabs floor lgamma log log2 log10 log1p logb radians rint round rsqrt sin sinh sinpi sqrt tan tanh tanpi tgamma trunc`,
  1,
  ofFloats,
)
define('atan2 atan2pi copysign fdim fmax fmin fmod hypot maxmag minmag nextafter powr remainder step', 2, ofFloats)
define('pow', 2, () => (args, real) => power(args[0], args[1], floatType(args, real)))
define('fma mix smoothstep', 3, ofFloats)
// `mad` may round in any way, and so differently in each kernel.
define('mad', 3, () => ofFloats('fma'))
define('cos exp exp2 exp10 log log2 log10 recip rsqrt sin sqrt tan'.replace(/\w+/g, 'native_$&'), 1, ofSingles)
define('native_divide native_powr', 2, ofSingles)
define('clz popcount', 1, ofIntegers)
define('abs_diff add_sat hadd mul_hi rhadd rotate sub_sat', 2, ofIntegers)
define('mad_hi mad_sat', 3, ofIntegers)
define('isfinite isinf isnan isnormal signbit', 1, (name) => (args, real) => {
  return truth(ir.call(name, [convert(args[0], floatType(args, real))], INT))
})
define('ldexp pown rootn', 2, (name) => ([base, exponent], real) => {
  if (exponent.type.kind === 'float') return 'an integer as its second argument'
  const type = floatType([base], real)
  if (name === 'pown' && base.type.kind !== 'float') return power(base, exponent, type)
  return ir.call(name, [convert(base, type), convert(exponent, INT)], type)
})
define('min max', 2, (name) => (args) => extreme(name as 'min' | 'max', args[0], args[1], orderedType(args)))
define('clamp', 3, () => (args) => clamp(...args, orderedType(args)))
define('abs', 1, () => (args) => absolute(convert(args[0], commonType(args))))
define('sign', 1, () => (args) => sign(args[0]))
define('select', 3, () => (args) => choose(args[2], args[1], args[0], commonType(args.slice(0, 2))))

for (const type of ELEMENT_TYPES) {
  define(`as_${type.name}`, 1, (name) => ([term]) => {
    return computedAs(term.type).bytes === type.bytes ? ir.call(name, [term], type) : `a value of ${type.bytes} bytes`
  })
  define(`convert_${type.name}`, 1, () => (args) => convertExactly(args[0], type))
  if (type.kind === 'float') continue
  const saturating = ['', '_rte', '_rtz', '_rtp', '_rtn'].map((rounding) => `convert_${type.name}_sat${rounding}`)
  define(saturating.join(' '), 1, (name) => (args) => ir.call(name, args, type))
}

/** Without `_F` they have the expression's own float type. */
export const REAL_CONSTANTS = new Map([
  ['M_E', Math.E],
  ['M_LN2', Math.LN2],
  ['M_LN10', Math.LN10],
  ['M_LOG2E', Math.LOG2E],
  ['M_LOG10E', Math.LOG10E],
  ['M_PI', Math.PI],
  ['M_PI_2', Math.PI / 2],
  ['M_PI_4', Math.PI / 4],
  ['M_1_PI', 1 / Math.PI],
  ['M_2_PI', 2 / Math.PI],
  ['M_SQRT2', Math.SQRT2],
  ['M_SQRT1_2', Math.SQRT1_2],
])

const MOST_FLOAT = (2 - 2 ** -23) * 2 ** 127

const LIMITS: [ElementType, Record<string, number | bigint>][] = [
  [FLOAT, { INFINITY: Infinity, NAN: Number.NaN, MAXFLOAT: MOST_FLOAT, FLT_MAX: MOST_FLOAT }],
  [FLOAT, { FLT_MIN: 2 ** -126, FLT_EPSILON: 2 ** -23 }],
  [INT, { CHAR_MIN: -128, CHAR_MAX: 127, UCHAR_MAX: 255, SHRT_MIN: -32_768, SHRT_MAX: 32_767, USHRT_MAX: 65_535 }],
  [INT, { INT_MIN: -(2 ** 31), INT_MAX: 2 ** 31 - 1, true: 1, false: 0 }],
  [UINT, { UINT_MAX: 2 ** 32 - 1 }],
  [LONG, { LONG_MIN: -(2n ** 63n), LONG_MAX: 2n ** 63n - 1n }],
  [ULONG, { ULONG_MAX: 2n ** 64n - 1n }],
  [DOUBLE, { DBL_MAX: Number.MAX_VALUE, DBL_MIN: 2 ** -1022, DBL_EPSILON: Number.EPSILON }],
]

export const CONSTANTS = new Map<string, Expr>(
  LIMITS.flatMap(([type, values]) =>
    Object.entries(values).map(([name, value]): [string, Expr] => [
      name,
      ir.number(type === DOUBLE ? name : `(${type.name})(${name})`, value, type),
    ]),
  ),
)
