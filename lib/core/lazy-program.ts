// Generated code that is built when it is first needed: off the JavaScript thread if the caller can wait, and else at once.
// Arrays and kernels in JavaScript both build through this.

import type { CLContext, CLKernel, CLProgram } from '../../index'
import { outsideScopes } from './current-scope'

export interface ProgramSource {
  readonly text: string
  readonly name: string
  readonly flags: string[]
}

export class LazyProgram {
  private program: CLProgram | undefined
  private pending: Promise<void> | undefined
  private source: ProgramSource | undefined
  private isReleased = false

  /** `write` is called once, when the first build begins. */
  constructor(
    private readonly context: CLContext,
    private readonly write: () => ProgramSource,
  ) {}

  get isBuilt(): boolean {
    return this.program !== undefined
  }

  /** Builds the program off the JavaScript thread. After a failure, the next call tries again. */
  async build(): Promise<void> {
    if (this.program) return
    this.pending ??= this.start((text, options) => this.context.buildProgram(text, options))
      .then((program) => this.take(program))
      .finally(() => {
        this.pending = undefined
      })
    await this.pending
  }

  /** One of the program's kernels. If the program is not built yet, this blocks for a build. */
  kernel(name: string): CLKernel {
    if (!this.program) this.take(this.start((text, options) => this.context.buildProgramSync(text, options)))
    return outsideScopes(() => (this.program as CLProgram).kernels[name] as CLKernel)
  }

  /** Also releases the result of a build that is under way. */
  release(): void {
    this.isReleased = true
    this.program?.release()
  }

  private start<R>(build: (text: string, options: Omit<ProgramSource, 'text'>) => R): R {
    this.source ??= this.write()
    const { text, name, flags } = this.source
    return outsideScopes(() => build(text, { name, flags }))
  }

  /** A blocking build may have overtaken the one that ends now. */
  private take(program: CLProgram): void {
    if (this.program || this.isReleased) program.release()
    this.program ??= program
  }
}
