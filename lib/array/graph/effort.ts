// A rough count of the simple operations that a node needs. It only has to tell work of milliseconds from work of seconds.

import { DOUBLE } from '../../compiler/element-types'
import { SOFT_DOUBLE_STEPS } from '../../compiler/soft'
import { type Formula, OWN_LOOP } from './formula'
import type { Script } from './operations'
import { Value } from './value'

const STEPS_IN_CALL = 8
/** For each element of a sort, a transform, or any other operation that goes through its input a few times. */
const STEPS_IN_PASSES = 16
const CHARACTERS_IN_STEP = 32

function stepsOf({ op, params, inputs, length }: Value): number {
  const first = inputs[0] as Value
  switch (op) {
    case 'stored':
    case 'view':
    case 'empty':
      return 0
    case 'formula':
      return (params as Formula).hasOwnLoop ? Infinity : length * (1 + STEPS_IN_CALL * (params as Formula).callCount)
    case 'apply': {
      const { source } = params as Script
      return OWN_LOOP.test(source) ? Infinity : (length * source.length) / CHARACTERS_IN_STEP
    }
    case 'reduce':
      return first.length
    case 'update':
      return (inputs[1] as Value).length
    case 'product':
      return length * (first.shape.at(-1) as number)
    case 'correlate':
      return length * (inputs[1] as Value).length
    case 'lu':
    case 'cholesky':
    case 'substitute':
    case 'qr':
    case 'eigh':
    case 'svd':
      return Math.max(length, first.length) * (STEPS_IN_PASSES + Math.min(...first.shape.slice(1)))
    case 'sparseProduct':
      return STEPS_IN_CALL * (length + (inputs[1] as Value).length * (length / (first.length - 1)))
    default:
      return STEPS_IN_PASSES * Math.max(length, first instanceof Value ? first.length : 0)
  }
}

/** The effort is infinite if a loop of the user's makes it unknown. */
export function effortOf(value: Value): number {
  const { hasDouble, slowness = 1 } = value.backend.profile
  return stepsOf(value) * slowness * (value.type === DOUBLE && !hasDouble ? SOFT_DOUBLE_STEPS : 1)
}
