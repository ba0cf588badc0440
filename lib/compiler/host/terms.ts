// Writes the terms of a user's function as JavaScript. They have JavaScript's meaning, so only single precision adds anything.
//
// A boolean is held as 0 or 1. Every name in the code is made up here, and every literal is written from its value.

import { DOUBLE, FLOAT, HALF } from '../element-types'
import { type Assignment, type Slots, targetOf } from '../js/slots'
import { COMPARISONS, HAS_FAILED, knownValue } from '../js/terms'
import {
  type Access,
  allStatements,
  type Memory,
  type Settings,
  type Statement,
  type Term,
  type Variable,
} from '../js/tree'
import { fits64Bits, fitsFloat, isBoolean, LONG_LEAST, LONG_MOST, type Type, ULONG_MOST } from '../js/types'
import { literalOf } from './conversions'

/** Their results are floats if their operands are. */
const KEEP_FLOATS = ['negate', 'abs', 'sign', 'min', 'max', '%', 'same', 'fround', 'f16round']
/** A device has 190 bits for a bigint. */
const EXACT_LIMIT = 2n ** 189n

/** These keep the low bits of a result that is too large for the engine, as a device does. */
const LIMITED: Readonly<Record<string, string>> = { '<<': 'shiftLeft', '>>': 'shiftRight', '**': 'bigPower' }

const mayOutgrow = ({ args: [, count] }: Term): boolean =>
  count?.type.kind === 'bigint' && (count.type.least < -64n || count.type.most > 64n)

const assignedType = (it: Assignment): Type => (it.kind === 'assign' ? it.value.type : it.type)

export class TermWriter {
  readonly variables = new Map<Variable, string>()
  readonly memories = new Map<Memory, string>()
  /** The types of all that is assigned to each variable. */
  readonly assigned = new Map<Variable, Type[]>()
  /** If this is set, each variable and array that the code names is added to it. */
  mentioned: Set<Variable | Memory> | undefined
  private readonly isSingle: boolean

  /** `slots` are those of the same function in OpenCL C. They know of which bigints only the low bits count. */
  constructor(
    { real }: Settings,
    body: readonly Statement[],
    private readonly slots: Slots,
  ) {
    this.isSingle = real === FLOAT
    for (const statement of allStatements(body)) {
      if (statement.kind !== 'assign' && statement.kind !== 'atomic') continue
      const types = this.assigned.get(targetOf(statement)) ?? []
      this.assigned.set(targetOf(statement), types)
      types.push(assignedType(statement))
    }
  }

  variable(variable: Variable): string {
    if (!this.variables.has(variable)) this.variables.set(variable, `x${this.variables.size}`)
    this.mentioned?.add(variable)
    return this.variables.get(variable) as string
  }

  memory(memory: Memory): string {
    if (!this.memories.has(memory)) this.memories.set(memory, `m${this.memories.size}`)
    this.mentioned?.add(memory)
    return this.memories.get(memory) as string
  }

  /** A number that may have a fraction, rounded to the function's precision. */
  rounded(code: string): string {
    return this.isSingle ? `Math.fround(${code})` : code
  }

  /** The value of an element whose stored form is `code`. */
  element({ element, type }: Memory, code: string): string {
    return element === HALF
      ? `decodeHalf(${code})`
      : element === DOUBLE && type.kind === 'real'
        ? this.rounded(code)
        : code
  }

  /** The value that a variable keeps of a term. A hash in a loop would otherwise grow for ever. */
  kept(variable: Variable, term: Term): string {
    return this.hasLowBitsOnly(variable, term.type) ? `BigInt.asUintN(64, ${this.value(term)})` : this.value(term)
  }

  /** The value as an operand of an operation on fractions. */
  real(term: Term): string {
    const { type } = term
    return type.kind === 'whole' && !fitsFloat(type) ? this.rounded(this.value(term)) : this.value(term)
  }

  /** A number or a bigint. */
  value(term: Term): string {
    const { op, type, variable, access, args } = term
    const known = knownValue(term)
    if (known !== undefined)
      return literalOf(this.isSingle && type.kind === 'real' ? Math.fround(Number(known)) : known)
    if (variable) return this.read(variable, type)
    if (access) return this.load(access)
    if (isBoolean(type) && op !== 'same') return `(${this.test(term)} ? 1 : 0)`
    const isReal = type.kind === 'real'
    const operand = (arg: Term): string => (isReal ? this.real(arg) : this.value(arg))
    if (op === 'select')
      return `(${this.test(args[0] as Term)} ? ${operand(args[1] as Term)} : ${operand(args[2] as Term)})`
    const codes = args.map(operand)
    const helper = type.kind === 'bigint' && mayOutgrow(term) ? LIMITED[op] : undefined
    const code = helper ? `${helper}(${codes.join(', ')})` : operation(op, codes)
    return isReal && !KEEP_FLOATS.includes(op) ? this.rounded(code) : code
  }

  /** A boolean term as a condition. */
  test(term: Term): string {
    const { op, args, variable, access } = term
    const [a, b, c] = args as [Term, Term, Term]
    const known = knownValue(term)
    if (term === HAS_FAILED) return 'hasFailed'
    if (known !== undefined) return String(Boolean(known))
    if (variable || access) return `(${this.value(term)} !== 0)`
    if (COMPARISONS.includes(op)) {
      const hasReal = args.some(({ type }) => type.kind === 'real')
      const [left, right] = args.map((arg) => (hasReal ? this.real(arg) : this.value(arg)))
      return `(${left} ${op.replace(/^[=!]=/, '$&=')} ${right})`
    }
    switch (op) {
      case '!':
        return `!${this.test(a)}`
      case 'select':
        if (knownValue(c) === false) return `(${this.test(a)} && ${this.test(b)})`
        if (knownValue(b) === true) return `(${this.test(a)} || ${this.test(c)})`
        return `(${this.test(a)} ? ${this.test(b)} : ${this.test(c)})`
      case 'truth':
      case 'same':
        return `!!${this.value(a)}`
      case 'fits 64 bits':
        return `(${this.value(a)} >= ${literalOf(LONG_LEAST)} && ${this.value(a)} <= ${literalOf(ULONG_MOST)})`
      case 'is exact':
        return `(${this.value(a)} > -${literalOf(EXACT_LIMIT)} && ${this.value(a)} < ${literalOf(EXACT_LIMIT)})`
      default:
        return `Number.${op}(${this.value(a)})`
    }
  }

  private hasLowBitsOnly(variable: Variable, type: Type): boolean {
    return type.kind === 'bigint' && !variable.input && (this.slots.find(variable, 'bigint')?.isPartial ?? true)
  }

  private read(variable: Variable, type: Type): string {
    const name = this.variable(variable)
    if (type.kind === 'bigint') {
      const isSigned = fits64Bits(type) && type.least < 0n && type.most <= LONG_MOST
      return isSigned && this.hasLowBitsOnly(variable, type) ? `BigInt.asIntN(64, ${name})` : name
    }
    const mayHaveLongWhole = this.assigned.get(variable)?.some((it) => it.kind === 'whole' && !fitsFloat(it))
    return type.kind === 'real' && mayHaveLongWhole ? this.rounded(name) : name
  }

  /** A read that has a check is a statement of its own, so this one needs none. */
  private load({ memory, index, start }: Access): string {
    return this.element(memory, `${this.memory(memory)}[${start ? `${this.value(start)} + ` : ''}${this.value(index)}]`)
  }
}

function operation(op: string, args: readonly string[]): string {
  const [a, b] = args
  if (/^\W+$/.test(op)) return `(${a} ${op} ${b})`
  if (op.endsWith(' quotient')) return `Math.${op.split(' ')[0]}(${a} / ${b})`
  switch (op) {
    case 'same':
      return a as string
    case 'negate':
      return `(-${a})`
    case 'toNumber':
      return `Number(${a})`
    case 'toBigint':
      return `BigInt(${a})`
    case 'asIntN':
    case 'asUintN':
      return `BigInt.${op}(${b}, ${a})`
    case 'f16round':
      return `decodeHalf(encodeHalf(${a}))`
    default:
      return `Math.${op}(${args.join(', ')})`
  }
}
