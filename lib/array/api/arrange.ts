// Arrays that repeat the elements of another: padded or rolled.

import { type ElementType, INT, type Scalar, UINT, ULONG } from '../../compiler/element-types'
import { cast, infix, select } from '../../compiler/ir'
import { clamp, integer } from '../../compiler/operators'
import { compute, constant, indices, reshape, take } from '../graph/nodes'
import type { Value } from '../graph/value'
import { checkLimits, show } from '../shape'
import { uint } from './operands'
import { elementOf } from './scalars'

const PAD_MODES = ['constant', 'edge', 'reflect', 'symmetric', 'wrap'] as const
type PadMode = (typeof PAD_MODES)[number]

/** What lies beyond an array's edges. `fill` is for the mode `'constant'`. */
export interface Boundary {
  readonly mode: PadMode
  readonly fill: Scalar
}

/** Checks the user's mode, which the method calls `option`, and their value for it. */
export function boundaryOf(
  method: string,
  option: string,
  type: ElementType,
  mode: PadMode = 'constant',
  value?: unknown,
): Boundary {
  if (!PAD_MODES.includes(mode)) {
    throw new TypeError(`${method}: ${option} needs one of ${PAD_MODES.join(', ')}, got ${String(mode)}`)
  }
  if (value !== undefined && mode !== 'constant') {
    throw new TypeError(`${method}: value goes with the ${option} 'constant', not '${mode}'`)
  }
  return { mode, fill: elementOf(`${method}: value`, type, value === undefined ? 0 : value) }
}

/** For `count` places that begin `before` an axis of `size`: the position that each repeats. */
function repeating({ backend }: Value, mode: PadMode, size: number, before: number, count: number): Value {
  const places = indices(backend, [count])
  if (mode === 'constant' || mode === 'edge' || size === 1) {
    return compute('edge', [places, uint(before), uint(size - 1)], ([place, start, last]) => {
      return cast(clamp(infix(cast(place, INT), '-', cast(start, INT)), integer(0), last, INT), UINT)
    })
  }
  const period = { wrap: size, reflect: 2 * size - 2, symmetric: 2 * size }[mode]
  // Dividing in 64 bits is slow, and only the longest axes need it.
  const type = period + count > 2 ** 32 ? ULONG : UINT
  const numbers = [period - (before % period), period, size, mode === 'reflect' ? period : period - 1]
  return compute(
    'repeat',
    [places, ...numbers.map((value) => ({ type, value }))],
    ([place, shift, length, end, mirror]) => {
      const phase = infix(infix(cast(place, type), '+', shift), '%', length)
      return cast(select(infix(phase, '<', end, INT), phase, infix(mirror, '-', phase)), UINT)
    },
  )
}

/** `widths` has what goes before and after each axis. */
export function pad(source: Value, widths: readonly (readonly [number, number])[], { mode, fill }: Boundary): Value {
  const { backend } = source
  const shape = checkLimits(
    'pad',
    source.shape.map((size, axis) => size + (widths[axis] as [number, number]).reduce((a, b) => a + b)),
  )
  const isFromNothing = source.shape.some((size, axis) => size === 0 && shape[axis] !== 0)
  if (isFromNothing && mode !== 'constant')
    throw new RangeError(`pad: the mode '${mode}' needs elements, but the shape is ${show(source.shape)}`)
  if (source.length === 0) return constant(backend, shape, fill, [source])
  let value = source
  for (const [axis, [before]] of widths.entries()) {
    const [size, count] = [source.shape[axis] as number, shape[axis] as number]
    if (count === size) continue
    value = take(value, repeating(value, mode, size, before, count), axis, axis + 1)
    if (mode !== 'constant') continue
    const isInside = compute(
      'is inside',
      [indices(backend, [count]), uint(before), uint(size)],
      ([place, start, length]) => {
        return infix(infix(place, '-', start), '<', length, INT)
      },
    )
    const inputs = [reshape(isInside, [count, ...shape.slice(axis + 1).map(() => 1)]), value, fill]
    value = compute('fill', inputs, ([condition, inside, outside]) => select(condition, inside, outside))
  }
  return value
}

export function roll(value: Value, axis: number, shift: number): Value {
  const size = value.shape[axis] as number
  if (value.length === 0 || size === 1) return value
  return take(value, repeating(value, 'wrap', size, ((shift % size) + size) % size, size), axis, axis + 1)
}
