// `map`. A mapping is a copy that JavaScript owns, written back at `unmap`: Electron refuses memory from
// outside, and elsewhere `ArrayBuffer.transfer` could carry a driver's pointer past its end.

import type * as api from '../../index'
import { checkOptions } from './checks'
import { detach, mappingsOf } from './open-mappings'
import { scope } from './scope'
import { attachStore } from './store'
import { checkLive } from './wrapper'

type Mappable = Pick<api.CLBuffer, 'read' | 'write'> & Partial<Pick<api.CLBuffer, 'flags'>> & api.CLWrapper
type Options = api.MapOptions & Pick<api.ImagePartOptions, 'origin' | 'region'>

const ACCESSES = ['read-write', 'read', 'write', 'read-only', 'write-only']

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

/** `partKeys` are the options that choose a part of this kind of memory. */
export async function map<T extends api.TypedArray>(
  memory: Mappable,
  options: Options | undefined,
  partKeys: string[],
): Promise<api.Mapping<T>> {
  const { access = 'read-write', ...part } = checkOptions('map', options, ['access', ...partKeys, 'queue', 'waitFor'])
  if (!ACCESSES.includes(access)) throw new TypeError("map: access must be 'read', 'write' or 'read-write'")
  const [writes, flags] = [access.includes('write'), memory.flags ?? []]
  if (writes && flags.some((flag) => flag === 'host-read-only' || flag === 'host-no-access')) {
    throw new TypeError("map: the buffer's hostAccess forbids writing it")
  }
  const isUnreadable = !access.includes('read') && flags.includes('host-write-only')
  const data = (await (isUnreadable ? readThroughCopy(memory as api.CLBuffer, part) : memory.read(part))) as T
  checkLive(memory)

  const [mappings, entry] = [mappingsOf(memory), new WeakRef(data)]
  const { length: _length, waitFor: _waitFor, ...target } = part
  const unmap = async (): Promise<void> => {
    if (!mappings.delete(entry)) return
    const written = writes ? memory.write(data, target) : undefined
    detach(data)
    await written
  }
  const mapping = { data, unmap, [Symbol.dispose]: unmap, [Symbol.asyncDispose]: unmap }
  mappings.add(entry)
  // A scope that keeps the mapping then keeps its memory too.
  attachStore(mapping, { memory })
  return mapping
}
