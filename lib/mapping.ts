// `map`. A mapping is a copy that JavaScript owns, written back at `unmap`: Electron refuses memory from
// outside, and elsewhere `ArrayBuffer.transfer` could carry a driver's pointer past its end.

import type * as api from '../index'
import { addon, attachStore, defineMethods, hooks, storeOf } from './addon'
import { checkOptions } from './checks'
import { scope } from './scope'

type Mappable = Pick<api.CLBuffer, 'read' | 'write' | 'handle'> & api.CLWrapper
type Options = api.MapOptions & Pick<api.ImagePartOptions, 'origin' | 'region'>

interface Store {
  origin?: object
  mappings?: Set<WeakRef<api.TypedArray>>
  onRelease?: () => void
}

const ACCESSES = ['read-write', 'read', 'write', 'read-only', 'write-only']

function detach({ buffer }: api.TypedArray): void {
  if (buffer.byteLength > 0) structuredClone(buffer, { transfer: [buffer as ArrayBuffer] })
}

/** The open mappings of memory and of all its views. Releasing it detaches them. */
function mappingsOf(memory: object): Set<WeakRef<api.TypedArray>> {
  const store = storeOf<Store>(storeOf<Store>(memory).origin ?? memory)
  const mappings = store.mappings ?? new Set()
  for (const mapping of mappings) if (!mapping.deref()) mappings.delete(mapping)
  store.mappings = mappings
  store.onRelease ??= () => {
    for (const mapping of mappings) detach(mapping.deref() ?? new Uint8Array())
    mappings.clear()
  }
  return mappings
}

/** The host may not read this buffer, but what it does not write must stay as it is. */
function readThroughCopy(
  buffer: api.CLBuffer,
  { offset = 0, length, queue, waitFor }: Options,
): Promise<api.TypedArray> {
  return scope(() => {
    const count = length ?? buffer.length - offset
    const copy = buffer.context.createBuffer(buffer.arrayType, Math.max(count, 1), { zero: false })
    const copied = buffer.copyTo(copy, { offset, length, queue, waitFor, event: true })
    return copy.read({ length: count, queue, waitFor: [copied] })
  })
}

function mapWith(place: string[]): object {
  return {
    async map(this: Mappable, options?: Options): Promise<api.Mapping<api.TypedArray>> {
      const { access = 'read-write', ...part } = checkOptions('map', options, ['access', ...place, 'queue', 'waitFor'])
      if (!ACCESSES.includes(access)) throw new TypeError("map: access must be 'read', 'write' or 'read-write'")
      const writes = access.includes('write')
      const flags: readonly string[] = this instanceof addon.CLBuffer ? this.flags : []
      if (writes && flags.some((it) => it === 'host-read-only' || it === 'host-no-access')) {
        throw new TypeError("map: the buffer's hostAccess forbids writing it")
      }
      const isUnreadable = !access.includes('read') && flags.includes('host-write-only')
      const data = await (isUnreadable ? readThroughCopy(this as api.CLBuffer, part) : this.read(part))
      // This throws if it was released meanwhile.
      this.handle

      const [mappings, entry] = [mappingsOf(this), new WeakRef(data)]
      const { length: _length, waitFor: _waitFor, ...target } = part
      const unmap = async (): Promise<void> => {
        if (!mappings.delete(entry)) return
        const written = writes ? this.write(data, target) : undefined
        detach(data)
        await written
      }
      const mapping = { data, unmap, [Symbol.dispose]: unmap, [Symbol.asyncDispose]: unmap }
      mappings.add(entry)
      attachStore(mapping, { memory: this })
      return mapping
    },
  }
}

defineMethods(addon.CLBuffer.prototype, mapWith(['offset', 'length']))
defineMethods(addon.CLSvmBuffer.prototype, mapWith(['offset', 'length']))
defineMethods(addon.CLImage.prototype, mapWith(['origin', 'region']))

Object.assign(hooks, { mapCount: (memory: object): number => mappingsOf(memory).size })
