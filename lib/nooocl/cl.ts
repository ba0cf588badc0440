// The `cl` object that a host shares with all that is made from it.

import { defs } from './defs'
import { CLError, misuse } from './errors'
import { createImports, type Imports } from './imports'
import { types } from './values'

/** OpenCL's constants, types and queries. */
export class CL {
  /** 1.1 or 1.2. */
  readonly version: number
  /** The name of the system's library. */
  readonly libName: string = 'OpenCL'
  /** The constants of OpenCL 1.2. */
  readonly defs: typeof defs = defs
  /** Type objects: the image format, and the numbers that a query can answer with. */
  readonly types: typeof types = types
  /** The `clGet*Info` functions. Any other throws an error that names its replacement. */
  readonly imports: Imports = createImports()

  constructor(version: number) {
    this.version = version
  }

  /** Throws a CLError for a negative status. */
  checkError(status: number | { deref(): number }): void {
    const code: unknown = typeof status === 'object' ? status?.deref?.() : status
    if (typeof code !== 'number') throw misuse('the status', 'a number, or an object with deref()', status)
    if (code < 0) throw new CLError(code)
  }
}
