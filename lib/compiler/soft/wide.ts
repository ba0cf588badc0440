// Numbers with 64 bits of digits and any exponent, in which math.ts computes before it rounds to a double.
//
// No function that gives such a number is forced inline, since Oclgrind cannot run what that leaves of a struct.
// Results are cut, not rounded, and there are no special values: an infinity is a number far above every double.

import { hexOf } from './arithmetic'
import { FRACTION_BITS } from './constants'

/** A positive constant of constants.ts, as an expression. Only its first `bits` digits are kept. */
export function wideLiteral(value: bigint, bits = 64): string {
  const excess = BigInt(value.toString(2).length - bits)
  return `wide_of(0, ${hexOf(value >> excess)}, ${excess - FRACTION_BITS})`
}

/**
 * The function that sums a power series at a point between -1 and 1. `coefficient` gives a positive constant, and the
 * series must fall so fast that Horner's rule only meets numbers from 0 to 2.
 */
export function series(name: string, count: number, coefficient: (power: bigint) => bigint): string {
  const fixed = (power: number): string => hexOf(coefficient(BigInt(power)) >> (FRACTION_BITS - 63n))
  const steps = Array.from(
    { length: count - 1 },
    (_, index) => `sum = ${fixed(count - 2 - index)} + ((mul_hi(sum, point) ^ flip) - flip);`,
  )
  return `CALLED wide_number ${name}(wide_number x) {
    const ulong point = wide_fixed(x, 64);
    const ulong flip = x.isNegative ? ULONG_MAX : 0;
    ulong sum = ${fixed(count - 1)};
    ${steps.join('\n    ')}
    return wide_of(0, sum, -63);
  }`
}

export const WIDE: readonly string[] = [
  // The size is digits * 2^exponent. The highest bit of the digits is 1, and 0 has an exponent below all others.
  'typedef struct { ulong digits; int exponent; int isNegative; } wide_number;',
  `CALLED wide_number wide_of(int isNegative, ulong digits, int exponent) {
    wide_number x;
    x.digits = digits << clz(digits);
    x.exponent = digits == 0 ? -100000 : exponent - (int)clz(digits);
    x.isNegative = isNegative;
    return x;
  }`,
  'CALLED wide_number wide_whole(int x) { return wide_of(x < 0, (ulong)max(x, -x), 0); }',
  `CALLED wide_number wide_from(ulong x) {
    return wide_of(soft_signbit(x), soft_digits(x), soft_isfinite(x) ? soft_exponent(x) : 5000);
  }`,
  'CALLED wide_number wide_size(ulong x) { return wide_from(soft_fabs(x)); }',
  'INLINE ulong wide_to_double(wide_number x) { return soft_nearest(x.isNegative, x.digits, x.exponent); }',
  // The size times 2^bits, which must be below 2^64.
  'INLINE ulong wide_fixed(wide_number x, int bits) { return x.exponent + bits <= -64 ? 0 : x.digits >> -(x.exponent + bits); }',
  // Whether the size is below 2^exponent.
  'INLINE int wide_is_below(wide_number x, int exponent) { return x.exponent + 64 <= exponent; }',
  `INLINE int wide_is_smaller(wide_number a, wide_number b) {
    return a.exponent < b.exponent || (a.exponent == b.exponent && a.digits < b.digits);
  }`,
  `INLINE int wide_nearest(wide_number x) {
    const int size = (int)(wide_fixed(x, 1) + 1) >> 1;
    return x.isNegative ? -size : size;
  }`,
  // Rusticl 22.3 does not copy a struct that is passed by value, so no function changes such a parameter.
  'CALLED wide_number wide_negate(wide_number x) { return (wide_number){x.digits, x.exponent, !x.isNegative}; }',
  'CALLED wide_number wide_scale(wide_number x, int exponent) { return (wide_number){x.digits, x.exponent + exponent, x.isNegative}; }',
  `CALLED wide_number wide_add(wide_number a, wide_number b) {
    const int exponent = max(a.exponent, b.exponent);
    const ulong left = wide_fixed(a, -exponent);
    const ulong right = wide_fixed(b, -exponent);
    if (a.isNegative != b.isNegative) return wide_of(a.isNegative != (left < right), max(left, right) - min(left, right), exponent);
    const int carry = left + right < left;
    return wide_of(a.isNegative, (left + right) >> carry | (ulong)carry << 63, exponent + carry);
  }`,
  'CALLED wide_number wide_plus(wide_number a, int b) { return wide_add(a, wide_whole(b)); }',
  `CALLED wide_number wide_multiply(wide_number a, wide_number b) {
    const ulong high = mul_hi(a.digits, b.digits);
    const int room = high >> 63 == 0;
    return wide_of(a.isNegative != b.isNegative, high << room | ((a.digits * b.digits) >> 63 & room), a.exponent + b.exponent + 64 - room);
  }`,
  // The estimate is a few units too low, and what is left of the dividend says how many.
  `CALLED wide_number wide_divide(wide_number a, wide_number b) {
    const ulong reciprocal = soft_reciprocal(b.digits | 1UL << 63);
    const ulong estimate = mul_hi(a.digits, reciprocal);
    const ulong product = estimate * b.digits;
    const ulong high = (a.digits >> 1) - mul_hi(estimate, b.digits) - (a.digits << 63 < product);
    const ulong rest = high << 56 | ((a.digits << 63) - product) >> 8;
    return wide_of(a.isNegative != b.isNegative, estimate + (mul_hi(rest, reciprocal) >> 55), a.exponent - b.exponent - 63);
  }`,
  `CALLED wide_number wide_sqrt(wide_number x) {
    const int isOdd = x.exponent & 1;
    return wide_of(0, x.digits == 0 ? 0 : soft_root_estimate(x.digits >> isOdd), (x.exponent + isOdd - 60) / 2);
  }`,
]
