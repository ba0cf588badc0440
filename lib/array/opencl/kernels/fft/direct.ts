// A short Fourier transform by its definition, for a length with a large prime factor. Bluestein's method would need
// fewer operations, but a long kernel, which takes far longer to build.

import type { ElementType } from '../../../../compiler/element-types'
import { type AccessPattern, reading } from '../../../access/access'
import { tableOfRoots } from '../../../fourier'
import type { Stored, Term, TermOf } from '../../../schedule/terms'
import { around } from '../../../shape'
import { accessSource } from '../../access'
import type { Recorder, Template } from '../../recipe'
import { totalSource } from '../product/totals'

const DIRECT_TRANSFORM: Template<{ part: ElementType; access: AccessPattern }> = {
  name: 'dft',
  source: ({ part, access }, profile) => `
    ${accessSource(access, profile)}
    ${totalSource(profile, part)}

    KERNEL dft(uint n, uint run, uint length, uint kept, uint inner, W sign, W scale, global const T *restrict roots,
               global T *restrict out INPUTS) {
      EACH_INDEX(i) {
        const uint column = (uint)i % inner, frequency = (uint)i / inner % kept, row = (uint)i / inner / kept;
        T total = 0;
        // Adding a few terms at a time keeps the rounding errors as small as those of an FFT.
        for (uint first = 0, turns = 0; first < length; first += 8) {
          T few = 0;
          for (uint j = first; j < min(first + 8, length); j++) {
            const T element = AT(row, j, column), root = roots[turns];
            few = MULTIPLY_ADD(element, root.xx, MULTIPLY_ADD((T)(-element.y, element.x), root.yy * sign, few));
            turns += turns + frequency < length ? frequency : frequency - length;
          }
          total += few;
        }
        out[i] = total * scale;
      }
    }`,
}

export function transformDirectly(recorder: Recorder, { params, inputs }: TermOf<'transform'>, out: Stored): void {
  const { type, shape } = inputs[0] as Term
  const { axis, isInverse } = params
  const [, length, inner] = around(shape, axis)
  const roots = recorder.table(`all roots ${type.name} ${length}`, type, length, () =>
    tableOfRoots(type, length, (put) => {
      for (let turns = 0; turns < length; turns++) put(turns, turns, length)
    }),
  )
  const { pattern, args } = reading(inputs[0] as Term, [axis, axis + 1])
  const scaling = isInverse ? [-1, 1 / length] : [1, 1]
  const parameters = { part: type.part as ElementType, access: pattern }
  recorder.launchEach(
    DIRECT_TRANSFORM,
    parameters,
    out.length,
    [length, out.shape[axis] as number, inner, ...scaling, roots, out, ...args],
    length,
  )
}
