// The commands that wait for a build. Once one waits, so do all later ones, and so they keep their order.

import type { Program } from './programs'

interface Step {
  /** The program that must be built first. */
  program: Program | undefined
  run(): unknown
  resolve(result: unknown): void
  reject(error: unknown): void
}

export class Backlog {
  /** How many steps there have been, and how many of those have run. */
  added = 0
  done = 0
  private steps: Step[] = []
  private isDraining = false

  get isEmpty(): boolean {
    return this.added === this.done
  }

  /** A promise for what `run` gives, once its turn has come. */
  add<R>(program: Program | undefined, run: () => R | Promise<R>): Promise<R> {
    this.added++
    program?.start(() => this.drain(false))
    return new Promise((resolve, reject) => this.steps.push({ program, run, resolve, reject } as Step))
  }

  /** Calls `work`, which cannot fail, after the steps so far. */
  after(work: () => void): void {
    if (this.isEmpty) work()
    else this.add(undefined, work)
  }

  /** Runs the steps whose programs are built or, if it `blocks`, all. Gives the first error among them. */
  drain(blocks: boolean): unknown {
    // A step that runs out of memory empties the pool, which comes here again.
    if (this.isDraining) return undefined
    this.isDraining = true
    let [count, firstError] = [0, undefined as unknown]
    for (const { program, run, resolve, reject } of this.steps) {
      if (!blocks && program && !program.isSettled) break
      count++
      this.done++
      try {
        resolve(run())
      } catch (error) {
        firstError ??= error
        reject(error)
      }
    }
    this.steps = this.steps.slice(count)
    this.isDraining = false
    return firstError
  }
}
