// The compiler's flags for generated code.

import type { CLDevice } from '../../index'

/** Every function that was translated from JavaScript begins with this. */
export const SCRIPT_MARK = '// From JavaScript.'

/** With these, division and square roots are rounded as in JavaScript wherever the devices can do that. */
export function flagsFor(devices: readonly CLDevice[], source: string): string[] {
  const roundsDivision = devices.every((device) => device.singleFpConfig.includes('correctly-rounded-divide-sqrt'))
  // Oclgrind's optimizer finds rotations and absolute values in users' code, which Oclgrind then cannot run.
  const isFragile = source.includes(SCRIPT_MARK) && devices.some((device) => device.platform.name === 'Oclgrind')
  return [
    '-w',
    ...(roundsDivision ? ['-cl-fp32-correctly-rounded-divide-sqrt'] : []),
    ...(isFragile ? ['-cl-opt-disable'] : []),
  ]
}
