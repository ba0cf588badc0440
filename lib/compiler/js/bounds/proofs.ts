// Takes out the checks of indices that follow from the arguments and the range, so that they are made once before a launch.
// A check in each work-item would keep a CPU from running several work-items at once.

import { type Access, allStatements, type Statement, type Term } from '../tree'
import { isWithin } from '../types'
import { type Demands, SAMPLE, SAMPLE_LIMIT } from './demands'
import { type Facts, Follower, intervalOf } from './facts'
import { evaluator } from './intervals'

/** An access with a check is always a statement of its own. */
function checkedIn(statement: Statement): Access | undefined {
  const access =
    statement.kind === 'assign' ? statement.value.access : 'access' in statement ? statement.access : undefined
  return access?.check && access
}

export function hoistChecks(body: readonly Statement[], demands: Demands): void {
  const sample = evaluator(SAMPLE)
  const proven = new Set<Access | Statement>()
  const isProven = (index: Term, length: Term, facts: Facts): boolean => {
    if (!isWithin(index.type, -Infinity, Infinity)) return false
    const { bounds } = follower
    const [position, end] = [follower.knownOf(index, facts), follower.knownOf(length, facts)]
    if (index.type.least >= 0 && facts.less.has(`${position.id} ${end.id}`)) return true
    const [own, size] = [follower.boundOf(position, facts), follower.boundOf(end, facts)]
    const bound = bounds.of('==', own, bounds.fixed(intervalOf(index.type)))
    if (bound.fixed && size.fixed) return bound.fixed[0] >= 0 && bound.fixed[1] < size.fixed[0]
    // A test that would fail at most launches is worse than none, since all checks then come back.
    const isLikely =
      sample(bound)[0] > -SAMPLE_LIMIT && sample(own)[1] < SAMPLE_LIMIT && sample(size)[0] === sample(size)[1]
    if (isLikely && !demands.indices.some((it) => it.index === bound && it.length === size))
      demands.indices.push({ index: bound, length: size })
    return isLikely
  }
  const follower: Follower = new Follower((statement, facts) => {
    const access = checkedIn(statement)
    if (access && isProven(access.index, access.length, facts)) proven.add(access)
    if (statement.kind === 'check' && isProven(statement.index, statement.length, facts)) proven.add(statement)
  })
  follower.follow(body)
  for (const own of proven)
    Object.assign(own, 'memory' in own ? { check: undefined, isProven: true } : { isProven: true })
  const statements = allStatements(body)
  if (statements.some((it) => (it.kind === 'check' && !it.isProven) || checkedIn(it))) return
  for (const statement of statements) if (statement.kind === 'loop') statement.escape = undefined
}
