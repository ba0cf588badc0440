// Matrix products, Fourier transforms and convolution.

import { needsDouble, realOf } from '../../compiler/element-types'
import { checkOptions, whole } from '../../core/extension'
import type { Value } from '../graph/value'
import { checkDouble } from '../profile'
import { distinctAxes } from '../shape'
import type { ConvolveOptions, MatmulOptions, TransformOptions } from '../types'
import { convolve } from './convolve/index'
import { convolveAlong } from './convolve/planes'
import { inverseRealTransform, realTransform, transform } from './fft/index'
import { matmul as multiply } from './matmul'
import { arrayArgument } from './products'

export function matmul(method: string, self: Value, other: unknown, options?: MatmulOptions): Value {
  const { precision } = checkOptions(method, options, ['precision'])
  if (precision !== undefined && precision !== 'tf32') {
    throw new TypeError(`matmul: precision needs 'tf32' or nothing, got ${String(precision)}`)
  }
  return multiply(self, arrayArgument(method, other), precision === 'tf32')
}

/** Checks the options of a Fourier transform and that the device can compute it, and returns the axes to transform. */
function transformAxes(method: string, self: Value, options?: TransformOptions, optionNames = ['axis']): number[] {
  const { axis = -1 } = checkOptions(method, options, optionNames)
  const axes = distinctAxes(method, axis, self.shape.length)
  if (axes.length === 0) throw new RangeError(`${method} needs at least one axis`)
  checkDouble(self.backend.profile, method, needsDouble(realOf(self.type)))
  return axes
}

export function fft(method: string, self: Value, options?: TransformOptions): Value {
  return transform(method, self, transformAxes(method, self, options), false)
}

export function ifft(method: string, self: Value, options?: TransformOptions): Value {
  return transform(method, self, transformAxes(method, self, options), true)
}

export function rfft(method: string, self: Value, options?: TransformOptions): Value {
  return realTransform(method, self, transformAxes(method, self, options))
}

export function irfft(method: string, self: Value, options?: TransformOptions & { length?: number }): Value {
  const axes = transformAxes(method, self, options, ['axis', 'length'])
  if (options?.length !== undefined)
    return inverseRealTransform(method, self, axes, whole('irfft: length', options.length, 1))
  const size = self.shape[axes.at(-1) as number] as number
  if (size < 2) throw new RangeError(`irfft of ${size} frequencies needs a length`)
  return inverseRealTransform(method, self, axes, 2 * (size - 1))
}

/** `convolve` or `correlate`, whichever `method` names. */
export function convolution(method: string, self: Value, kernel: unknown, options?: ConvolveOptions): Value {
  const weights = arrayArgument(method, kernel)
  const checked = checkOptions(method, options, ['mode', 'boundary', 'value', 'axis'])
  return (checked.axis === undefined ? convolve : convolveAlong)(
    method as 'convolve' | 'correlate',
    self,
    weights,
    checked,
  )
}
