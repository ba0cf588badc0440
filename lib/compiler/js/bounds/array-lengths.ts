// The most elements that each of a work-item's own arrays can have in a launch.
//
// One array's length may follow from another's, or from its own in an earlier turn of a loop. So each round assumes limits
// for the lengths that change, and finds new ones from those.

import { headerOf } from '../pools/rows'
import { allStatements, type Memory, type Statement, type Variable } from '../tree'
import type { Whole } from '../types'
import { Follower } from './facts'
import type { Bound } from './intervals'
import { type Creation, followsArguments, Measurer, type Visit } from './measurer'
import { turnCountOf } from './turn-counts'

type Limits = ReadonlyMap<Memory, Bound>

/** After so many rounds, more are only made while they find limits for arrays that had none. */
const USUAL_ROUNDS = 4
const MAX_RISING_ROUNDS = 10

export const creationsIn = (body: readonly Statement[]): Creation[] =>
  allStatements(body).filter((it): it is Creation => it.kind === 'create')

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

const changesLength = (memory: Memory): unknown =>
  memory.pool
    ? memory === memory.pool.elements?.memory
    : memory.length.kind === 'variable' && (memory.isGrowing || memory.isCarried)

/** The arrays that grow, those that a loop passes on with different lengths, and the elements of each pool of arrays. */
export const changingIn = (creations: readonly Creation[]): Memory[] => [
  ...new Set(creations.map(({ memory }) => memory).filter(changesLength)),
]

export function assumeLimit({ caps, elementCaps }: Follower, { pool, length }: Memory, limit: Bound): void {
  if (pool) elementCaps.set(headerOf(pool, 'length'), limit)
  else caps.set(length as Variable, limit)
}

class Rounds {
  readonly measurer: Measurer
  readonly follower: Follower

  constructor(
    private readonly body: readonly Statement[],
    creations: readonly Creation[],
  ) {
    const visits = new Map<Statement, Visit>()
    this.follower = followerFor(visits)
    this.measurer = new Measurer(creations, visits, this.follower.bounds)
  }

  private run(assumed: Limits, wanted: readonly Memory[], onlyCounts = false): Limits {
    const { follower, measurer } = this
    for (const [memory, limit] of assumed) assumeLimit(follower, memory, limit)
    follower.follow(this.body)
    const limitOf = (memory: Memory): Bound =>
      follower.bounds.of('either', measurer.longestIn(memory, onlyCounts), follower.bounds.fixed([0, 0]))
    return new Map(wanted.map((it) => [it, limitOf(it)]))
  }

  /** Begins with no limits, so that each round's are true. Gives the arrays that still have none. */
  falling(changing: readonly Memory[]): Memory[] {
    let [limits, open] = [new Map() as Limits, [...changing]]
    for (let round = 0; ; round++) {
      limits = this.run(limits, changing)
      const left = changing.filter((it) => !followsArguments(limits.get(it) as Bound))
      if (round >= Math.min(changing.length, USUAL_ROUNDS) && left.length >= open.length) return left
      open = left
    }
  }

  /**
   * Begins with lengths of 0, for arrays whose lengths follow from their own. If the last round finds nothing longer than it
   * has assumed, that holds by induction. Gives a bound that is 0 for the launches in which that is so, and else has no limit.
   */
  rising(open: readonly Memory[]): Bound {
    const { bounds } = this.follower
    let assumed: Limits = new Map(open.map((it) => [it, bounds.fixed([0, 0])]))
    for (let round = 0; ; round++) {
      const found = this.run(assumed, open, true)
      const changed = open.filter((it) => found.get(it) !== assumed.get(it))
      if (changed.length === 0 || round > Math.min(open.length, MAX_RISING_ROUNDS))
        return changed
          .map((it) => bounds.of('excess', found.get(it) as Bound, assumed.get(it)))
          .reduce((a, b) => bounds.of('+', a, b), bounds.fixed([0, 0]))
      assumed = found
    }
  }
}

export function lengthsIn(body: readonly Statement[], creations: readonly Creation[]): Map<Memory, Bound> {
  const rounds = new Rounds(body, creations)
  const varies = ({ memory, length: { type } }: Creation): unknown =>
    memory.isGrowing || (type as Whole).most > (type as Whole).least
  const open = creations.some(varies) ? rounds.falling(changingIn(creations)) : []
  const excess = open.length > 0 ? rounds.rising(open) : undefined
  const roomOf = (memory: Memory): Bound => {
    const room = rounds.measurer.roomOf(memory)
    return excess && open.includes(memory) ? rounds.follower.bounds.of('+', room, excess) : room
  }
  return new Map([...new Set(creations.map(({ memory }) => memory))].map((it) => [it, roomOf(it)]))
}
