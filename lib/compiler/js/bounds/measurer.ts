// Works out how long an array can get from the statements that make it and add to it.

import { GROWTH_FACTOR } from '../pools/rows'
import type { Loop, Memory, Statement } from '../tree'
import type { Whole } from '../types'
import { SAMPLE, SAMPLE_LIMIT } from './demands'
import { intervalOf } from './facts'
import { type Bound, type Bounds, evaluator } from './intervals'

export type Creation = Statement & { kind: 'create' }

/** What is known where a statement makes an array, or makes it longer. */
export interface Visit {
  readonly length: Bound
  /** For an array that grows, or is in a pool: the loops around the statement. */
  readonly turns: ReadonlyMap<Loop, Bound>
}

type Visits = ReadonlyMap<Statement, Visit>

export const followsArguments = (bound: Bound): boolean => evaluator(SAMPLE)(bound)[1] < SAMPLE_LIMIT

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

export class Measurer {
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
    if (!visit) return limit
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

  private longestOf(statements: readonly Creation[]): Bound {
    return this.combined(
      'either',
      statements.map((it) => this.lengthAt(it)),
    )
  }

  /**
   * The length of an array. For the elements of a pool, it is that of the longest array there. With `onlyCounts`, what is
   * added in loops that count is not also limited by the lengths that have been assumed.
   */
  longestIn(memory: Memory, onlyCounts = false): Bound {
    const sources = sourcesOf(memory, this.creations, this.visits)
    const countOf = (statement: Creation): Bound => this.countOf(statement, this.makingOf(statement))
    const counted = sources.filter((it) => it.isAppend && followsArguments(countOf(it)))
    if (counted.length === 0) return this.longestOf(sources)
    const others = sources.filter((it) => !counted.includes(it))
    const addedTo = (making?: Creation): Bound[] => counted.filter((it) => this.makingOf(it) === making).map(countOf)
    // What is added to a new array comes on top of that array's length alone. All else may come on top of any.
    const ownLengths = others.map((statement) => {
      const starts = others.filter((it) => it === statement || (it.start && it.memory === statement.memory))
      return this.combined('+', [this.longestOf(starts), ...addedTo(statement)])
    })
    const byCounts = this.combined('+', [this.combined('either', ownLengths), ...addedTo(undefined)])
    return onlyCounts ? byCounts : this.bounds.of('min', this.longestOf(sources), byCounts)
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
    // A work-item that has failed a check may make the array in slot 0 grow as well.
    const count = this.combined('+', [bounds.fixed([1, 1]), ...makings.map((it) => this.countOf(it))])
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
