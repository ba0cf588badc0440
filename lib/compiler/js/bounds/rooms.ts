// Decides where each of a work-item's own arrays lies, and how much room it gets.

import { type Node, refusal } from '../../parse-js'
import { knownValue } from '../terms'
import type { Memory, Settings, Statement } from '../tree'
import type { Whole } from '../types'
import { creationsIn, lengthsIn } from './array-lengths'
import { type Demands, PRIVATE_ROOM, SAMPLE, SAMPLE_LIMIT } from './demands'
import { type Bound, evaluator } from './intervals'
import type { Creation } from './measurer'

/** A CPU's threads have the private arrays of a whole group on their stacks. */
export const MAX_PRIVATE_BYTES = 32 * 1024

function refuseUnbounded(node: Node, isKernel: boolean): never {
  const reason = isKernel
    ? 'the length of this array must follow from the arguments, so that room can be made for it before the kernel runs'
    : "the length of an array must have a small limit in an array's function"
  throw refusal(node, `${reason}; give it a limit, as in Math.min(length, 1000)`)
}

function refuseEndlessGrowth({ node }: Creation): never {
  const advice = 'give it a limit before this, as in if (array.length >= 100) throw new RangeError("too many")'
  throw refusal(node, `room is made before the kernel runs, but nothing shows how long this array can grow; ${advice}`)
}

function refuseEndlessPool({ node }: Creation): never {
  const reason = 'each array or object that is stored in another gets room before the kernel runs'
  const advice =
    'make and fill them in loops that count to a constant or an argument, as in for (let turn = 0; turn < limit; turn++), or make a single one before the loop'
  throw refusal(node, `${reason}, but nothing shows how many these are, or how long; ${advice}`)
}

/** Only a kernel has launches, at which arrays can be measured and scratch memory be made. */
export function makeRoom(body: readonly Statement[], settings: Settings, isKernel: boolean, demands: Demands): void {
  const creations = creationsIn(body)
  const [lengths, sample] = [lengthsIn(body, creations), evaluator(SAMPLE)]
  const creationOf = (memory: Memory): Creation => creations.find((it) => it.memory === memory) as Creation
  const measured = new Set<Memory>()
  for (const [memory, bound] of lengths) {
    const mosts = creations.filter((it) => it.memory === memory).map(({ length }) => (length.type as Whole).most)
    const most = Math.min(memory.pool ? Infinity : Math.max(...mosts), bound.widest[1])
    const isMeasured = isKernel && !bound.fixed && most > PRIVATE_ROOM
    const isBounded = (isMeasured ? sample(bound)[1] : most) < SAMPLE_LIMIT
    const growth = creations.findLast(
      (it) => it.memory === memory && it.start && (it.length.type as Whole).most >= SAMPLE_LIMIT,
    )
    if (!isBounded && memory.pool) refuseEndlessPool(creations.findLast((it) => it.memory === memory) as Creation)
    if (!isBounded && growth) refuseEndlessGrowth(growth)
    if (!isBounded && memory.space === 'private' && knownValue(creationOf(memory).length) === undefined)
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
