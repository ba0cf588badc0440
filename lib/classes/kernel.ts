// The JavaScript half of CLKernel.

import type * as api from '../../index'
import { guarded, internal } from '../core/addon'
import { LAUNCH_KEYS, packedBytes, packRange, RUN_KEYS, tryPackedLaunch } from '../core/launch'
import type { Half } from './half'

const launch = guarded('launch', internal.launch, '')
const run = guarded('run', internal.run, '')
const runSync = guarded('runSync', internal.runSync, '')

class CLKernel {
  /** Enqueues it. With no `args`, those of `setArg` are used. */
  launch(range: api.LaunchRange & { event: true }, ...args: api.KernelArgument[]): api.CLEvent
  launch(range: api.Sizes | (api.LaunchRange & { event?: false }), ...args: api.KernelArgument[]): void
  launch(range: api.Sizes | api.LaunchRange, ...args: api.KernelArgument[]): api.CLEvent | undefined
  launch(this: api.CLKernel, range: unknown, ...args: unknown[]): unknown {
    const options = packRange(this, range, LAUNCH_KEYS)
    const isUsual = options?.waitFor === undefined && !options?.event
    if (isUsual && tryPackedLaunch(this, options?.queue, args)) return undefined
    return launch(this, packedBytes, args, options)
  }

  /**
   * Runs it and waits. Host data for a pointer is uploaded. Unless the parameter is `const` or `constant`, the
   * elements that the kernel has changed are copied back.
   */
  run(this: api.CLKernel, range: api.Sizes | api.KernelRange, ...args: api.KernelArgument[]): Promise<void> {
    return run(this, packedBytes, args, packRange(this, range, RUN_KEYS))
  }

  /** The same as `run`, but blocks the thread. */
  runSync(this: api.CLKernel, range: api.Sizes | api.KernelRange, ...args: api.KernelArgument[]): void {
    runSync(this, packedBytes, args, packRange(this, range, RUN_KEYS))
  }
}

export const kernel: Half<api.CLKernel> = {
  name: 'CLKernel',
  members: CLKernel,
  summary: ['functionName', 'numArgs'],
  cached: ['name', 'args'],
  promised: ['run'],
  namesItsErrors: true,
}
