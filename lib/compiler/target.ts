// What generated code needs to know about the devices that will run it.

import type { CLDevice } from '../../index'
import { INT, LONG } from './element-types'
import { call, cast, type Expr, fold } from './ir'
import { softened } from './soft'

export interface Target {
  /** Whether there is no device, and the code is JavaScript. */
  readonly isHost?: boolean
  /** Without doubles of its own, a device gets them in software. */
  readonly hasDouble: boolean
  /** Whether the smallest floats become 0, so that no operation on floats can stand in for one on doubles. */
  readonly flushesDenormals?: boolean
  /** Whether quotients and square roots of floats are rounded correctly. */
  readonly roundsDivision?: boolean
  /** Mesa's llvmpipe silently ends a work-item's loops after 65,535 turns in all. */
  readonly limitsLoops?: boolean
  /** Rusticl 22.3 loses the sign of an `int` that is cast to `long` and then compared with a constant. */
  readonly losesWidenedSign?: boolean
  /** Intel's CPU runtime 2026.2 vectorizes a loop's running sum or product of floats, which changes its rounding. */
  readonly reordersLoops?: boolean
}

/** For source that is only shown, and that no device will run. */
export const USUAL_TARGET: Target = {
  hasDouble: true,
  flushesDenormals: false,
  roundsDivision: true,
  limitsLoops: false,
  losesWidenedSign: false,
  reordersLoops: false,
}

export const HOST_TARGET: Target = { ...USUAL_TARGET, isHost: true }

const known = new Map([[JSON.stringify(USUAL_TARGET), USUAL_TARGET]])

/** What stands before a `for` whose turns must keep their order. */
export const inOrderHint = ({ reordersLoops }: Target): string =>
  reordersLoops ? '_Pragma("clang loop vectorize(disable)") ' : ''

/** Devices that are alike get the same object, so that it can be a key. */
export function targetOf(devices: readonly CLDevice[]): Target {
  const target: Target = {
    hasDouble: devices.every((device) => device.doubleFpConfig.length > 0),
    flushesDenormals: devices.some((device) => !device.singleFpConfig.includes('denorm')),
    roundsDivision: devices.every((device) => device.singleFpConfig.includes('correctly-rounded-divide-sqrt')),
    limitsLoops: devices.some((device) => device.name.startsWith('llvmpipe')),
    losesWidenedSign: devices.some((device) => device.platform.name === 'rusticl'),
    reordersLoops: devices.some((device) => device.type === 'cpu' && device.platform.vendor.startsWith('Intel')),
  }
  const key = JSON.stringify(target)
  if (!known.has(key)) known.set(key, target)
  return known.get(key) as Target
}

function widenedByHand(node: Expr, args: Expr[]): Expr {
  const isWidening = node.op === 'cast' && node.type.bytes === 8 && node.type.kind !== 'float' && args[0]?.type === INT
  return isWidening ? cast(call('widen_int', args, LONG), node.type) : { ...node, args }
}

/** The expressions in the form that the target computes rightly. Nodes that they share stay shared. */
export function adapted(roots: readonly Expr[], { hasDouble, losesWidenedSign }: Target): Expr[] {
  const soft = new Map<Expr, Expr>()
  const widened = new Map<Expr, Expr>()
  return roots.map((root) => {
    const computable = hasDouble ? root : softened(root, soft)
    return losesWidenedSign ? fold(computable, widenedByHand, widened) : computable
  })
}
