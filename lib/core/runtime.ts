// What differs between the JavaScript runtimes that the package supports.

import type { ArrayType, TypedArray } from '../../index'

export const isElectron = process.versions.electron !== undefined

/** The largest typed array that Electron allocates, in bytes. */
const ELECTRON_ARRAY_LIMIT = 2046 * 2 ** 20

/** A new typed array. Electron's own error for one that is too large does not say that there is a limit. */
export function allocate(Type: ArrayType, length: number): TypedArray {
  try {
    return new Type(length)
  } catch (cause) {
    if (!isElectron) throw cause
    throw new RangeError(
      `the allocation of a ${Type.name} of ${length * Type.BYTES_PER_ELEMENT} bytes failed: Electron's limit is ` +
        `${ELECTRON_ARRAY_LIMIT} bytes for one typed array, and 16 GiB for all of them; use smaller parts`,
      { cause },
    )
  }
}

/**
 * Forces a full collection where reporting external memory did not: in Bun, and in V8 14.9 (Deno 2.8).
 * V8 collects several times over before it gives up on an allocation, so this is the slower way.
 */
export function collectGarbage(): void {
  const { Bun } = globalThis as { Bun?: { gc(isSynchronous: boolean): void } }
  try {
    if (Bun) Bun.gc(true)
    // A length that is valid, so that V8 tries, and that the runtime can never allocate.
    else new ArrayBuffer(isElectron ? 2 * ELECTRON_ARRAY_LIMIT : 2 ** 52)
  } catch {
    // The failure is the point.
  }
}
