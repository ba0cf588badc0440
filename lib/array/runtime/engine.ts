// What the arrays of one context share: the facts that shape kernels, the built programs and the pool.

import { CLContext, CLError, type CLKernel, type CLProgram, type KernelArgument, scope } from '../../../index'
import { DOUBLE, ELEMENT_TYPES, type ElementType } from '../../compiler/element-types'
import { helpersOf } from '../../compiler/operators'
import { mismatch } from '../../core/checks'
import { isOutOfMemory, Pool, roundUp } from './pool'

/** The work-items in a group, unless the device is serial. */
export const GROUP = 256
/** Indices are 32 bits wide in kernels, with room to step past the end. */
export const MAX_LENGTH = 2 ** 31

const MAX_PROGRAMS = 256
const LOCAL_BYTES = 32 * 1024
/** Below this, waking another core costs more than it saves. */
const LEAST_RUN = 16_384
const RUNS_PER_CORE = 4
/** Mesa's llvmpipe silently ends a work-item's loops after 65,535 iterations in all, so its runs stay well below that. */
const LLVMPIPE_RUN = 4096

export type Kernels<Name extends string> = Readonly<Record<Name, CLKernel>>

const engines = new WeakMap<CLContext, Engine>()

export class Engine {
  readonly pool: Pool
  /** Whether a work-item loops over a long run of its own, as suits a CPU. That needs no groups either. */
  isSerial: boolean
  hasDouble: boolean
  /** Whether kernels may use PTX to synchronise the 32 work-items of a warp alone. */
  hasWarps: boolean
  readonly computeUnits: number
  private readonly limitsLoops: boolean
  /** The least recently used first. */
  private readonly programs = new Map<string, CLProgram>()

  private constructor(readonly context: CLContext) {
    const { device } = context
    const lacksGroups = device.maxWorkGroupSize < GROUP || device.localMemSize < LOCAL_BYTES
    this.isSerial = lacksGroups || (device.type === 'cpu' && device.localMemType !== 'local')
    this.hasDouble = device.doubleFpConfig.length > 0
    this.hasWarps = /NVIDIA/.test(device.platform.name) && (device.computeCapabilityMajorNv ?? 0) >= 7
    this.computeUnits = device.maxComputeUnits
    this.limitsLoops = device.name.startsWith('llvmpipe')
    this.pool = new Pool(context)
  }

  static of(method: string, context: unknown): Engine {
    if (!(context instanceof CLContext)) throw mismatch(`${method}: the first argument`, 'a CLContext', context)
    const engine = engines.get(context) ?? new Engine(context)
    engines.set(context, engine)
    engine.check(method)
    return engine
  }

  check(method: string): void {
    if (this.context.released) throw new CLError(`${method}: the array's CLContext is released`, 'ERR_CL_RELEASED')
  }

  /** Throws unless the device can compute in `type`, and in all that `code` names. */
  checkType(method: string, type: ElementType, code = ''): void {
    if (this.hasDouble || (type !== DOUBLE && !code.includes('double'))) return
    const reason = `${method} needs double precision, which ${this.context.device.name} lacks`
    throw new CLError(`${reason}; use a Float32Array, or astype(Float32Array)`, 'ERR_CL_UNSUPPORTED')
  }

  /** How many elements each work-item of a serial device takes. */
  runLength(length: number): number {
    if (this.limitsLoops) return LLVMPIPE_RUN
    return Math.max(LEAST_RUN, roundUp(length / (this.computeUnits * RUNS_PER_CORE), 64))
  }

  isBuilt(key: string): boolean {
    return this.programs.has(key)
  }

  /** The kernels of a program. `key` must decide the source, which is written only for a build. */
  kernels<Name extends string>(key: string, source: () => string): Kernels<Name> {
    const known = this.programs.get(key)
    // Two keys with one source can share a program, which goes when either is evicted.
    const program = known && !known.released ? known : this.build(source())
    this.programs.delete(key)
    this.programs.set(key, program)
    if (this.programs.size > MAX_PROGRAMS) {
      const [oldKey, oldest] = this.programs.entries().next().value as [string, CLProgram]
      this.programs.delete(oldKey)
      oldest.release()
    }
    return program.kernels as Kernels<Name>
  }

  /** Runs so many groups, or on a serial device so many lone work-items. */
  launch(kernel: CLKernel, groups: number, args: readonly KernelArgument[]): void {
    const local = this.isSerial ? 1 : GROUP
    const range = { global: groups * local, local }
    try {
      kernel.launch(range, ...args)
    } catch (error) {
      // A driver that allocates at first use runs out of memory here.
      if (!isOutOfMemory(error)) throw error
      this.pool.empty()
      kernel.launch(range, ...args)
    }
  }

  private build(body: string): CLProgram {
    const source = `
      ${this.hasDouble ? '#pragma OPENCL EXTENSION cl_khr_fp64 : enable' : ''}
      // A fused multiply-add rounds once, so fusing would change results.
      #pragma OPENCL FP_CONTRACT OFF
      // Oclgrind ignores -w, and would print a warning for each loop that it does not unroll.
      #pragma clang diagnostic ignored "-Weverything"
      #define GROUP ${this.isSerial ? 1 : GROUP}
      #define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
      #define INLINE static inline __attribute__((always_inline))
      #define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
      // A group takes a run of the n elements, and its work-items take turns.
      #define RUN_START ((uint)get_group_id(0) * run)
      #define RUN_END min(RUN_START + run, n)
      #define EACH_INDEX(i) \\
        for (size_t i = RUN_START + (GROUP > 1 ? get_local_id(0) : 0), end = RUN_END; i < end; i += GROUP)
      ${helpersOf(body, ELEMENT_TYPES)}
      ${body}`
    const roundsDivision = this.context.devices.every((device) =>
      device.singleFpConfig.includes('correctly-rounded-divide-sqrt'),
    )
    const flags = roundsDivision ? ['-w', '-cl-fp32-correctly-rounded-divide-sqrt'] : ['-w']
    return scope.escape(this.context.buildProgramSync(source, { flags, name: 'DeviceArray' }))
  }
}
