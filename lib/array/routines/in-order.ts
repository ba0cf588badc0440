// Scans and reductions by an operation that need not be associative. The result is always that of one loop in order.
//
// Each line is cut into segments. A parallel scan guesses the running value at the start of each, which is right if the
// operation is associative. Then every segment is run from its guess, and must end with the guess of the next. From the
// first that does not, one work-item goes through the rest of the line.

import type { CLBuffer, KernelArgument } from '../../../index'
import { computedAs, type Scalar, UINT, unsignedOf } from '../../compiler/element-types'
import { inOrderHint } from '../../compiler/target'
import { viewOf } from '../graph/defer'
import { fuse } from '../graph/fuse'
import { derive } from '../graph/store'
import type { Value } from '../graph/value'
import type { Block } from '../runtime/pool'
import { narrowed } from '../view'
import { lineWalk, sizesOf } from './reduce-axes'

/** The user's operation on the running value `a` and the next element `b`, which have one type. */
export interface Step {
  /** Defines `combine(a, b)`. */
  readonly source: string
  /** Whether it may have a loop of its own. */
  readonly mayLoop: boolean
  /**
   * Whether it may be run on values that the loop in order would never meet. A log or a check would tell of those, and
   * a loop of the user's might not end for them.
   */
  readonly allowsGuesses: boolean
  /** Only for an operation that logs or has checks. */
  readonly reporting?: {
    /** The parameters that `combine` needs of the kernel around it. */
    readonly parameters: readonly string[]
    /** Lends `work` the arguments for those. */
    lend(work: (args: readonly KernelArgument[]) => void): void
  }
}

const SEGMENT = 64
/** One launch takes a work-item through at most so many elements, so that no display's watchdog ends it. */
const LONGEST_STRETCH = 2 ** 18
const LONGEST_LOOPING_STRETCH = 2 ** 12
const NO_SEGMENT = 0xffff_ffff

/** What a launch does, as bits of its parameter `mode`. */
const FLAGS = { HAS_START: 1, HAS_GUESSES: 2, KEEPS_ENDS: 4, KEEPS_ALL: 8, IS_EXCLUSIVE: 16, CHECKS: 32 }
const { HAS_START, HAS_GUESSES, KEEPS_ENDS, KEEPS_ALL, IS_EXCLUSIVE, CHECKS } = FLAGS

// `ends` and `guesses` have the running value after each segment, and `firstWrong` a segment for each line.
const SHARED = `uint n, uint run, uint length, uint inner, uint segments, uint mode, T start,
  global T *restrict ends, global T *restrict out, global uint *restrict firstWrong`

const RUN_SEGMENTS = `
  KERNEL runSegments(${SHARED}, global const T *restrict guesses INPUTS) {
    EACH_INDEX(item) {
      const uint column = (uint)item % inner, segment = (uint)item / inner % segments, row = (uint)item / inner / segments;
      const uint first = segment * SEGMENT, last = min(first + SEGMENT, length);
      const bool isBegun = mode & (segment > 0 ? HAS_GUESSES : HAS_START);
      T running = segment > 0 && isBegun ? guesses[item - inner] : start;
      IN_ORDER for (uint i = first; i < last; i++) {
        const T element = AT(row, i, column);
        const T next = isBegun || i > first ? combine(running, element) : element;
        KEEP(running, next);
        running = next;
      }
      if (mode & KEEPS_ENDS) ends[item] = running;
      if (mode & CHECKS && last < length && BITS(running) != BITS(guesses[item])) {
        atomic_min(firstWrong + row * inner + column, segment + 1);
      }
    }
  }`

const runRest = (parameters: readonly string[]): string => `
  KERNEL runRest(${[SHARED, 'uint from, uint to', ...parameters].join(', ')} INPUTS) {
    EACH_INDEX(line) {
      const uint column = (uint)line % inner, row = (uint)line / inner, first = max(from, firstWrong[line]);
      if (first >= to) continue;
      global T *ownEnds = ends + (size_t)row * segments * inner + column;
      T running = first > 0 ? ownEnds[(size_t)(first - 1) * inner] : start;
      IN_ORDER for (uint i = first * SEGMENT, last = min(to * SEGMENT, length); i < last; i++) {
        const T element = AT(row, i, column);
        const T next = combine(running, element);
        KEEP(running, next);
        running = next;
      }
      ownEnds[(size_t)(to - 1) * inner] = running;
    }
  }`

function sourceOf({ type, engine }: Value, { source, allowsGuesses, reporting }: Step): string {
  return `
    ${source}
    ${Object.entries(FLAGS)
      .map(([name, bit]) => `#define ${name} ${bit}`)
      .join('\n')}
    #define SEGMENT ${SEGMENT}
    #define IN_ORDER ${inOrderHint(engine.target)}
    #define BITS(x) as_${unsignedOf(computedAs(type)).name}(x)
    #define KEEP(before, after) \\
      if (mode & KEEPS_ALL) out[((size_t)row * length + i) * inner + column] = mode & IS_EXCLUSIVE ? before : after
    ${allowsGuesses ? RUN_SEGMENTS : ''}
    ${runRest(reporting?.parameters ?? [])}`
}

/** The memory that a launch uses. What is missing is not touched. */
interface Memories {
  ends?: Block
  out?: Block
  firstWrong?: Block
  guesses?: CLBuffer
}

/** The launches along the axes from `first` up to `end` of a value that is not empty. */
class Lines {
  readonly sizes: readonly [outer: number, segments: number, inner: number]
  private readonly length: number
  /** Whether a work-item should take as few elements as it can, since the device limits the turns of its loops. */
  private readonly savesTurns: boolean

  constructor(
    private readonly value: Value,
    private readonly axes: readonly [first: number, end: number],
    private readonly step: Step,
    private readonly start: Scalar,
  ) {
    const [outer, length, inner] = sizesOf(value, ...axes)
    this.length = length
    this.savesTurns = step.mayLoop && value.engine.limitsLoops
    this.sizes = [outer, Math.ceil(length / SEGMENT), inner]
    value.wasComputed = true
  }

  /** Gives the running value after the last segment of each line, and writes all others to `out` if `mode` says so. */
  run(mode: number, out?: Block): Value {
    const { value, step } = this
    const [outer, segments, inner] = this.sizes
    const ends = this.made((ends) => {
      if (segments === 1 && step.allowsGuesses) {
        this.runSegments(mode | HAS_START | KEEPS_ENDS, { ends, out })
        return
      }
      const bytes = outer * inner * UINT.bytes
      value.engine.pool.borrow(bytes, (firstWrong) => {
        const memories = { ends, out, firstWrong }
        value.engine.fill(firstWrong, step.allowsGuesses ? NO_SEGMENT : 0, bytes)
        if (step.allowsGuesses) {
          const guesses = this.guesses(HAS_START)
          this.runSegments(mode | HAS_START | HAS_GUESSES | KEEPS_ENDS | CHECKS, { ...memories, guesses })
        }
        if (step.reporting) step.reporting.lend((args) => this.runRest(mode, memories, args))
        else this.runRest(mode, memories, [])
      })
    })
    return viewOf(ends, narrowed(ends.shape, 1, segments - 1, 1))
  }

  private made(fill: (out: Block) => void): Value {
    return derive(this.value, computedAs(this.value.type), this.sizes, fill)
  }

  /** What the running value after each segment is, if the operation is associative. */
  private guesses(startMode: number): CLBuffer {
    const totals = this.made((ends) => this.runSegments(startMode | KEEPS_ENDS, { ends }))
    const upper = new Lines(totals, [1, 2], this.step, this.start)
    const scanned = this.made((out) => {
      const guesses = upper.sizes[1] > 1 ? upper.guesses(0) : undefined
      upper.runSegments(KEEPS_ALL | HAS_GUESSES, { out, guesses })
    })
    return scanned.memory as CLBuffer
  }

  private runSegments(mode: number, memories: Memories): void {
    const [outer, segments, inner] = this.sizes
    this.launch('runSegments', outer * segments * inner, SEGMENT, mode, memories, [memories.guesses ?? null])
  }

  private runRest(mode: number, memories: Memories, reporting: readonly KernelArgument[]): void {
    const [outer, segments, inner] = this.sizes
    const longest = this.step.mayLoop ? LONGEST_LOOPING_STRETCH : LONGEST_STRETCH
    const stretch = this.savesTurns ? 1 : Math.min(longest, this.value.engine.longestLoop) / SEGMENT
    for (let from = 0; from < segments; from += stretch) {
      const to = Math.min(from + stretch, segments)
      this.launch('runRest', outer * inner, (to - from) * SEGMENT, mode, memories, [from, to, ...reporting])
    }
  }

  private launch(
    name: string,
    count: number,
    weight: number,
    mode: number,
    { ends, out, firstWrong }: Memories,
    more: readonly KernelArgument[],
  ): void {
    const { value, step } = this
    const { engine } = value
    const fused = fuse([value], lineWalk(...this.axes))
    const program = fused.program(`in order ${step.source}`, () => sourceOf(value, step))
    const sizes = [this.length, this.sizes[2], this.sizes[1]]
    const shared = [...sizes, mode, engine.argumentOf(this.start), ends ?? null, out ?? null, firstWrong ?? null]
    engine.launchEach(
      program,
      name,
      count,
      [...shared, ...more, ...fused.args],
      this.savesTurns ? engine.longestLoop : weight,
    )
  }
}

/** Each line of a value that is not empty, combined from `start` on. The result has the shape `[outer, 1, inner]`. */
export function foldInOrder(value: Value, first: number, end: number, step: Step, start: Scalar): Value {
  return new Lines(value, [first, end], step, start).run(0)
}

/** The running values of each line, in the type that the value is computed in. */
export function scanInOrder(value: Value, axis: number, step: Step, start: Scalar, isExclusive: boolean): Value {
  return derive(value, computedAs(value.type), value.shape, (out) => {
    new Lines(value, [axis, axis + 1], step, start).run(KEEPS_ALL | (isExclusive ? IS_EXCLUSIVE : 0), out)
  })
}
