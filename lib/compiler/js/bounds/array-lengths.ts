// The most elements that each of a work-item's own arrays can have in a launch.

import { GROWTH_FACTOR, headerOf } from '../pools/rows'
import { allStatements, type Loop, type Memory, type Pool, type Statement, type Variable } from '../tree'
import type { Whole } from '../types'
import { SAMPLE, SAMPLE_LIMIT } from './demands'
import { Follower, intervalOf } from './facts'
import { type Bound, type Bounds, evaluator } from './intervals'
import { turnCountOf } from './turn-counts'

export type Creation = Statement & { kind: 'create' }

/** What is known where a statement makes an array, or makes it longer. */
export interface Visit {
  readonly length: Bound
  /** For an array that grows, or is in a pool: the loops around the statement. */
  readonly turns: ReadonlyMap<Loop, Bound>
}

type Visits = ReadonlyMap<Statement, Visit>

/** Each pass finds the lengths that follow from those of the pass before, as for a copy of an array that has grown. */
const MAX_PASSES = 4

export const creationsIn = (body: readonly Statement[]): Creation[] =>
  allStatements(body).filter((it): it is Creation => it.kind === 'create')

export const followsArguments = (bound: Bound): boolean => evaluator(SAMPLE)(bound)[1] < SAMPLE_LIMIT

export function followerFor(visits: Map<Statement, Visit>): Follower {
  const follower: Follower = new Follower((statement, facts) => {
    if (statement.kind !== 'create') return
    const loops = statement.memory.isGrowing || statement.offset ? follower.enclosing : []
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
  if (!visit || !like?.every(({ space }) => space === 'private')) return []
  return like.some(({ pool }) => pool) || !followsArguments(visit.length) ? like : []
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

/** Works out lengths from what one pass has found at each statement. */
class Measurer {
  constructor(
    private readonly creations: readonly Creation[],
    private readonly visits: Visits,
    private readonly bounds: Bounds,
  ) {}

  private combined(op: string, parts: readonly Bound[]): Bound {
    const none = op === '*' ? 1 : 0
    return parts.reduce((a, b) => this.bounds.of(op, a, b), this.bounds.fixed([none, none]))
  }

  private lengthAt(statement: Creation): Bound {
    const [{ bounds }, type, visit] = [this, statement.length.type as Whole, this.visits.get(statement)]
    // A work-item that has failed a check may go on with the least length of the type, although it made no array.
    const least = Math.max(type.least, 0)
    const [limit, floor] = [bounds.fixed(intervalOf(type)), bounds.fixed([least, least])]
    if (originsOf(statement, this.visits).length > 0) return floor
    // What is added to an array in a pool is only ever counted.
    if (!visit || (statement.isAppend && statement.memory.pool)) return limit
    return bounds.of('either', bounds.of('==', visit.length, limit), floor)
  }

  /** How often a statement runs, without the loops that are around `outer` as well. */
  private countOf(statement: Creation, outer?: Creation): Bound {
    const shared = outer && this.visits.get(outer)?.turns
    const own = [...(this.visits.get(statement)?.turns ?? [])].filter(([loop]) => !shared?.has(loop))
    return this.combined(
      '*',
      own.map(([, turns]) => turns),
    )
  }

  /** The statement that makes the array of another from nothing, if there is one. */
  private makingOf({ memory, handle }: Creation): Creation | undefined {
    return this.creations.find(
      (it) => it.memory === memory && it.handle === handle && !it.start && originsOf(it, this.visits).length === 0,
    )
  }

  /** The length of an array. For the elements of a pool, it is that of the longest array there. */
  longestIn(memory: Memory): Bound {
    const sources = sourcesOf(memory, this.creations, this.visits)
    const longestOf = (some: Creation[]): Bound =>
      this.combined(
        'either',
        some.map((it) => this.lengthAt(it)),
      )
    const countOf = (statement: Creation): Bound => this.countOf(statement, this.makingOf(statement))
    const counted = sources.filter((it) => it.isAppend && followsArguments(countOf(it)))
    if (counted.length === 0) return longestOf(sources)
    const others = longestOf(sources.filter((it) => !counted.includes(it)))
    return this.bounds.of('min', longestOf(sources), this.combined('+', [others, ...counted.map(countOf)]))
  }

  /** The same, but for the elements of a pool it is the room that all arrays there need together. */
  roomOf(memory: Memory): Bound {
    const [{ bounds }, longest] = [this, this.longestIn(memory)]
    const own = this.creations.filter((it) => it.memory === memory && it.handle)
    if (own.length === 0) return longest
    const makings = own.filter(({ start }) => !start)
    const lengthAt = (it: Creation): Bound => (originsOf(it, this.visits).length > 0 ? longest : this.lengthAt(it))
    const made = this.combined(
      '+',
      makings.map((it) => bounds.of('*', this.countOf(it), lengthAt(it))),
    )
    if (makings.length === own.length) return this.combined('+', [made, bounds.fixed([1, 1])])
    const count = this.combined(
      '+',
      makings.map((it) => this.countOf(it)),
    )
    const assigned = this.combined('either', own.filter((it) => it.start && !it.isAppend).map(lengthAt))
    const appends = own.filter(({ isAppend }) => isAppend).map((it) => this.countOf(it))
    const all = bounds.of(
      'min',
      bounds.of('*', count, longest),
      this.combined('+', [made, bounds.of('*', count, assigned), ...appends]),
    )
    return bounds.of('+', bounds.of('*', all, bounds.fixed([GROWTH_FACTOR, GROWTH_FACTOR])), bounds.fixed([1, 1]))
  }
}

const changesLength = ({ length, isGrowing, isCarried }: Memory): unknown =>
  length.kind === 'variable' && (isGrowing || isCarried)

/** The arrays that grow, and those that a loop passes on with different lengths. */
export const changingIn = (creations: readonly Creation[]): Memory[] => [
  ...new Set(creations.map(({ memory }) => memory).filter(changesLength)),
]

export const poolsOfArraysIn = (creations: readonly Creation[]): Pool[] => [
  ...new Set(creations.flatMap(({ memory: { pool } }) => (pool?.elements ? pool : []))),
]

/**
 * The arrays in a pool may take their lengths from each other. So each round assumes that none is longer than the last
 * round has found, beginning with 0. Where the last one finds nothing longer, that holds by induction. In any other launch,
 * the pools have no limit.
 */
export function lengthsIn(body: readonly Statement[], creations: readonly Creation[]): Map<Memory, Bound> {
  const visits = new Map<Statement, Visit>()
  const follower = followerFor(visits)
  const { bounds, caps, elementCaps } = follower
  const measurer = new Measurer(creations, visits, bounds)
  const [changing, pools, zero] = [changingIn(creations), poolsOfArraysIn(creations), bounds.fixed([0, 0])]
  const varies = ({ memory, length: { type } }: Creation): unknown =>
    memory.isGrowing || (type as Whole).most > (type as Whole).least
  const longestRowsAfter = (assumed: readonly Bound[]): Bound[] => {
    for (const [index, pool] of pools.entries()) elementCaps.set(headerOf(pool, 'length'), assumed[index] as Bound)
    caps.clear()
    for (let pass = 0; ; pass++) {
      if (creations.some(varies)) follower.follow(body)
      if (pass >= Math.min(changing.length, MAX_PASSES)) break
      const lengths = changing.map((memory) => measurer.longestIn(memory))
      for (const [index, { length }] of changing.entries())
        caps.set(length as Variable, bounds.of('either', lengths[index] as Bound, zero))
    }
    return pools.map(({ elements }) => bounds.of('either', measurer.longestIn(elements?.memory as Memory), zero))
  }
  let assumed = pools.map(() => zero)
  let found = longestRowsAfter(assumed)
  for (let round = 0; round <= pools.length && found.some((it, index) => it !== assumed[index]); round++) {
    assumed = found
    found = longestRowsAfter(assumed)
  }
  const excesses = found.flatMap((it, index) => (it === assumed[index] ? [] : bounds.of('excess', it, assumed[index])))
  const roomOf = (memory: Memory): Bound =>
    (memory.pool ? excesses : []).reduce((a, b) => bounds.of('+', a, b), measurer.roomOf(memory))
  return new Map([...new Set(creations.map(({ memory }) => memory))].map((it) => [it, roomOf(it)]))
}
