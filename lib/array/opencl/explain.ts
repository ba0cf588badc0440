// The text of `DeviceArray.explain`: a line for each command that a plan would send.

import type { Value } from '../graph/value'
import type { Profile } from '../profile'
import { describeStep } from '../schedule/describe'
import type { Step } from '../schedule/plan'
import { programText } from './prelude'
import type { Recipe } from './recipe'

/** With a `profile`, each kernel is followed by a program that has it alone. */
export function describePlan(
  steps: readonly { step: Step; recipe: Recipe }[],
  values: readonly Value[],
  profile: Profile | undefined,
): string {
  const lines: string[] = []
  let kernelCount = 0
  for (const { step, recipe } of steps) {
    const work = describeStep(step, values)
    for (const command of recipe.commands) {
      if (command.kind !== 'launch') continue
      const { kernel } = command
      lines.push(`${++kernelCount}. ${kernel.name}: ${work}`)
      if (profile) lines.push(programText([kernel], [kernel.name], profile))
    }
    if (recipe.commands.some(({ kind }) => kind === 'copy') && recipe.commands.every(({ kind }) => kind !== 'launch')) {
      lines.push(`A copy: ${work}`)
    }
  }
  return [`${kernelCount} ${kernelCount === 1 ? 'kernel' : 'kernels'}`, ...lines].join('\n')
}
