// Operations on numbers that may have a fraction. In double precision, floats stand in wherever the result is the same.

import { type ElementType, FLOAT, HALF, INT } from '../element-types'
import { call, type Expr, infix, prefix } from '../ir'
import { helper, ignoringZeroSign, type Lowering, RING } from './lowering'
import { literal } from './representation'
import { knownValue } from './terms'
import type { Settings, Term } from './tree'
import { fitsFloat } from './types'

/** Rounding their operands to floats first gives the float that is nearest to their result. */
const KEEP_ORDER = ['negate', 'abs', 'min', 'max']
/**
 * On floats, these give the float that is nearest to the result in doubles. A double has more than twice a float's
 * digits, and so rounding to it first changes nothing (Figueroa, "When is double rounding innocuous?", 1995).
 */
const ROUND_ONCE = [...RING, 'square', '%', 'sign']
const DIVISIONS = ['/', 'sqrt']
const HELPERS = ['square', 'power', 'min', 'max', 'sign', 'hypot', 'log2', 'log10', 'cbrt']
const OPENCL_NAMES: Readonly<Record<string, string>> = { abs: 'fabs', '%': 'fmod' }

/** The type in which to take these numbers, for an operation whose result has no digits but theirs. */
export function typeForExact(settings: Settings, ...terms: Term[]): ElementType {
  return !settings.flushesDenormals && terms.every(({ type }) => fitsFloat(type)) ? FLOAT : settings.real
}

function typeFor(settings: Settings, op: string, args: Term[], isFloatEnough: boolean): ElementType {
  if (!isFloatEnough || settings.flushesDenormals) return settings.real
  if (KEEP_ORDER.includes(op)) return FLOAT
  const roundsOnce = ROUND_ONCE.includes(op) || (settings.roundsDivision && DIVISIONS.includes(op))
  return roundsOnce ? typeForExact(settings, ...args) : settings.real
}

export function real(lowering: Lowering, term: Term, wanted?: ElementType): Expr {
  const [first, second] = term.args as [Term, Term]
  if (term.op === 'fround') return lowering.stored(first, FLOAT)
  if (term.op === 'f16round') return { ...lowering.stored(first, HALF), type: FLOAT }
  const op = term.op !== '**' ? term.op : knownValue(second) === 2 ? 'square' : 'power'
  const args = op === 'square' ? [first] : [...term.args]
  const type = typeFor(lowering.settings, op, args, wanted === FLOAT || fitsFloat(term.type))
  const operands = args.map((arg) => lowering.operand(arg, type))
  const [a, b] = operands as [Expr, Expr]
  if (op === '/' || RING.includes(op)) return infix(a, op, b)
  if (op === 'negate') return prefix('-', a)
  return HELPERS.includes(op) ? helper(op, operands) : call(OPENCL_NAMES[op] ?? op, operands, type)
}

/** The nearest float on one side of a number that no float holds. */
function floatBeside(value: number, isAbove: boolean): number {
  const floats = Float32Array.of(value)
  const isOnThatSide = (floats[0] as number) > value === isAbove
  if (isOnThatSide) return floats[0] as number
  const bits = new Int32Array(floats.buffer)
  bits[0] = (bits[0] as number) + (value > 0 === isAbove ? 1 : -1)
  return floats[0] as number
}

export function compareReals(lowering: Lowering, op: string, a: Term, b: Term): Expr {
  const { settings } = lowering
  const limit = knownValue(b)
  const isOrder = /^[<>]/.test(op)
  // No float lies between a constant such as 0.1 and the floats beside it, so one of those tells the same.
  if (
    settings.real !== FLOAT &&
    isOrder &&
    typeof limit === 'number' &&
    !fitsFloat(b.type) &&
    typeForExact(settings, a) === FLOAT
  ) {
    const beside = literal(floatBeside(limit, op === '<' || op === '>='), FLOAT)
    return infix(lowering.operand(ignoringZeroSign(a), FLOAT), op, beside, INT)
  }
  const type = typeForExact(settings, a, b)
  return infix(lowering.operand(ignoringZeroSign(a), type), op, lowering.operand(ignoringZeroSign(b), type), INT)
}
