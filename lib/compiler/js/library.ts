// The built-in functions and constants that a kernel may use.

import { CLAMPED, ELEMENT_TYPES, type ElementType, isInteger } from '../element-types'
import { type Node, refusal } from '../parse-js'
import { requireThat, within64Bits } from './checks'
import { readOf, temporary } from './flow'
import { accessOf, indexOf, ownElement, storable, typeOfElement } from './memory'
import { asInt32 } from './ranges'
import * as terms from './terms'
import { constant, knownValue, make, numberOnly } from './terms'
import type { Memory, Term, Value } from './tree'
import {
  ANY_BIGINT,
  type Big,
  BOOLEAN,
  between,
  bigBetween,
  FLOAT_REAL,
  isSafe,
  isWithin,
  REAL,
  type Type,
} from './types'
import { describe, read, termOf, truthOf, UNDEFINED } from './values'
import type { Usage, Walker } from './walker'

interface Site {
  readonly walker: Walker
  readonly node: Node
  readonly usage: Usage
}
type Builtin = (site: Site, ...args: Value[]) => Value

/** The functions of `Math` that OpenCL has under the same name. */
export const SAME_IN_OPENCL =
  'sqrt cbrt exp expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh'.split(' ')
const ATOMICS = ['add', 'sub', 'and', 'or', 'xor', 'exchange', 'compareExchange', 'load', 'store']
const TYPED_ARRAYS = new Map([...ELEMENT_TYPES, CLAMPED].map((type) => [type.array.name, type]))

const ADVICE: Readonly<Record<string, string>> = {
  'Math.random': 'pass an array from DeviceArray.random, or hash the index with Math.imul',
  Array: 'use a typed array, such as new Float32Array(8), or a list such as [a, b, c]',
  parseInt: 'use Math.trunc',
  parseFloat: 'use Number',
}

/** A function of so many numbers, which is computed now if all are known. */
function onNumbers(
  count: number,
  fold: (...args: number[]) => number | boolean,
  write: (site: Site, ...args: [Term, Term]) => Term,
): Builtin {
  return (site, ...given) => {
    const args = Array.from({ length: count }, (_, index) =>
      numberOnly(termOf(given[index] ?? UNDEFINED, site.node), site.node),
    )
    const known = args.map(knownValue)
    if (known.includes(undefined)) return write(site, ...(args as [Term, Term]))
    return constant(fold(...known.map(Number)))
  }
}

const operator =
  (symbol: string): Builtin =>
  ({ walker, node }, a = UNDEFINED, b = UNDEFINED) =>
    terms.binary(symbol, numberOnly(termOf(a, node), node), numberOnly(termOf(b, node), node), node, walker.settings)

const ofAll =
  (pair: Builtin, ofNone: number, ofOne: (term: Term) => Term): Builtin =>
  (site, first = constant(ofNone), ...others) =>
    others.reduce(
      (total, next) => site.walker.flow.shallow(pair(site, total, next) as Term),
      ofOne(numberOnly(termOf(first, site.node), site.node)),
    )

const rounding =
  (name: Parameters<typeof terms.rounded>[0]): Builtin =>
  ({ walker, node }, value = UNDEFINED) =>
    terms.rounded(name, numberOnly(termOf(value, node), node), walker.settings)

/** `Number.isFinite` and its kin, which are false for anything but a number, where `isFinite` would convert it. */
function classifying(name: 'isNaN' | 'isFinite' | 'isInteger' | 'isSafeInteger', converts = false): Builtin {
  const test = onNumbers(1, Number[name], (_, term) =>
    isSafe(term.type) ? constant(name !== 'isNaN') : make(name, BOOLEAN, term),
  )
  return (site, value = UNDEFINED) =>
    converts || (value.kind === 'term' && terms.kindOf(value, site.node) === 'number')
      ? test(site, value)
      : constant(false)
}

function toNumber({ walker, node }: Site, value: Value = constant(0)): Term {
  const term = termOf(value, node)
  const [{ type }, known] = [term, knownValue(term)]
  if (known !== undefined && typeof known !== 'number') return constant(Number(known))
  if (type.kind !== 'bigint') return terms.plus(term)
  const limited = within64Bits(walker, term, node)
  const { least, most } = limited.type as Big
  return make('toNumber', between(Number(least), Number(most)), limited)
}

function toBigint({ walker, node }: Site, value: Value = UNDEFINED): Term {
  const given = termOf(value, node)
  const [{ type }, known] = [given, knownValue(given)]
  if (type.kind === 'bigint') return given
  if (known !== undefined && Number.isInteger(Number(known))) return constant(BigInt(known))
  if (isWithin(type, -Number.MAX_VALUE, Number.MAX_VALUE))
    return make('toBigint', bigBetween(BigInt(type.least), BigInt(type.most)), given)
  const term = walker.flow.keep(given)
  requireThat(walker, make('isInteger', BOOLEAN, term), 'BigInt() needs a whole number', node)
  return make('toBigint', ANY_BIGINT, term)
}

const cutTo =
  (name: 'asIntN' | 'asUintN'): Builtin =>
  ({ node }, width = UNDEFINED, value = UNDEFINED) => {
    const [bits, term] = [knownValue(termOf(width, node)) as number, termOf(value, node)]
    if (!Number.isInteger(bits) || bits < 1 || bits > 64 || term.type.kind !== 'bigint') {
      throw refusal(node, `BigInt.${name} needs a constant from 1 to 64, and a bigint`)
    }
    if (term.type.constant !== undefined) return constant(BigInt[name](bits, term.type.constant))
    const least = name === 'asIntN' ? -(2n ** BigInt(bits - 1)) : 0n
    return make(name, bigBetween(least, least + 2n ** BigInt(bits) - 1n), term, constant(bits))
  }

function create({ walker, node }: Site, space: 'private' | 'local', element: ElementType, size: Value): Memory {
  const length = size.kind === 'term' ? knownValue(size) : undefined
  if (typeof length !== 'number' || !Number.isSafeInteger(length) || length < 1) {
    const advice =
      'write a number from 1 on, or name a constant of uses; an argument is not known when the kernel is compiled'
    throw refusal(node, `the length of this array must be a constant: ${advice}`)
  }
  const [name, type] = [space === 'local' ? 'shared' : 'array', typeOfElement(element)]
  const memory: Memory = {
    kind: 'memory',
    name,
    space,
    element: ownElement(walker, element),
    type,
    length: constant(length),
  }
  walker.flow.emit({ kind: 'create', memory, node })
  return memory
}

function filled(site: Site, element: ElementType, items: Value[]): Memory {
  const [{ walker, node }, memory] = [site, create(site, 'private', element, constant(items.length))]
  for (const [index, item] of items.entries()) {
    const value = storable(memory, termOf(item, node), node)
    walker.flow.emit({ kind: 'store', access: accessOf(walker, memory, constant(index), node), value })
  }
  return memory
}

/** `new Float32Array(length)`, or `new Float32Array([a, b])`. */
export function construct(site: Site, callee: Value, [given = UNDEFINED, ...others]: Value[]): Memory {
  const element = callee.kind === 'builtin' ? TYPED_ARRAYS.get(callee.name) : undefined
  if (!element || others.length > 0)
    throw refusal(site.node, 'new can only make a typed array on a device, from a length or a list')
  if (given.kind !== 'aggregate' || !given.isList) return create(site, 'private', element, given)
  return filled(
    site,
    element,
    [...given.fields.values()].map((field) => read(site.walker, field, site.node)),
  )
}

function shared(site: Site, type: Value = UNDEFINED, length: Value = UNDEFINED): Memory {
  const element = type.kind === 'builtin' ? TYPED_ARRAYS.get(type.name) : undefined
  if (!element) throw refusal(site.node, 'shared needs a type of array and a length, as in t.shared(Float32Array, 256)')
  return create(site, 'local', element, length)
}

const atomic =
  (op: string, takesFloats = false): Builtin =>
  ({ walker, node, usage }, memory = UNDEFINED, given = UNDEFINED, ...values) => {
    if (memory.kind !== 'memory' || (memory.space !== 'global' && memory.space !== 'local')) {
      throw refusal(
        node,
        'an atomic operation needs an array that is an argument or comes from t.shared; others need none',
      )
    }
    const { element, name, type } = memory
    if (element.bytes < 4 || !(isInteger(element) || takesFloats)) {
      const advice = element.bytes < 4 ? 'use a Uint32Array or an Int32Array' : 'use t.atomicAdd, which takes floats'
      throw refusal(
        node,
        `this atomic operation cannot be done on ${name}, which is a ${element.array.name}; ${advice}`,
      )
    }
    if (op === 'store' && usage !== 'effect')
      throw refusal(node, 'Atomics.store gives no result on a device; use the value itself')
    const count = op === 'load' ? 0 : op === 'compareExchange' ? 2 : 1
    const operands = Array.from({ length: count }, (_, index) =>
      storable(memory, termOf(values[index] ?? UNDEFINED, node), node),
    )
    const [access, result] = [accessOf(walker, memory, indexOf(given, memory, node), node), temporary('old')]
    walker.flow.emit({ kind: 'atomic', op, access, operands, result, type })
    return readOf(result, type)
  }

function log({ walker, node }: Site, ...args: Value[]): Value {
  if (walker.settings.runsAsWritten) return UNDEFINED
  const items = args.map((arg) => {
    if (arg.kind === 'literal') return String(arg.value)
    if (arg.kind !== 'term')
      throw refusal(node, `console.log cannot show ${describe(arg)} on a device; log its numbers, or use runOnHost`)
    return terms.kindOf(arg, node) === 'bigint' ? within64Bits(walker, arg, node) : arg
  })
  walker.flow.emit({ kind: 'log', items })
  return UNDEFINED
}

function sign(term: Term): Term {
  const { type } = term
  if (type.kind !== 'whole') return make('sign', FLOAT_REAL, term)
  const { least, most, mayBeNaN, mayBeMinusZero } = type
  return make('sign', { ...between(Math.sign(least), Math.sign(most)), mayBeNaN, mayBeMinusZero }, term)
}

const real = (name: string, count: number, type: Type = REAL): Builtin =>
  onNumbers(count, Math[name as 'atan2'], (_, ...args) => make(name, type, ...args))

const FUNCTIONS = new Map<string, Builtin>([
  ...SAME_IN_OPENCL.map((name): [string, Builtin] => [`Math.${name}`, real(name, 1)]),
  ...(['floor', 'ceil', 'trunc', 'round'] as const).map((name): [string, Builtin] => [`Math.${name}`, rounding(name)]),
  ...ATOMICS.map((name): [string, Builtin] => [`Atomics.${name}`, atomic(name)]),
  ...[...TYPED_ARRAYS].map(([name, type]): [string, Builtin] => [
    `${name}.of`,
    (site, ...items) => filled(site, type, items),
  ]),
  ...Object.entries<Builtin>({
    'Math.abs': onNumbers(1, Math.abs, (_, term) => terms.absolute(term)),
    'Math.sign': onNumbers(1, Math.sign, (_, term) => sign(term)),
    'Math.min': ofAll(operator('min'), Infinity, terms.plus),
    'Math.max': ofAll(operator('max'), -Infinity, terms.plus),
    'Math.hypot': ofAll(real('hypot', 2), 0, terms.absolute),
    'Math.atan2': real('atan2', 2),
    'Math.pow': operator('**'),
    'Math.imul': operator('imul'),
    'Math.clz32': onNumbers(1, Math.clz32, (_, term) =>
      make('clz32', between(asInt32(term.type).least >= 0 ? 1 : 0, 32), terms.truncated(term)),
    ),
    'Math.fround': real('fround', 1, FLOAT_REAL),
    'Math.f16round': ({ node }, value = UNDEFINED) =>
      make('f16round', FLOAT_REAL, numberOnly(termOf(value, node), node)),
    Number: toNumber,
    'Number.isNaN': classifying('isNaN'),
    'Number.isFinite': classifying('isFinite'),
    'Number.isInteger': classifying('isInteger'),
    'Number.isSafeInteger': classifying('isSafeInteger'),
    isNaN: classifying('isNaN', true),
    isFinite: classifying('isFinite', true),
    Boolean: ({ walker, node }, value = UNDEFINED) => truthOf(walker, value, node),
    BigInt: toBigint,
    'BigInt.asIntN': cutTo('asIntN'),
    'BigInt.asUintN': cutTo('asUintN'),
    'console.log': log,
    't.shared': shared,
    't.atomicAdd': atomic('add', true),
    't.barrier': ({ walker, node }) => {
      walker.calls.push({ node, owner: walker.call.frame.node, callee: 'barrier' })
      walker.flow.emit({ kind: 'barrier', node, owner: walker.call.frame.node })
      return UNDEFINED
    },
  }),
])

const CONSTANTS = new Map<string, Value>([
  ['undefined', UNDEFINED],
  ['NaN', constant(Number.NaN)],
  ['Infinity', constant(Infinity)],
  ...Object.entries({ Math, Number }).flatMap(([owner, object]) =>
    Object.entries(Object.getOwnPropertyDescriptors(object))
      .filter(([name, { value }]) => typeof value === 'number' && name !== 'length')
      .map(([name, { value }]): [string, Value] => [`${owner}.${name}`, constant(value as number)]),
  ),
])

export const isBuiltin = (name: string): boolean =>
  CONSTANTS.has(name) || FUNCTIONS.has(name) || TYPED_ARRAYS.has(name) || ['Math', 'Atomics', 'console'].includes(name)

/** Whether it is a global of JavaScript's that a refusal has advice for. */
export const hasAdvice = (name: string): boolean => Object.hasOwn(ADVICE, name)

/** The global, or the member of one, with this dotted name. */
export function builtinNamed(name: string, node: Node): Value {
  if (isBuiltin(name)) return CONSTANTS.get(name) ?? { kind: 'builtin', name }
  const advice = hasAdvice(name) ? ADVICE[name] : 'compute it in JavaScript, and pass the result as an argument'
  throw refusal(node, `${name} is not available on a device; ${advice}`)
}

function fill({ walker, node }: Site, memory: Memory, [value = UNDEFINED, ...others]: Value[]): Memory {
  if (others.length > 0)
    throw refusal(node, 'fill takes only a value on a device; write a loop for a part of the array')
  walker.flow.emit({
    kind: 'create',
    memory,
    node,
    value: walker.flow.keep(storable(memory, termOf(value, node), node)),
  })
  return memory
}

export function callBuiltin(site: Site, { name, receiver }: Extract<Value, { kind: 'builtin' }>, args: Value[]): Value {
  if (receiver) return fill(site, receiver, args)
  const builtin = FUNCTIONS.get(name)
  if (!builtin)
    throw refusal(site.node, `${name} is not a function${TYPED_ARRAYS.has(name) ? `; write new ${name}(length)` : ''}`)
  return builtin(site, ...args)
}
