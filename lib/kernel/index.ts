// opencl-napi/kernel

import { ScriptKernel } from './kernel'
import type { Kernel, KernelOptions, WorkItem } from './types'

/**
 * Makes a kernel of a JavaScript function, which then gives what it gives in JavaScript, or is refused. This parses
 * the function at once, and needs no driver.
 */
// biome-ignore lint/suspicious/noExplicitAny: parameters without annotations must be usable as numbers and as arrays.
export function createKernel<Parameters extends any[]>(
  fn: (t: WorkItem, ...args: Parameters) => unknown,
  options?: KernelOptions,
): Kernel<Parameters> {
  return new ScriptKernel(fn, options) as Kernel<never>
}

export type { Arguments, Dimensions, Kernel, KernelOptions, Passed, Seeded, Shaped, WorkItem } from './types'
