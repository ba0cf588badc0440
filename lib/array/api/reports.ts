// Runs nodes whose kernels are made from the user's JavaScript, and may log or fail a check.

import { UCHAR } from '../../compiler/element-types'
import type { Expr } from '../../compiler/ir'
import { Failure } from '../graph/failure'
import { newKind } from '../graph/kinds'
import type { Script } from '../graph/operations'
import { type Backend, holding, type Input, storedNow, type Value } from '../graph/value'
import { uint } from './operands'

/** Memory that a kernel writes beside its result, and what the host does with its bytes afterwards. */
export interface Report {
  readonly bytes: number
  /** Whether the memory is a page of records, which comes after the number of a slot in it. */
  readonly hasSlot: boolean
  inspect(data: ArrayBuffer): void
}

const MAX_SCRIPTS = 256
const scripts = new Map<string, Script>()

export function scriptOf(source: string, term: Expr, reporting: readonly string[] = []): Script {
  if (!scripts.has(source)) {
    if (scripts.size >= MAX_SCRIPTS) scripts.clear()
    const kind = newKind()
    scripts.set(source, { source, term, reporting, toJSON: () => kind })
  }
  return scripts.get(source) as Script
}

/** The node that `make` gives for the inputs of the reports. With any reports, the node runs at once, and fails with them. */
export function withReports(backend: Backend, reports: readonly Report[], make: (inputs: Input[]) => Value): Value {
  if (reports.length === 0) return make([])
  const memories = reports.map(({ bytes }) => backend.zeros(UCHAR, [bytes]))
  return holding(memories, () => {
    const inputs = memories.flatMap((memory, index) => (reports[index]?.hasSlot ? [uint(0), memory] : [memory]))
    const result = storedNow(make(inputs))
    for (const [index, { bytes, inspect }] of reports.entries()) {
      const reading = backend.read(memories[index] as Value, 0, bytes, new ArrayBuffer(bytes), true)
      result.failure = Failure.join(result.failure, new Failure(reading.then(inspect)))
    }
    return result
  })
}
