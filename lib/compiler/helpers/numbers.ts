// The functions in OpenCL C that give JavaScript's results where C's operators would not.

const FLOATS = ['float', 'double']
const INTEGERS = ['int', 'uint', 'long']

const onFloats = (
  T: string,
  one = T === 'float' ? '1.0f' : '1.0',
  safe = `0x1p53${T === 'float' ? 'f' : ''}`,
): string[] => [
  `int is_whole_${T}(${T} x) { return isfinite(x) && floor(x) == x; }`,
  `int is_safe_${T}(${T} x) { return fabs(x) < ${safe} && floor(x) == x; }`,
  `${T} square_${T}(${T} x) { return x * x; }`,
  // Unlike fmin and fmax, these keep a NaN, and put -0 below 0.
  `${T} min_${T}(${T} a, ${T} b) { return a < b || a != a || (a == b && signbit(a)) ? a : b; }`,
  `${T} max_${T}(${T} a, ${T} b) { return a > b || a != a || (a == b && signbit(b)) ? a : b; }`,
  // Intel's CPU runtime crashes when it vectorizes a loop that has `trunc` under a condition.
  `${T} trunc_${T}(${T} x) { return x < 0 ? ceil(x) : floor(x); }`,
  `${T} round_${T}(${T} x) { return copysign(ceil(x) - (ceil(x) - 0.5f > x), x); }`,
  // The plain formula is exact for whole sides such as 3 and 4, where OpenCL's `hypot` need not be.
  `${T} hypot_${T}(${T} a, ${T} b) {
    const ${T} squares = a * a + b * b;
    if (squares > 0x1p-100f && squares < 0x1p100f) return sqrt(squares);
    return isinf(a) || isinf(b) ? INFINITY : a != a || b != b ? NAN : hypot(a, b);
  }`,
  // Code such as Math.floor(Math.log10(n)) relies on an exact result where there is one, which OpenCL does not promise.
  `${T} log2_${T}(${T} x) {
    const ${T} near = log2(x);
    return isfinite(near) && ldexp(${one}, (int)rint(near)) == x ? rint(near) : near;
  }`,
  `${T} log10_${T}(${T} x) {
    const ${T} near = log10(x);
    const ${T} whole = rint(near);
    return fabs(near - whole) < 1e-5f && fabs(whole) <= ${T === 'float' ? 10 : 22} && power_of_ten_${T}((int)whole) == x ? whole : near;
  }`,
  `${T} power_of_ten_${T}(int exponent) {
    const int size = max(exponent, -exponent);
    const ${T} power = ${[1, 2, 4, 8, 16].map((bit) => `(size & ${bit} ? 1e${bit}${T === 'float' ? 'f' : ''} : 1)`).join(' * ')};
    return exponent < 0 ? 1 / power : power;
  }`,
  `${T} cbrt_${T}(${T} x) {
    const ${T} near = cbrt(x);
    return rint(near) * rint(near) * rint(near) == x && fabs(x) < ${T === 'float' ? '0x1p24f' : safe} ? rint(near) : near;
  }`,
  `${T} whole_power_${T}(${T} base, int exponent) {
    ${T} result = 1;
    for (; exponent > 0; exponent >>= 1, base *= base) if (exponent & 1) result *= base;
    return result;
  }`,
  // OpenCL's `pow` may miss a result that a float holds exactly, and takes 1 to any power to be 1.
  `${T} power_${T}(${T} base, ${T} exponent) {
    if (exponent != exponent || (fabs(base) == 1 && isinf(exponent))) return NAN;
    if (floor(exponent) != exponent || fabs(exponent) > 2000 || floor(base) != base) return pow(base, exponent);
    if (base == 2) return ldexp(${one}, (int)exponent);
    const ${T} exact = whole_power_${T}(base, (int)fabs(exponent));
    return fabs(exact) > ${T === 'float' ? '0x1p24f' : safe} ? pow(base, exponent) : exponent < 0 ? 1 / exact : exact;
  }`,
]

const onIntegers = (T: string): string[] => [
  `${T} abs_${T}(${T} x) { return ${T === 'uint' ? 'x' : 'max(x, -x)'}; }`,
  `${T} square_${T}(${T} x) { return x * x; }`,
  `${T} min_${T}(${T} a, ${T} b) { return min(a, b); }`,
  `${T} max_${T}(${T} a, ${T} b) { return max(a, b); }`,
  `${T} whole_power_${T}(${T} base, int exponent) { return (${T})raise_ulong((ulong)base, exponent); }`,
  `${T} floor_quotient_${T}(${T} a, ${T} b) { return divide_${T}(a, b) - (modulo_${T}(a, b) != 0 && (a < 0) != (b < 0)); }`,
  `${T} ceil_quotient_${T}(${T} a, ${T} b) { return divide_${T}(a, b) + (modulo_${T}(a, b) != 0 && (a < 0) == (b < 0)); }`,
]

// OpenCL has no atomic addition of floats, so this tries again until no other work-item has come in between.
const floatAddition = (space: string, T: string, Sum: string): string => {
  const [U, atomic] = T === 'float' ? ['uint', 'atomic'] : ['ulong', 'atom']
  return `${T} add_${Sum}_to_${space}_${T}(${space} ${T} *place, ${Sum} value) {
    volatile ${space} ${U} *bits = (volatile ${space} ${U} *)place;
    ${U} expected, found = ${atomic}_add(bits, (${U})0);
    do {
      expected = found;
      found = ${atomic}_cmpxchg(bits, expected, as_${U}((${T})(as_${T}(expected) + value)));
    } while (found != expected);
    return as_${T}(found);
  }`
}

export const NUMBERS: readonly string[] = [
  ...FLOATS.flatMap((T) => onFloats(T)),
  ...INTEGERS.flatMap(onIntegers),
  'long widen_int(int x) { return upsample(x >> 31, (uint)x); }',
  'int is_safe_long(long x) { return x > -(1L << 53) && x < 1L << 53; }',
  // The number as a double would have it: with 53 digits, and a tie going to the even one.
  `long round_as_double(long x) {
    if ((ulong)x + (1UL << 53) <= 1UL << 54) return x;
    const int excess = 11 - (int)clz((ulong)(x < 0 ? -x : x));
    const long step = 1L << excess;
    return (x + step / 2 - 1 + (x >> excess & 1)) & -step;
  }`,
  ...['global', 'local'].flatMap((space) => FLOATS.flatMap((T) => FLOATS.map((Sum) => floatAddition(space, T, Sum)))),
]
