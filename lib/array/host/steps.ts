// Does the work of a step on the host, by the operation in it that is not element-wise.

import type { Work } from '../../host/queue'
import type { Operation } from '../graph/operations'
import { inOrder, type Stored, type Term, type TermOf, type Write, withReplaced } from '../schedule/terms'
import { narrowed } from '../view'
import { multiply, solve, sort, transform } from './native'
import { check, compact, count, scatter, search } from './positions'
import { random } from './random'
import { reduce } from './reduce'
import { repair } from './repair'
import { apply, scan } from './scripts'
import { sparseProduct } from './sparse'
import { writeAll } from './sweep'
import type { Workbench } from './workbench'

function* update(bench: Workbench, { params, inputs }: TermOf<'update'>, target: Stored): Work {
  const [old, value] = inputs as [Stored, Term]
  if (!bench.blockOf(old).hasMemoryOf(bench.blockOf(target))) yield* writeAll(bench, [{ target, value: old }])
  yield* writeAll(bench, [{ target, value, place: params.part }])
}

function* join(bench: Workbench, { params: { axis }, inputs }: TermOf<'join'>, target: Stored): Work {
  let start = 0
  for (const value of inputs) {
    const size = value.shape[axis] as number
    yield* writeAll(bench, [{ target, value, place: narrowed(target.shape, axis, start, size) }])
    start += size
  }
}

/** The operations whose result is their step's only output. With the host's profile, api/ makes no others. */
const ALONE: { [Op in Exclude<Operation, 'stored'>]?: (bench: Workbench, term: TermOf<Op>, out: Stored) => Work } = {
  copy: (bench, { inputs }, target) => writeAll(bench, [{ target, value: inputs[0] as Term }]),
  inOrder: scan,
  lu: solve,
  cholesky: solve,
  substitute: solve,
  qr: solve,
  eigh: solve,
  apply,
  check,
  compact,
  count,
  join,
  random,
  repair,
  scan,
  scatter,
  search,
  sort,
  sparseProduct,
  transform,
  update,
}

/** A product is made in the memory of an output that has its type, so that its epilogue works in place. */
function* withProduct(bench: Workbench, product: TermOf<'product'>, writes: readonly Write[]): Work {
  const { type, shape } = product
  const own = writes.find(({ value }) => value === product)
  const home = own ?? (writes.length === 1 && writes[0]?.target.type === type ? writes[0] : undefined)
  const totals = home ? { ...home.target, shape } : bench.scratch(type, shape)
  yield* multiply(bench, product, totals)
  const rest = writes.filter((write) => write !== own)
  if (rest.length > 0) yield* writeAll(bench, withReplaced(rest, product, totals))
}

export function* runStep(bench: Workbench, op: Operation, writes: readonly Write[]): Work {
  const [{ target, value }] = writes as [Write]
  const anchor = (): Term => [...inOrder(writes.map((write) => write.value))].find((term) => term.op === op) as Term
  if (op === 'formula') yield* writeAll(bench, writes)
  else if (op === 'product') yield* withProduct(bench, anchor() as TermOf<'product'>, writes)
  else if (op === 'reduce') {
    const reduction = anchor() as TermOf<'reduce'>
    const [result, work] = reduce(bench, reduction)
    yield* work
    yield* writeAll(bench, withReplaced(writes, reduction, result))
  } else if (op !== 'empty' && op !== 'stored') {
    const run = ALONE[op]
    if (!run) throw new Error(`the host has no operation '${op}'`)
    yield* run(bench, value as never, target)
  }
}
