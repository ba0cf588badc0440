// The methods that take complex numbers apart. A real array counts as one whose imaginary parts are 0.

import { parts } from '../../compiler/ir'
import { call, integer } from '../../compiler/operators'
import { conjugateOf, imaginaryPart, realPart } from '../complex'
import { type Members, takingComplex } from '../device-array'
import { apply } from '../operations'
import type { Elements, PartOf, RealOf } from '../types'

declare module '../device-array' {
  interface DeviceArray<T extends Elements> {
    /** The real part of each element. */
    real(): DeviceArray<PartOf<T>>
    /** The imaginary part of each element. */
    imag(): DeviceArray<PartOf<T>>
    /** Each element with its imaginary part negated. */
    conj(): DeviceArray<T>
    /** The angle of each element from the positive real axis, from -π to π. */
    angle(): DeviceArray<RealOf<PartOf<T>>>
  }
}

export const COMPLEX: Members = takingComplex({
  real: { most: 0, run: (_, self) => realPart(self) },
  imag: { most: 0, run: (_, self) => imaginaryPart(self) },
  conj: { most: 0, run: (_, self) => conjugateOf(self) },
  angle: {
    most: 0,
    run: (name, self) =>
      apply(
        name,
        [self],
        ([term], type) => call('atan2', type.part ? parts(term).reverse() : [integer(0), term], type.part ?? type),
        'real',
      ),
  },
})
