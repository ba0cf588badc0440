// Whole numbers of any size, NaN and the infinities, for a device without doubles. Results are rounded as doubles are.
//
// Such a number is a long: signed digits of at most 53 bits, above 10 bits of exponent. The exponent is 0 for a number
// below 2^53, and otherwise as small as it can be. With the exponent 1023, the digits 1 and -1 are infinite and 0 is NaN.

/** Each is the source of one function, which helpers.ts finds by its name. */
export const SOFT_HELPERS: readonly string[] = [
  'long soft_digits(long x) { return x >> 10; }',
  'int soft_exponent(long x) { return x & 1023; }',
  'ulong soft_size(long x) { return x < 0 ? 0 - (ulong)soft_digits(x) : (ulong)soft_digits(x); }',
  'int soft_is_special(long x) { return soft_exponent(x) == 1023; }',
  `long soft_pack(int isNegative, ulong size, int exponent) {
    const int excess = max(11 - (int)clz(size), -exponent);
    if (excess > 0) {
      const ulong rest = size & ((1UL << excess) - 1), middle = 1UL << (excess - 1);
      size = (size >> excess) + (rest > middle || (rest == middle && (size >> excess & 1)));
    } else size <<= -excess;
    exponent = size == 0 ? 0 : exponent + excess;
    if (size >> 53) size >>= 1, exponent++;
    if (exponent > 971) size = 1, exponent = 1023;
    return (long)((isNegative ? 0 - size : size) << 10) | exponent;
  }`,
  'long soft_from_ulong(ulong x) { return soft_pack(0, x, 0); }',
  'long soft_from_long(long x) { return soft_pack(x < 0, x < 0 ? 0 - (ulong)x : (ulong)x, 0); }',
  `long soft_from_float(float x) {
    if (!isfinite(x)) return (x > 0 ? 1024 : x < 0 ? -1024 : 0) | 1023;
    const int exponent = (int)(as_uint(x) >> 23 & 255) - 150;
    return exponent < 0 ? soft_from_long((long)x) : soft_pack(x < 0, (as_uint(x) & 0x7fffff) | 0x800000, exponent);
  }`,
  // A float that is NaN, infinite, zero or negative just if the number is.
  'float soft_to_kind(long x) { return (float)soft_digits(x) * (soft_is_special(x) ? INFINITY : 1.0f); }',
  'float soft_to_float(long x) { return soft_to_kind(x) * as_float((uint)(127 + min(soft_exponent(x), 127)) << 23); }',
  'ulong soft_low_bits(long x) { return soft_exponent(x) < 64 ? (ulong)soft_digits(x) << soft_exponent(x) : 0; }',
  'long soft_to_long(long x) { return (long)soft_low_bits(x); }',
  'int is_true_soft(long x) { return soft_digits(x) != 0; }',
  'int is_safe_soft(long x) { return soft_exponent(x) == 0; }',
  'long negate_soft(long x) { return -soft_digits(x) * 1024 | soft_exponent(x); }',
  'long abs_soft(long x) { return x < 0 ? negate_soft(x) : x; }',
  'long sign_soft(long x) { return soft_digits(x) == 0 ? x : x < 0 ? -1024 : 1024; }',
  // The sign of a - b, or NaN.
  `float compare_soft(long a, long b) {
    if (a == 1023 || b == 1023) return NAN;
    const int left = a < 0 ? -soft_exponent(a) : soft_exponent(a), right = b < 0 ? -soft_exponent(b) : soft_exponent(b);
    return left != right ? left - right : (a > b) - (a < b);
  }`,
  'long min_soft(long a, long b) { return a == 1023 || compare_soft(a, b) < 0 ? a : b; }',
  'long max_soft(long a, long b) { return a == 1023 || compare_soft(a, b) > 0 ? a : b; }',
  // The bits that the smaller number loses leave a 1 in its last place, so that a tie is told from what is just above one.
  `long add_soft(long a, long b) {
    if (soft_is_special(a) || soft_is_special(b)) return soft_from_float(soft_to_kind(a) + soft_to_kind(b));
    const long large = soft_exponent(a) > soft_exponent(b) ? a : b, small = large == a ? b : a;
    const int gap = soft_exponent(large) - soft_exponent(small), up = min(gap, 9), down = min(gap - up, 63);
    const long rest = soft_size(small) >> down | ((soft_size(small) & ((1UL << down) - 1)) != 0);
    const long sum = soft_digits(large) * (1L << up) + (small < 0 ? -rest : rest);
    return soft_pack(sum < 0, sum < 0 ? -sum : sum, soft_exponent(large) - up);
  }`,
  'long subtract_soft(long a, long b) { return add_soft(a, negate_soft(b)); }',
  `long multiply_soft(long a, long b) {
    if (soft_is_special(a) || soft_is_special(b)) return soft_from_float(soft_to_kind(a) * soft_to_kind(b));
    const ulong high = mul_hi(soft_size(a), soft_size(b)), low = soft_size(a) * soft_size(b);
    const int down = 64 - (int)clz(high);
    const ulong size = high == 0 ? low : high << (64 - down) | low >> down | (low << (64 - down) != 0);
    return soft_pack((a < 0) != (b < 0), size, soft_exponent(a) + soft_exponent(b) + down);
  }`,
  `long remainder_soft(long a, long b) {
    if (soft_is_special(a) || soft_digits(b) == 0) return 1023;
    if (soft_exponent(a) < soft_exponent(b)) return a;
    ulong rest = soft_size(a) % soft_size(b);
    for (int left = soft_exponent(a) - soft_exponent(b); left > 0; left -= 10) rest = (rest << min(left, 10)) % soft_size(b);
    return soft_pack(a < 0, rest, soft_exponent(b));
  }`,
  // The quotient is first rounded to 53 bits as a double is, and then down, up or towards 0 for a direction of -1, 1 or 0.
  `long soft_quotient(long a, long b, int direction) {
    if (soft_is_special(a) || soft_is_special(b) || a == 0 || b == 0) return soft_from_float(soft_to_kind(a) / soft_to_kind(b));
    const int isNegative = (a < 0) != (b < 0), raiseA = (int)clz(soft_size(a)) - 11, raiseB = (int)clz(soft_size(b)) - 11;
    const ulong divisor = soft_size(b) << raiseB;
    ulong rest = soft_size(a) << raiseA, size = 0;
    for (int turn = 0; turn < 6; turn++) {
      size = size << 10 | (rest << 10) / divisor;
      rest = (rest << 10) % divisor;
    }
    const long digits = soft_pack(0, size | (rest != 0), 0);
    const int exponent = soft_exponent(digits) + soft_exponent(a) - raiseA - soft_exponent(b) + raiseB - 60;
    if (exponent >= 0) return soft_pack(isNegative, soft_size(digits), exponent);
    const int down = min(-exponent, 63), isOutwards = direction == (isNegative ? -1 : 1);
    return soft_pack(isNegative, (soft_size(digits) >> down) + (isOutwards && soft_size(digits) << (64 - down) != 0), 0);
  }`,
  'long floor_quotient_soft(long a, long b) { return soft_quotient(a, b, -1); }',
  'long ceil_quotient_soft(long a, long b) { return soft_quotient(a, b, 1); }',
  'long trunc_quotient_soft(long a, long b) { return soft_quotient(a, b, 0); }',
  `long whole_power_soft(long base, int exponent) {
    long result = 1024;
    for (; exponent > 0; exponent >>= 1, base = multiply_soft(base, base)) if (exponent & 1) result = multiply_soft(result, base);
    return result;
  }`,
]
