// Bigints that no integer type of OpenCL C holds.
//
// Such a bigint is a ulong4: 192 bits in two's complement, lowest word first, and a word that says whether it has ever
// outgrown 190 bits. After that only its low bits are right, and `big_fits` is false for all that is computed from it.

const bitwise = (name: string, operator: string): string =>
  `ulong4 big_${name}(ulong4 a, ulong4 b) { return (ulong4)(a.x ${operator} b.x, a.y ${operator} b.y, a.z ${operator} b.z, a.w | b.w); }`

const division = (name: string, size: string, isNegative: string): string => `ulong4 big_${name}(ulong4 a, ulong4 b) {
    const ulong4 dividend = big_is_exact(a) ? big_size(a) : big_from_ulong(0);
    const ulong divisor = max(big_size(b).x, 1UL);
    const ulong4 result = big_from_ulong(${size});
    return ${isNegative} ? big_negate(result) : result;
  }`

export const BIGINTS: readonly string[] = [
  'ulong4 big_from_ulong(ulong x) { return (ulong4)(x, 0, 0, 0); }',
  'ulong4 big_from_long(long x) { return (ulong4)((ulong)x, (ulong)(x >> 63), (ulong)(x >> 63), 0); }',
  // From the bits of a double that is whole.
  `ulong4 big_from_bits(ulong bits) {
    const int field = bits >> 52 & 2047;
    const ulong4 size = big_shift(big_from_ulong(field == 0 ? 0 : (bits & 0xfffffffffffffUL) | 1UL << 52), field - 1075);
    return bits >> 63 ? big_negate(size) : size;
  }`,
  'ulong big_low(ulong4 x) { return x.x; }',
  'int big_is_negative(ulong4 x) { return (long)x.z < 0; }',
  // Whether it is from -2^63 to 2^64 - 1.
  'int big_fits(ulong4 x) { return !x.w && x.y == x.z && (x.y == 0 || (x.y == ULONG_MAX && (long)x.x < 0)); }',
  'int big_is_exact(ulong4 x) { return !x.w; }',
  'ulong4 big_size(ulong4 x) { return big_is_negative(x) ? big_negate(x) : x; }',
  // The number of bits beside the sign.
  `int big_length(ulong4 given) {
    const ulong4 x = big_is_negative(given) ? ~given : given;
    return x.z ? 192 - (int)clz(x.z) : x.y ? 128 - (int)clz(x.y) : 64 - (int)clz(x.x);
  }`,
  // For two that fit.
  'int big_compare(ulong4 a, ulong4 b) { return a.y != b.y ? (int)(a.y - b.y) : (a.x > b.x) - (a.x < b.x); }',
  // A mask that is exact and not negative removes the bits that the other operand has lost.
  `ulong4 big_and(ulong4 a, ulong4 b) {
    const int isMasked = (!a.w && !big_is_negative(a)) || (!b.w && !big_is_negative(b));
    return (ulong4)(a.x & b.x, a.y & b.y, a.z & b.z, isMasked ? 0 : a.w | b.w);
  }`,
  bitwise('or', '|'),
  bitwise('xor', '^'),
  `ulong4 big_add(ulong4 a, ulong4 b) {
    const ulong low = a.x + b.x;
    const ulong part = a.y + b.y;
    const ulong middle = part + (low < a.x);
    const ulong high = a.z + b.z + (part < a.y) + (middle < part);
    return (ulong4)(low, middle, high, a.w | b.w | (high + (1UL << 62)) >> 63);
  }`,
  'ulong4 big_negate(ulong4 x) { return big_add((ulong4)(~x.x, ~x.y, ~x.z, x.w), big_from_ulong(1)); }',
  'ulong4 big_subtract(ulong4 a, ulong4 b) { return big_add(a, big_negate(b)); }',
  `ulong4 big_multiply(ulong4 a, ulong4 b) {
    const ulong first = mul_hi(a.x, b.x);
    const ulong second = first + a.x * b.y;
    const ulong middle = second + a.y * b.x;
    const ulong carries = mul_hi(a.x, b.y) + mul_hi(a.y, b.x) + (second < first) + (middle < second);
    const ulong high = a.x * b.z + a.y * b.y + a.z * b.x + carries;
    return (ulong4)(a.x * b.x, middle, high, a.w | b.w | (big_length(a) + big_length(b) > 189));
  }`,
  `ulong4 big_power(ulong4 base, ulong exponent) {
    ulong4 result = big_from_ulong(1);
    for (; exponent > 0; exponent >>= 1, base = big_multiply(base, base)) if (exponent & 1) result = big_multiply(result, base);
    return result;
  }`,
  // The word at any place, with zeros below the first and the sign above the last.
  `ulong big_word(ulong4 x, int place) {
    return place < 0 ? 0 : place == 0 ? x.x : place == 1 ? x.y : place == 2 ? x.z : (ulong)((long)x.z >> 63);
  }`,
  `ulong big_bits_from(ulong4 x, int first) {
    return big_word(x, first >> 6) >> (first & 63) | big_word(x, (first >> 6) + 1) << 1 << (63 - (first & 63));
  }`,
  // To the left, or for a negative count to the right.
  `ulong4 big_shift(ulong4 x, int count) {
    const int outgrows = (x.x | x.y | x.z) != 0 && big_length(x) + count > 189;
    return (ulong4)(big_bits_from(x, -count), big_bits_from(x, 64 - count), big_bits_from(x, 128 - count), x.w | outgrows);
  }`,
  // A count that fits, but no further from 0 than makes a difference.
  `int big_count(ulong4 count) {
    const int size = (int)min(big_size(count).x, 256UL);
    return big_is_negative(count) ? -size : size;
  }`,
  // One step of Knuth's long division: (rest * 2^32 + digit) % divisor, where the divisor's highest bit is 1.
  `ulong big_remainder_step(ulong rest, ulong digit, ulong divisor) {
    const ulong estimate = min(rest / (divisor >> 32), 0xffffffffUL);
    ulong low = rest << 32 | digit;
    long high = (long)((rest >> 32) - mul_hi(estimate, divisor) - (low < estimate * divisor));
    low -= estimate * divisor;
    if (high < 0) low += divisor, high += low < divisor;
    return high < 0 ? low + divisor : low;
  }`,
  // (high * 2^64 + low) % divisor, where high is below the divisor.
  `ulong big_remainder_of_two(ulong high, ulong low, ulong divisor) {
    if (high == 0) return low % divisor;
    const int zeros = (int)clz(divisor);
    const ulong rest = big_remainder_step(high << zeros | low >> 1 >> (63 - zeros), low << zeros >> 32, divisor << zeros);
    return big_remainder_step(rest, low << zeros & 0xffffffffUL, divisor << zeros) >> zeros;
  }`,
  // A divisor of 0 and a dividend that has outgrown its bits have been reported. The result only has to stay in its range.
  division('quotient', 'dividend.x / divisor', 'big_is_negative(a) != big_is_negative(b)'),
  division(
    'remainder',
    'big_remainder_of_two(big_remainder_of_two(dividend.z ? dividend.z % divisor : 0, dividend.y, divisor), dividend.x, divisor)',
    'big_is_negative(a)',
  ),
]
