// The methods that load and save arrays.

import { extname } from 'node:path'
import type { TypedArray } from '../../../../index'
import { hostArrayOf } from '../../../compiler/element-types'
import { allocate, checkOptions, flag, isRecord, mismatch, toPath } from '../../../core/extension'
import { copyOf, viewOf } from '../../graph/nodes'
import { type Backend, storedNow, type Value } from '../../graph/value'
import { axesOf } from '../../shape'
import type { SaveOptions } from '../../types'
import { transposed } from '../../view'
import { ArrayHandle, arrayOf, liveValue } from '../handle'
import { checkedType, uploaded } from '../making'
import { allocateFor, downloadInto } from '../transfer'
import { type Append, replaceFile, type Source, withSource } from './disk'
import { byteLengthOf, type Description, MAX_ARRAYS, quoted, type Stored, type Unsaved } from './formats'
import { headerFor, isNpy, readNpy } from './npy'
import { isZip, listNpz, writeNpz } from './npz'
import { isMetadata, isSafetensors, listSafetensors, METADATA, type Metadata, writeSafetensors } from './safetensors'

/** So many bytes tell the formats apart. */
const SIGNATURE_SIZE = 9

function valueFrom(method: string, backend: Backend, { type, shape, isFortran }: Description, data: TypedArray): Value {
  backend.check(method)
  const stored = uploaded(backend, checkedType(method, backend, type), data, isFortran ? shape.toReversed() : shape)
  return isFortran ? viewOf(stored, transposed(stored.shape, axesOf(shape).reverse())) : stored
}

export async function load(backend: Backend, source: unknown): Promise<ArrayHandle> {
  return arrayOf('load', valueFrom('load', backend, ...(await withSource('load', source, readNpy))))
}

export async function save(method: string, self: Value, given: unknown): Promise<void> {
  const path = toPath(method, given)
  const data = await downloadInto(self, allocateFor(self.type, self.length))
  await replaceFile(path, async (append) => {
    await append(headerFor(self))
    await append(data)
  })
}

/** Host memory for each of `arrays` in its turn. New memory for each would pile up until the garbage collector ran. */
function roomFor(arrays: readonly Description[]): (array: Description) => [elements: TypedArray, bytes: Buffer] {
  const largest = arrays.reduce((most, array) => Math.max(most, byteLengthOf(array)), 0)
  const { buffer } = allocate(Float64Array, Math.ceil(largest / 8))
  return (array) => {
    const Elements = hostArrayOf(array.type) as unknown as Float64ArrayConstructor
    const size = byteLengthOf(array)
    return [new Elements(buffer as ArrayBuffer, 0, size / Elements.BYTES_PER_ELEMENT), Buffer.from(buffer, 0, size)]
  }
}

async function contentsOf(source: Source): Promise<{ arrays: Stored[]; metadata?: Metadata }> {
  const start = Buffer.alloc(Math.min(source.size, SIGNATURE_SIZE))
  await source.read(start, 0)
  if (isNpy(start)) throw new TypeError(`${source.place} is a .npy file of one array, which load reads`)
  if (isZip(start)) return listNpz(source)
  if (isSafetensors(start)) return listSafetensors(source, start)
  throw new TypeError(`${source.place} is neither a .npz nor a .safetensors file`)
}

async function loadFrom(backend: Backend, source: Source): Promise<Record<string, ArrayHandle>> {
  const { arrays, metadata } = await contentsOf(source)
  for (const { type } of arrays) checkedType('loadAll', backend, type)
  const room = roomFor(arrays)
  const loaded = new Map<string, ArrayHandle>()
  try {
    for (const array of arrays) {
      const [elements, bytes] = room(array)
      await array.read(bytes)
      const value = valueFrom('loadAll', backend, array, elements)
      loaded.set(array.name, arrayOf('loadAll', value))
      // An upload that is under way may hold a copy of the elements.
      await backend.finish(value.base)
    }
  } catch (error) {
    for (const array of loaded.values()) array.release()
    throw error
  }
  const result = Object.fromEntries(loaded)
  return metadata ? Object.defineProperty(result, METADATA, { value: metadata }) : result
}

export function loadAll(backend: Backend, given: unknown): Promise<Record<string, ArrayHandle>> {
  return withSource('loadAll', given, (source) => loadFrom(backend, source))
}

function writerFor(path: string, given?: SaveOptions): (arrays: readonly Unsaved[], append: Append) => Promise<void> {
  const { compress, metadata } = checkOptions('saveAll', given, ['compress', 'metadata'])
  const isCompressed = flag('saveAll: compress', compress, false)
  const extension = extname(path).toLowerCase()
  if (extension === '.npz') {
    if (metadata !== undefined) throw new TypeError('saveAll: only a .safetensors file has metadata')
    return (arrays, append) => writeNpz(arrays, isCompressed, append)
  }
  if (extension !== '.safetensors')
    throw new TypeError(`saveAll needs a path that ends in .npz or .safetensors, got ${path}`)
  if (isCompressed) throw new TypeError('saveAll: only a .npz file can be compressed')
  if (metadata !== undefined && !isMetadata(metadata))
    throw mismatch('saveAll: metadata', 'an object of strings', metadata)
  const texts = metadata && { ...metadata }
  return (arrays, append) => writeSafetensors(arrays, texts, append)
}

function namedValues(arrays: unknown): [string, Value][] {
  if (!isRecord(arrays) || arrays instanceof ArrayHandle) throw mismatch('saveAll', 'an object of DeviceArrays', arrays)
  const entries = Object.entries(arrays)
  if (entries.length > MAX_ARRAYS)
    throw new RangeError(`saveAll takes at most ${MAX_ARRAYS} arrays, got ${entries.length}`)
  return entries.map(([name, array]) => {
    if (!(array instanceof ArrayHandle)) throw mismatch(`saveAll: ${quoted(name)}`, 'a DeviceArray', array)
    if (Buffer.from(name).toString() !== name)
      throw new TypeError(`saveAll: the name ${quoted(name)} is not valid Unicode`)
    return [name, liveValue('saveAll', array)]
  })
}

/** The arrays are held from the call on, so the file has them as they are then, whatever the user does meanwhile. */
export async function saveAll(givenPath: unknown, arrays: unknown, options?: SaveOptions): Promise<void> {
  const path = toPath('saveAll', givenPath)
  const write = writerFor(path, options)
  const held = new Map<string, Value>()
  try {
    for (const [name, value] of namedValues(arrays))
      held.set(name, (value.isExposed ? storedNow(copyOf(value)) : value).retain())
    const room = roomFor([...held.values()])
    const unsaved = Array.from(held, ([name, value]): Unsaved => {
      const download = async (): Promise<Buffer> => {
        const [elements, bytes] = room(value)
        value.backend.check('saveAll')
        await downloadInto(value, elements)
        return bytes
      }
      return { name, type: value.type, shape: value.shape, download }
    })
    await replaceFile(path, (append) => write(unsaved, append))
  } finally {
    for (const value of held.values()) value.release()
  }
}
