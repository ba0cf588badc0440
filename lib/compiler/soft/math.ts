// OpenCL's mathematical functions for doubles in software. They compute with the 64 digits of wide.ts and round once,
// so a result is off by at most one unit in the last place, and a few for `pow` and `erfc`.

import { hexOf, INFINITE, NOT_A_NUMBER, ONE } from './arithmetic'
import {
  exponential,
  FRACTION_BITS,
  factorial,
  inverseTangent,
  logarithm,
  over,
  pi,
  squareRoot,
  UNIT,
} from './constants'
import { series, wideLiteral } from './wide'

/** A function of `x`. `cases` return early, and `result` is a wide number. NaN gives NaN. */
const ofOne = (name: string, result: string, cases = ''): string => `CALLED ulong soft_${name}(ulong x) {
    if (soft_isnan(x)) return x;${cases && `\n    ${cases}`}
    return wide_to_double(${result});
  }`

/** A function with f(-x) = -f(x). `result` is a wide number, in terms of the wide number `size`. */
const odd = (name: string, result: string, cases = ''): string => `CALLED ulong soft_${name}(ulong x) {
    if (soft_isnan(x) || soft_is_zero(x)) return x;
    const wide_number size = wide_size(x);${cases && `\n    ${cases}`}
    return soft_copysign(wide_to_double(${result}), x);
  }`

const KEEP_INFINITY = 'if (soft_isinf(x)) return x;'
const UP_TO_ONE = `if (soft_fabs(x) > ${ONE}) return ${NOT_A_NUMBER};`
const ONLY_FINITE = `if (soft_isinf(x)) return ${NOT_A_NUMBER};`
const ONLY_POSITIVE = `if (soft_is_zero(x)) return soft_negate(${INFINITE});
    if (x >= ${INFINITE}) return soft_signbit(x) ? ${NOT_A_NUMBER} : x;`

function exponentials(): string[] {
  const ln2 = logarithm(2n)
  // The first 48 digits of ln 2 leave room for an exact product with any exponent.
  const ln2Rest = ln2 % (UNIT >> 48n)
  return [
    series('wide_expm1_series', 16, (power) => UNIT / factorial(power + 1n)),
    'CALLED wide_number wide_small_expm1(wide_number x) { return wide_multiply(x, wide_expm1_series(x)); }',
    // Every result has overflowed or vanished by 4,096.
    `CALLED wide_number wide_limit(wide_number x) {
      return wide_of(x.isNegative, wide_is_below(x, 12) ? x.digits : 1UL << 63, min(x.exponent, -51));
    }`,
    `CALLED wide_number wide_exp(wide_number given) {
      const wide_number x = wide_limit(given);
      const int doublings = wide_nearest(wide_multiply(x, ${wideLiteral(over(UNIT, ln2))}));
      const wide_number near = wide_add(x, wide_multiply(wide_whole(-doublings), ${wideLiteral(ln2, 48)}));
      const wide_number rest = wide_add(near, wide_multiply(wide_whole(-doublings), ${wideLiteral(ln2Rest)}));
      return wide_scale(wide_plus(wide_small_expm1(rest), 1), doublings);
    }`,
    `CALLED wide_number wide_exp2(wide_number given) {
      const wide_number x = wide_limit(given);
      const int doublings = wide_nearest(x);
      return wide_scale(wide_plus(wide_small_expm1(wide_multiply(wide_plus(x, -doublings), ${wideLiteral(ln2)})), 1), doublings);
    }`,
    `CALLED wide_number wide_expm1(wide_number x) {
      if (wide_is_below(x, -2)) return wide_small_expm1(x);
      return wide_plus(wide_exp(x), -1);
    }`,
    ofOne('exp', 'wide_exp(wide_from(x))'),
    ofOne('exp2', 'wide_exp2(wide_from(x))'),
    ofOne('exp10', `wide_exp2(wide_multiply(wide_from(x), ${wideLiteral(over(logarithm(10n), ln2))}))`),
    ofOne('expm1', 'wide_expm1(wide_from(x))', 'if (soft_is_zero(x)) return x;'),
    odd(
      'sinh',
      'wide_scale(wide_add(growth, wide_divide(growth, wide_plus(growth, 1))), -1)',
      'const wide_number growth = wide_expm1(size);',
    ),
    ofOne(
      'cosh',
      'wide_scale(wide_add(power, wide_divide(wide_whole(1), power)), -1)',
      'const wide_number power = wide_exp(wide_size(x));',
    ),
    odd(
      'tanh',
      'wide_divide(growth, wide_plus(growth, 2))',
      'const wide_number growth = wide_expm1(wide_scale(size, 1));',
    ),
  ]
}

function logarithms(): string[] {
  const ln2 = logarithm(2n)
  return [
    // With x² this is atanh(x) / x, and with -x² it is atan(x) / x.
    series('wide_inverse_tangent_series', 13, (power) => UNIT / (2n * power + 1n)),
    // For x from about -0.3 to 0.42.
    `CALLED wide_number wide_small_log1p(wide_number x) {
      const wide_number ratio = wide_divide(x, wide_plus(x, 2));
      return wide_scale(wide_multiply(ratio, wide_inverse_tangent_series(wide_multiply(ratio, ratio))), 1);
    }`,
    // The power of two that is within a factor of √2 of x.
    `INLINE int wide_octave(wide_number x) { return x.exponent + 63 + (x.digits > ${hexOf(squareRoot(2n * UNIT) >> (FRACTION_BITS - 63n))}); }`,
    `CALLED wide_number wide_log2(wide_number x) {
      const wide_number rest = wide_small_log1p(wide_plus(wide_scale(x, -wide_octave(x)), -1));
      return wide_plus(wide_multiply(rest, ${wideLiteral(over(UNIT, ln2))}), wide_octave(x));
    }`,
    `CALLED wide_number wide_log(wide_number x) { return wide_multiply(wide_log2(x), ${wideLiteral(ln2)}); }`,
    `CALLED wide_number wide_log1p(wide_number x) {
      if (wide_is_below(x, -2)) return wide_small_log1p(x);
      return wide_log(wide_plus(x, 1));
    }`,
    ofOne('log', 'wide_log(wide_from(x))', `${ONLY_POSITIVE}\n    if (x == ${ONE}) return 0;`),
    ofOne('log2', 'wide_log2(wide_from(x))', `${ONLY_POSITIVE}\n    if (x == ${ONE}) return 0;`),
    ofOne(
      'log10',
      `wide_multiply(wide_log2(wide_from(x)), ${wideLiteral(over(ln2, logarithm(10n)))})`,
      `${ONLY_POSITIVE}\n    if (x == ${ONE}) return 0;`,
    ),
    ofOne(
      'log1p',
      'wide_log1p(wide_from(x))',
      `if (soft_is_zero(x) || x == ${INFINITE}) return x;
    if (x >= soft_negate(${ONE})) return x == soft_negate(${ONE}) ? soft_negate(${INFINITE}) : ${NOT_A_NUMBER};`,
    ),
    odd(
      'asinh',
      'wide_log1p(wide_add(size, wide_divide(square, wide_plus(wide_sqrt(wide_plus(square, 1)), 1))))',
      `${KEEP_INFINITY}\n    const wide_number square = wide_multiply(size, size);`,
    ),
    ofOne(
      'acosh',
      'wide_log1p(wide_add(excess, wide_sqrt(wide_multiply(excess, wide_plus(excess, 2)))))',
      `if (x < ${ONE} || x >= ${INFINITE}) return x == ${INFINITE} ? x : ${NOT_A_NUMBER};
    const wide_number excess = wide_plus(wide_from(x), -1);`,
    ),
    odd(
      'atanh',
      'wide_scale(wide_log1p(wide_divide(wide_scale(size, 1), wide_plus(wide_negate(size), 1))), -1)',
      `${UP_TO_ONE}\n    if (soft_fabs(x) == ${ONE}) return soft_copysign(${INFINITE}, x);`,
    ),
  ]
}

const POWERS = [
  odd(
    'cbrt',
    'wide_scale(wide_exp2(wide_divide(wide_log2(wide_scale(size, -3 * third)), wide_whole(3))), third)',
    `${KEEP_INFINITY}\n    const int third = wide_octave(size) / 3;`,
  ),
  `INLINE ulong soft_rsqrt(ulong x) { return soft_divide(${ONE}, soft_sqrt(x)); }`,
  `CALLED ulong soft_hypot(ulong a, ulong b) {
    if (soft_isinf(a) || soft_isinf(b)) return ${INFINITE};
    if (!soft_are_ordered(a, b)) return ${NOT_A_NUMBER};
    return wide_to_double(wide_sqrt(wide_add(wide_multiply(wide_size(a), wide_size(a)), wide_multiply(wide_size(b), wide_size(b)))));
  }`,
  `CALLED ulong soft_pow(ulong base, ulong exponent) {
    if (soft_is_zero(exponent) || base == ${ONE}) return ${ONE};
    if (!soft_are_ordered(base, exponent)) return ${NOT_A_NUMBER};
    const int isWhole = soft_trunc(exponent) == exponent;
    const ulong sign = isWhole && (soft_wrap_double(exponent) & 1) ? base : 0;
    if (soft_is_zero(base) || soft_isinf(base)) return soft_copysign(soft_isinf(base) == soft_signbit(exponent) ? 0 : ${INFINITE}, sign);
    if (soft_signbit(base) && !isWhole) return ${NOT_A_NUMBER};
    return soft_copysign(wide_to_double(wide_exp2(wide_multiply(wide_from(exponent), wide_log2(wide_size(base))))), sign);
  }`,
]

function angles(): string[] {
  const halfPi = pi() / 2n
  const perRadian = over(UNIT, halfPi)
  const words = Array.from({ length: 20 }, (_, index) =>
    hexOf(BigInt.asUintN(64, perRadian >> (FRACTION_BITS - 64n * BigInt(index)))),
  )
  const eighths = Array.from({ length: 9 }, (_, index) =>
    hexOf((index === 8 ? halfPi / 2n : inverseTangent(BigInt(index), 8n)) >> (FRACTION_BITS - 64n)),
  )
  const otherSide = 'wide_sqrt(wide_multiply(wide_plus(wide_negate(size), 1), wide_plus(size, 1)))'
  return [
    // The bits of 2/π, after a word of zeros.
    `constant ulong wide_quadrants_per_radian[] = {${words.join(', ')}};`,
    `INLINE ulong wide_quadrant_bits(int from) {
      return wide_quadrants_per_radian[from >> 6] << (from & 63) | wide_quadrants_per_radian[(from >> 6) + 1] >> 1 >> (63 - (from & 63));
    }`,
    // Payne and Hanek's reduction: what is left of a positive x after the nearest multiple of π/2, which is noted
    // modulo 4. The bits of 2/π that only give whole turns are skipped, and the 192 after them are enough.
    `CALLED wide_number wide_reduce_angle(ulong x, int *quadrant) {
      const int from = max(soft_exponent(x), -53) + 62;
      const ulong digits = soft_digits(x);
      const ulong part = digits * wide_quadrant_bits(from + 64);
      const ulong middle = part + mul_hi(digits, wide_quadrant_bits(from + 128));
      const ulong top = digits * wide_quadrant_bits(from) + mul_hi(digits, wide_quadrant_bits(from + 64)) + (middle < part);
      const ulong flip = top >> 61 & 1 ? ULONG_MAX : 0;
      const ulong high = (top << 2 | middle >> 62) ^ flip;
      const ulong low = (middle << 2) ^ flip;
      const int zeros = (int)clz(high);
      *quadrant = soft_exponent(x) < -53 ? 0 : (int)((top >> 62) - flip) & 3;
      if (soft_exponent(x) < -53) return wide_from(x);
      return wide_multiply(wide_of(flip != 0, high << zeros | low >> 1 >> (63 - zeros), -64 - zeros), ${wideLiteral(halfPi)});
    }`,
    series('wide_sine_series', 10, (power) => UNIT / factorial(2n * power + 1n)),
    series('wide_cosine_series', 11, (power) => UNIT / factorial(2n * power)),
    // The sine of the size of x, after so many more quarters of a turn.
    `CALLED wide_number wide_sine(ulong x, int quarters) {
      int quadrant;
      const wide_number rest = wide_reduce_angle(soft_fabs(x), &quadrant);
      const wide_number point = wide_negate(wide_multiply(rest, rest));
      wide_number sine;
      if ((quadrant + quarters) & 1) sine = wide_cosine_series(point);
      else sine = wide_multiply(rest, wide_sine_series(point));
      sine.isNegative ^= (quadrant + quarters) >> 1 & 1;
      return sine;
    }`,
    ofOne('sin', 'wide_sine(x, 2 * soft_signbit(x))', ONLY_FINITE),
    ofOne('cos', 'wide_sine(x, 1)', ONLY_FINITE),
    ofOne('tan', 'wide_divide(wide_sine(x, 2 * soft_signbit(x)), wide_sine(x, 1))', ONLY_FINITE),
    `constant ulong wide_angles_of_eighths[] = {${eighths.join(', ')}};`,
    // For a slope from 0 to 1: the angle of the nearest eighth, and the small angle from there.
    `CALLED wide_number wide_small_angle(wide_number slope) {
      const int eighths = wide_nearest(wide_scale(slope, 3));
      const wide_number near = wide_of(0, eighths, -3);
      const wide_number rest = wide_divide(wide_add(slope, wide_negate(near)), wide_plus(wide_multiply(slope, near), 1));
      const wide_number angle = wide_multiply(rest, wide_inverse_tangent_series(wide_negate(wide_multiply(rest, rest))));
      return wide_add(angle, wide_of(0, wide_angles_of_eighths[eighths], -64));
    }`,
    // The angle of a point whose coordinates have these sizes, and which may be left of the origin.
    `CALLED wide_number wide_angle(wide_number rise, wide_number run, int isLeft) {
      const int isSteep = rise.digits != 0 && wide_is_smaller(run, rise);
      wide_number slope;
      if (isSteep) slope = wide_divide(run, rise);
      else slope = wide_divide(rise, run);
      wide_number angle = wide_small_angle(slope);
      angle.isNegative = isSteep != isLeft;
      return wide_add(angle, wide_multiply(wide_whole(isSteep ? 1 : 2 * isLeft), ${wideLiteral(halfPi)}));
    }`,
    odd('atan', 'wide_angle(size, wide_whole(1), 0)'),
    odd('asin', `wide_angle(size, ${otherSide}, 0)`, UP_TO_ONE),
    ofOne(
      'acos',
      `wide_angle(${otherSide}, size, soft_signbit(x))`,
      `${UP_TO_ONE}\n    const wide_number size = wide_size(x);`,
    ),
    `CALLED ulong soft_atan2(ulong y, ulong x) {
      if (!soft_are_ordered(y, x)) return ${NOT_A_NUMBER};
      return soft_copysign(wide_to_double(wide_angle(wide_size(y), wide_size(x), soft_signbit(x))), y);
    }`,
  ]
}

function errorFunctions(): string[] {
  const nodes = Array.from({ length: 13 }, (_, index) => {
    const square = BigInt(index + 1) ** 2n
    const weight = wideLiteral(over(UNIT, exponential(square, 4n)))
    return `sum = wide_add(sum, wide_divide(${weight}, wide_add(square, wide_of(0, ${square}, -2))));`
  })
  return [
    series('wide_erf_series', 14, (power) => UNIT / (factorial(power) * (2n * power + 1n))),
    `CALLED wide_number wide_small_erf(wide_number x) {
      const wide_number sum = wide_erf_series(wide_negate(wide_multiply(x, x)));
      return wide_multiply(wide_multiply(x, sum), ${wideLiteral(over(2n * UNIT, squareRoot(pi())))});
    }`,
    // For x from 0.5 on: the trapezoid rule in steps of 0.5, with Chiarella and Reichel's term for the pole.
    `CALLED wide_number wide_large_erfc(wide_number x) {
      const wide_number square = wide_multiply(x, x);
      wide_number sum = wide_divide(wide_of(0, 1, -1), square);
      ${nodes.join('\n      ')}
      const wide_number area = wide_multiply(wide_multiply(x, sum), wide_multiply(wide_exp(wide_negate(square)), ${wideLiteral(over(UNIT, pi()))}));
      if (!wide_is_smaller(x, ${wideLiteral(2n * pi())})) return area;
      return wide_add(area, wide_divide(wide_whole(-2), wide_plus(wide_exp(wide_multiply(x, ${wideLiteral(4n * pi())})), -1)));
    }`,
    odd(
      'erf',
      'wide_plus(wide_negate(wide_large_erfc(size)), 1)',
      'if (wide_is_below(size, -1)) return wide_to_double(wide_small_erf(wide_from(x)));',
    ),
    ofOne(
      'erfc',
      'wide_plus(tail, 2 * soft_signbit(x))',
      `if (wide_is_below(wide_from(x), -1)) return wide_to_double(wide_plus(wide_negate(wide_small_erf(wide_from(x))), 1));
    wide_number tail = wide_large_erfc(wide_size(x));
    tail.isNegative = soft_signbit(x);`,
    ),
  ]
}

/** Computing the constants takes some milliseconds, which only a device without doubles has to spend. */
export function mathFunctions(): string[] {
  return [...exponentials(), ...logarithms(), ...POWERS, ...angles(), ...errorFunctions()]
}
