// A kernel for one combination of argument types, and its program in each context.

import { type CLBuffer, type CLContext, type CLDevice, CLError, type CLKernel, type CLProgram } from '../../index'
import { flagsFor } from '../compiler/flags'
import { messageOf } from '../compiler/js/messages'
import { digestOf, kernelName, kernelSource } from '../compiler/js/sources'
import type { Translation } from '../compiler/js/translate'
import { guarded, internal, outsideScopes } from '../core/extension'

const describeChecks = guarded('createKernel', internal.describeChecks)

/** The programs of one kernel. Variants with the same source share one. */
export class Programs {
  isReleased = false
  private readonly bySource = new WeakMap<CLContext, Map<string, Build>>()
  /** Weak, so that a context that the user has dropped can be collected. */
  private readonly all = new Set<WeakRef<CLProgram>>()

  buildOf(context: CLContext, source: string): Build {
    const builds = this.bySource.get(context) ?? new Map<string, Build>()
    const build = builds.get(source) ?? {}
    this.bySource.set(context, builds.set(source, build))
    return build
  }

  add(program: CLProgram): void {
    for (const old of this.all) if (!old.deref()) this.all.delete(old)
    this.all.add(new WeakRef(program))
  }

  release(): void {
    this.isReleased = true
    for (const program of this.all) program.deref()?.release()
    this.all.clear()
  }
}

interface Build {
  kernel?: CLKernel
  pending?: Promise<unknown>
}

export function checkLive(name: string, { isReleased }: Programs): void {
  if (isReleased) throw new CLError(`${name}: the kernel has been released`, 'ERR_CL_RELEASED')
}

export class Variant {
  readonly source: string
  private readonly messages: string[][]
  private readonly id: number
  private readonly tables = new WeakMap<CLContext, Map<Float64Array, CLBuffer>>()
  private readonly builds = new WeakMap<CLContext, Build>()

  constructor(
    private readonly name: string,
    readonly translation: Translation,
    private readonly programs: Programs,
  ) {
    this.messages = translation.checks.map((check) => messageOf(name, check))
    this.id = Number.parseInt(digestOf(JSON.stringify(this.messages)).slice(0, 8), 16)
    this.source = kernelSource(name, translation, this.id)
  }

  /** Refuses what the compiler would, since its errors would be about code that the user never wrote. */
  private checkDevice(device: CLDevice): void {
    for (const [, extension = ''] of this.source.matchAll(/^#pragma OPENCL EXTENSION (cl_khr_int64\w+)/gm)) {
      if (device.extensions.includes(extension)) continue
      const reason = `${this.name} needs atomic operations on 64 bits, which ${device.name} lacks`
      throw new CLError(`${reason}; use arrays of 32-bit elements`, 'ERR_CL_UNSUPPORTED')
    }
    const { local } = this.translation.bytes
    if (local > device.localMemSize) {
      throw new RangeError(
        `${this.name} has ${local} bytes of shared memory, but ${device.name} has only ${device.localMemSize}; use smaller arrays`,
      )
    }
  }

  private buildIn(context: CLContext): Build {
    let build = this.builds.get(context)
    if (!build) {
      for (const device of context.devices) this.checkDevice(device)
      build = this.programs.buildOf(context, this.source)
      this.builds.set(context, build)
    }
    return build
  }

  private options({ devices }: CLContext): { flags: string[]; name: string } {
    return { flags: flagsFor(devices, this.source), name: kernelName(this.name) }
  }

  private take(build: Build, program: CLProgram): CLKernel {
    if (build.kernel || this.programs.isReleased) program.release()
    else {
      build.kernel = outsideScopes(() => program.kernels[kernelName(this.name)] as CLKernel)
      if (this.messages.length > 0) describeChecks(build.kernel, this.id, this.messages)
      this.programs.add(program)
    }
    checkLive(this.name, this.programs)
    return build.kernel as CLKernel
  }

  /** The buffer of a table among the parameters. It lasts as long as this variant and the context do. */
  bufferOf(table: Float64Array, context: CLContext): CLBuffer {
    const buffers = this.tables.get(context) ?? new Map<Float64Array, CLBuffer>()
    this.tables.set(context, buffers)
    if (!buffers.has(table))
      buffers.set(
        table,
        outsideScopes(() => context.createBuffer(table)),
      )
    return buffers.get(table) as CLBuffer
  }

  isBuilt(context: CLContext): boolean {
    return this.buildIn(context).kernel !== undefined
  }

  /** The kernel. If it has not been built yet, this blocks for that. */
  kernelIn(context: CLContext): CLKernel {
    const build = this.buildIn(context)
    return (
      build.kernel ??
      this.take(
        build,
        outsideScopes(() => context.buildProgramSync(this.source, this.options(context))),
      )
    )
  }

  /** Builds it off the JavaScript thread. */
  async build(context: CLContext): Promise<void> {
    const build = this.buildIn(context)
    build.pending ??= outsideScopes(() => context.buildProgram(this.source, this.options(context)))
      .then((program) => this.take(build, program))
      .finally(() => {
        build.pending = undefined
      })
    await build.pending
  }
}
