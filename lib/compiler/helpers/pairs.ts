// Arithmetic on pairs of floats, in which a GPU adds `Float32Array` elements. Most GPUs are slow at doubles or lack them.
//
// A pair is a `float4` whose value is (x + y) * 2^z. `x` is a float's worth of digits, `y` collects the rounding errors
// of `x`, and the exponent `z` is 0 unless a term was too large or too small for that. So a pair has about 48 significant
// bits, and neither overflows nor underflows. Once `x` is infinite or NaN, `y` means nothing.

export const PAIRS: readonly string[] = [
  // The least power is not 0, so that scaling an infinity never makes NaN.
  `float pair_power(int exponent) { return as_float((clamp(exponent, -126, 126) + 127) << 23); }`,
  // The exponent of a float, rounded toward 0 to a multiple of 16, so that a float holds large sums of these exactly.
  `int pair_exponent(float v) { return ((int)(as_uint(v) >> 23 & 255) - 127) / 16 * 16 - (isinf(v) || isnan(v) ? 128 : 0); }`,
  `float4 pair_of(float v) {
    return fabs(v) < 0x1p60f ? (float4)(v, 0, 0, 0) : (float4)(v * 0x1p-68f, 0, 68, 0);
  }`,
  // The same value with all the digits that fit in x, so that y is below the last of them.
  `float4 pair_tidy(float4 a) {
    const float sum = a.x + a.y, part = sum - a.x;
    return isfinite(sum) ? (float4)(sum, (a.x - (sum - part)) + (a.y - part), a.z, 0) : (float4)(a.x, 0, a.z, 0);
  }`,
  // Knuth's two-sum finds the rounding error of an addition exactly.
  `float4 pair_add(float4 a, float4 b) {
    if (a.z != b.z) {
      const float top = a.x == 0 && a.y == 0 ? b.z : b.x == 0 && b.y == 0 ? a.z : fmax(a.z, b.z);
      a.xy *= pair_power((int)(a.z - top));
      b.xy *= pair_power((int)(b.z - top));
      a.z = top;
    }
    const float sum = a.x + b.x, part = sum - a.x;
    return (float4)(sum, (a.y + b.y) + ((a.x - (sum - part)) + (b.x - part)), a.z, 0);
  }`,
  // The exact product of two floats.
  `float4 pair_product(float a, float b) {
    float exponent = 0;
    if (!(fabs(a * b) > 0x1p-60f && fabs(a * b) < 0x1p60f) && a != 0 && b != 0) {
      const int first = pair_exponent(a), second = pair_exponent(b);
      a *= pair_power(-first);
      b *= pair_power(-second);
      exponent = first + second;
    }
    const float product = a * b;
    return (float4)(product, fma(a, b, -product), exponent, 0);
  }`,
  `float4 pair_multiply(float4 a, float4 b) {
    const int first = pair_exponent(a.x), second = pair_exponent(b.x);
    const float2 u = a.xy * pair_power(-first), v = b.xy * pair_power(-second);
    const float product = u.x * v.x, error = fma(u.x, v.x, -product) + (u.x * v.y + u.y * v.x);
    // Adding an error of 0 would lose the sign of a product of -0.
    const float4 whole = (float4)(product, error, a.z + b.z + (first + second), 0);
    return product == 0 ? whole : pair_tidy(whole);
  }`,
  // The remainder's own quotient gives only the last digits, and so need not be rounded correctly.
  `float4 pair_divide(float4 a, float4 b) {
    a = pair_tidy(a);
    const float quotient = a.x / b.x;
    return pair_tidy((float4)(quotient, native_divide(fma(-quotient, b.x, a.x) + a.y - quotient * b.y, b.x), a.z - b.z, 0));
  }`,
  // Every exponent is even.
  `float4 pair_root(float4 a) {
    a = pair_tidy(a);
    const float root = sqrt(a.x);
    return pair_tidy((float4)(root, (fma(-root, root, a.x) + a.y) / (2 * root), a.z / 2, 0));
  }`,
  // The square of the distance from a tidy centre within the range of floats.
  `float4 pair_squared_distance(float v, float4 centre) {
    float2 c = centre.xy * pair_power((int)centre.z);
    const float size = fabs(v - c.x) + fabs(c.y);
    float exponent = 0, late = 1;
    if (!(size > 0x1p-30f && size < 0x1p30f) && size != 0) {
      const int shift = isinf(size) ? 112 : pair_exponent(size);
      // Large values are scaled before the subtraction, which might overflow, and small distances after it.
      const float early = pair_power(min(-shift, 0));
      v *= early;
      c *= early;
      late = pair_power(max(-shift, 0));
      exponent = 2 * shift;
    }
    const float rough = v - c.x, part = rough - v;
    const float high = rough * late, low = ((v - (rough - part)) - (c.x + part) - c.y) * late;
    const float square = high * high;
    return (float4)(square, fma(2 * high + low, low, fma(high, high, -square)), exponent, 0);
  }`,
  `float pair_round(float4 a) {
    const float digits = isfinite(a.y) && a.y != 0 ? a.x + a.y : a.x;
    if (a.z == 0) return digits;
    const int exponent = (int)clamp(a.z, -378.0f, 378.0f), third = exponent / 3;
    return digits * pair_power(third) * pair_power(third) * pair_power(exponent - 2 * third);
  }`,
  // The quick forms have no branches and scale nothing. Their z counts the terms that were too small for that. A compiler
  // can leave out the addition of -0, but not that of 0.
  `float4 pair_quick_of(float v) { return (float4)(v, -0.0f, -0.0f, 0); }`,
  `float4 pair_quick_product(float a, float b) {
    const float product = a * b;
    return (float4)(product, fma(a, b, -product), (fabs(product) > 0x1p-60f) | (a == 0) | (b == 0) ? 0 : 1, 0);
  }`,
  `float4 pair_quick_squared_distance(float v, float4 centre) {
    const float2 c = centre.xy * pair_power((int)centre.z);
    const float high = v - c.x, part = high - v, low = (v - (high - part)) - (c.x + part) - c.y;
    const float square = high * high, size = fabs(high) + fabs(c.y);
    return (float4)(square, fma(2 * high + low, low, fma(high, high, -square)), (size > 0x1p-30f) | (size == 0) ? 0 : 1, 0);
  }`,
  `float4 pair_quick_add(float4 a, float4 b) {
    const float sum = a.x + b.x, part = sum - a.x;
    return (float4)(sum, (a.y + b.y) + ((a.x - (sum - part)) + (b.x - part)), a.z + b.z, 0);
  }`,
  // Whether a quick sum is a pair like any other. A sum that has overflowed on the way is still infinite, or NaN.
  `bool pair_quick_holds(float4 a) { return a.z == 0 && fabs(a.x) < 0x1p60f && fabs(a.y) < 0x1p60f; }`,
]
