// The functions in OpenCL C that operators.ts calls, by names such as `divide_int`.

import { ELEMENT_TYPES, type ElementType, unsignedOf } from '../element-types'

const HELPERS: Record<string, (T: string, type: ElementType) => string> = {
  // By its bits, since Intel's CPU runtime crashes when it vectorizes a loop that has `trunc` under a condition.
  wrap: (T, type) => {
    const [U, fraction, top] = type.bytes === 8 ? ['ulong', 52, 2047] : ['uint', 23, 255]
    return `ulong wrap_${T}(${T} x) {
      const int exponent = (int)(as_${U}(x) >> ${fraction} & ${top}) - ${(top >> 1) + fraction};
      const ulong digits = (as_${U}(x) & ((1UL << ${fraction}) - 1)) | 1UL << ${fraction};
      const ulong whole = exponent >= 64 || exponent <= -64 ? 0 : exponent >= 0 ? digits << exponent : digits >> -exponent;
      return x < 0 ? 0 - whole : whole;
    }`
  },
  // Rounds to 16 bits, by adding a number whose last place is the half's.
  halve: (T) => `float halve_${T}(${T} x) {
    #if HAS_PTX && ${Number(T === 'float')}
    asm("{ .reg .f16 h; cvt.rn.f16.f32 h, %0; cvt.f32.f16 %0, h; }" : "+f"(x));
    return x;
    #endif
    const uint exponent = clamp(as_uint((float)x) & 0x7f800000u, 0x38800000u, 0x47800000u);
    const ${T} large = (${T})as_float(exponent) * ${T === 'double' ? '0x1p42f' : '0x1p13f'};
    const float size = (fabs(x) + large) - large;
    return copysign(size > 65504 ? INFINITY : size, (float)x);
  }`,
  // The bits of a float that `halve_float` has rounded.
  pack: (T) => `ushort pack_${T}(${T} x) {
    #if HAS_PTX
    ushort bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
    #endif
    const float size = fabs(x);
    const uint finite = size < 0x1p-14f ? (uint)(fmin(size, 1.0f) * 0x1p24f) : (as_uint(size) - 0x38000000u) >> 13;
    return (as_uint(x) >> 16 & 0x8000) | (x != x ? 0x7e00 : min(finite, 0x7c00u));
  }`,
  expand: (T) => `float expand_${T}(${T} bits) {
    #if HAS_PTX
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
    #endif
    const uint size = bits & 0x7fff;
    const uint wide = size < 0x400 ? as_uint(size * 0x1p-24f) : (size << 13) + (size < 0x7c00 ? 0x38000000u : 0x70000000u);
    return as_float(wide | (uint)(bits & 0x8000) << 16);
  }`,
  // The least integer over -1 traps on x86, as division by 0 does.
  divide: (T, { kind }) => `${T} divide_${T}(${T} a, ${T} b) {
    ${kind === 'signed' ? `if (b == -1) return (${T})(0 - (u${T})a);` : ''}
    return b == 0 ? 0 : a / b;
  }`,
  modulo: (T, { kind }) => `${T} modulo_${T}(${T} a, ${T} b) {
    return b == 0 ${kind === 'signed' ? '|| b == -1' : ''} ? 0 : a % b;
  }`,
  // By repeated squaring, which is exact for as long as the result fits, and wraps in a ulong.
  raise: (T) => `${T} raise_${T}(${T} base, ulong exponent) {
    ${T} result = 1;
    for (; exponent > 0; exponent >>= 1, base *= base) if (exponent & 1) result *= base;
    return result;
  }`,
  clamp: (T) => `${T} clamp_${T}(${T} x, ${T} least, ${T} most) {
    const ${T} raised = x < least ? least : x;
    return raised > most ? most : raised;
  }`,
  // A float keeps its NaN or -0. Rusticl's compiler crashes on that form for a narrow integer.
  sign: (T, { kind }) =>
    `${T} sign_${T}(${T} x) { return ${kind === 'float' ? 'x > 0 ? 1 : x < 0 ? -1 : x' : '(x > 0) - (x < 0)'}; }`,
  key: (T, type) => {
    const [U, last] = [unsignedOf(type).name, 8 * type.bytes - 1]
    const top = `((${U})1 << ${last})`
    const key = {
      unsigned: 'x',
      signed: `as_${U}(x) ^ ${top}`,
      float: `x != x ? ~(${U})0 : as_${U}(x) ^ ((0 - (as_${U}(x) >> ${last})) | ${top})`,
    }
    return `${U} key_${T}(${T} x) { return ${key[type.kind as keyof typeof key]}; }`
  },
}

export const ELEMENTS: readonly string[] = Object.values(HELPERS).flatMap((helper) =>
  ELEMENT_TYPES.map((type) => helper(type.name, type)),
)
