// JavaScript's binary operators on values of any kind, and `typeof`.

import type { Node } from '../parse-js'
import { asDividend, requireThat, within64Bits } from './checks'
import { casesOf, testOf, valueOfCases } from './choices'
import { areEqual, hasProperty, isInstance } from './objects/relations'
import { isHandle, slotOf } from './pools/pool'
import * as terms from './terms'
import { constant } from './terms'
import type { Literal, Term, Value } from './tree'
import type { Big } from './types'
import { isMissing, isString, isUndefined, termOf } from './values'
import type { Walker } from './walker'

const NAMESPACES = ['Math', 'Atomics', 'console']

/** Refuses or checks the operands of which more than the low 64 bits count. */
function ofBigints(walker: Walker, operator: string, a: Term, b: Term, node: Node): Term {
  const { flow, settings } = walker
  const apply = (left: Term, right: Term, own = operator): Term => terms.binary(own, left, right, node, settings)
  const plain = apply(a, b)
  const mask = operator === '%' ? terms.maskFor(a, b) : undefined
  if (plain.op === 'constant' || ['+', '-', '*', '&', '|', '^'].includes(operator)) return plain
  if (mask) return apply(a, mask, '&')
  const isModular = operator === '**' || (operator === '<<' && b.type.kind === 'bigint' && b.type.least >= 0n)
  const left = isModular ? a : (operator === '%' ? asDividend : within64Bits)(walker, a, node)
  const right = within64Bits(walker, b, node)
  if (!['/', '%', '**'].includes(operator) || (right.type as Big).least > 0n) return apply(left, right)
  const kept = flow.keep(right)
  if (operator === '**') {
    if ((kept.type as Big).least < 0n)
      requireThat(walker, apply(kept, constant(0n), '>='), 'a bigint cannot have a negative exponent', node)
  } else requireThat(walker, apply(kept, constant(0n), '!='), 'a bigint was divided by zero', node)
  return apply(left, kept)
}

function ofNumbers(walker: Walker, operator: string, a: Term, b: Term, node: Node): Term {
  if (a.type.kind === 'bigint' || b.type.kind === 'bigint') return ofBigints(walker, operator, a, b, node)
  return terms.binary(operator, a, b, node, walker.settings)
}

/**
 * A search for the largest number may compare a variable that it has not set yet. Anything else that is always missing is
 * more likely a mistake, such as a wrong name of a field, and is left to be refused.
 */
function comparable({ names }: Walker, value: Value, node: Node): Value {
  if (!isMissing(value) || !names.declarations.get(node)?.isReassigned) return value
  return constant(isUndefined(value) ? Number.NaN : 0)
}

export function binary(walker: Walker, operator: string, a: Value, b: Value, node: Node): Value {
  if (operator === 'instanceof') return isInstance(walker, a, b, node)
  if (operator === 'in') return hasProperty(walker, a, b, node)
  if (operator === '+' && isString(a) && isString(b))
    return { kind: 'literal', value: `${(a as Literal).value}${(b as Literal).value}` }
  if (/^[<>]=?$/.test(operator) && node.type === 'BinaryExpression') {
    const [left, right] = [comparable(walker, a, node.left), comparable(walker, b, node.right)]
    return ofNumbers(walker, operator, termOf(left, node), termOf(right, node), node)
  }
  if (!/^[=!]==?$/.test(operator)) return ofNumbers(walker, operator, termOf(a, node), termOf(b, node), node)
  return testOf(a, (left) =>
    testOf(b, (right) => {
      if (left.kind === 'term' && right.kind === 'term') return ofNumbers(walker, operator, left, right, node)
      if (isHandle(left) && isHandle(right) && left.pool === right.pool)
        return ofNumbers(walker, operator, slotOf(walker, left, node), slotOf(walker, right, node), node)
      return constant(areEqual(walker, left, right, operator.length === 2, node) === operator.startsWith('='))
    }),
  )
}

function typeName(value: Value, node: Node): string {
  if (value.kind === 'term') return terms.kindOf(value, node)
  if (value.kind === 'literal') return isString(value) ? 'string' : typeof value.value
  const isCallable =
    value.kind === 'builtin' ? !NAMESPACES.includes(value.name) : value.kind === 'closure' || value.kind === 'class'
  return isCallable ? 'function' : 'object'
}

export const typeOf = (value: Value, node: Node): Value =>
  valueOfCases(
    casesOf(value).map((it) => ({ ...it, value: { kind: 'literal', value: typeName(it.value, node) } })),
  ) as Value
