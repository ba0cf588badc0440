// Matrix products, Fourier transforms and convolution.

import { needsDouble, realOf } from '../../compiler/element-types'
import { checkOptions, mismatch, whole } from '../../core/checks'
import { type Member, type Members, takingComplex } from '../device-array'
import { Value } from '../graph/value'
import { convolve } from '../routines/convolve/index'
import { inverseRealTransform, realTransform, transform } from '../routines/fft/index'
import { matmul } from '../routines/matmul/index'
import { distinctAxes } from '../shape'
import type {
  ComplexOf,
  ConvolveOptions,
  Elements,
  MatmulOptions,
  PartOf,
  Promoted,
  RealOf,
  SummedAs,
  TransformOptions,
} from '../types'

declare module '../device-array' {
  interface DeviceArray<T extends Elements> {
    /**
     * The matrix product, by NumPy's rules for vectors and batches. `Bool` and integers of 8 and 16 bits give 32 bits,
     * and `Half` is summed as `float`.
     */
    matmul<U extends Elements>(other: DeviceArray<U>, options?: MatmulOptions): DeviceArray<SummedAs<Promoted<T, U>>>
    /** The discrete Fourier transform, of any length. */
    fft(options?: TransformOptions): DeviceArray<ComplexOf<RealOf<T>>>
    /** The inverse of `fft`, which divides by the length. */
    ifft(options?: TransformOptions): DeviceArray<ComplexOf<RealOf<T>>>
    /** The transform of a real array: the first `n / 2 + 1` of its `n` frequencies along the last of the axes. */
    rfft(options?: TransformOptions): DeviceArray<ComplexOf<RealOf<T>>>
    /** The inverse of `rfft`. `length` is that of the result along the last of the axes; by default it is even. */
    irfft(options?: TransformOptions & { length?: number }): DeviceArray<PartOf<ComplexOf<RealOf<T>>>>
    /**
     * The convolution with `kernel`, which has as many axes: 1 to 3. `Bool` and integers of 8 and 16 bits give 32 bits.
     * Integers are exact, and wrap at the result's width.
     */
    convolve<U extends Elements>(
      kernel: DeviceArray<U>,
      options?: ConvolveOptions,
    ): DeviceArray<SummedAs<Promoted<T, U>>>
    /** The same as `convolve`, but with the kernel not reversed, and a complex one conjugated. */
    correlate<U extends Elements>(
      kernel: DeviceArray<U>,
      options?: ConvolveOptions,
    ): DeviceArray<SummedAs<Promoted<T, U>>>
  }
}

function arrayArgument(method: string, given: unknown): Value {
  if (given instanceof Value) return given
  throw mismatch(method, 'a DeviceArray', given)
}

type FourierOptions = TransformOptions & { length?: number }

function fourier(
  run: (name: string, self: Value, axes: number[], options: FourierOptions) => Value,
  ...moreOptions: string[]
): Member {
  return {
    most: 1,
    run(name, self, given) {
      const options = checkOptions(name, given as FourierOptions, ['axis', ...moreOptions])
      const axes = distinctAxes(name, options.axis === undefined ? -1 : options.axis, self.shape.length)
      if (axes.length === 0) throw new RangeError(`${name} needs at least one axis`)
      self.engine.checkDouble(name, needsDouble(realOf(self.type)))
      return run(name, self, axes, options)
    },
  }
}

function convolution(method: 'convolve' | 'correlate'): Member {
  return {
    most: 2,
    run: (name, self, kernel, options) =>
      convolve(
        method,
        self,
        arrayArgument(name, kernel),
        checkOptions(name, options as ConvolveOptions, ['mode', 'boundary', 'value']),
      ),
  }
}

export const LINEAR: Members = {
  rfft: fourier(realTransform),
  ...takingComplex({
    matmul: {
      most: 2,
      run(name, self, other, options) {
        const { precision } = checkOptions(name, options as MatmulOptions, ['precision'])
        if (precision !== undefined && precision !== 'tf32') {
          throw new TypeError(`matmul: precision needs 'tf32' or nothing, got ${String(precision)}`)
        }
        return matmul(self, arrayArgument(name, other), precision === 'tf32')
      },
    },
    fft: fourier((name, self, axes) => transform(name, self, axes, false)),
    ifft: fourier((name, self, axes) => transform(name, self, axes, true)),
    irfft: fourier((name, self, axes, { length }) => {
      const size = self.shape[axes.at(-1) as number] as number
      if (length === undefined && size < 2) throw new RangeError(`irfft of ${size} frequencies needs a length`)
      return inverseRealTransform(
        name,
        self,
        axes,
        length === undefined ? 2 * (size - 1) : whole('irfft: length', length, 1),
      )
    }, 'length'),
    convolve: convolution('convolve'),
    correlate: convolution('correlate'),
  }),
}
