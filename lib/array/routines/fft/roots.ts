// Roots of unity, computed on the host in double precision, so that a float table has the nearest floats.

import type { ElementType } from '../../../compiler/element-types'
import type { Value } from '../../graph/value'
import type { Engine } from '../../runtime/engine'
import { allocateFor, upload } from '../transfer'

/**
 * The parts of exp(-2πi · turns / whole), for whole numbers. The angle is first brought within an eighth of a turn of
 * an axis, in integers, since the rounding error of an angle grows with its size.
 */
export function root(turns: number, whole: number): [re: number, im: number] {
  const quarters = Math.round((4 * turns) / whole)
  const angle = (Math.PI / 2) * ((4 * turns - quarters * whole) / whole)
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)]
  const [re, im] = quarters % 2 === 0 ? [cos, -sin] : [-sin, -cos]
  return quarters % 4 < 2 ? [re, im] : [-re, -im]
}

/** A complex array of `length` zeros, but for the roots that `fill` puts in. */
export function uploadRoots(
  engine: Engine,
  type: ElementType,
  length: number,
  fill: (put: (index: number, turns: number, whole: number) => void) => void,
): Value {
  const data = allocateFor(type, length) as Float64Array
  fill((index, turns, whole) => {
    const [re, im] = root(turns, whole)
    data[2 * index] = re
    data[2 * index + 1] = im
  })
  return upload(engine, type, data, [length])
}
