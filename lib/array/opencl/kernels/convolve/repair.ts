// Keeps a result of the FFT only where it is about as accurate as the direct sum.
//
// The error of a direct sum follows that result's own scale, but the error of an FFT follows the largest values in the
// whole array. A result whose scale is too small beside those is therefore summed directly, and so is one whose window
// has an infinity. A window that has a NaN, or only zeros, needs no sum. The device decides all this by itself.

import { UCHAR } from '../../../../compiler/element-types'
import { slackFor } from '../../../fourier'
import type { Stored, TermOf } from '../../../schedule/terms'
import { axesOf, roundUp, type Shape, stridesOf } from '../../../shape'
import type { Argument, Recorder } from '../../recipe'
import { inMemory } from '../elementwise'
import { FINDINGS_BYTES, type KernelName, repairTemplate } from './repair-kernels'

/** The marks that one work-item of `widenMarks` takes at once, and the most that it joins for each. */
const MARK_LANES = 16
const MOST_JOINED = 32

/** A `uint4` whose first three lanes end with `numbers`. */
const lanesOf = (numbers: readonly number[], filler: number): number[] => [
  ...[filler, filler, ...numbers].slice(-3),
  filler,
]

/** The arguments of each `widenMarks` that it takes to join the marks of a whole window at the window's first corner. */
function wideningsOf(source: Shape, window: Shape): [count: number, gap: number, farthest: number][] {
  return stridesOf(source).flatMap((stride, axis) => {
    const size = window[axis] as number
    const steps: [number, number, number][] = []
    for (let reach = 1; reach < size; reach *= MOST_JOINED) {
      const next = Math.min(reach * MOST_JOINED, size)
      steps.push([Math.ceil(next / reach), reach * stride, (next - reach) * stride])
    }
    return steps
  })
}

/** The last arguments of `repairSums`. Its innermost loop goes along the last axis that the weights spread over. */
function windowArguments({ axes, inside }: TermOf<'repair'>['params'], source: Stored, weights: Stored): number[][] {
  const order = [...axesOf(source.shape).filter((axis) => !axes.includes(axis)), ...axes]
  const ordered = (numbers: readonly number[]): number[] => order.map((axis) => numbers[axis] as number)
  const missingAxes = 3 - order.length
  return [
    lanesOf(
      order.map((axis) => axis + missingAxes),
      3,
    ),
    lanesOf(ordered(stridesOf(source.shape)), 0),
    lanesOf(ordered(weights.shape), 1),
    lanesOf(ordered(inside.start), 0),
    lanesOf(ordered(inside.end), 1),
  ]
}

/** The scales are the imaginary parts of the last input. */
export function recordRepair(recorder: Recorder, { params, inputs }: TermOf<'repair'>, out: Stored): void {
  const [source, weights, sums, scales] = inputs.map((input) => inMemory(recorder, input)) as [
    Stored,
    Stored,
    Stored,
    Stored,
  ]
  const found = recorder.scratch(UCHAR, [FINDINGS_BYTES])
  const launch = (name: KernelName, count: number, args: Argument[], weight = 1): void =>
    recorder.launchEach(repairTemplate(name), source.type, count, [found, ...args], weight)
  const { shape, strides, offset } = params.results
  const results = [slackFor(weights.length), scales, lanesOf(shape, 1), lanesOf(strides, 0), offset, out]
  const markBytes = roundUp(source.length, MARK_LANES) + MARK_LANES
  let marks = recorder.scratch(UCHAR, [markBytes])
  let spare = recorder.scratch(UCHAR, [markBytes])

  recorder.fill(found, 0)
  launch('surveyValues', weights.length, [1, weights, spare])
  launch('surveyValues', source.length, [0, source, marks])
  launch('surveySums', sums.length, [sums, scales])
  launch('keepSums', out.length, [...results, sums])
  for (const step of wideningsOf(source.shape, weights.shape)) {
    launch('widenMarks', Math.ceil(source.length / MARK_LANES), [source.length, ...step, marks, spare], MOST_JOINED)
    ;[marks, spare] = [spare, marks]
  }
  const window = windowArguments(params, source, weights)
  const piece = Math.min(weights.length, recorder.profile.longestLoop)
  for (let first = 0; first < weights.length; first += piece) {
    const range = [first, Math.min(first + piece, weights.length)]
    launch('repairSums', out.length, [...results, source, weights, marks, ...range, ...window], piece)
  }
}
