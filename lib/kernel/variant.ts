// A kernel for one combination of argument types, and its program in each context.

import { type CLBuffer, type CLContext, type CLDevice, CLError, type CLKernel } from '../../index'
import { flagsFor } from '../compiler/flags'
import { messageOf } from '../compiler/js/messages'
import { digestOf, kernelName, kernelSource } from '../compiler/js/sources'
import type { Translation } from '../compiler/js/translate'
import { guarded, internal, LazyProgram, outsideScopes, UNKNOWN_STEPS } from '../core/extension'

const describeChecks = guarded('createKernel', internal.describeChecks)
const allowPieces = guarded('createKernel', internal.allowPieces)

/** The programs of one kernel. Variants with the same source share one. */
export class Programs {
  isReleased = false
  private readonly bySource = new WeakMap<CLContext, Map<string, Build>>()
  /** Weak, so that a context that the user has dropped can be collected. */
  private readonly all = new Set<WeakRef<LazyProgram>>()

  buildOf(context: CLContext, text: string, name: string): Build {
    const builds = this.bySource.get(context) ?? new Map<string, Build>()
    this.bySource.set(context, builds)
    if (!builds.has(text)) {
      const program = new LazyProgram(context, () => ({ text, name, flags: flagsFor(context.devices, text) }))
      for (const old of this.all) if (!old.deref()) this.all.delete(old)
      this.all.add(new WeakRef(program))
      builds.set(text, { program })
    }
    return builds.get(text) as Build
  }

  release(): void {
    this.isReleased = true
    for (const program of this.all) program.deref()?.release()
    this.all.clear()
  }
}

interface Build {
  readonly program: LazyProgram
  /** The program's kernel, once the addon has been told about its checks. */
  kernel?: CLKernel
}

export function checkLive(name: string, { isReleased }: Programs): void {
  if (isReleased) throw new CLError(`${name}: the kernel has been released`, 'ERR_CL_RELEASED')
}

export class Variant {
  readonly source: string
  /** The errors of its checks, each in the parts that `errorOf` takes. */
  readonly messages: string[][]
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
      const reason = `${this.name} needs atomic operations on 64 bits, which ${device.productName} lacks`
      throw new CLError(`${reason}; use arrays of 32-bit elements`, 'ERR_CL_UNSUPPORTED')
    }
    const { local } = this.translation.bytes
    if (local > device.localMemSize) {
      throw new RangeError(
        `${this.name} has ${local} bytes of shared memory, but ${device.productName} has only ${device.localMemSize}; use smaller arrays`,
      )
    }
  }

  private buildIn(context: CLContext): Build {
    let build = this.builds.get(context)
    if (!build) {
      for (const device of context.devices) this.checkDevice(device)
      build = this.programs.buildOf(context, this.source, kernelName(this.name))
      this.builds.set(context, build)
    }
    return build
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
    return this.buildIn(context).program.isBuilt
  }

  /** The kernel. If it has not been built yet, this blocks for that. */
  kernelIn(context: CLContext): CLKernel {
    const build = this.buildIn(context)
    if (build.kernel) return build.kernel
    checkLive(this.name, this.programs)
    build.kernel = build.program.kernel(kernelName(this.name))
    allowPieces(build.kernel, this.translation.steps ?? UNKNOWN_STEPS)
    if (this.messages.length > 0) describeChecks(build.kernel, this.id, this.messages)
    return build.kernel
  }

  /** Builds the kernel off the JavaScript thread. */
  async build(context: CLContext): Promise<void> {
    await this.buildIn(context).program.build()
    checkLive(this.name, this.programs)
  }
}
