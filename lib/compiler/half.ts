// 16-bit floats on the host, for runtimes that have no Float16Array.

/** The largest finite one. */
export const MAX_HALF = 65_504
const [INFINITY, NAN, SIGN] = [0x7c00, 0x7e00, 0x8000]

/** The bits of the nearest 16-bit float, with ties to even. */
export function encodeHalf(value: number): number {
  if (Number.isNaN(value)) return NAN
  const [size, sign] = [Math.abs(value), value < 0 || Object.is(value, -0) ? SIGN : 0]
  if (size > 2 * MAX_HALF) return sign | INFINITY
  // Just below a power of two the logarithm may round up, but then so does the value.
  const exponent = Math.max(Math.floor(Math.log2(size)), -14)
  const steps = size / 2 ** (exponent - 10)
  const rounded = steps % 2 === 0.5 ? Math.floor(steps) : Math.round(steps)
  // A fraction that has rounded up to 2 carries into the exponent.
  return sign | Math.min(((exponent + 14) << 10) + rounded, INFINITY)
}

export function decodeHalf(bits: number): number {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023]
  if (exponent === 31 && fraction !== 0) return Number.NaN
  const finite = exponent === 0 ? fraction * 2 ** -24 : (1024 + fraction) * 2 ** (exponent - 25)
  return (bits & SIGN ? -1 : 1) * (exponent === 31 ? Number.POSITIVE_INFINITY : finite)
}
