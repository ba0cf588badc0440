// 16-bit floats on the host, for runtimes that have no Float16Array.

/** The largest finite one. */
export const MAX_HALF = 65_504
const [INFINITY, NAN, SIGN] = [0x7c00, 0x7e00, 0x8000]
/** The value of the last place, for each of the 32 exponents as they are stored. */
const STEPS = Float64Array.from({ length: 32 }, (_, exponent) => 2 ** (Math.max(exponent, 1) - 25))

const float = new Float32Array(1)
const word = new Uint32Array(float.buffer)

/** The bits of the nearest 16-bit float, with ties to even. */
export function encodeHalf(value: number): number {
  if (Number.isNaN(value)) return NAN
  float[0] = value
  const sign = ((word[0] as number) >>> 16) & SIGN
  // Just below a power of two the float may round up to it, but then so does the half.
  const exponent = Math.min(Math.max(((word[0] as number) >>> 23) & 255, 127 - 14), 127 + 16) - 127
  // Adding a large number leaves a double no digits for the fraction, which is thereby rounded.
  const steps = Math.min(Math.abs(value) / (STEPS[exponent + 15] as number), 2048) + 2 ** 52 - 2 ** 52
  // A fraction that has rounded up to 2 carries into the exponent.
  return sign | Math.min(((exponent + 14) << 10) + steps, INFINITY)
}

export function decodeHalf(bits: number): number {
  const exponent = (bits >> 10) & 31
  const fraction = bits & 1023
  if (exponent === 31 && fraction !== 0) return Number.NaN
  const finite = (exponent === 0 ? fraction : 1024 + fraction) * (STEPS[exponent] as number)
  return (bits & SIGN ? -1 : 1) * (exponent === 31 ? Number.POSITIVE_INFINITY : finite)
}
