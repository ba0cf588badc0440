// The functions in OpenCL C that give JavaScript's results where C's operators would not.

import { SOFT_HELPERS } from './soft-wholes'

/** The words of a log that hold its entries. Its first word counts those that were asked for. */
export const LOG_WORDS = 2 ** 17

const FLOATS = ['float', 'double']
const INTEGERS = ['int', 'uint', 'long']

const onFloats = (
  T: string,
  one = T === 'float' ? '1.0f' : '1.0',
  safe = `0x1p53${T === 'float' ? 'f' : ''}`,
): string[] => [
  `int is_true_${T}(${T} x) { return fabs(x) > 0; }`,
  `int is_whole_${T}(${T} x) { return isfinite(x) && floor(x) == x; }`,
  `int is_safe_${T}(${T} x) { return fabs(x) < ${safe} && floor(x) == x; }`,
  `${T} abs_${T}(${T} x) { return fabs(x); }`,
  `${T} square_${T}(${T} x) { return x * x; }`,
  // Unlike fmin and fmax, these keep a NaN, and put -0 below 0.
  `${T} min_${T}(${T} a, ${T} b) { return a < b || a != a || (a == b && signbit(a)) ? a : b; }`,
  `${T} max_${T}(${T} a, ${T} b) { return a > b || a != a || (a == b && signbit(b)) ? a : b; }`,
  // Intel's CPU runtime crashes when it vectorizes a loop that has `trunc` under a condition.
  `${T} trunc_${T}(${T} x) { return x < 0 ? ceil(x) : floor(x); }`,
  `${T} round_${T}(${T} x) { return copysign(ceil(x) - (ceil(x) - 0.5f > x), x); }`,
  `${T} remainder_${T}(${T} a, ${T} b) { return fmod(a, b); }`,
  `${T} hypot_${T}(${T} a, ${T} b) { return isinf(a) || isinf(b) ? INFINITY : a != a || b != b ? NAN : hypot(a, b); }`,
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
  `${T} floor_quotient_${T}(${T} a, ${T} b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); }`,
  `${T} ceil_quotient_${T}(${T} a, ${T} b) { return a / b + (a % b != 0 && (a < 0) == (b < 0)); }`,
]

// A negative count shifts the other way, and one of 64 or more shifts every bit out.
const shift = (T: string): string => `${T} shift_${T}(${T} x, long count, int isLeft) {
    const ulong size = count < 0 ? 0 - (ulong)count : (ulong)count;
    if (isLeft != (count < 0)) return size < 64 ? (${T})((ulong)x << size) : 0;
    return size < 64 ? x >> size : x >> 63 >> 1;
  }`

const bigintDivision = (name: string, operator: string, isNegative: string): string =>
  `ulong bigint_${name}(ulong a, ulong b, int aHasSign, int bHasSign) {
    const int aIsNegative = aHasSign && (long)a < 0, bIsNegative = bHasSign && (long)b < 0;
    const ulong size = b == 0 ? 0 : (aIsNegative ? 0 - a : a) ${operator} (bIsNegative ? 0 - b : b);
    return ${isNegative} ? 0 - size : size;
  }`

/** Each says whether an index is in range, and notes the first that is not. src/cl/kernel/reports.rs reads the record. */
const CHECKS = [
  `int note_check(long *failure, int isInRange, int check, long index, long length) {
    if (!isInRange && !failure[0]) failure[0] = check, failure[1] = index, failure[2] = length;
    return isInRange;
  }`,
  `int in_range_long(long *failure, int check, long index, long length) {
    return note_check(failure, (ulong)index < (ulong)length, 4 * check, index, length);
  }`,
  ...FLOATS.map(
    (T, format) => `int in_range_${T}(long *failure, int check, ${T} index, long length) {
    const int isInRange = index >= 0 && index < 0x1p62f && floor(index) == index && (long)index < length;
    return note_check(failure, isInRange, 4 * check + ${format + 1}, ${T === 'float' ? 'as_uint' : 'as_long'}(index), length);
  }`,
  ),
  `int in_range_soft(long *failure, int check, long index, long length) {
    if (is_safe_soft(index)) return in_range_long(failure, check, soft_to_long(index), length);
    return note_check(failure, 0, 4 * check + 1, as_uint(soft_to_float(index)), length);
  }`,
  `void report_failure(global uint *record, uint id, const long *failure) {
    if (!failure[0] || record[0] || atomic_cmpxchg(record, 0u, (uint)failure[0]) != 0) return;
    record[1] = id;
    ((global long *)record)[1] = failure[1];
    ((global long *)record)[2] = failure[2];
  }`,
  // Gives the place of a new entry, or 0 if the log is full. Looking first keeps the count from overflowing.
  `uint reserve_log(global ulong *words, uint count) {
    volatile global uint *used = (volatile global uint *)words;
    const uint start = atomic_add(used, 0u) > ${LOG_WORDS} ? ${LOG_WORDS} : atomic_add(used, count);
    return start + count <= ${LOG_WORDS} ? start + 1 : 0;
  }`,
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

const SOURCES = [
  ...FLOATS.flatMap((T) => onFloats(T)),
  ...INTEGERS.flatMap(onIntegers),
  ...['floor', 'ceil', 'trunc'].map(
    (name) =>
      `double ${name}_quotient_double(double a, double b) { return ${name === 'trunc' ? 'trunc_double' : name}(a / b); }`,
  ),
  'int is_safe_long(long x) { return x > -(1L << 53) && x < 1L << 53; }',
  // As a double would have it: with 53 digits, and a tie going to the even one.
  `long round_as_double(long x) {
    if ((ulong)x + (1UL << 53) <= 1UL << 54) return x;
    const int excess = 11 - (int)clz((ulong)(x < 0 ? -x : x));
    const long step = 1L << excess;
    return (x + step / 2 - 1 + (x >> excess & 1)) & -step;
  }`,
  'int compare_signs(long a, ulong b) { return a < 0 ? -1 : ((ulong)a > b) - ((ulong)a < b); }',
  ...['long', 'ulong'].map(shift),
  bigintDivision('quotient', '/', 'aIsNegative != bIsNegative'),
  bigintDivision('remainder', '%', 'aIsNegative'),
  ...['global', 'local'].flatMap((space) => FLOATS.flatMap((T) => FLOATS.map((Sum) => floatAddition(space, T, Sum)))),
  ...CHECKS,
  ...SOFT_HELPERS,
]

const BY_NAME = new Map(SOURCES.map((source) => [/ (\w+)\(/.exec(source)?.[1], source.replaceAll('\n  ', '\n')]))

/** The definitions of the helpers that `source` calls, each after those that it needs itself. It must define `INLINE`. */
export function scriptHelpersOf(source: string): string {
  const [seen, definitions] = [new Set<string>(), [] as string[]]
  const add = (code: string): void => {
    for (const [name] of code.matchAll(/\b[a-z]+_\w+(?=\()/g)) {
      const helper = BY_NAME.get(name)
      if (!helper || seen.has(name)) continue
      seen.add(name)
      add(helper)
      definitions.push(`INLINE ${helper}\n`)
    }
  }
  add(source)
  return definitions.join('')
}
