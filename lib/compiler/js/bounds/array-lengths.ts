// The most elements that each of a work-item's own arrays can have in a launch.

import { type Decisions, WALK_AGAIN } from '../decisions'
import { allStatements, type Loop, type Memory, type Statement, type Variable } from '../tree'
import type { Whole } from '../types'
import { PRIVATE_ROOM, SAMPLE, SAMPLE_LIMIT } from './demands'
import { Follower, intervalOf } from './facts'
import { type Bound, type Bounds, evaluator } from './intervals'
import { turnCountOf } from './turn-counts'

export type Creation = Statement & { kind: 'create' }

/** What is known where a statement makes an array, or makes it longer. */
interface Visit {
  readonly length: Bound
  /** For an array that grows: the loops around the statement. */
  readonly turns: ReadonlyMap<Loop, Bound>
}

type Visits = ReadonlyMap<Statement, Visit>

/** Each pass finds the lengths that follow from those of the pass before, as for a copy of an array that has grown. */
const MAX_PASSES = 4

export const creationsIn = (body: readonly Statement[]): Creation[] =>
  allStatements(body).filter((it): it is Creation => it.kind === 'create')

const followsArguments = (bound: Bound): boolean => evaluator(SAMPLE)(bound)[1] < SAMPLE_LIMIT

function followerFor(visits: Map<Statement, Visit>): Follower {
  const follower: Follower = new Follower((statement, facts) => {
    if (statement.kind !== 'create') return
    const loops = statement.memory.isGrowing ? follower.enclosing : []
    visits.set(statement, {
      length: follower.boundOf(follower.knownOf(statement.length, facts), facts),
      turns: new Map(loops.map((it) => [it.loop, turnCountOf(follower, it)])),
    })
  })
  return follower
}

/**
 * The arrays from which a statement takes its length. In a loop with `items = items.slice(1)`, no formula bounds the new
 * length, but it is at most that of the array from before the loop.
 */
function originsOf(statement: Creation, visits: Visits): readonly Memory[] {
  const [{ from, like }, visit] = [statement, visits.get(statement)]
  if (from) return [from]
  return like?.every(({ space }) => space === 'private') && visit && !followsArguments(visit.length) ? like : []
}

/** The statements that make an array or make it longer, and those of all arrays from which it takes its length. */
function sourcesOf(
  memory: Memory,
  creations: readonly Creation[],
  visits: Visits,
  seen = new Set([memory]),
): Creation[] {
  return creations.flatMap((it) => {
    if (it.memory !== memory) return []
    const sourcesOfNew = (origin: Memory): Creation[] =>
      seen.has(origin) ? [] : sourcesOf(origin, creations, visits, seen.add(origin))
    return [it, ...originsOf(it, visits).flatMap(sourcesOfNew)]
  })
}

function boundOfArray(sources: readonly Creation[], visits: Visits, bounds: Bounds): Bound {
  const either = (a: Bound, b: Bound): Bound => bounds.of('either', a, b)
  const lengthAt = (statement: Creation): Bound => {
    const [type, visit] = [statement.length.type as Whole, visits.get(statement)]
    // A work-item that has failed a check may go on with the least length of the type, although it made no array.
    const least = Math.max(type.least, 0)
    const [limit, floor] = [bounds.fixed(intervalOf(type)), bounds.fixed([least, least])]
    if (originsOf(statement, visits).length > 0) return floor
    return visit ? either(bounds.of('==', visit.length, limit), floor) : limit
  }
  /** How often a statement runs for one array. A loop that makes the array from nothing in each turn does not count. */
  const countOf = (statement: Creation): Bound => {
    const making = sources.find(
      (it) => it.memory === statement.memory && !it.start && originsOf(it, visits).length === 0,
    )
    const shared = making && visits.get(making)?.turns
    const own = [...(visits.get(statement)?.turns ?? [])].filter(([loop]) => !shared?.has(loop))
    return own.reduce((all, [, turns]) => bounds.of('*', all, turns), bounds.fixed([1, 1]))
  }
  const longest = sources.map(lengthAt).reduce(either)
  const counted = sources.filter((it) => it.isAppend && followsArguments(countOf(it)))
  if (counted.length === 0) return longest
  const others = sources
    .filter((it) => !counted.includes(it))
    .map(lengthAt)
    .reduce(either, bounds.fixed([0, 0]))
  return bounds.of(
    'min',
    longest,
    counted.map(countOf).reduce((a, b) => bounds.of('+', a, b), others),
  )
}

export function lengthsIn(body: readonly Statement[], creations: readonly Creation[]): Map<Memory, Bound> {
  const visits = new Map<Statement, Visit>()
  const follower = followerFor(visits)
  const { bounds, caps } = follower
  const memories = [...new Set(creations.map(({ memory }) => memory))]
  const varies = creations.some(({ length }) => (length.type as Whole).most > (length.type as Whole).least)
  const growing = memories.filter(({ isGrowing }) => isGrowing)
  for (let pass = 0; ; pass++) {
    if (varies || growing.length > 0) follower.follow(body)
    const lengths = new Map(memories.map((it) => [it, boundOfArray(sourcesOf(it, creations, visits), visits, bounds)]))
    if (pass >= Math.min(growing.length, MAX_PASSES)) return lengths
    for (const memory of growing)
      caps.set(memory.length as Variable, bounds.of('either', lengths.get(memory) as Bound, bounds.fixed([0, 0])))
  }
}

/**
 * Sorts the assignments that can make an array longer, and walks again if that has shown anything new. One whose index
 * follows from the arguments can skip elements, so its array needs marks for holes. For any other, no room could be
 * computed, so it is limited to adding the next element.
 */
export function reviewGrowth(body: readonly Statement[], decisions: Decisions): void {
  const { marked, unboundedWrites } = decisions
  const writes = creationsIn(body).filter(({ start, isAppend, memory }) => start && !isAppend && memory.madeAt)
  if (writes.length === 0) return
  const visits = new Map<Statement, Visit>()
  followerFor(visits).follow(body)
  const isBounded = (write: Creation): boolean => {
    const visit = visits.get(write)
    return !visit || (write.length.type as Whole).most <= PRIVATE_ROOM || followsArguments(visit.length)
  }
  const unbounded = writes.filter((it) => !isBounded(it))
  for (const { node } of unbounded) unboundedWrites.add(node)
  const count = marked.size
  if (unbounded.length === 0) for (const { memory } of writes) marked.add(memory.madeAt as Creation['node'])
  if (unbounded.length > 0 || marked.size > count) throw WALK_AGAIN
}
