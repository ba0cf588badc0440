// Finds the kernels for a step, by the operation in it that needs kernels of its own.

import type { Operation, Script } from '../graph/operations'
import { inOrder, type Stored, type Term, type TermOf, type Write } from '../schedule/terms'
import { recordCorrelation } from './kernels/convolve/direct'
import { recordRepair } from './kernels/convolve/repair'
import { recordCheck, recordCount } from './kernels/count'
import { recordCholesky } from './kernels/dense/cholesky'
import { recordLu } from './kernels/dense/lu'
import { recordQr } from './kernels/dense/qr'
import { recordEigh, recordSvd } from './kernels/dense/spectra'
import { recordSubstitution } from './kernels/dense/triangular'
import { inMemory, recordElementwise } from './kernels/elementwise'
import { recordTransform } from './kernels/fft/index'
import { recordJoin } from './kernels/join'
import { recordProduct } from './kernels/product/index'
import { recordRandom } from './kernels/random'
import { recordReduction } from './kernels/reduce'
import { recordRows } from './kernels/rows'
import { recordCompaction } from './kernels/scan/flat'
import { recordInOrder } from './kernels/scan/in-order'
import { recordScan } from './kernels/scan/index'
import { recordScatter } from './kernels/scatter/index'
import { recordLeast, recordSearch } from './kernels/search'
import { recordSort } from './kernels/sort/index'
import { recordSparseProduct } from './kernels/sparse'
import type { Argument, Recorder, Template } from './recipe'

const APPLY: Template<Script> = { name: 'apply', source: ({ source }) => source }

function recordApply(recorder: Recorder, { params, inputs }: TermOf<'apply'>, out: Stored): void {
  const { limitsLoops, longestLoop } = recorder.profile
  const args = inputs.map((input): Argument => (input.op === 'scalar' ? input : inMemory(recorder, input)))
  // Where loops are limited, a function that has one also has a check, and so comes this way.
  recorder.launchEach(APPLY, params, out.length, [out, ...args], limitsLoops ? longestLoop : 1)
}

function recordUpdate(recorder: Recorder, { params, inputs }: TermOf<'update'>, out: Stored): void {
  // A run leaves out this copy if it can write into the target's own memory.
  recorder.copy(inputs[0] as Stored, 0, out)
  recordElementwise(recorder, [{ target: out, value: inputs[1] as Term, place: params.part }])
}

/** The operations whose result is their step's only output. */
const ALONE: { [Op in Exclude<Operation, 'stored'>]?: (recorder: Recorder, term: TermOf<Op>, out: Stored) => void } = {
  empty: () => {},
  copy: (recorder, { inputs }, out) => recordElementwise(recorder, [{ target: out, value: inputs[0] as Term }]),
  least: (recorder, { inputs }, out) => recordLeast(recorder, inputs[0] as Term, out),
  count: (recorder, { inputs }, out) => recordCount(recorder, inputs[0] as Term, out),
  update: recordUpdate,
  join: recordJoin,
  random: recordRandom,
  scan: recordScan,
  inOrder: recordInOrder,
  compact: recordCompaction,
  sort: recordSort,
  search: recordSearch,
  scatter: recordScatter,
  check: recordCheck,
  transform: recordTransform,
  correlate: recordCorrelation,
  repair: recordRepair,
  lu: recordLu,
  cholesky: recordCholesky,
  substitute: recordSubstitution,
  qr: recordQr,
  eigh: recordEigh,
  svd: recordSvd,
  sparseProduct: recordSparseProduct,
  apply: recordApply,
}

function recordWithEpilogue(recorder: Recorder, writes: readonly Write[]): void {
  const terms = [...inOrder(writes.map((write) => write.value))]
  const product = terms.find((term) => term.op === 'product')
  const reductions = terms.filter((term) => term.op === 'reduce')
  const [only, another] = reductions as [TermOf<'reduce'>, Term | undefined]
  if (product) recordProduct(recorder, product, writes)
  else if (!another && writes.every(({ value }) => value.length === only.length))
    recordReduction(recorder, only, writes)
  else recordRows(recorder, reductions, writes)
}

export function recordStep(recorder: Recorder, op: Operation, writes: readonly Write[]): void {
  const [{ target, value }] = writes as [Write]
  const recordAlone = op !== 'stored' && ALONE[op]
  if (recordAlone) recordAlone(recorder, value as never, target)
  else if (op === 'formula') recordElementwise(recorder, writes)
  else recordWithEpilogue(recorder, writes)
}
