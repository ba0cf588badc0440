// Sorts the assignments that can make an array longer. One whose index follows from the arguments can skip elements, so
// its array needs marks for holes. For any other, no room could be computed, so it is limited to adding the next element.

import { type Decisions, WALK_AGAIN } from '../decisions'
import type { Place } from '../places'
import type { Statement } from '../tree'
import type { Whole } from '../types'
import { assumeLimit, changingIn, creationsIn, followerFor } from './array-lengths'
import { PRIVATE_ROOM } from './demands'
import { type Creation, followsArguments, type Visit } from './measurer'

/** Any small limit stands in for a length that will be worked out later. */
const SOME_LENGTH = [0, 8] as const

/** `trustsGrowth` counts the lengths of the arrays that grow among what follows from the arguments. */
function visitsOf(body: readonly Statement[], trustsGrowth: boolean): Map<Statement, Visit> {
  const [visits, creations] = [new Map<Statement, Visit>(), creationsIn(body)]
  const follower = followerFor(visits)
  const limit = follower.bounds.fixed(SOME_LENGTH)
  for (const memory of changingIn(creations)) if (memory.pool || trustsGrowth) assumeLimit(follower, memory, limit)
  follower.follow(body)
  return visits
}

function unboundedAmong(body: readonly Statement[], writes: readonly Creation[], trustsGrowth: boolean): Creation[] {
  const visits = writes.length > 0 ? visitsOf(body, trustsGrowth) : undefined
  return writes.filter((write) => {
    const visit = visits?.get(write)
    return visit && (write.length.type as Whole).most > PRIVATE_ROOM && !followsArguments(visit.length)
  })
}

/** Walks again if that has shown anything new. */
export function reviewGrowth(body: readonly Statement[], { unboundedWrites }: Decisions): void {
  const writes = creationsIn(body).filter(({ start, isAppend, memory }) => start && !isAppend && memory.madeAt)
  // The rows of a table often get as many elements as another table has rows. An array's own length is no limit for itself.
  const unbounded = [true, false].flatMap((isPooled) =>
    unboundedAmong(
      body,
      writes.filter(({ handle }) => (handle !== undefined) === isPooled),
      isPooled,
    ),
  )
  for (const { node } of unbounded) unboundedWrites.add(node)
  if (unbounded.length > 0) throw WALK_AGAIN
  const unmarked = writes.map(({ memory }) => memory.madeAt as Place).filter(({ isMarked }) => !isMarked)
  for (const place of unmarked) place.isMarked = true
  if (unmarked.length > 0) throw WALK_AGAIN
}
