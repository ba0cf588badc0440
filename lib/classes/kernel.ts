// The JavaScript half of CLKernel.

import type * as api from '../../index'
import { guarded, internal } from '../core/addon'
import { checkFollowing, followed } from '../core/control'
import { LAUNCH_KEYS, packedBytes, packRange, RUN_KEYS, SYNC_KEYS, tryPackedLaunch } from '../core/launch'
import type { Half } from './half'

const launch = guarded('launch', internal.launch, '')
const run = guarded('run', internal.run, '')
const runSync = guarded('runSync', internal.runSync, '')

const LAUNCH_OPTIONS = [...LAUNCH_KEYS, 'split']
const RUN_OPTIONS = [...RUN_KEYS, 'split']
const SYNC_OPTIONS = [...SYNC_KEYS, 'split']

class CLKernel {
  /** Enqueues it. With no `args`, those of `setArg` are used. */
  launch(range: api.LaunchRange & { event: true }, ...args: api.KernelArgument[]): api.CLEvent
  launch(range: api.Sizes | (api.LaunchRange & { event?: false }), ...args: api.KernelArgument[]): void
  launch(range: api.Sizes | api.LaunchRange, ...args: api.KernelArgument[]): api.CLEvent | undefined
  launch(this: api.CLKernel, range: unknown, ...args: unknown[]): unknown {
    const options = packRange(this, range, LAUNCH_OPTIONS)
    const isUsual = options?.waitFor === undefined && !options?.event
    if (isUsual && tryPackedLaunch(this, options?.queue, args)) return undefined
    return launch(this, packedBytes, args, options)
  }

  /**
   * Runs it and waits. Host data for a pointer is uploaded. Unless the parameter is `const` or `constant`, the
   * elements that the kernel has changed are copied back.
   */
  run(this: api.CLKernel, range: api.Sizes | api.RunRange, ...args: api.KernelArgument[]): Promise<void> {
    const hasOptions = typeof range === 'object' && range !== null && !('length' in range)
    const following = hasOptions ? checkFollowing('run', range) : undefined
    const start = (control?: object): Promise<void> =>
      run(this, packedBytes, args, packRange(this, range, RUN_OPTIONS), control)
    return following ? followed(following, start) : start()
  }

  /** The same as `run`, but blocks the thread. */
  runSync(this: api.CLKernel, range: api.Sizes | api.KernelRange, ...args: api.KernelArgument[]): void {
    runSync(this, packedBytes, args, packRange(this, range, SYNC_OPTIONS))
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
