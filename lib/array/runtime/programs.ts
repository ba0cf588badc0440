// The programs of one context's arrays, which are built off the JavaScript thread.

import { type CLContext, CLError, type CLProgram, scope } from '../../../index'
import { flagsFor } from '../../compiler/flags'
import { HELPER_MACROS, helpersOf, missingInSoftware } from '../../compiler/helpers/registry'
import { withoutDoubles } from '../../compiler/soft'
import { outsideScopes } from '../../core/extension'

const MAX_PROGRAMS = 256

export interface ProgramOptions {
  /** The work-items in each group, if not the usual number. */
  readonly groupSize?: number
}

export class Program {
  built: CLProgram | undefined
  /** Why the build failed. */
  error: unknown
  private isStarted = false

  constructor(
    private readonly context: CLContext,
    private readonly source: string,
    readonly groupSize: number,
  ) {}

  get isSettled(): boolean {
    return this.built !== undefined || this.error !== undefined
  }

  /** Begins the build, unless it has begun, and has `done` called after it. */
  start(done: () => void): void {
    if (this.isStarted || this.built) return
    this.isStarted = true
    // The caller's scope could end just between the build and `escape`.
    outsideScopes(() => this.context.buildProgram(this.source, this.options()))
      .then(
        (program) => this.take(program),
        (error) => {
          this.error = error
        },
      )
      .then(done)
  }

  /** The built program. If the build has not ended, it blocks for one. */
  finish(): CLProgram {
    if (!this.built && this.error) throw this.error
    if (!this.built) this.take(this.context.buildProgramSync(this.source, this.options()))
    return this.built as CLProgram
  }

  private take(program: CLProgram): void {
    if (this.built) program.release()
    else this.built = scope.escape(program)
  }

  private options(): { flags: string[]; name: string } {
    return { flags: flagsFor(this.context.devices, this.source), name: 'DeviceArray' }
  }
}

/** A routine's source, with the macros that all routines may use. */
export function withPrelude(
  body: string,
  groupSize: number,
  { hasDouble, hasWarps }: { hasDouble: boolean; hasWarps: boolean },
): string {
  const missing = missingInSoftware(body)
  if (missing) {
    const reason = `DeviceArray: ${missing} of doubles needs a device that has them`
    throw new CLError(`${reason}; use a Float32Array, or astype(Float32Array)`, 'ERR_CL_UNSUPPORTED')
  }
  const whole = helpersOf(body) + body
  return `
    ${hasDouble ? '#pragma OPENCL EXTENSION cl_khr_fp64 : enable' : ''}
    // A fused multiply-add rounds once, so fusing would change results.
    #pragma OPENCL FP_CONTRACT OFF
    // Oclgrind ignores -w, and would print a warning for each loop that it does not unroll.
    #pragma clang diagnostic ignored "-Weverything"
    #define GROUP ${groupSize}
    #define HAS_PTX ${Number(hasWarps)}
    #define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
    ${HELPER_MACROS}
    #define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
    #define UNROLLED _Pragma("unroll")
    // A group takes a run of the n elements, and its work-items take turns.
    #define RUN_START ((uint)get_group_id(0) * run)
    #define RUN_END min(RUN_START + run, n)
    #define EACH_INDEX(i) \\
      for (size_t i = RUN_START + (GROUP > 1 ? get_local_id(0) : 0), end = RUN_END; i < end; i += GROUP)
    ${hasDouble ? whole : withoutDoubles(whole)}`
}

/** The programs that were used last. */
export class ProgramCache {
  private readonly programs = new Map<string, { program: Program; lastUse: number }>()
  private uses = 0

  constructor(private readonly evict: (program: Program) => void) {}

  has(key: string): boolean {
    return this.programs.has(key)
  }

  get(key: string, make: () => Program): Program {
    const known = this.programs.get(key)
    if (known && (known.program.built || !known.program.error)) {
      known.lastUse = ++this.uses
      return known.program
    }
    const program = make()
    this.programs.set(key, { program, lastUse: ++this.uses })
    if (this.programs.size > MAX_PROGRAMS) {
      const [oldKey, oldest] = [...this.programs].reduce((a, b) => (a[1].lastUse < b[1].lastUse ? a : b))
      this.programs.delete(oldKey)
      this.evict(oldest.program)
    }
    return program
  }
}
