// Decides where each of a work-item's own arrays lies, and how much room it gets.

import { type Node, refusal } from '../../parse-js'
import { knownValue } from '../terms'
import { allStatements, type Memory, type Settings, type Statement } from '../tree'
import type { Whole } from '../types'
import { type Demands, PRIVATE_ROOM, SAMPLE, SAMPLE_LIMIT } from './demands'
import { Follower, intervalOf } from './facts'
import { type Bound, evaluator } from './intervals'

type Creation = Statement & { kind: 'create' }

/** A CPU's threads have the private arrays of a whole group on their stacks. */
export const MAX_PRIVATE_BYTES = 32 * 1024

/** The bound of each array's length. A copy's is that of all that it copies. */
function lengthsIn(body: readonly Statement[], creations: readonly Creation[]): Map<Memory, Bound> {
  const own = new Map<Statement, Bound>()
  const follower: Follower = new Follower((statement, facts) => {
    if (statement.kind === 'create')
      own.set(statement, follower.boundOf(follower.knownOf(statement.length, facts), facts))
  })
  const { bounds } = follower
  if (creations.some(({ length }) => (length.type as Whole).most > (length.type as Whole).least)) follower.follow(body)
  const lengthOf = (memory: Memory, seen: Set<Memory>): Bound[] =>
    creations.flatMap((it) => {
      if (it.memory !== memory) return []
      if (it.from) return seen.has(it.from) ? [] : lengthOf(it.from, seen.add(it.from))
      const limit = bounds.fixed(intervalOf(it.length.type))
      if (!own.has(it)) return limit
      // A work-item that has failed a check may go on with the least length of the type, although it made no array.
      const { least } = it.length.type as Whole
      return bounds.of('either', bounds.of('==', own.get(it) as Bound, limit), bounds.fixed([least, least]))
    })
  const either = (a: Bound, b: Bound): Bound => bounds.of('either', a, b)
  return new Map(creations.map(({ memory }) => [memory, lengthOf(memory, new Set([memory])).reduce(either)]))
}

function refuseUnbounded(node: Node, isKernel: boolean): never {
  const reason = isKernel
    ? 'the length of this array must follow from the arguments, so that room can be made for it before the kernel runs'
    : "the length of an array must have a small limit in an array's function"
  throw refusal(node, `${reason}; give it a limit, as in Math.min(length, 1000)`)
}

/** Only a kernel has launches, at which arrays can be measured and scratch memory be made. */
export function makeRoom(body: readonly Statement[], settings: Settings, isKernel: boolean, demands: Demands): void {
  const creations = allStatements(body).filter((it): it is Creation => it.kind === 'create')
  const [lengths, sample] = [lengthsIn(body, creations), evaluator(SAMPLE)]
  const creationOf = (memory: Memory): Creation => creations.find((it) => it.memory === memory) as Creation
  const measured = new Set<Memory>()
  for (const [memory, bound] of lengths) {
    const mosts = creations.filter((it) => it.memory === memory).map(({ length }) => (length.type as Whole).most)
    const most = Math.min(Math.max(...mosts), bound.fixed?.[1] ?? Infinity)
    const isMeasured = isKernel && !bound.fixed && most > PRIVATE_ROOM
    if (
      memory.space === 'private' &&
      knownValue(creationOf(memory).length) === undefined &&
      !((isMeasured ? sample(bound)[1] : most) < SAMPLE_LIMIT)
    )
      refuseUnbounded(creationOf(memory).node, isKernel)
    if (isMeasured) measured.add(memory)
    memory.room = isMeasured ? PRIVATE_ROOM : Math.max(most, 1)
  }
  const bytesOf = ({ room, element }: Memory): number => (room as number) * element.bytes
  const own = [...lengths.keys()].filter(({ space }) => space === 'private').sort((a, b) => bytesOf(a) - bytesOf(b))
  let bytes = 0
  for (const memory of own) {
    const length = lengths.get(memory) as Bound
    const needsScratch = measured.has(memory) && (settings.usesScratch || settings.isHost)
    if (!needsScratch && bytes + bytesOf(memory) <= MAX_PRIVATE_BYTES) {
      bytes += bytesOf(memory)
      if (measured.has(memory)) demands.inPrivate.push(length)
    } else if (isKernel) memory.scratchIndex = demands.inScratch.push({ length, bytes: memory.element.bytes }) - 1
    else
      throw refusal(
        creationOf(memory).node,
        `the arrays of an array's function may have ${MAX_PRIVATE_BYTES} bytes in all; use createKernel`,
      )
  }
}
