// The built-in functions and constants that a kernel may use.

import { isInteger } from '../element-types'
import { type Node, refusal } from '../parse-js'
import { ARRAY_FUNCTIONS } from './arrays/constructors'
import { TYPED_ARRAYS } from './arrays/kinds'
import { newShared } from './arrays/making'
import { accessOf, indexOf, PASS_BOTH_VIEWS, storable } from './arrays/memory'
import { ARRAY_METHODS } from './arrays/methods'
import { isStored, type Stored, withStored } from './arrays/stored'
import { forEachCase, required } from './branches'
import type { BuiltinFunction as Builtin, Site } from './builtins'
import { requireThat, within64Bits } from './checks'
import { testOf, UNDEFINED } from './choices'
import { readOf, temporary } from './flow'
import { OBJECT_FUNCTIONS } from './objects/functions'
import { spreadInto } from './patterns'
import { random } from './random'
import { asInt32 } from './ranges'
import * as terms from './terms'
import { constant, knownValue, make, numberOnly } from './terms'
import type { Term, Value } from './tree'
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
import { describe, isMissing, termOf, truthOf } from './values'

/** The functions of `Math` that OpenCL has under the same name. */
export const SAME_IN_OPENCL =
  'sqrt cbrt exp expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh'.split(' ')
const ATOMICS = ['add', 'sub', 'and', 'or', 'xor', 'exchange', 'compareExchange', 'load', 'store']

const COPY_EACH_LEVEL = 'copy each level, as in { ...object } or rows.map((row) => row.slice())'

/** What to write in place of the built-ins that everyday code names most often, and that a device lacks. */
const ADVICE: Readonly<Record<string, string>> = {
  parseInt: 'use Math.trunc',
  parseFloat: 'use Number',
  Set: 'use a Uint8Array with a flag for each key, or an array and its includes',
  Map: 'use an array with an element for each key',
  String: 'keep to numbers, and make the text in JavaScript afterwards',
  JSON: `to copy an object, ${COPY_EACH_LEVEL}`,
  Date: 'pass the time as an argument',
  performance: 'pass the time as an argument',
  ArrayBuffer: PASS_BOTH_VIEWS,
  DataView: PASS_BOTH_VIEWS,
  structuredClone: COPY_EACH_LEVEL,
  'Object.keys': "list the names, as in for (const key of ['x', 'y'])",
  'Object.entries': "list the names, as in for (const key of ['x', 'y'])",
  'Object.values': 'list the fields, as in [object.x, object.y]',
  'Object.freeze': 'leave it out, or make the object outside the kernel and list it in uses',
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
  const isNumber = (value: Value, node: Node): boolean =>
    value.kind === 'term' && terms.kindOf(value, node) === 'number'
  return (site, value = UNDEFINED) =>
    converts
      ? test(site, value)
      : testOf(value, (it) => (isNumber(it, site.node) ? (test(site, it) as Term) : constant(false)))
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

function atomicOn(
  site: Site,
  op: string,
  takesFloats: boolean,
  stored: Stored,
  [given = UNDEFINED, ...values]: Value[],
): Term {
  const [{ walker, node, usage }, { memory, about }] = [site, stored]
  const { element, type, space } = memory
  if (space !== 'global' && space !== 'local') refuseAtomic(node)
  if (element.bytes < 4 || !(isInteger(element) || takesFloats)) {
    const advice = element.bytes < 4 ? 'use a Uint32Array or an Int32Array' : 'use t.atomicAdd, which takes floats'
    throw refusal(
      node,
      `this atomic operation cannot be done on ${about.name}, which is a ${element.array.name}; ${advice}`,
    )
  }
  if (op === 'store' && usage !== 'effect')
    throw refusal(node, 'Atomics.store gives no result on a device; use the value itself')
  const count = op === 'load' ? 0 : op === 'compareExchange' ? 2 : 1
  const operands = Array.from({ length: count }, (_, index) =>
    storable(walker, memory, termOf(values[index] ?? UNDEFINED, node), node),
  )
  const [access, result] = [accessOf(walker, stored, indexOf(given, about, node), node), temporary('old')]
  walker.flow.emit({ kind: 'atomic', op, access, operands, result, type })
  return readOf(result, type)
}

function refuseAtomic(node: Node): never {
  throw refusal(node, 'an atomic operation needs an array that is an argument or comes from t.shared; others need none')
}

const atomic =
  (op: string, takesFloats = false): Builtin =>
  (site, array = UNDEFINED, ...args) => {
    const { walker, node } = site
    const on = (own: Value): Value =>
      isStored(own)
        ? withStored(walker, own, node, (stored) => atomicOn(site, op, takesFloats, stored, args))
        : refuseAtomic(node)
    return forEachCase(walker, required(walker, array, node), on, node)
  }

function log(site: Site, ...args: Value[]): Value {
  const { walker, node } = site
  if (walker.settings.runsAsWritten) return UNDEFINED
  const at = args.findIndex(({ kind }) => kind === 'choice')
  if (at >= 0) return forEachCase(walker, args[at] as Value, (own) => log(site, ...args.with(at, own)), node, 'effect')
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
  ...ARRAY_FUNCTIONS,
  ...ARRAY_METHODS,
  ...OBJECT_FUNCTIONS,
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
    'Math.random': random,
    'function.call': ({ walker, node, usage, self }, own = UNDEFINED, ...args) =>
      walker.invoke(self, own, args, node, usage),
    'function.apply': ({ walker, node, usage, self }, own = UNDEFINED, list = UNDEFINED) =>
      walker.invoke(self, own, isMissing(list) ? [] : spreadInto(walker, self, list, node), node, usage),
    't.shared': ({ walker, node }, type = UNDEFINED, length = UNDEFINED) => newShared(walker, type, length, node),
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
  CONSTANTS.has(name) ||
  FUNCTIONS.has(name) ||
  TYPED_ARRAYS.has(name) ||
  ['Math', 'Atomics', 'console', 'Object'].includes(name)

/** Whether it is a global of JavaScript's that a refusal has advice for. */
export const hasAdvice = (name: string): boolean => Object.hasOwn(ADVICE, name)

/** The global, or the member of one, with this dotted name. */
export function builtinNamed(name: string, node: Node): Value {
  if (isBuiltin(name)) return CONSTANTS.get(name) ?? { kind: 'builtin', name }
  const [, owner = '', member] = /^(.*)\.(call|apply)$/.exec(name) ?? []
  // `from` and `of` would make an array of whatever class they are called on.
  if (FUNCTIONS.has(owner) && !/\.(from|of)$/.test(owner)) return { kind: 'builtin', name: `function.${member}` }
  const advice = hasAdvice(name) ? ADVICE[name] : 'compute it in JavaScript, and pass the result as an argument'
  throw refusal(node, `${name} is not available on a device; ${advice}`)
}

export function callBuiltin(site: Site, name: string, args: readonly Value[]): Value {
  const builtin = FUNCTIONS.get(name)
  if (!builtin)
    throw refusal(site.node, `${name} is not a function${TYPED_ARRAYS.has(name) ? `; write new ${name}(length)` : ''}`)
  return builtin(site, ...args)
}
