// An array of rows that is made at once, with rows of one length, keeps them all in one block of memory. That is the
// fastest table, and its memory serves again in the next turn of a loop. Any other has its rows in a pool.

import type { Node } from '../../parse-js'
import { UNDEFINED } from '../choices'
import { merged, readOf, temporary } from '../flow'
import { isList } from '../objects/aggregates'
import { readMember } from '../objects/members'
import { binary } from '../terms'
import {
  type Aggregate,
  allStatements,
  isType,
  type State,
  type Statement,
  type Term,
  type Value,
  type Variable,
} from '../tree'
import { between, USUAL_MOST } from '../types'
import { isUndefined, makingPlace } from '../values'
import type { Walker } from '../walker'
import { marksKind, plainKind, TYPED_ARRAYS, typedKind } from './kinds'
import { formBefore } from './lengths'
import { lengthFrom, newMemory } from './making'
import { arrayFor, isAnyArray, lengthOfArray, withStored } from './stored'

interface Model {
  readonly length: Term
  readonly className: string
}

/** Whether a variable was there before, or is a new field of an object that was. */
const isOld = (variable: Variable, before: State, since: number): boolean =>
  variable.owner ? variable.owner.serial <= since : before.has(variable)

/** Whether a variable that was there before refers to something else afterwards. */
function hasRedirected(before: State, after: State, since: number): boolean {
  return [...after].some(([variable, holding]) => {
    return (
      isOld(variable, before, since) &&
      !isType(holding) &&
      merged(before.get(variable) ?? 'unknown', holding) === 'unknown' &&
      before.get(variable) !== holding
    )
  })
}

/** Whether statements assign a variable from before them, on which the length of the next row could depend. */
function changesVariable({ random }: Walker, block: readonly Statement[], before: State, since: number): boolean {
  const isOwn = ({ owner }: Variable): boolean => !random || owner !== random
  return allStatements(block).some(
    (it) => it.kind === 'assign' && isOld(it.variable, before, since) && isOwn(it.variable),
  )
}

/** What `make` gives, if that is always a new array of one length. This calls it on a way that is then thrown away. */
function modelRow(walker: Walker, elements: Value, make: Value, node: Node): Model | undefined {
  const { flow } = walker
  const [trial, since, useCount] = [flow.begin(flow.state), flow.serial, walker.scratchUses.length]
  const before = flow.state as State
  const models: (Model | undefined)[] = []
  flow.within(trial, () => {
    const index = readOf(temporary('index'), between(0, USUAL_MOST))
    const item = isUndefined(elements) ? elements : readMember(walker, elements, index, node)
    const given = walker.invoke(make, UNDEFINED, [item, index], node, 'value')
    if (!isAnyArray(given) || (given.serial ?? 0) <= since) return
    if (hasRedirected(before, flow.state as State, since) || changesVariable(walker, trial.block, before, since)) return
    if (isList(given)) models.push({ length: lengthOfArray(walker, given, node), className: 'Array' })
    else
      withStored(walker, given, node, ({ memory, start, width, length: own }) => {
        const length = formBefore(own, trial.block, before, node, walker.settings)
        const isOwn = !start && !width && !memory.isGrowing && (memory.serial ?? 0) > since
        models.push(length && isOwn ? { length, className: memory.className } : undefined)
        return UNDEFINED
      })
  })
  walker.scratchUses.length = useCount
  return models.length === 1 ? models[0] : undefined
}

/** The block for `Array.from(elements, make)`, whose rows are yet to be filled, if it can have one. */
export function newBlock(
  walker: Walker,
  length: Term,
  elements: Value,
  make: Value,
  node: Node,
): Aggregate | undefined {
  const madeAt = makingPlace(walker, node)
  const mayBeBlock = !madeAt.hasSeparateRows && !madeAt.isPooled && !madeAt.isGrowing && !madeAt.items
  const row = mayBeBlock ? modelRow(walker, elements, make, node) : undefined
  if (!row) return undefined
  const width = walker.flow.keep(lengthFrom(walker, row.length, node), 'width')
  const [element, size] = [TYPED_ARRAYS.get(row.className), binary('*', length, width, node, walker.settings)]
  const kind = element ? typedKind(walker, element) : plainKind(walker, madeAt)
  const memory = newMemory(walker, { ...kind, madeAt, isBlock: true }, size, node)
  const filled = madeAt.isMarked ? newMemory(walker, marksKind(walker), size, node) : undefined
  return arrayFor(walker, { memory, length, width, filled }, node)
}
