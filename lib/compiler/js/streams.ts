// The generator behind `Math.random`. The compiler inlines these functions' text, and `runOnHost` calls them, so each
// names nothing but its parameters.

export type Stream = [number, number, number, number]

/**
 * The state for one work-item. Its position is mixed with the seed by ChaCha's quarter round, which for one seed can be
 * undone, so no two work-items begin with the same state.
 */
export function startStream(x: number, y: number, z: number, low: number, high: number): Stream {
  let [a, b, c, d] = [x | 0, y | 0, z | 0, 0x61707865]
  for (let round = 0; round < 6; round++) {
    a = (a + low + b) | 0
    d ^= a
    d = (d << 16) | (d >>> 16)
    c = (c + high + d) | 0
    b ^= c
    b = (b << 12) | (b >>> 20)
    a = (a + b + round) | 0
    d ^= a
    d = (d << 8) | (d >>> 24)
    c = (c + d) | 0
    b ^= c
    b = (b << 7) | (b >>> 25)
  }
  return [a, b, c, d]
}

/** The next 32 bits, by Chris Doty-Humphrey's sfc32. Its counter keeps any stream from repeating within 2^32 steps. */
export function nextWord(stream: Stream): number {
  const [a, b, c, counter] = stream
  const word = (a + b + counter) | 0
  stream[0] = b ^ (b >>> 9)
  stream[1] = (c + (c << 3)) | 0
  stream[2] = (((c << 21) | (c >>> 11)) + word) | 0
  stream[3] = (counter + 1) | 0
  return word
}

/** A number from 0 to below 1 with all the bits that its precision has: 53 from two words, or 24 from one. */
export function nextFraction(stream: Stream, next: typeof nextWord, isSingle: boolean): number {
  if (isSingle) return (next(stream) >>> 8) * 2 ** -24
  return ((next(stream) >>> 5) * 2 ** 26 + (next(stream) >>> 6)) * 2 ** -53
}
