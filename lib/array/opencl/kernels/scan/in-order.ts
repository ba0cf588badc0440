// Scans and reductions by an operation that need not be associative. The result is always that of one loop in order.
//
// Each line is cut into segments. A parallel scan guesses the running value at the start of each, which is right if the
// operation is associative. Then every segment is run from its guess, and must end with the guess of the next. From the
// first that does not, one work-item goes through the rest of the line.

import { computedAs, type ElementType, UINT, unsignedOf } from '../../../../compiler/element-types'
import { inOrderHint } from '../../../../compiler/target'
import { type Access, type AccessPattern, reading } from '../../../access/access'
import type { Combiner, Lines, Script } from '../../../graph/operations'
import type { Profile } from '../../../profile'
import { type ScalarTerm, type Stored, type Term, type TermOf, viewed } from '../../../schedule/terms'
import { around } from '../../../shape'
import { narrowed } from '../../../view'
import { accessSource } from '../../access'
import type { Argument, Recorder, Template } from '../../recipe'
import { recordElementwise } from '../elementwise'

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

const SEGMENTS_KERNEL = `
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

const restKernel = (parameters: readonly string[]): string => `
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

interface Parameters {
  readonly type: ElementType
  readonly script: Script
  readonly access: AccessPattern
}

function commonSource({ type, script, access }: Parameters, profile: Profile): string {
  return `
    ${accessSource(access, profile)}
    ${script.source}
    ${Object.entries(FLAGS)
      .map(([name, bit]) => `#define ${name} ${bit}`)
      .join('\n')}
    #define SEGMENT ${SEGMENT}
    #define IN_ORDER ${inOrderHint(profile)}
    #define BITS(x) as_${unsignedOf(computedAs(type)).name}(x)
    #define KEEP(before, after) \\
      if (mode & KEEPS_ALL) out[((size_t)row * length + i) * inner + column] = mode & IS_EXCLUSIVE ? before : after`
}

const RUN_SEGMENTS: Template<Parameters> = {
  name: 'runSegments',
  source: (parameters, profile) => commonSource(parameters, profile) + SEGMENTS_KERNEL,
}

const RUN_REST: Template<Parameters> = {
  name: 'runRest',
  source: (parameters, profile) => commonSource(parameters, profile) + restKernel(parameters.script.reporting),
}

/** The memory that a launch uses. What is missing is not touched. */
interface Buffers {
  ends?: Stored
  out?: Stored
  firstWrong?: Stored
}

/** The launches along the lines of one term. */
class Passes {
  private readonly sizes: readonly [outer: number, segments: number, inner: number]
  private readonly length: number
  private readonly access: Access
  /** Whether a work-item should take as few elements as it can, since the device limits the turns of its loops. */
  private readonly savesTurns: boolean

  constructor(
    private readonly recorder: Recorder,
    private readonly source: Term,
    { first, end }: Lines,
    private readonly combiner: Combiner,
    private readonly start: ScalarTerm,
  ) {
    const [outer, length, inner] = around(source.shape, first, end)
    this.length = length
    this.sizes = [outer, Math.ceil(length / SEGMENT), inner]
    this.access = reading(source, [first, end])
    this.savesTurns = combiner.mayLoop && recorder.profile.limitsLoops === true
  }

  /** Gives the running value after the last segment of each line, and writes all others to `out` if `mode` says so. */
  run(mode: number, out: Stored | undefined, reporting: readonly Argument[]): Term {
    const { recorder, combiner } = this
    const [outer, segments, inner] = this.sizes
    const ends = this.oneForEachSegment()
    if (segments === 1 && combiner.allowsGuesses) this.runSegments(mode | HAS_START | KEEPS_ENDS, { ends, out })
    else {
      const buffers = { ends, out, firstWrong: recorder.scratch(UINT, [outer * inner]) }
      recorder.fill(buffers.firstWrong, combiner.allowsGuesses ? NO_SEGMENT : 0)
      if (combiner.allowsGuesses) {
        this.runSegments(mode | HAS_START | HAS_GUESSES | KEEPS_ENDS | CHECKS, buffers, this.guesses(HAS_START))
      }
      this.runRest(mode, buffers, reporting)
    }
    return viewed(ends, narrowed(ends.shape, 1, segments - 1, 1))
  }

  private oneForEachSegment(): Stored {
    return this.recorder.scratch(computedAs(this.source.type), this.sizes)
  }

  /** What the running value after each segment is, if the operation is associative. */
  private guesses(startMode: number): Stored {
    const ends = this.oneForEachSegment()
    this.runSegments(startMode | KEEPS_ENDS, { ends })
    const upper = new Passes(this.recorder, ends, { first: 1, end: 2 }, this.combiner, this.start)
    const out = this.oneForEachSegment()
    upper.runSegments(KEEPS_ALL | HAS_GUESSES, { out }, upper.sizes[1] > 1 ? upper.guesses(0) : null)
    return out
  }

  private runSegments(mode: number, buffers: Buffers, guesses: Stored | null = null): void {
    const [outer, segments, inner] = this.sizes
    this.launch(RUN_SEGMENTS, outer * segments * inner, SEGMENT, mode, buffers, [guesses])
  }

  private runRest(mode: number, buffers: Buffers, reporting: readonly Argument[]): void {
    const [outer, segments, inner] = this.sizes
    const longest = this.combiner.mayLoop ? LONGEST_LOOPING_STRETCH : LONGEST_STRETCH
    const stretch = this.savesTurns ? 1 : Math.min(longest, this.recorder.profile.longestLoop) / SEGMENT
    for (let from = 0; from < segments; from += stretch) {
      const to = Math.min(from + stretch, segments)
      this.launch(RUN_REST, outer * inner, (to - from) * SEGMENT, mode, buffers, [from, to, ...reporting])
    }
  }

  private launch(
    template: Template<Parameters>,
    count: number,
    weight: number,
    mode: number,
    { ends, out, firstWrong }: Buffers,
    more: readonly Argument[],
  ): void {
    const { recorder, access } = this
    const [, segments, inner] = this.sizes
    const parameters = { type: this.source.type, script: this.combiner.script, access: access.pattern }
    const shared = [this.length, inner, segments, mode, this.start, ends ?? null, out ?? null, firstWrong ?? null]
    const ownWeight = this.savesTurns ? recorder.profile.longestLoop : weight
    recorder.launchEach(template, parameters, count, [...shared, ...more, ...access.args], ownWeight)
  }
}

/** `out` has the type that the source is computed in. */
export function recordInOrder(recorder: Recorder, { params, inputs }: TermOf<'inOrder'>, out: Stored): void {
  const [source, start, ...reporting] = inputs as [Term, ScalarTerm, ...(Stored | ScalarTerm)[]]
  const passes = new Passes(recorder, source, params, params, start)
  if (params.keeps === 'last')
    recordElementwise(recorder, [{ target: out, value: passes.run(0, undefined, reporting) }])
  else passes.run(KEEPS_ALL | (params.keeps === 'before' ? IS_EXCLUSIVE : 0), out, reporting)
}
