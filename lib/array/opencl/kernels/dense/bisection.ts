// The eigenvalues of tridiagonal matrices, without their vectors. Each is found by halving, since the negative pivots of
// the matrix minus x count the eigenvalues below x.

import type { ElementType } from '../../../../compiler/element-types'
import type { Recorder, Template } from '../../recipe'
import { Matrices } from './matrices'
import { numbersSource } from './numbers'
import type { Tridiagonal } from './tridiagonal'

// Halving the range of the bits, and not that of the numbers, ends on neighbouring floats after one step for each bit.
const BISECT: Template<ElementType> = {
  name: 'bisect',
  source: (type, profile) => `
    ${numbersSource(type, profile)}
    // The bits of numbers in their order, with 0 in the middle.
    #define MIDDLE ((BITS)1 << (8 * sizeof(BITS) - 1))
    #define NUMBER_AT(place) ((place) < MIDDLE ? -OF_BITS(MIDDLE - (place)) : OF_BITS((place) - MIDDLE))
    // No matrix that has been scaled has a larger eigenvalue.
    #define BOUND BITS_OF((R)0x1p24f)

    KERNEL bisect(uint n, uint run, uint side, uint wanted, global const R *restrict diagonal, global const R *restrict beside,
                  global R *restrict values) {
      EACH_INDEX(item) {
        const uint start = (uint)item / wanted * side, rank = side - wanted + (uint)item % wanted;
        BITS low = MIDDLE - BOUND, high = MIDDLE + BOUND;
        while (high - low > 1) {
          const BITS middle = low + (high - low) / 2;
          const R x = NUMBER_AT(middle);
          uint count = 0;
          R carried = 0;
          for (uint i = start; i < start + side; i++) {
            R pivot = (diagonal[i] - x) - carried;
            if (fabs(pivot) < TINY) pivot = -TINY;
            count += pivot < 0;
            carried = beside[i] * beside[i] / pivot;
          }
          if (count > rank) high = middle;
          else low = middle;
        }
        values[item] = fabs(NUMBER_AT(high)) <= 2 * TINY ? 0 : NUMBER_AT(high);
      }
    }`,
}

/** The `wanted` greatest eigenvalues of each matrix, as one ascending row. */
export function greatestValuesOf(recorder: Recorder, { diagonal, beside }: Tridiagonal, wanted: number): Matrices {
  const { type } = diagonal
  const [count, side] = diagonal.shape as [number, number]
  const values = Matrices.inRows(recorder, type, count, 1, wanted)
  const steps = 64 * type.bytes * side
  const args = [side, wanted, diagonal, beside, values.memory]
  recorder.withEffort(count * wanted * steps).launchEach(BISECT, type, count * wanted, args, steps)
  return values
}
