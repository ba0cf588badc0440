// The main API says 'unorm-int8' where OpenCL says CL_UNORM_INT8. These go from one to the other.

import { defs } from './defs'
import { CLError } from './errors'

export class Names<Name extends string> {
  readonly #codes = new Map<string, number>()
  readonly #what: string

  /** The constants from `first` to `last` that start with `prefix`. */
  constructor(what: string, prefix: string, first: number, last: number) {
    this.#what = what
    for (const [key, code] of Object.entries(defs)) {
      if (code < first || code > last || !key.startsWith(prefix)) continue
      this.#codes.set(key.slice(prefix.length).toLowerCase().replaceAll('_', '-'), code)
    }
  }

  /** `undefined` for a name that is newer than OpenCL 1.2. */
  codeOf(name: Name): number | undefined {
    return this.#codes.get(name)
  }

  nameOf(code: unknown, status = defs.CL_INVALID_VALUE): Name {
    for (const [name, known] of this.#codes) if (known === code) return name as Name
    throw new CLError(status, `${String(code)} is no ${this.#what}`)
  }
}
