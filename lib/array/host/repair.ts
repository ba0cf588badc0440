// Keeps a result of a convolution by FFT only where that is about as accurate as the direct sum, and sums the others
// directly. opencl/kernels/convolve/repair.ts explains the method.

import { FLOAT, UCHAR } from '../../compiler/element-types'
import { inChunks } from '../../host/chunks'
import type { Work } from '../../host/queue'
import { MAGNITUDE_FACTOR, slackFor } from '../fourier'
import type { Stored, Term, TermOf } from '../schedule/terms'
import { type Shape, stridesOf } from '../shape'
import { inMemory } from './sweep'
import type { Workbench } from './workbench'

type Floats = Float32Array | Float64Array
type Three = [number, number, number]

/** The marks of an element, or of all elements in a window. */
const [HAS_NONZERO, HAS_INFINITY, HAS_NAN] = [1, 2, 4]
const STEPS_IN_SURVEY = 8
/** Adding in blocks keeps the error of a long row small. */
const BLOCK = 64

interface Survey {
  largestFinite: number
  marks: number
}

const inThreeAxes = (numbers: readonly number[], filler: number): Three =>
  [filler, filler, ...numbers].slice(-3) as Three

/** Looks at every `step`th number from `first` on. `marks` gets those of each element, which has `parts` numbers. */
function* survey(
  numbers: Floats,
  first: number,
  step: number,
  parts = 1,
  marks?: Uint8Array,
): Generator<object | undefined, Survey, undefined> {
  const found = { largestFinite: 0, marks: 0 }
  yield* inChunks(numbers.length / step, STEPS_IN_SURVEY, (start, end) => {
    for (let index = start; index < end; index++) {
      const size = Math.abs(numbers[first + index * step] as number)
      const own =
        (size === 0 ? 0 : HAS_NONZERO) | (size === Infinity ? HAS_INFINITY : 0) | (Number.isNaN(size) ? HAS_NAN : 0)
      if (size < Infinity && size > found.largestFinite) found.largestFinite = size
      found.marks |= own
      const element = Math.floor(index / parts)
      if (marks) marks[element] = index % parts === 0 ? own : own | (marks[element] as number)
    }
  })
  return found
}

/** Gives each element the marks of the window that begins there. The reach doubles with each pass along an axis. */
function* widen(marks: Uint8Array, source: Shape, window: Shape): Work {
  for (const [axis, stride] of stridesOf(source).entries()) {
    for (let reach = 1, size = window[axis] as number; reach < size; reach *= 2) {
      const gap = Math.min(reach, size - reach) * stride
      yield* inChunks(marks.length - gap, 1, (start, end) => {
        for (let index = start; index < end; index++)
          marks[index] = (marks[index] as number) | (marks[index + gap] as number)
      })
    }
  }
}

/** The least scale, as the transforms give it, of a result that is kept. */
function leastScaleOf(
  [source, weights, sums, scales]: readonly [Survey, Survey, Survey, Survey],
  weightCount: number,
  isSingle: boolean,
): number {
  if ((sums.marks | scales.marks) > HAS_NONZERO) return Infinity
  if (weights.largestFinite === 0) return 0
  const products = Math.sqrt(source.largestFinite) * Math.sqrt(weights.largestFinite) * Math.sqrt(scales.largestFinite)
  const reference = Math.max(sums.largestFinite, products / MAGNITUDE_FACTOR, scales.largestFinite / MAGNITUDE_FACTOR)
  // Near the subnormal numbers, rounding errors no longer shrink with the values.
  const isTiny = Math.min(source.largestFinite, weights.largestFinite, reference) < 2 ** (isSingle ? -90 : -950)
  return isTiny ? Infinity : (reference * MAGNITUDE_FACTOR ** 2) / slackFor(weightCount)
}

function dot(a: Floats, first: number, b: Floats, other: number, count: number, step: number): number {
  let sum = 0
  for (let index = 0; index < count * step; index += step)
    sum += (a[first + index] as number) * (b[other + index] as number)
  return sum
}

/** Gives the function that puts the direct sum of the window at `corner` into `out`. It reads only what lies in `box`. */
function directSums(
  source: Floats,
  weights: Floats,
  strides: Three,
  window: Three,
  box: [start: Three, end: Three],
  isComplex: boolean,
) {
  return (corner: Three, out: Floats, place: number): void => {
    const [x0, y0, z0] = corner.map((at, axis) => Math.max((box[0][axis] as number) - at, 0)) as Three
    const [x1, y1, z1] = corner.map((at, axis) =>
      Math.min((box[1][axis] as number) - at, window[axis] as number),
    ) as Three
    let re = 0
    let im = 0
    for (let x = x0; x < x1; x++) {
      for (let y = y0; y < y1; y++) {
        const row = (corner[0] + x) * strides[0] + (corner[1] + y) * strides[1] + corner[2]
        const weightRow = (x * window[1] + y) * window[2]
        for (let z = z0; z < z1; z += BLOCK) {
          const [first, weight, count] = [row + z, weightRow + z, Math.min(BLOCK, z1 - z)]
          if (!isComplex) re += dot(source, first, weights, weight, count, 1)
          else {
            const part = (own: number, other: number): number =>
              dot(source, 2 * first + own, weights, 2 * weight + other, count, 2)
            re += part(0, 0) - part(1, 1)
            im += part(0, 1) + part(1, 0)
          }
        }
      }
    }
    out[place] = re
    if (isComplex) out[place + 1] = im
  }
}

/** The scales are the imaginary parts of the last input. */
export function* repair(
  bench: Workbench,
  { params: { results, inside }, inputs }: TermOf<'repair'>,
  target: Stored,
): Work {
  const arrays: Floats[] = []
  for (const input of inputs) arrays.push(bench.elements(yield* inMemory(bench, input)) as Floats)
  const [source, weights, sums, scales] = arrays as [Floats, Floats, Floats, Floats]
  const [padded, window] = inputs as [Term, Term]
  const out = bench.elements(target) as Floats
  const parts = target.type.part ? 2 : 1
  const marks = bench.elements(bench.scratch(UCHAR, padded.shape)) as Uint8Array
  const surveys = [
    yield* survey(source, 0, 1, parts, marks),
    yield* survey(weights, 0, 1),
    yield* survey(sums, 0, 2 / parts),
    yield* survey(scales, 1, 2),
  ] as const
  yield* widen(marks, padded.shape, window.shape)
  const leastScale = leastScaleOf(surveys, window.length, (target.type.part ?? target.type) === FLOAT)
  const weightMarks = surveys[1].marks & ~HAS_NONZERO
  const strides = inThreeAxes(stridesOf(padded.shape), 0)
  const sumStrides = inThreeAxes(results.strides, 0)
  const [, height, width] = inThreeAxes(results.shape, 1)
  // Zeros are left out, unless an infinite weight makes NaN of them.
  const { start: boxStart, end: boxEnd } = weightMarks ? { start: [], end: padded.shape } : inside
  const box: [Three, Three] = [inThreeAxes([0, ...boxStart], 0), inThreeAxes(boxEnd, 1)]
  const sumDirectly = directSums(source, weights, strides, inThreeAxes(window.shape, 1), box, parts === 2)
  yield* inChunks(target.length, window.length, (start, end) => {
    for (let index = start; index < end; index++) {
      const z = index % width
      const y = Math.floor(index / width) % height
      const x = Math.floor(index / width / height)
      const own = (marks[x * strides[0] + y * strides[1] + z] as number) | weightMarks
      const place = 2 * (results.offset + x * sumStrides[0] + y * sumStrides[1] + z * sumStrides[2])
      const scale = scales[place + 1] as number
      if (own === 0 || own & HAS_NAN) out.fill(own === 0 ? 0 : Number.NaN, parts * index, parts * (index + 1))
      else if (own !== HAS_NONZERO || !(scale >= leastScale && scale < Infinity))
        sumDirectly([x, y, z], out, parts * index)
      else for (let part = 0; part < parts; part++) out[parts * index + part] = sums[place + part] as number
    }
  })
}
