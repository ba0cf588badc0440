// Keeps arrays of constants, such as a Fourier transform's roots of unity, from one call to the next.

import type { Value } from './value'

const MAX_TABLES = 64
const MAX_BYTES = 256 * 2 ** 20

export class Tables {
  /** The least recently used first. */
  private readonly tables = new Map<string, Value>()
  private bytes = 0

  /** `key` must decide the contents. */
  get(key: string, make: () => Value): Value {
    // A table that was made behind a user event may have failed with it.
    const known = this.tables.get(key)
    if (known?.failure?.error) {
      this.forget(key)
      known.release()
    }
    const table = this.tables.get(key) ?? make().retain()
    this.forget(key)
    this.tables.set(key, table)
    this.bytes += table.bytes
    if (table === known) return table
    for (const oldKey of this.tables.keys()) {
      if (oldKey !== key && (this.tables.size > MAX_TABLES || this.bytes > MAX_BYTES)) this.forget(oldKey)
    }
    return table
  }

  find(key: string): Value | undefined {
    const table = this.tables.get(key)
    return table && !table.failure?.error ? this.get(key, () => table) : undefined
  }

  keyOf(value: Value): string | undefined {
    for (const [key, table] of this.tables) if (table === value) return key
    return undefined
  }

  /** Leaves the tables to garbage collection, since the running operation may be about to read one. */
  forgetAll(): void {
    this.tables.clear()
    this.bytes = 0
  }

  /** Frees the tables that no lazy array reads. No operation may be running. */
  releaseAll(): void {
    for (const table of this.tables.values()) table.release()
    this.forgetAll()
  }

  private forget(key: string): void {
    this.bytes -= this.tables.get(key)?.bytes ?? 0
    this.tables.delete(key)
  }
}
