// IEEE 754's operations on doubles, in integers. A double is the `ulong` of its bits, and each result is the one that
// hardware gives.
//
// No function here has a loop, because llvmpipe allows a work-item only 65,535 turns in all of its loops together.

const SIGN = '0x8000000000000000UL'
export const INFINITE = '0x7ff0000000000000UL'
export const NOT_A_NUMBER = '0x7ff8000000000000UL'

const scratch = new DataView(new ArrayBuffer(8))

export function bitsOf(value: number): bigint {
  scratch.setFloat64(0, value)
  return scratch.getBigUint64(0)
}

export const hexOf = (word: bigint): string => `0x${word.toString(16)}UL`

/** The literal of a double in software. */
export const softLiteral = (value: number): string => hexOf(bitsOf(value))

export const ONE = softLiteral(1)

const SIGNS_AND_KINDS = [
  `INLINE ulong soft_negate(ulong x) { return x ^ ${SIGN}; }`,
  `INLINE ulong soft_fabs(ulong x) { return x & ~${SIGN}; }`,
  `INLINE ulong soft_copysign(ulong x, ulong sign) { return soft_fabs(x) | (sign & ${SIGN}); }`,
  'INLINE int soft_signbit(ulong x) { return x >> 63; }',
  'INLINE int soft_field(ulong x) { return x >> 52 & 2047; }',
  'INLINE int soft_is_zero(ulong x) { return soft_fabs(x) == 0; }',
  `INLINE int soft_isnan(ulong x) { return soft_fabs(x) > ${INFINITE}; }`,
  `INLINE int soft_isinf(ulong x) { return soft_fabs(x) == ${INFINITE}; }`,
  'INLINE int soft_isfinite(ulong x) { return soft_field(x) != 2047; }',
  'INLINE int soft_isnormal(ulong x) { return soft_isfinite(x) & (soft_field(x) != 0); }',
]

const COMPARISONS = [
  // Both zeros have the rank 0.
  'INLINE long soft_rank(ulong x) { return soft_signbit(x) ? -(long)soft_fabs(x) : (long)x; }',
  'INLINE int soft_are_ordered(ulong a, ulong b) { return !soft_isnan(a) & !soft_isnan(b); }',
  'INLINE int soft_less(ulong a, ulong b) { return soft_are_ordered(a, b) & (soft_rank(a) < soft_rank(b)); }',
  'INLINE int soft_at_most(ulong a, ulong b) { return soft_are_ordered(a, b) & (soft_rank(a) <= soft_rank(b)); }',
  'INLINE int soft_equal(ulong a, ulong b) { return soft_are_ordered(a, b) & (soft_rank(a) == soft_rank(b)); }',
  'INLINE ulong soft_fmin(ulong a, ulong b) { return soft_less(b, a) | soft_isnan(a) ? b : a; }',
  'INLINE ulong soft_fmax(ulong a, ulong b) { return soft_less(a, b) | soft_isnan(a) ? b : a; }',
]

// The size of a finite double is soft_digits(x) * 2^soft_exponent(x).
const PARTS = [
  'INLINE ulong soft_digits(ulong x) { return (x & 0xfffffffffffffUL) | (ulong)(soft_field(x) != 0) << 52; }',
  'INLINE int soft_exponent(ulong x) { return max(soft_field(x), 1) - 1075; }',
  // The digits with their first 1 in the highest bit, and the exponent that goes with those.
  'INLINE ulong soft_top_digits(ulong x) { return soft_digits(x) << clz(soft_digits(x)); }',
  'INLINE int soft_top_exponent(ulong x) { return soft_exponent(x) - (int)clz(soft_digits(x)); }',
  // The bits that are shifted out leave a 1 in the last place, which tells a tie from what is just above one.
  `INLINE ulong soft_shift_down(ulong digits, int count) {
    const int step = min(count, 63);
    return digits >> step | ((digits & ((1UL << step) - 1)) != 0);
  }`,
  // The double that is nearest to digits * 2^exponent. A carry out of the digits raises the exponent by itself.
  `INLINE ulong soft_nearest(int isNegative, ulong digits, int exponent) {
    const int zeros = (int)clz(digits);
    const int field = exponent - zeros + 1086;
    const ulong aligned = soft_shift_down(digits << zeros, max(1 - field, 0));
    const ulong down = ((ulong)max(field - 1, 0) << 52) + (aligned >> 11);
    const ulong size = down + ((aligned & 2047) + (down & 1) > 1024);
    return (ulong)isNegative << 63 | (digits == 0 ? 0 : field > 2046 ? ${INFINITE} : size);
  }`,
]

const CONVERSIONS = [
  'INLINE ulong soft_from_ulong(ulong x) { return soft_nearest(0, x, 0); }',
  // Rusticl 22.3 gets `x < 0` wrong for a widened int, and Oclgrind cannot run the usual forms of an absolute value.
  'INLINE ulong soft_from_long(long x) { return soft_nearest((int)((ulong)x >> 63), min((ulong)x, 0 - (ulong)x), 0); }',
  `INLINE ulong soft_from_float(float x) {
    const uint bits = as_uint(x);
    const int field = bits >> 23 & 255;
    const uint digits = (bits & 0x7fffff) | (uint)(field != 0) << 23;
    const int zeros = (int)clz(digits) - 8;
    const ulong size = ((ulong)(field == 255 ? 2046 : max(field, 1) - zeros + 895) << 52) + ((ulong)digits << (29 + zeros));
    return (ulong)(bits >> 31) << 63 | (digits == 0 ? 0 : size);
  }`,
  `INLINE float soft_to_float(ulong x) {
    const int field = soft_field(x) - 896;
    const ulong aligned = soft_shift_down(soft_digits(x), 27 + max(1 - field, 0));
    const uint down = ((uint)max(field - 1, 0) << 23) + (uint)(aligned >> 2);
    const uint size = soft_isnan(x) ? 0x7fc00000u : field > 254 ? 0x7f800000u : down + ((aligned & 3) + (down & 1) > 2);
    return as_float((uint)soft_signbit(x) << 31 | size);
  }`,
  // The whole part modulo 2^64, which is 0 for NaN and the infinities.
  `INLINE ulong soft_wrap_double(ulong x) {
    const int exponent = soft_exponent(x);
    const ulong whole = exponent >= 64 || exponent <= -64 ? 0 : exponent >= 0 ? soft_digits(x) << exponent : soft_digits(x) >> -exponent;
    return soft_signbit(x) ? 0 - whole : whole;
  }`,
  `INLINE long soft_saturate_long(ulong x) {
    return soft_isnan(x) ? 0 : soft_field(x) < 1086 ? (long)soft_wrap_double(x) : soft_signbit(x) ? LONG_MIN : LONG_MAX;
  }`,
  `INLINE ulong soft_saturate_ulong(ulong x) {
    return soft_isnan(x) | soft_signbit(x) ? 0 : soft_field(x) < 1087 ? soft_wrap_double(x) : ULONG_MAX;
  }`,
  // Cutting to a float's digits leaves a 1 for the rest, so that the number is not rounded twice.
  `INLINE float soft_halve_double(ulong x) {
    return halve_float(soft_to_float(soft_shift_down(x, 29) << 29));
  }`,
]

const ROUNDINGS = [
  `INLINE ulong soft_trunc(ulong x) {
    const int exponent = soft_exponent(x);
    return exponent >= 0 ? x : exponent < -52 ? x & ${SIGN} : x >> -exponent << -exponent;
  }`,
  `INLINE ulong soft_outwards(ulong x) {
    const ulong whole = soft_trunc(x);
    return whole == x ? x : soft_is_zero(whole) ? whole | ${ONE} : whole + (1UL << -soft_exponent(x));
  }`,
  'INLINE ulong soft_floor(ulong x) { return soft_signbit(x) ? soft_outwards(x) : soft_trunc(x); }',
  'INLINE ulong soft_ceil(ulong x) { return soft_signbit(x) ? soft_trunc(x) : soft_outwards(x); }',
  `INLINE ulong soft_round(ulong x) {
    return soft_trunc(soft_add(x, soft_copysign(${softLiteral(0.5 - 2 ** -54)}, x)));
  }`,
  `INLINE ulong soft_rint(ulong x) {
    const ulong large = ${softLiteral(2 ** 52)};
    return soft_exponent(x) >= 0 ? x : soft_copysign(soft_subtract(soft_add(soft_fabs(x), large), large), x);
  }`,
]

/** One step of Newton's method for the reciprocal, and for the reciprocal of the square root. */
const RECIPROCAL_STEP = `estimate += mul_hi(estimate, (~${SIGN} - mul_hi(digits, estimate)) << 1);`
const ROOT_STEP =
  'estimate += mul_hi((long)estimate, (long)(((1UL << 60) - mul_hi(digits, mul_hi(estimate << 1, estimate << 1))) << 3));'

// Each estimate begins a little too low, by more than OpenCL allows a float's division or root to be off.
const ESTIMATES = [
  // A few units below 2^127 / digits, for digits from 2^63 on.
  `INLINE ulong soft_reciprocal(ulong digits) {
    ulong estimate = (ulong)(uint)(0x1.ffffep54f / (float)((uint)(digits >> 40) + 1)) << 32;
    ${RECIPROCAL_STEP}
    ${RECIPROCAL_STEP}
    return estimate;
  }`,
  // The root of digits * 2^60 with about 58 right bits, for digits from 2^62 on.
  `INLINE ulong soft_root_estimate(ulong digits) {
    ulong estimate = (ulong)(uint)(0x1.ffffep41f * rsqrt((float)((uint)(digits >> 40) + 1))) << 31;
    ${ROOT_STEP}
    ${ROOT_STEP}
    return mul_hi(digits, estimate << 1);
  }`,
]

const squaring = (bit: number): string => `
      factor = soft_product_modulo(factor, factor, divisor, reciprocal) << (gap >> ${bit} & 1);
      factor -= factor >= divisor ? divisor : 0;`

const OPERATIONS = [
  `CALLED ulong soft_add(ulong a, ulong b) {
    const ulong large = soft_fabs(a) >= soft_fabs(b) ? a : b;
    const ulong small = a ^ b ^ large;
    if (!soft_isfinite(large)) return small == soft_negate(large) ? ${NOT_A_NUMBER} : large;
    const ulong digits = soft_digits(large) << 10;
    const ulong other = soft_shift_down(soft_digits(small) << 10, soft_exponent(large) - soft_exponent(small));
    const ulong sum = soft_signbit(a ^ b) ? digits - other : digits + other;
    return soft_nearest(soft_signbit(sum == 0 ? a & b : large), sum, soft_exponent(large) - 10);
  }`,
  'INLINE ulong soft_subtract(ulong a, ulong b) { return soft_add(a, soft_negate(b)); }',
  `CALLED ulong soft_multiply(ulong a, ulong b) {
    if (!soft_isfinite(a) || !soft_isfinite(b)) {
      return soft_are_ordered(a, b) && !soft_is_zero(a) && !soft_is_zero(b) ? soft_copysign(${INFINITE}, a ^ b) : ${NOT_A_NUMBER};
    }
    const ulong left = soft_top_digits(a);
    const ulong right = soft_top_digits(b);
    return soft_nearest(soft_signbit(a ^ b), mul_hi(left, right) | (left * right != 0), soft_top_exponent(a) + soft_top_exponent(b) + 64);
  }`,
  // The estimate of the quotient's 56 bits is right or 1 too low, which the remainder tells.
  `CALLED ulong soft_divide(ulong a, ulong b) {
    if (!soft_are_ordered(a, b) || (soft_fabs(a) == soft_fabs(b) && (soft_isinf(a) || soft_is_zero(a)))) return ${NOT_A_NUMBER};
    if (soft_isinf(a) || soft_is_zero(b)) return soft_copysign(${INFINITE}, a ^ b);
    if (soft_is_zero(a) || soft_isinf(b)) return soft_copysign(0, a ^ b);
    const ulong divisor = soft_top_digits(b) >> 11;
    const ulong estimate = mul_hi(soft_top_digits(a), soft_reciprocal(divisor << 11)) >> 8;
    const ulong rest = (soft_top_digits(a) << 44) - estimate * divisor;
    const ulong digits = (estimate + (rest >= divisor)) << 1 | (rest != 0 && rest != divisor);
    return soft_nearest(soft_signbit(a ^ b), digits, soft_top_exponent(a) - soft_top_exponent(b) - 56);
  }`,
  // The estimate of the root's 55 bits is at most 1 off, which the remainder tells.
  `CALLED ulong soft_sqrt(ulong x) {
    if (soft_is_zero(x) || x == ${INFINITE}) return x;
    if (x > ${INFINITE}) return ${NOT_A_NUMBER};
    const int isOdd = soft_top_exponent(x) & 1;
    const ulong digits = soft_top_digits(x) >> isOdd;
    ulong root = soft_root_estimate(digits) >> 7;
    const long rest = (long)((digits << 46) - root * root);
    root += (rest > (long)(2 * root)) - (rest < 0);
    return soft_nearest(0, root << 1 | (root * root != digits << 46), (soft_top_exponent(x) + isOdd - 48) / 2);
  }`,
  // For factors below a divisor of 53 bits, whose reciprocal is given.
  `INLINE ulong soft_product_modulo(ulong a, ulong b, ulong divisor, ulong reciprocal) {
    const ulong rest = a * b - (mul_hi(mul_hi(a << 11, b << 11), reciprocal) >> 10) * divisor;
    return rest >= divisor ? rest - divisor : rest;
  }`,
  // The dividend is its digits times 2^gap, and a large power of two is taken modulo the divisor by squaring.
  `CALLED ulong soft_fmod(ulong a, ulong b) {
    if (!soft_isfinite(a) || soft_isnan(b) || soft_is_zero(b)) return ${NOT_A_NUMBER};
    if (soft_fabs(a) < soft_fabs(b)) return a;
    const int gap = soft_top_exponent(a) - soft_top_exponent(b);
    const ulong digits = soft_top_digits(a) >> 11;
    const ulong divisor = soft_top_digits(b) >> 11;
    const ulong reciprocal = soft_reciprocal(divisor << 11);
    ulong factor = 1UL << (gap < 52 ? gap : gap >> 6);
    if (gap >= 52) {${[5, 4, 3, 2, 1, 0].map(squaring).join('')}
    }
    const ulong rest = soft_product_modulo(digits >= divisor ? digits - divisor : digits, factor, divisor, reciprocal);
    return soft_nearest(soft_signbit(a), rest, soft_top_exponent(b) + 11);
  }`,
  `INLINE ulong soft_ldexp(ulong x, int exponent) {
    return soft_isfinite(x) ? soft_nearest(soft_signbit(x), soft_digits(x), soft_exponent(x) + clamp(exponent, -4096, 4096)) : x;
  }`,
]

export const ARITHMETIC: readonly string[] = [
  ...SIGNS_AND_KINDS,
  ...COMPARISONS,
  ...PARTS,
  ...CONVERSIONS,
  ...ROUNDINGS,
  ...ESTIMATES,
  ...OPERATIONS,
]
