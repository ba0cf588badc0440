// Doubles in software, for a device that has none. There, a double is the `ulong` of its bits.
//
// Code is built for the type DOUBLE as on any device, and three steps then adapt it:
// - `softened` turns each operation on doubles in an expression into a call of a helper, before it is rendered;
// - `withoutDoubles` spells the type's name as `ulong` in the whole program, so declarations need no second form;
// - a double that is passed as an argument travels as `bitsOf` it.
// C's own operators would compute on the bits, so code around the expressions may only move doubles.

import { DOUBLE, type ElementType, FLOAT, INT, LONG, ULONG } from '../element-types'
import { call, cast, type Expr, fold, prefix, text } from '../ir'
import { softLiteral } from './arithmetic'

export { bitsOf } from './arithmetic'

const OPERATORS: Readonly<Record<string, string>> = { '+': 'add', '-': 'subtract', '*': 'multiply', '/': 'divide' }
const ROUNDINGS: Readonly<Record<string, string>> = { rte: 'rint', rtp: 'ceil', rtn: 'floor' }

const soft = (name: string, args: readonly Expr[], type = DOUBLE): Expr => call(`soft_${name}`, args, type)
const isDouble = ({ type }: Expr): boolean => type === DOUBLE

function asDouble(value: Expr): Expr {
  if (isDouble(value)) return value
  if (value.value !== undefined) return text(softLiteral(Number(value.value)), DOUBLE)
  if (value.type.kind === 'float') return soft('from_float', [value])
  return value.type === ULONG ? soft('from_ulong', [value]) : soft('from_long', [cast(value, LONG)])
}

function fromDouble(value: Expr, type: ElementType): Expr {
  return cast(type.kind === 'float' ? soft('to_float', [value], FLOAT) : soft('wrap_double', [value], ULONG), type)
}

function operation(operator: string, a: Expr, b: Expr): Expr {
  const name = OPERATORS[operator]
  if (name) return soft(name, [a, b])
  if (operator === '==') return soft('equal', [a, b], INT)
  if (operator === '!=') return prefix('!', soft('equal', [a, b], INT))
  return soft(operator.endsWith('=') ? 'at_most' : 'less', operator.startsWith('<') ? [a, b] : [b, a], INT)
}

/** `convert_uchar_sat_rte` and its kin round, and then saturate by way of 64 bits. */
function saturated(target: string, rounding: string | undefined, value: Expr, type: ElementType): Expr {
  const name = ROUNDINGS[rounding ?? '']
  const wide = type === ULONG ? ULONG : LONG
  const whole = soft(`saturate_${wide.name}`, [name ? soft(name, [value]) : value], wide)
  return call(`convert_${target}_sat`, [whole], type)
}

function softCall(node: Expr, args: Expr[]): Expr {
  const { detail: name, type, definition } = node
  // A function from JavaScript has been softened inside, and the bits of a double are the same in both forms.
  if (definition || /^(as|big)_/.test(name)) return { ...node, args, detail: name === 'as_double' ? 'as_ulong' : name }
  const [, target, rounding] = /^convert_(\w+?)_sat(?:_(\w+))?$/.exec(name) ?? []
  return target ? saturated(target, rounding, args[0] as Expr, type) : soft(name, args, type)
}

function softNode(node: Expr, args: Expr[]): Expr {
  const { op, type, detail, value } = node
  const [a, b, c] = args as [Expr, Expr, Expr]
  if (type !== DOUBLE && !args.some(isDouble)) return { ...node, args }
  switch (op) {
    case 'text':
      return value === undefined ? node : text(softLiteral(Number(value)), DOUBLE)
    case 'cast':
      return type === DOUBLE ? asDouble(a) : fromDouble(a, type)
    case 'prefix':
      return detail === '-' ? soft('negate', args) : soft('is_zero', args, INT)
    case 'infix':
      return operation(detail, asDouble(a), asDouble(b))
    case 'select':
      return { ...node, args: [a, asDouble(b), asDouble(c)] }
    case 'call':
      return softCall(node, args)
    default:
      return { ...node, args }
  }
}

/** The same expression with no operation on doubles. Expressions that share nodes can share `known`. */
export function softened(root: Expr, known = new Map<Expr, Expr>()): Expr {
  return fold(root, softNode, known)
}

export function withoutDoubles(source: string): string {
  return source.replace(/\bdouble(\d*)\b/g, 'ulong$1')
}

/** An operation on doubles in software takes about so many of the device's own. */
export const SOFT_DOUBLE_STEPS = 32
