// Keeps arrays of constants, such as a Fourier transform's roots of unity, from one call to the next.

import type { Fault } from './fault'

/** The part of a stored value that is needed here. */
interface Table {
  readonly bytes: number
  readonly fault: Fault | undefined
  retain(): unknown
  release(): void
}

const MAX_TABLES = 64
const MAX_BYTES = 256 * 2 ** 20

export class Tables {
  /** The least recently used first. */
  private readonly tables = new Map<string, Table>()
  private bytes = 0

  /** Any later allocation may drop the table, so the caller has to retain it at once. `key` must decide its contents. */
  get<T extends Table>(key: string, make: () => T): T {
    // One that was made behind a user event may have failed with it.
    if (this.tables.get(key)?.fault?.error) this.drop(key)
    const known = this.tables.get(key) as T | undefined
    const table = known ?? make()
    if (!known) {
      table.retain()
      this.bytes += table.bytes
    }
    this.tables.delete(key)
    this.tables.set(key, table)
    for (const oldKey of this.tables.keys()) {
      if (oldKey !== key && (this.tables.size > MAX_TABLES || this.bytes > MAX_BYTES)) this.drop(oldKey)
    }
    return table
  }

  clear(): void {
    for (const key of this.tables.keys()) this.drop(key)
  }

  private drop(key: string): void {
    const table = this.tables.get(key) as Table
    this.tables.delete(key)
    this.bytes -= table.bytes
    table.release()
  }
}
