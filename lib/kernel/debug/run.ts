// `runOnHost`: calls the user's own function for one work-item after another, so that a debugger works.

import type { CLBuffer, TypedArray } from '../../../index'
import { FLOAT, HALF, typeOfConstructor } from '../../compiler/element-types'
import type { NameTable } from '../../compiler/js/names'
import { nextFraction, nextWord, startStream } from '../../compiler/js/streams'
import type { Translation } from '../../compiler/js/translate'
import type { Check, Memory } from '../../compiler/js/tree'
import type { AnyFunction } from '../../compiler/parse-js'
import { isRecord } from '../../core/extension'
import { LEND_ON_HOST } from '../../host/fallback'
import { reportFault } from '../../host/memory'
import { drain } from '../../host/queue'
import { isHostArray, isOnHost, type OnDevice, onDevice, TO_BUFFER } from '../arguments'
import { groupFor, type Range, seedWord, USUAL_GROUP } from '../range'
import type { Dimensions } from '../types'
import { CHECKED_ATOMICS, withChecks } from './checks'
import { rewritten } from './rewrite'

export interface HostCall {
  readonly name: string
  readonly fn: AnyFunction
  readonly names: NameTable
  readonly translation: Translation
  /** The signature's values, among which the translation's slots count. */
  readonly values: readonly unknown[]
}

type Steps = Iterator<unknown>

const dimensionsOf = ([x = 0, y = 0, z = 0]: readonly number[]): Dimensions => ({ x, y, z })

function* positionsIn({ x: width, y: height, z: depth }: Dimensions): Generator<Dimensions> {
  for (let z = 0; z < depth; z++) for (let y = 0; y < height; y++) for (let x = 0; x < width; x++) yield { x, y, z }
}

/** A kernel that has barriers is rewritten as a generator, which pauses here. */
function* barrier(): Generator<undefined> {
  yield
}

function atomicAdd(array: Int32Array, index: number, value: number): number {
  if (!array[Symbol.toStringTag].startsWith('Float')) return CHECKED_ATOMICS.add(array, index, value)
  const old = array[index] as number
  array[index] = old + value
  return old
}

const checksOf = ({ checks }: Translation, isMeant: (memory: Memory) => boolean): Check[] =>
  checks.filter(({ about }) => typeof about === 'object' && about.kind === 'memory' && isMeant(about))

/** The elements of a buffer or a `DeviceArray`. `writeBacks` gets what has to be done with them afterwards. */
function elementsOf(given: object, array: OnDevice, isWritten: boolean, writeBacks: (() => void)[]): TypedArray {
  if (isOnHost(given)) {
    const block = given[LEND_ON_HOST](isWritten ? 'write' : 'read')
    writeBacks.push(() => block.release())
    drain()
    reportFault(block, false)
    return block.elements(typeOfConstructor('', array.arrayType))
  }
  const buffer: CLBuffer = Reflect.get(given, TO_BUFFER)?.call(given, isWritten ? 'write' : 'read') ?? given
  const data = buffer.readSync({ length: array.length })
  if (isWritten) writeBacks.push(() => buffer.writeSync(data))
  return data
}

/** Gives the arguments with an array on the host for each that is on a device, and adds to `writeBacks`. */
function hostArguments(
  { name, translation, values }: HostCall,
  args: readonly unknown[],
  writeBacks: (() => void)[],
): unknown[] {
  const known = new Map<unknown, unknown>()
  const arrayOf = (given: object): TypedArray => {
    const array = onDevice(given)
    if (!array) return given as TypedArray
    if (array.arrayType === HALF.array)
      throw new TypeError(`${name}: runOnHost cannot take Half elements; convert them with astype(Float32Array)`)
    const isWritten = translation.parameters.some((it) => it.array?.isWritten && values[it.slot] === given)
    const data = elementsOf(given, array, isWritten, writeBacks)
    return Object.assign(data, array.shape && { shape: array.shape })
  }
  const convert = (given: unknown): unknown => {
    // A subclass's own `map` would call its constructor.
    if (Array.isArray(given)) return ([] as unknown[]).concat(given).map(convert)
    if (!isHostArray(given) && !(Object(given) === given && onDevice(given as object))) {
      if (!isRecord(given)) return given
      const fields = Object.fromEntries(Object.entries(given).map(([key, item]) => [key, convert(item)]))
      if (!known.has(given)) known.set(given, Object.setPrototypeOf(fields, Object.getPrototypeOf(given)))
      return known.get(given)
    }
    const checks = checksOf(translation, ({ slot }) => slot !== undefined && values[slot] === given)
    if (!known.has(given)) known.set(given, withChecks(name, arrayOf(given as object), checks))
    return known.get(given)
  }
  return args.map(convert)
}

function runGroups(call: HostCall, range: Range, args: readonly unknown[]): void {
  const { name, translation } = call
  const [fn, pauses] = rewritten(call.fn, call.names, translation) as [(...args: unknown[]) => Steps, boolean]
  const sides = range.local ?? groupFor(range, USUAL_GROUP)
  const [size, groupSize, offset] = [range.global, sides, range.offset].map(dimensionsOf) as [
    Dimensions,
    Dimensions,
    Dimensions,
  ]
  const locals = [...positionsIn(groupSize)]
  const [low, high] = [seedWord(range, 0) | 0, seedWord(range, 1) | 0]
  for (const group of positionsIn(dimensionsOf(range.global.map((it, axis) => it / (sides[axis] as number))))) {
    const arrays: TypedArray[] = []
    const started = locals.map((local) => {
      let count = 0
      const shared = (Type: new (length: number) => TypedArray, length: number): TypedArray => {
        const own = count++
        arrays[own] ??= withChecks(
          name,
          new Type(length),
          checksOf(translation, (memory) => memory === translation.shared[own]),
        )
        return arrays[own]
      }
      const x = offset.x + group.x * groupSize.x + local.x
      const y = offset.y + group.y * groupSize.y + local.y
      const z = offset.z + group.z * groupSize.z + local.z
      const stream = startStream(x, y, z, low, high)
      const random = (): number => nextFraction(stream, nextWord, translation.settings.real === FLOAT)
      Math.random = random
      return { random, steps: fn({ x, y, z, size, local, group, groupSize, barrier, shared, atomicAdd }, ...args) }
    })
    const goesOn = ({ random, steps }: (typeof started)[number]): boolean => {
      Math.random = random
      return !steps.next().done
    }
    for (let items = pauses ? started : []; items.length > 0; ) items = items.filter(goesOn)
  }
}

export function runOnHost(call: HostCall, range: Range, args: readonly unknown[]): void {
  const writeBacks: (() => void)[] = []
  const own = hostArguments(call, args, writeBacks)
  // The function is the user's own, so it can only be given its checks and its random numbers through the globals.
  const [{ random }, atomics] = [Math, Atomics]
  try {
    globalThis.Atomics = CHECKED_ATOMICS
    runGroups(call, range, own)
  } finally {
    Math.random = random
    globalThis.Atomics = atomics
    for (const writeBack of writeBacks) writeBack()
  }
}
