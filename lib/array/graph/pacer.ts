// Decides when lazy work runs although nobody has asked for its result. Otherwise a loop would record for ever, and
// keep all that it has read in memory. Every decision depends only on the program's own calls, so a run repeats.

/** The part of a `Value` that the pacer looks at. Value.ts explains the fields. */
export interface Progress<V> {
  readonly isLazy: boolean
  readonly length: number
  readonly holders: number
  readonly readers: number
  readonly depth: number
  readonly isCostly: boolean
  readonly isVirtual: boolean
  readonly wasComputed: boolean
  generation: number
  /** The value behind any views, which is the one worth storing. */
  readonly base: V
}

export interface Runner<V> {
  store(values: readonly V[]): void
  /** Runs the steps toward `value` that are at most `depth` operations from stored arrays, and measures the depths again. */
  storeBeginning(value: V, depth: number): void
  /** Brings the depths of `value` and the lazy values behind it up to date, after some of those have been stored. */
  measureDepths(value: V): void
}

/** A chain of this many operations begins to run. */
const MAX_DEPTH = 128
/** The last so many operations of the chain stay lazy, since their readers are not all known yet. */
const DEPTH_LEFT_LAZY = 32
/** With arrays of this many elements, the device has more to do than the host, and should start early. */
const LARGE = 2 ** 21
/** An element-wise chain of this depth can hold a dozen arrays in memory, and so is watched. */
const DEPTH_TO_WATCH = 12
const MAX_WATCHED = 1024

export class Pacer<V extends Progress<V>> {
  /** The lazy values that the latest scope has returned, and those of the scope before. */
  private results: V[] = []
  private earlierResults: V[] = []
  private scopeId = 0
  private generation = 1
  /** The lazy values that the user has arrays of, and that may keep much memory alive. */
  private watched: V[] = []
  private bytesSinceWatching = 0

  /** `budget` is the bytes of new arrays after which the watched values are computed. */
  constructor(
    private readonly runner: Runner<V>,
    private readonly budget: number,
  ) {}

  /** Called for each lazy value that the user gets an array of. */
  noteArray(value: V): void {
    const limit = value.length < LARGE ? MAX_DEPTH : MAX_DEPTH / (value.isCostly ? 4 : 2)
    if (value.depth > limit) this.shorten(value, limit)
    if (!value.isCostly && value.depth < DEPTH_TO_WATCH) return
    // Most values are read by the very next operation, which keeps this list short.
    const { watched } = this
    while (watched.length > 0 && (watched[watched.length - 1] as V).readers > 0) watched.pop()
    if (watched.push(value) < MAX_WATCHED) return
    this.pruneLists()
    if (this.watched.length > MAX_WATCHED / 2) this.storeWatched()
  }

  /** Called before an array is uploaded or filled. Computing the watched values frees the arrays that only they hold. */
  noteAllocation(bytes: number): void {
    this.bytesSinceWatching = this.watched.length === 0 ? 0 : this.bytesSinceWatching + bytes
    if (this.bytesSinceWatching > this.budget) this.storeWatched()
  }

  /**
   * Called for each lazy value that a scope returns. A result that depends on the last scope's results shows a loop
   * that carries state. The earlier turn is then computed as a whole, so that every turn needs the same kernels.
   */
  noteResult(value: V, scopeId: number): void {
    if (scopeId !== this.scopeId) {
      this.scopeId = scopeId
      this.generation++
      this.earlierResults = this.results
      this.results = []
    }
    const isNextTurn = value.generation === this.generation - 1 && !this.earlierResults.includes(value)
    value.generation = this.generation
    this.results.push(value)
    if (!isNextTurn) return
    const state = this.earlierResults
    this.earlierResults = []
    this.storeTurn(state)
  }

  /** `values`, and before them the latest scope's results if any of `values` needs one of those. They share work. */
  withCompanions(values: readonly V[]): readonly V[] {
    const needsResult = this.results.length > 1 && values.some((value) => value.generation === this.generation)
    return needsResult ? worthStoring(this.results).concat(values) : values
  }

  /** Lets go of the values that need no more watching, so that garbage collection can free their memory. */
  pruneLists(): void {
    if (this.results.length > 0) this.results = this.results.filter(isWaiting)
    if (this.earlierResults.length > 0) this.earlierResults = this.earlierResults.filter(isWaiting)
    if (this.watched.length > 0) this.watched = this.watched.filter(isUnread)
    if (this.watched.length === 0) this.bytesSinceWatching = 0
  }

  /** Computes the results of one turn of a loop, and says whether it has. */
  private storeTurn(results: readonly V[]): boolean {
    const state = worthStoring(results)
    // A lone element-wise chain is quicker if many turns share a kernel.
    const isWorthIt = state.length > 1 || state[0]?.isCostly === true
    if (isWorthIt) this.runner.store(state)
    return isWorthIt
  }

  /** The end of the last turn is a better place to cut a chain than some depth, since it is the same in each turn. */
  private shorten(value: V, limit: number): void {
    if (value.generation === this.generation && this.storeTurn(this.results)) this.runner.measureDepths(value)
    if (value.depth <= limit) return
    this.runner.storeBeginning(value, Math.max(limit - DEPTH_LEFT_LAZY, limit / 2))
  }

  private storeWatched(): void {
    const values = worthStoring(this.watched.filter(isUnread))
    this.watched = []
    this.bytesSinceWatching = 0
    this.runner.store(values.filter((value) => value.readers === 0))
  }
}

const isWaiting = (value: Progress<unknown>): boolean => value.isLazy && value.holders > 0
const isUnread = (value: Progress<unknown>): boolean =>
  value.isLazy && value.holders > 0 && value.readers === 0 && !value.wasComputed

function worthStoring<V extends Progress<V>>(values: readonly V[]): V[] {
  const bases: V[] = []
  for (let index = 0; index < values.length; index++) {
    const value = values[index] as V
    const { base } = value
    if (value.holders > 0 && base.isLazy && !base.isVirtual) bases.push(base)
  }
  return bases
}
