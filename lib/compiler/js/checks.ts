// The places where a kernel can fail at run time.

import { type Node, refusal } from '../parse-js'
import { ifFailed } from './escapes'
import { constant, knownValue, make, not } from './terms'
import type { Check, Term } from './tree'
import { BOOLEAN, bigBetween, fits64Bits, isUnlimited, isWithin, LONG_LEAST, least, most, ULONG_MOST } from './types'
import type { Walker } from './walker'

const WRAP_IT = 'wrap it with BigInt.asIntN(64, x), BigInt.asUintN(64, x) or a mask'

/** The check that an index needs, if any. */
export function checkOf(
  walker: Walker,
  about: Check['about'],
  index: Term,
  length: Term,
  node: Node,
): Check | undefined {
  const isInRange = length.type.kind === 'whole' && isWithin(index.type, 0, length.type.least - 1)
  return walker.settings.checks && !isInRange ? newCheck(walker, about, node) : undefined
}

function newCheck(walker: Walker, about: Check['about'], node: Node): Check {
  const { userCall, frame } = walker.call
  walker.checkCount++
  return { ...(userCall ?? { node, owner: frame.node }), about }
}

/** Ends the work-item with a `RangeError`, also where checks are off. */
export function fail(walker: Walker, message: string, node: Node): void {
  const { flow, call } = walker
  flow.emit({ kind: 'check', index: constant(1), length: constant(1), check: newCheck(walker, message, node) })
  call.thrown = flow.state
  // With barriers, it has to meet its group at each of them, and so leaves only this function.
  if (walker.decisions.hasBarriers) flow.jump(call.end, true)
  else flow.emit(ifFailed([{ kind: 'jump', label: walker.stopped }]))
  flow.state = undefined
}

/** Fails at run time with a `RangeError` unless `test` holds. */
export function requireThat(walker: Walker, test: Term, message: string, node: Node): void {
  const index = not(test)
  const length = constant(1)
  const check = checkOf(walker, message, index, length, node)
  if (check) walker.flow.emit({ kind: 'check', index, length, check })
}

/** A value of which more than the low bits count. A bigint must then have stayed within 64 bits. */
export function within64Bits(walker: Walker, term: Term, node: Node): Term {
  const { type } = term
  if (type.kind !== 'bigint' || fits64Bits(type)) return term
  if (knownValue(term) !== undefined)
    throw refusal(node, `a bigint has 64 bits on a device, which cannot hold ${type.constant}; ${WRAP_IT}`)
  const kept = walker.flow.keep(term)
  const fits = walker.flow.keep(make('fits 64 bits', BOOLEAN, kept), 'fits')
  requireThat(walker, fits, `a bigint has left 64 bits; ${WRAP_IT}`, node)
  // The code behind a failed check still runs, and leaves out other checks because of this range.
  const limited = (value: bigint): bigint => most(least(value, ULONG_MOST), LONG_LEAST)
  const range = bigBetween(limited(type.least), limited(type.most))
  return make('select', range, fits, kept, constant(range.least))
}

/** The dividend of a remainder, which may have more than 64 bits so that `a * b % m` is exact. */
export function asDividend(walker: Walker, term: Term, node: Node): Term {
  if (term.type.kind !== 'bigint' || !isUnlimited(term.type)) return term
  const kept = walker.flow.keep(term)
  const message = `a bigint has grown too far past 64 bits for a remainder; take one after each product, or ${WRAP_IT}`
  requireThat(walker, make('is exact', BOOLEAN, kept), message, node)
  return kept
}
