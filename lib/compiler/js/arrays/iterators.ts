// `array.keys()`, `values()` and `entries()`. A device has no iterators, so these work only where they are used up at once.

import { type Node, refusal, writtenKey } from '../../parse-js'
import { unlessMissing } from '../branches'
import { inlineText } from '../builtins'
import { casesOf } from '../choices'
import { keyNamed, readMember } from '../objects/members'
import type { Value } from '../tree'
import type { Walker } from '../walker'
import { refuseIfCustomized } from './methods'
import { ITERATORS } from './prelude'
import { isAnyArray } from './stored'

type Method = keyof typeof ITERATORS

export const isArray = (given: Value): boolean => casesOf(given).every(({ value }) => isAnyArray(value))

/** Evaluates what is iterated. If that is one of those calls, it gives the array and the method's name instead. */
export function evaluateIterated(walker: Walker, node: Node): [value: Value, method?: Method] {
  const callee = node.type === 'CallExpression' && node.arguments.length === 0 ? node.callee : undefined
  const isMember =
    callee?.type === 'MemberExpression' && callee.object.type !== 'Super' && !walker.names.outer.has(callee)
  const method = isMember ? writtenKey(callee.property, callee.computed) : undefined
  if (!isMember || method === undefined || !Object.hasOwn(ITERATORS, method)) return [walker.evaluate(node)]
  const object = walker.evaluate(callee.object)
  for (const { value } of casesOf(object)) if (isAnyArray(value)) refuseIfCustomized(value, method, callee)
  if (isArray(unlessMissing(object))) return [object, method as Method]
  // A class of the user's may have a method of that name.
  return [walker.invoke(readMember(walker, object, keyNamed(method), callee), object, [], node, 'value')]
}

/** Evaluates what is spread, or given to `from`. A function that is given as well could change elements that are yet to come. */
export function evaluateItems(walker: Walker, node: Node, hasFunction = false): Value {
  const [value, method] = evaluateIterated(walker, node)
  if (hasFunction && method === 'entries')
    throw refusal(node, 'from cannot take entries() with a function; write Array.from(array, (item, index) => ...)')
  return method ? inlineText({ walker, node, usage: 'value' }, ITERATORS[method], value) : value
}
