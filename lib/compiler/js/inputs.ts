// The arguments of a function, as a list of tokens that decides its translation, and a list of values for the kernel.
//
// This runs for each launch, so it makes no strings, and each token is one of a few shared objects or a small number.

import { types } from 'node:util'
import { isRecord, mismatch } from '../../core/checks'
import type { ElementType } from '../element-types'
import { textOf } from '../parse-js'
import { typeOfElement } from './arrays/memory'
import { ABSENT, UNDEFINED } from './choices'
import { fixedAggregate } from './objects/aggregates'
import { faultOf, isCustomized, otherKeysOf } from './outer/array-classes'
import { getterOf, testOfVarying } from './outer/getters'
import { ownPrototypeOf } from './outer/snapshots'
import { constant } from './terms'
import type { Aggregate, Binding, Memory, Variable } from './tree'
import {
  BOOLEAN,
  between,
  bigBetween,
  FLOAT_REAL,
  INT_MOST,
  INT32,
  LONG_LEAST,
  LONG_MOST,
  REAL,
  type Type,
  UINT32,
  UINT64,
  ULONG_MOST,
  USUAL_MOST,
} from './types'

/** An argument that is indexed. */
export interface ArrayFacts {
  readonly element: ElementType
  readonly length: number
  readonly shape?: readonly number[]
}

const [ARRAY, BUFFER, LIST, RECORD, LITERAL, STRING, HOLE] = [
  'array',
  'buffer',
  'list',
  'record',
  'literal',
  'string',
  'hole',
]
const MAX_DEPTH = 8
/** OpenCL promises 1,024 bytes for a kernel's arguments. */
export const MAX_VALUES = 120

/** A positive number has a type of its own, since `i % n` and `i / n` can then be neither NaN nor negative. */
const POSITIVE = between(1, USUAL_MOST)
const SAFE = between(Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER)
const [NEGATIVE_BIGINT, SMALL_BIGINT] = [bigBetween(LONG_LEAST, -1n), bigBetween(0n, LONG_MOST)]

/** The largest size in each class. The smaller a class, the more of its sizes can be multiplied in 64 bits. */
const SIZE_LIMITS = [2 ** 12, 2 ** 20, USUAL_MOST, INT_MOST] as const

export function sizeClassOf(size: number): number {
  return size <= SIZE_LIMITS[0] ? 0 : size <= SIZE_LIMITS[1] ? 1 : size <= SIZE_LIMITS[2] ? 2 : 3
}

/** The classes of three sizes in one number, with two bits for each. */
export function packSizeClasses(x: number, y: number, z: number): number {
  return sizeClassOf(x) | (sizeClassOf(y) << 2) | (sizeClassOf(z) << 4)
}

/** The types that say more than most programs need, each with the one that stands in for it there. */
const WIDER = new Map<Type, Type>()

function narrowing(wide: Type, narrow: Type): Type {
  WIDER.set(narrow, wide)
  return narrow
}

const SMALL = narrowing(POSITIVE, between(1, SIZE_LIMITS[0]))
const MEDIUM = narrowing(POSITIVE, between(1, SIZE_LIMITS[1]))
const SMALL_SIGNED = narrowing(INT32, between(-SIZE_LIMITS[0], SIZE_LIMITS[0]))
const MEDIUM_SIGNED = narrowing(INT32, between(-SIZE_LIMITS[1], SIZE_LIMITS[1]))
const FLOAT_ARGUMENT = narrowing(REAL, { ...FLOAT_REAL })

export function typeOfNumber(value: number): Type {
  if (!Number.isSafeInteger(value) || Object.is(value, -0)) return Math.fround(value) === value ? FLOAT_ARGUMENT : REAL
  if (value >= 1 && value <= USUAL_MOST)
    return value <= SIZE_LIMITS[0] ? SMALL : value <= SIZE_LIMITS[1] ? MEDIUM : POSITIVE
  if (value <= 0 && value >= -SIZE_LIMITS[1]) return value >= -SIZE_LIMITS[0] ? SMALL_SIGNED : MEDIUM_SIGNED
  return (value | 0) === value ? INT32 : value >>> 0 === value ? UINT32 : SAFE
}

/** The names of an object's own properties that are not among `keys`, or of a list's that are no items, as JSON. Few have any. */
function hiddenIn(object: object, keys?: readonly string[]): string | undefined {
  const all = keys ? Object.getOwnPropertyNames(object) : otherKeysOf(object as unknown[]).map(String)
  return all.length === (keys?.length ?? 0) ? undefined : JSON.stringify(all.filter((name) => !keys?.includes(name)))
}

/** The texts of an object's getters, so that one that varies does not get the translation for a steady field. */
function gettersIn(object: object, keys: readonly string[]): string {
  let texts = ''
  for (const key of keys) {
    const getter = getterOf(object, key)
    if (getter) texts += key + textOf(getter)
  }
  return texts
}

/** Looking for a typed array's other properties would take as long as listing its elements, so it may have any. */
const hidesAny = (): boolean => true

export class Signature<Facts extends ArrayFacts = ArrayFacts> {
  readonly tokens: unknown[] = []
  /** The numbers and the arrays. The length and the shape of an array follow it. */
  readonly values: unknown[] = []
  readonly arrays: Facts[] = []
  /** The strings. One counts among the tokens only for a translation that looks at it; see variants.ts. */
  readonly strings: string[] = []
  /** The arrays and objects. The token of each is the position of the first that is the same one. */
  readonly objects: object[] = []

  /** `factsOf` knows the arrays. `placeOf` names the argument at a position, for an error. */
  constructor(
    private readonly factsOf: (
      value: object,
      position: number,
      placeOf: (position: number) => string,
    ) => Facts | undefined,
    private readonly placeOf: (position: number) => string,
  ) {}

  addType(type: Type, value?: unknown): void {
    this.tokens.push(type)
    this.values.push(value)
  }

  add(value: unknown, position: number, depth = 0): void {
    if (typeof value === 'number') this.addType(typeOfNumber(value), value)
    else if (typeof value === 'object' && value !== null) this.addObject(value, position, depth)
    else if (typeof value === 'boolean') this.addType(BOOLEAN, Number(value))
    else if (typeof value === 'bigint') {
      if (value < LONG_LEAST || value > ULONG_MOST)
        throw new RangeError(`${this.placeOf(position)} has a bigint of more than 64 bits: ${value}`)
      this.addType(value < 0n ? NEGATIVE_BIGINT : value <= LONG_MOST ? SMALL_BIGINT : UINT64, value)
    } else if (typeof value === 'function' || typeof value === 'symbol') throw this.refusal(value, position)
    else if (typeof value === 'string') {
      this.tokens.push(STRING)
      this.strings.push(value)
    } else this.tokens.push(LITERAL, value)
  }

  private refusal(value: unknown, position: number): TypeError {
    return mismatch(
      this.placeOf(position),
      'a number, a typed array, a buffer, a DeviceArray, or an object or array of those',
      value,
    )
  }

  private isCustomized(array: object, position: number): boolean {
    if (!isCustomized(array)) return false
    const fault = faultOf(array)
    if (fault) throw new TypeError(`${this.placeOf(position)} ${fault}`)
    return true
  }

  private addObject(value: object, position: number, depth: number): void {
    const { tokens, values } = this
    const facts = this.factsOf(value, position, this.placeOf)
    this.objects.push(value)
    tokens.push(this.objects.indexOf(value))
    if (facts) {
      const isCustom = ArrayBuffer.isView(value) && this.isCustomized(value, position)
      tokens.push(Buffer.isBuffer(value) ? BUFFER : ARRAY, facts.element, facts.shape?.length, isCustom)
      values.push(value)
      this.arrays.push(facts)
      this.add(facts.length, position)
      if (facts.shape) for (const size of facts.shape) this.add(size, position)
      return
    }
    const isList = Array.isArray(value)
    if (!isList && !isRecord(value)) throw this.refusal(value, position)
    const keys = isList ? undefined : Object.keys(value)
    const count = (keys ?? (value as unknown[])).length
    if (depth >= MAX_DEPTH || values.length + count > MAX_VALUES) {
      const limit = `at most ${MAX_VALUES} numbers and arrays, at most ${MAX_DEPTH} levels deep`
      throw new RangeError(
        `${this.placeOf(position)} is too large: a kernel takes ${limit}; pass many numbers as a typed array`,
      )
    }
    tokens.push(
      isList ? LIST : RECORD,
      isList ? this.isCustomized(value, position) : ownPrototypeOf(value),
      hiddenIn(value, keys),
      types.isProxy(value),
      keys && gettersIn(value, keys),
      count,
    )
    for (let index = 0; index < count; index++) {
      const key = keys?.[index] ?? index
      tokens.push(key)
      if (key in value) this.add((value as Record<string, unknown>)[key], position, depth + 1)
      else tokens.push(HOLE)
    }
  }
}

/** The values that the tokens stand for. `objects` are the signature's. `stringAt` is called only for the strings that are looked at. */
export function inputsOf(
  tokens: readonly unknown[],
  objects: readonly object[],
  stringAt: (position: number) => string,
  isNarrow: boolean,
): Binding[] {
  let position = 0
  let slot = 0
  let stringCount = 0
  const take = <T>(): T => tokens[position++] as T
  const aggregate = (isList: boolean, count: number, entry: (index: number) => [string, Binding]): Aggregate =>
    fixedAggregate(
      'argument',
      isList ? 'list' : 'object',
      Array.from({ length: count }, (_, index) => entry(index)),
    )
  const next = (): Binding => {
    const identity = typeof tokens[position] === 'number' ? take<number>() : undefined
    const token = take()
    if (token === LITERAL) return take() === null ? { kind: 'literal', value: null } : UNDEFINED
    if (token === HOLE) return ABSENT
    if (token === STRING) {
      const own = stringCount++
      return {
        kind: 'literal',
        isArgument: true,
        get value(): string {
          return stringAt(own)
        },
      }
    }
    if (token === LIST || token === RECORD) {
      const [isCustomized, given] = token === LIST ? [take<boolean>()] : [false, take<object | undefined>()]
      const prototype = given && ({ kind: 'outer', given, name: 'argument', isPrototype: true } as const)
      const hidden: string[] = JSON.parse(take<string | undefined>() ?? '[]')
      const isProxy = take<boolean>()
      const varies =
        take<string | undefined>() || isProxy ? testOfVarying(objects[identity as number] as object) : undefined
      const own = aggregate(token === LIST, take(), () => [String(take()), next()])
      // A proxy may answer to any name. Its methods are taken to be those of its class.
      const isHidden = (name: string): boolean => hidden.includes(name) || (isProxy && !(name in Object(given)))
      const hides = hidden.length > 0 || isProxy ? isHidden : undefined
      return {
        ...own,
        prototype,
        identity,
        hides,
        varies,
        isCustomized,
        isSparse: [...own.fields.values()].includes(ABSENT),
      }
    }
    if (token !== ARRAY && token !== BUFFER) {
      const type = (!isNarrow && WIDER.get(token as Type)) || (token as Type)
      return { kind: 'variable', name: 'argument', input: { type, from: slot++ } }
    }
    const [element, axes, isCustomized, own] = [
      take<ElementType>(),
      take<number | undefined>(),
      take<boolean>(),
      slot++,
    ]
    const length = next() as Variable
    const shape = axes === undefined ? undefined : aggregate(true, axes, (axis) => [String(axis), next()])
    return {
      kind: 'memory',
      name: 'argument',
      space: 'global',
      element,
      className: element.array.name,
      identity,
      type: typeOfElement(element),
      length,
      slot: own,
      shape,
      hides: hidesAny,
      isBuffer: token === BUFFER,
      isCustomized,
    } satisfies Memory
  }
  const inputs: Binding[] = []
  while (position < tokens.length) inputs.push(next())
  return inputs
}

/** What is known about the work-items of a launch. */
export interface Grid {
  /** The classes of the ids' limits in the three dimensions, from `packSizeClasses`. */
  readonly sizeClasses: number
  /** The size of a group in all three dimensions, if it is fixed. */
  readonly local?: readonly number[]
}

/** No device has larger groups. */
export const LARGEST_GROUP = 2 ** 16

/** The least and the most of an id or a size, given the limit of the global ids and the size of a group. */
type RangeOf = (most: number, groupSize?: number) => [number, number]

/** The OpenCL C that gives an id or a size along an axis. */
type Query = (axis: number) => string

const calling =
  (name: string): Query =>
  (axis) =>
    `${name}(${axis})`

/** A size or an offset of the whole range, or a word of its seed, which a kernel gets as an argument. */
export interface RangeParameter {
  readonly name: string
  readonly key: 'global' | 'offset' | 'seed'
  readonly axis: number
}

export function rangeParametersIn(code: string): RangeParameter[] {
  return [...new Set(code.match(/\brange_(global|offset|seed)_\d\b/g))].map((name) => {
    const [, key, axis] = name.split('_')
    return { name, key: key as RangeParameter['key'], axis: Number(axis) }
  })
}

/** A kernel's first parameter. */
export function workItemOf({ sizeClasses, local }: Grid, isNarrow: boolean): Aggregate {
  const limits = [0, 1, 2].map((dimension) => SIZE_LIMITS[(sizeClasses >> (2 * dimension)) & 3] as number)
  const wide = Math.max(USUAL_MOST, ...limits)
  const record = (name: string, entries: [string, Binding][]): Aggregate => fixedAggregate(name, 'object', entries)
  const axes = (name: string, query: Query, rangeOf: RangeOf): [string, Binding][] =>
    ['x', 'y', 'z'].map((axis, dimension) => {
      const [least, most] = rangeOf(isNarrow ? (limits[dimension] as number) : wide, local?.[dimension])
      const input = {
        type: between(least, most),
        from: query(dimension),
        differsInGroup: name === 'global' || name === 'local',
        id: { kind: name, axis: dimension },
      }
      return [axis, least === most ? constant(least) : { kind: 'variable', name: `${name}.${axis}`, input }]
    })
  const part = (name: string, query: Query, rangeOf: RangeOf): [string, Binding] => [
    name,
    record(name, axes(name, query, rangeOf)),
  ]
  // A long launch runs in pieces, each with its own size and offset. So those of the whole range are parameters.
  const groupId: Query = (axis) =>
    `get_group_id(${axis}) + ((uint)get_global_offset(${axis}) - range_offset_${axis}) / (uint)get_local_size(${axis})`
  const position = axes('global', calling('get_global_id'), (most) => [0, most - 1])
  const seed = [0, 1].map(
    (axis): Variable => ({
      kind: 'variable',
      name: 'seed',
      input: { type: INT32, from: `range_seed_${axis}`, id: { kind: 'seed', axis } },
    }),
  )
  const workItem = record('t', [
    ...position,
    part(
      'size',
      (axis) => `range_global_${axis}`,
      (most) => [1, most],
    ),
    part('local', calling('get_local_id'), (_, size = LARGEST_GROUP) => [0, size - 1]),
    part('group', groupId, (most, size = 1) => [0, Math.ceil(most / size) - 1]),
    part('groupSize', calling('get_local_size'), (_, size) => [size ?? 1, size ?? LARGEST_GROUP]),
    ...['barrier', 'shared', 'atomicAdd'].map((name): [string, Binding] => [
      name,
      { kind: 'builtin', name: `t.${name}` },
    ]),
  ])
  return { ...workItem, stream: [...position.map(([, id]) => id), ...seed] }
}
