// A step in the user's terms, for `DeviceArray.explain`.

import type { Value } from '../graph/value'
import { show } from '../shape'
import type { Step } from './plan'

/** The user's methods among a step's members, and its results. A step that only prepares a method's work is named by its operation. */
export function describeStep({ members, outputs, op }: Step, values: readonly Value[]): string {
  const methods = members.flatMap((position) => values[position]?.method ?? [])
  const results = outputs.map((position) => {
    const { type, shape } = values[position] as Value
    return `${type.array.name} ${show(shape)}`
  })
  return `${methods.length > 0 ? methods.join(', ') : op} -> ${results.join(', ')}`
}
