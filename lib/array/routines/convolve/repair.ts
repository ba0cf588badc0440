// Keeps a result of the FFT only where it is about as accurate as the direct sum.
//
// The error of a direct sum follows that result's own scale, but the error of an FFT follows the largest values in the
// whole array. A result whose scale is too small beside those is therefore summed directly, and so is one whose window
// has an infinity. A window that has a NaN, or only zeros, needs no sum. The device decides all this by itself.

import type { CLBuffer, KernelArgument } from '../../../../index'
import { derive, store } from '../../graph/store'
import type { Value } from '../../graph/value'
import { type Block, roundUp } from '../../runtime/pool'
import { axesOf, lengthOf, type Shape, stridesOf } from '../../shape'
import type { Circle } from './circular'
import { FINDINGS_BYTES, repairSource } from './repair-kernels'

/** A part of an array: along each axis, the positions from `start` up to `end`. */
export interface Box {
  readonly start: readonly number[]
  readonly end: readonly number[]
}

export interface Correlation {
  readonly circle: Circle
  /** The padded source and the weights, both stored. */
  readonly source: Value
  readonly weights: Value
  /** The inverse transforms. The scales are the imaginary parts of `scales`. */
  readonly sums: Value
  readonly scales: Value
  /** The part of the source outside which it is 0. */
  readonly inside: Box
}

/** The marks that one work-item of `widenMarks` takes at once, and the most that it joins for each. */
const MARK_LANES = 16
const MOST_JOINED = 32

/** A `uint4` whose first three lanes end with `numbers`. */
const lanesOf = (numbers: readonly number[], filler: number): number[] => [
  ...[filler, filler, ...numbers].slice(-3),
  filler,
]

/** How many times larger than its own scale the FFT's largest values may be. A direct sum's error grows like this too. */
const slackFor = (weightCount: number): number => Math.min(Math.max(Math.sqrt(weightCount) / 2, 8), 64)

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
function windowArguments({ circle, source, weights, inside }: Correlation): number[][] {
  const order = [...axesOf(source.shape).filter((axis) => !circle.axes.includes(axis)), ...circle.axes]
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

function repairInto(out: Block, correlation: Correlation, found: Block, markBuffers: [Block, Block]): void {
  const { circle, source, weights, sums, scales } = correlation
  const { engine, type } = source
  const program = engine.program(`repair ${type.name}`, () => repairSource(type))
  const launch = (name: string, count: number, args: KernelArgument[], weight = 1): void =>
    engine.launchEach(program, name, count, [found, ...args], weight)
  const [sourceMemory, weightMemory, sumMemory, scaleMemory] = [source, weights, sums, scales].map((value) =>
    store(value),
  ) as [CLBuffer, CLBuffer, CLBuffer, CLBuffer]
  const { shape, strides, offset } = circle.results
  const results = [slackFor(weights.length), scaleMemory, lanesOf(shape, 1), lanesOf(strides, 0), offset, out]

  let [marks, spare] = markBuffers
  engine.fill(found, 0, FINDINGS_BYTES)
  launch('surveyValues', weights.length, [1, weightMemory, spare])
  launch('surveyValues', source.length, [0, sourceMemory, marks])
  launch('surveySums', sums.length, [sumMemory, scaleMemory])
  launch('keepSums', lengthOf(shape), [...results, sumMemory])
  for (const step of wideningsOf(source.shape, weights.shape)) {
    launch('widenMarks', Math.ceil(source.length / MARK_LANES), [source.length, ...step, marks, spare], MOST_JOINED)
    ;[marks, spare] = [spare, marks]
  }
  const window = windowArguments(correlation)
  const piece = Math.min(weights.length, engine.longestLoop)
  for (let first = 0; first < weights.length; first += piece) {
    const range = [first, Math.min(first + piece, weights.length)]
    launch('repairSums', lengthOf(shape), [...results, sourceMemory, weightMemory, marks, ...range, ...window], piece)
  }
}

/** The results of the correlation, in the type of its source. */
export function repair(correlation: Correlation): Value {
  const { circle, source } = correlation
  const { pool } = source.engine
  const markBytes = roundUp(source.length, MARK_LANES) + MARK_LANES
  return derive(source, source.type, circle.results.shape, (out) =>
    pool.borrow(FINDINGS_BYTES, (found) =>
      pool.borrow(markBytes, (marks) =>
        pool.borrow(markBytes, (spare) => repairInto(out, correlation, found, [marks, spare])),
      ),
    ),
  )
}
