// The base class: a handle, its release, and cached queries.

import assert from 'node:assert'
import { Adopting } from './callable'
import { CL } from './cl'
import { CLError, misuse } from './errors'
import { INVALID, type InfoFunction, type InfoFunctionName } from './imports'
import { Lifetime, lifetimes } from './lifetime'
import { Resource } from './resources/resource'
import { decode, type TypeLike, typeOf, type ValueType } from './values'

/** A wrapper, or the handle that stands in for it. */
export type OrHandle<W> = W | Buffer

type Release = () => void
/** An info function with its handles filled in. */
type Ask = (size: number, value: Buffer | null, sizeReturned: Buffer | null) => number
/** An info function, a device if it takes one, and a code. */
type Question = [from: InfoFunction, device: OrHandle<CLWrapper> | undefined, code: number]

const collected = new FinalizationRegistry<Lifetime>((lifetime) => lifetime.end())
/** The release functions that only give up a resource. */
const plainReleases = new WeakSet<Release>()

const identities = new WeakMap<object, number>()
let lastIdentity = 0

function identityOf(object: object): number {
  if (!identities.has(object)) identities.set(object, ++lastIdentity)
  return identities.get(object) as number
}

/** The base of every OpenCL object. */
export class CLWrapper extends Adopting {
  /** The constants, types and queries of its host. */
  readonly cl: CL
  /** An opaque token for the object: an empty Buffer with no address. */
  readonly handle: Buffer
  readonly #lifetime: Lifetime | undefined
  #cache: Map<unknown, unknown> | undefined

  /** A wrapper that calls `release` once: at `release()`, at the end of its scope, or after it is collected. */
  constructor(cl: CL, handle: Buffer, release?: Release | null) {
    assert(cl instanceof CL, "cl must be a host's cl")
    assert(Buffer.isBuffer(handle), 'handle must be the handle of an OpenCL object')
    assert(!release || typeof release === 'function', 'release must be a function or null')
    super()
    this.cl = cl
    this.handle = handle
    this.#lifetime = release ? new Lifetime(release) : undefined
    lifetimes.set(this, this.#lifetime)
    // The registry would hold the resource until the event loop turns. The main API frees a dropped one sooner.
    if (this.#lifetime && release && !plainReleases.has(release)) collected.register(this, this.#lifetime)
  }

  /** Every constructor passes its release function through this. Replace it to watch releases. */
  static _releaseFunction(release: Release): Release {
    return release
  }

  /** The host's OpenCL version. */
  get version(): number {
    return this.cl.version
  }

  /** Frees it now. Twice is harmless. */
  release(): void {
    this.dispose()
  }

  /** The same as `release`. */
  dispose(): void {
    this.#lifetime?.end()
  }

  /** For subclasses: the name of the function that `_getInfo` asks. */
  get _classInfoFunction(): InfoFunctionName {
    throw new Error(`${this.constructor.name} must define _classInfoFunction`)
  }

  set _classInfoFunction(value: InfoFunctionName) {
    Object.defineProperty(this, '_classInfoFunction', { value, writable: true, configurable: true })
  }

  /** Throws once it is released. */
  _throwIfReleased(): void {
    if (this.#lifetime?.isOver) throw new Error(`This ${this.constructor.name} is already released`)
  }

  /** What `compute` gave the first time that it was asked under this key. */
  _cached<T>(key: string | number, compute: () => T, noCache?: boolean): T {
    this._throwIfReleased()
    if (noCache) return compute()
    this.#cache ??= new Map()
    if (!this.#cache.has(String(key))) this.#cache.set(String(key), compute())
    return this.#cache.get(String(key)) as T
  }

  /** One value from the class's info function. */
  _getInfo<T = number>(type: TypeLike, code: number, noCache?: boolean): T {
    return this.#value(type, this.#own(code), noCache)
  }

  /** An array from the class's info function; `null` if it is empty. */
  _getArrayInfo<T = number>(type: TypeLike, code: number, noCache?: boolean): T[] | null {
    return this.#array(type, this.#own(code), noCache)
  }

  /** A trimmed string from the class's info function. */
  _getStringInfo(code: number, noCache?: boolean): string {
    return this.#text(this.#own(code), noCache)
  }

  /** One value from another function of `cl.imports`. */
  _getInfoWith<T = number>(from: InfoFunction, type: TypeLike, code: number, noCache?: boolean): T {
    return this.#value(type, [from, undefined, code], noCache)
  }

  /** One value from a function that also takes a device. */
  _getInfo2<T = number>(
    type: TypeLike,
    from: InfoFunction,
    device: OrHandle<CLWrapper>,
    code: number,
    noCache?: boolean,
  ): T {
    return this.#value(type, [from, handleOf(device, 'device'), code], noCache)
  }

  /** An array from a function that also takes a device. */
  _getArrayInfo2<T = number>(
    type: TypeLike,
    from: InfoFunction,
    device: OrHandle<CLWrapper>,
    code: number,
    noCache?: boolean,
  ): T[] | null {
    return this.#array(type, [from, handleOf(device, 'device'), code], noCache)
  }

  /** A trimmed string from a function that also takes a device. */
  _getStringInfo2(from: InfoFunction, device: OrHandle<CLWrapper>, code: number, noCache?: boolean): string {
    return this.#text([from, handleOf(device, 'device'), code], noCache)
  }

  #own(code: number): Question {
    return [this.cl.imports[this._classInfoFunction], undefined, code]
  }

  /** Bytes are cached, not values, so that no caller shares an array or struct with another. */
  #answer([from, device, code]: Question, size: number | undefined, noCache?: boolean): Buffer {
    if (typeof from !== 'function') throw misuse('the info function', 'a function of cl.imports', from)
    const ask: Ask = (...rest) => from(this.handle, ...(device ? [device as Buffer] : []), code, ...rest)
    const fetch = (): Buffer => {
      const needed = Buffer.alloc(8)
      if (size === undefined) this.cl.checkError(ask(0, null, needed))
      const bytes = Buffer.alloc(size ?? Number(needed.readBigUInt64LE()))
      if (bytes.length > 0) this.cl.checkError(ask(bytes.length, bytes, null))
      return bytes
    }
    return this._cached(`info ${identityOf(from)} ${device && identityOf(device)} ${code} ${size}`, fetch, noCache)
  }

  #value<T>(type: TypeLike, question: Question, noCache?: boolean): T {
    const item = typeOf(type) as ValueType<T>
    // A cl_bool has four bytes, though the type 'bool' has one.
    return item.get(Buffer.from(this.#answer(question, Math.max(item.size, 4), noCache)), 0)
  }

  #array<T>(type: TypeLike, question: Question, noCache?: boolean): T[] | null {
    const values = decode(type, Buffer.from(this.#answer(question, undefined, noCache))) as T[]
    return values.length > 0 ? values : null
  }

  #text(question: Question, noCache?: boolean): string {
    return this.#answer(question, undefined, noCache).toString().replace(/\0.*/s, '').trim()
  }
}

/** What a wrapper's constructor passes to its base, so that it holds a share of a resource. */
export function share(cl: CL, resource: Resource): [CL, Buffer, Release] {
  const release = (): void => resource.release()
  resource.retain()
  plainReleases.add(release)
  return [cl, resource.handle, CLWrapper._releaseFunction(release)]
}

function handleOf(value: unknown, name: string): Buffer {
  if (Buffer.isBuffer(value)) return value
  if (!(value instanceof CLWrapper)) throw misuse(name, 'an OpenCL object or its handle', value)
  value._throwIfReleased()
  return value.handle
}

/** The resource behind a wrapper or a handle, which must be of the class `Wanted`. */
export function resolve<R extends Resource>(
  value: unknown,
  Wanted: abstract new (...args: never) => R,
  name: string,
): R {
  const found = Resource.of(handleOf(value, name))
  if (found instanceof Wanted) return found
  const kind = Wanted.name.replace('Resource', '').toLowerCase()
  throw new CLError(INVALID[kind as Resource['kind']] ?? INVALID.memory, `${name} is no ${kind}, or is released`)
}

type Getters<W> = Record<string, (wrapper: W) => unknown>
// Exported so that the typings name it, and so keep the tables' doc lines.
export type Properties<G extends Getters<never>> = { readonly [K in keyof G]: ReturnType<G[K]> }

/** A base class with an info function and a table of read-only properties. */
export function withInfo<Args extends unknown[], W extends CLWrapper, G extends Getters<W>>(
  Base: new (...args: Args) => W,
  infoFunction: InfoFunctionName,
  getters: G,
): (new (...args: Args) => W & Properties<G>) & Pick<typeof CLWrapper, '_releaseFunction'> {
  const Derived = class extends (Base as unknown as typeof CLWrapper) {}
  Derived.prototype._classInfoFunction = infoFunction
  for (const [name, read] of Object.entries(getters)) {
    Object.defineProperty(Derived.prototype, name, {
      configurable: true,
      get(this: W): unknown {
        return read(this)
      },
    })
  }
  return Derived as never
}

/** A row of such a table for a number. `from` is for one that another function than the class's answers. */
export function number(type: string, code: number, { live, from }: { live?: boolean; from?: InfoFunctionName } = {}) {
  return (it: CLWrapper): number => it._getInfoWith(it.cl.imports[from ?? it._classInfoFunction], type, code, live)
}

/** A row of such a table for a string. */
export function text(code: number): (wrapper: CLWrapper) => string {
  return (it) => it._getStringInfo(code)
}
