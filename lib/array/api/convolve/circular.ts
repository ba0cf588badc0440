// Circular convolution, as a product of Fourier transforms. The source is already padded, so what wraps around is cut off.

import { fastLength } from '../../fourier'
import { viewOf } from '../../graph/nodes'
import type { Value } from '../../graph/value'
import { axesOf, type Shape, stridesOf } from '../../shape'
import { flipped, type View } from '../../view'
import { resized, transform } from '../fft/index'

/** The transforms of one correlation of a padded source with weights. */
export class Circle {
  /** Along an axis on which the weights have one element, nothing needs to be transformed. */
  readonly axes: number[]
  /** The shape of the source's spectrum. */
  readonly shape: Shape
  /** Where the results lie in the inverse transform. */
  readonly results: View

  constructor(padded: Shape, weights: Shape) {
    this.axes = axesOf(weights).filter((axis) => weights[axis] !== 1)
    this.shape = padded.map((size, axis) => (this.axes.includes(axis) ? fastLength(size) : size))
    const strides = stridesOf(this.shape)
    this.results = {
      shape: padded.map((size, axis) => size - (weights[axis] as number) + 1),
      strides,
      offset: weights.reduce((sum, size, axis) => sum + (size - 1) * (strides[axis] as number), 0),
    }
  }

  /** A correlation is a convolution with the weights reversed. */
  reversed(weights: Value): Value {
    return viewOf(weights, flipped(weights.shape, this.axes))
  }

  /** Padding each axis just before its turn spares the transforms of lines that are all zeros. */
  spectrumOf(value: Value): Value {
    const step = (partial: Value, axis: number): Value =>
      transform('convolve', resized('convolve', partial, axis, this.shape[axis] as number), [axis], false)
    return this.axes.reduceRight(step, value)
  }

  inverseOf(spectrum: Value): Value {
    return transform('convolve', spectrum, this.axes, true)
  }
}
