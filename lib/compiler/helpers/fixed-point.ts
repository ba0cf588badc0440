// Sums of floats as 64-bit integers. Integer addition is associative, so atomics give the same sum in whatever order.
//
// All terms of one sum are scaled by `top`, the greatest of their `fixed_scale`s. The largest term keeps its 24 bits
// and has `room` more below them, which the caller chooses so that the sum cannot overflow.

export const FIXED_POINT: readonly string[] = [
  // The biased exponent. Adding -0 changes nothing, so that has the scale of a sum without terms, which is 0.
  `uint fixed_scale(float v) { return as_uint(v) == 0x80000000u ? 0 : max(as_uint(v) >> 23 & 255, 1u); }`,
  // Once a term is not finite, the low half of the sum counts positive infinities and the high half negative ones.
  // A NaN counts as both.
  `long fixed_term(float v, uint top, uint room) {
    const uint bits = as_uint(v), exponent = bits >> 23 & 255, shift = min(top - max(exponent, 1u), 63u);
    if (top == 255) return exponent < 255 ? 0 : (v < 0 ? 0 : 1L) + (v > 0 ? 0 : 1L << 32);
    const ulong digits = (ulong)((bits & 0x7fffff) | (exponent > 0 ? 0x800000 : 0)) << room;
    const long rounded = (digits + (1UL << shift >> 1)) >> shift;
    return bits >> 31 ? -rounded : rounded;
  }`,
  // The sum as a pair of floats, which has the exponent that `pair_of` would give the largest term.
  `float4 fixed_pair(long sum, uint top, uint room) {
    if (top == 0) return (float4)(-0.0f, 0, 0, 0);
    if (top == 255) return (float4)(((uint)sum != 0 ? INFINITY : 0) - (sum >> 32 != 0 ? INFINITY : 0), 0, 0, 0);
    const int own = top < 127 + 60 ? 0 : 68, exponent = (int)top - 150 - (int)room - own;
    const float high = (float)sum;
    return (float4)(ldexp(high, exponent), ldexp((float)(sum - (long)high), exponent), own, 0);
  }`,
]
