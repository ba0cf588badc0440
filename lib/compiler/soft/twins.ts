// The twins in software of the helpers in ../helpers that take doubles, and of OpenCL's functions that are simple formulas.

import { NOT_A_NUMBER, ONE, softLiteral } from './arithmetic'

const HALF = softLiteral(0.5)

/** OpenCL has no atomic addition of floats, so this tries again until no other work-item has come in between. */
function atomicAddition(space: string, isDouble: boolean): string {
  const [name, element, bits, atomic] = isDouble
    ? ['double', 'ulong', 'ulong', 'atom']
    : ['float', 'float', 'uint', 'atomic']
  const sum = isDouble
    ? 'soft_add(expected, value)'
    : 'as_uint(soft_to_float(soft_add(soft_from_float(as_float(expected)), value)))'
  return `INLINE ${element} soft_add_double_to_${space}_${name}(${space} ${element} *place, ulong value) {
    volatile ${space} ${bits} *bits = (volatile ${space} ${bits} *)place;
    ${bits} expected, found = ${atomic}_add(bits, (${bits})0);
    do {
      expected = found;
      found = ${atomic}_cmpxchg(bits, expected, ${sum});
    } while (found != expected);
    return as_${element}(found);
  }`
}

const squaring = (bit: number): string => `
    if (exponent >> ${bit} & 1) result = soft_multiply(result, base);
    base = soft_multiply(base, base);`

export const TWINS: readonly string[] = [
  'INLINE int soft_is_whole_double(ulong x) { return soft_isfinite(x) & (soft_trunc(x) == x); }',
  'INLINE int soft_is_safe_double(ulong x) { return (soft_exponent(x) <= 0) & (soft_trunc(x) == x); }',
  'INLINE ulong soft_square_double(ulong x) { return soft_multiply(x, x); }',
  ...['trunc', 'log2', 'log10', 'cbrt'].map(
    (name) => `INLINE ulong soft_${name}_double(ulong x) { return soft_${name}(x); }`,
  ),
  `INLINE ulong soft_min_double(ulong a, ulong b) {
    return soft_less(a, b) | soft_isnan(a) | (soft_equal(a, b) & soft_signbit(a)) ? a : b;
  }`,
  `INLINE ulong soft_max_double(ulong a, ulong b) {
    return soft_less(b, a) | soft_isnan(a) | (soft_equal(a, b) & soft_signbit(b)) ? a : b;
  }`,
  `INLINE ulong soft_round_double(ulong x) {
    const ulong above = soft_ceil(x);
    return soft_less(x, soft_subtract(above, ${HALF})) ? soft_floor(x) : above;
  }`,
  'INLINE ulong soft_hypot_double(ulong a, ulong b) { return soft_hypot(a, b); }',
  `INLINE ulong soft_sign_double(ulong x) { return soft_isnan(x) | soft_is_zero(x) ? x : soft_copysign(${ONE}, x); }`,
  `INLINE ulong soft_clamp_double(ulong x, ulong least, ulong most) {
    const ulong raised = soft_less(x, least) ? least : x;
    return soft_less(most, raised) ? most : raised;
  }`,
  'INLINE ulong soft_key_double(ulong x) { return soft_isnan(x) ? ULONG_MAX : x ^ ((0 - (x >> 63)) | 1UL << 63); }',
  // Only a result below 2^53 is used, and past the exponent 63 only -1, 0 and 1 have one.
  `CALLED ulong soft_raise_double(ulong base, ulong exponent) {
    ulong result = ${ONE};
    exponent = exponent < 64 ? exponent : 62 | exponent;${[0, 1, 2, 3, 4, 5].map(squaring).join('')}
    return result;
  }`,
  `INLINE ulong soft_power_double(ulong base, ulong exponent) {
    return soft_isnan(exponent) || (soft_fabs(base) == ${ONE} && soft_isinf(exponent)) ? ${NOT_A_NUMBER} : soft_pow(base, exponent);
  }`,
  `INLINE int soft_in_range_double(long *failure, int check, ulong index, long length) {
    const int isInRange = soft_is_safe_double(index) && soft_wrap_double(index) < (ulong)length;
    return note_check(failure, isInRange, 4 * check + 2, (long)index, length);
  }`,
  ...['global', 'local'].flatMap((space) => [atomicAddition(space, false), atomicAddition(space, true)]),
  'INLINE ulong soft_pown(ulong base, int exponent) { return soft_pow(base, soft_from_long(exponent)); }',
  `INLINE ulong soft_powr(ulong base, ulong exponent) { return soft_less(base, 0) ? ${NOT_A_NUMBER} : soft_pow(soft_fabs(base), exponent); }`,
  'INLINE ulong soft_fdim(ulong a, ulong b) { return soft_at_most(a, b) ? 0 : soft_subtract(a, b); }',
  `INLINE ulong soft_step(ulong edge, ulong x) { return soft_less(x, edge) ? 0 : ${ONE}; }`,
  'INLINE ulong soft_mix(ulong a, ulong b, ulong share) { return soft_add(a, soft_multiply(soft_subtract(b, a), share)); }',
  `INLINE ulong soft_degrees(ulong x) { return soft_multiply(x, ${softLiteral(180 / Math.PI)}); }`,
  `INLINE ulong soft_radians(ulong x) { return soft_multiply(x, ${softLiteral(Math.PI / 180)}); }`,
]
