// What a translation needs to know about the devices that will run it.

import type { CLDevice } from '../../../index'

export interface Target {
  /** Without doubles of its own, a device gets them in software. */
  readonly hasDouble: boolean
  /** Whether the smallest floats become 0, so that no operation on floats can stand in for one on doubles. */
  readonly flushesDenormals?: boolean
  /** Whether quotients and square roots of floats are rounded correctly. */
  readonly roundsDivision?: boolean
  /** Mesa's llvmpipe silently ends a work-item's loops after 65,535 turns in all. */
  readonly limitsLoops?: boolean
}

/** For code that no device will run: the source that is only shown, and the check of a run on the host. */
export const USUAL_TARGET: Target = {
  hasDouble: true,
  flushesDenormals: false,
  roundsDivision: true,
  limitsLoops: false,
}

const known = new Map([[JSON.stringify(USUAL_TARGET), USUAL_TARGET]])

/** Devices that are alike get the same object, so that it can be a key. */
export function targetOf(devices: readonly CLDevice[]): Target {
  const target: Target = {
    hasDouble: devices.every((device) => device.doubleFpConfig.length > 0),
    flushesDenormals: devices.some((device) => !device.singleFpConfig.includes('denorm')),
    roundsDivision: devices.every((device) => device.singleFpConfig.includes('correctly-rounded-divide-sqrt')),
    limitsLoops: devices.some((device) => device.name.startsWith('llvmpipe')),
  }
  const key = JSON.stringify(target)
  if (!known.has(key)) known.set(key, target)
  return known.get(key) as Target
}
