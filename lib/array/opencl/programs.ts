// The built kernels of one context. All kernels that are asked for before a build starts become one program.

import type { CLContext } from '../../../index'
import { flagsFor } from '../../compiler/flags'
import { keyOf, LazyProgram } from '../../core/extension'
import { mayRefuseGroups, type Profile } from '../profile'
import { checkBuildable, programText } from './prelude'
import type { KernelSource, Recipe } from './recipe'

const MAX_KERNELS = 512
/** PoCL goes through a whole program again at the first launch of each of its kernels. */
const MAX_KERNELS_IN_PROGRAM = 48
const UPLOADS_OF_A_MODEL = 12
const EMPTY_KERNEL = 'kernel void empty(int unused) {}'

/** A program that takes more kernels until its build begins. */
export class Build {
  readonly sources: KernelSource[] = []
  readonly names: string[] = []
  readonly program: LazyProgram
  readonly mayBeRefused: boolean
  isOpen = true
  /** Why the build failed. */
  error: unknown = undefined
  /** When one of its kernels was last asked for. */
  lastUse = 0
  isEvicted = false
  private hasStarted = false

  constructor(context: CLContext, profile: Profile) {
    this.mayBeRefused = mayRefuseGroups(profile)
    this.program = new LazyProgram(context, () => {
      this.isOpen = false
      const text = programText(this.sources, this.names, profile)
      return { text, name: 'DeviceArray', flags: flagsFor(context.devices, text) }
    })
  }

  get isSettled(): boolean {
    return this.program.isBuilt || this.error !== undefined
  }

  /** Gives the kernel's name in the program. */
  add(source: KernelSource): string {
    // Oclgrind charges a kernel with the local memory of all kernels whose names begin with its own.
    const name = `${source.name}_${String(this.sources.length + 1).padStart(2, '0')}`
    this.sources.push(source)
    this.names.push(name)
    this.isOpen = this.sources.length < MAX_KERNELS_IN_PROGRAM
    return name
  }

  /** Begins the build once the caller's code has run, which may ask for more kernels. `done` is called after it. */
  start(done: () => void): void {
    if (this.hasStarted) return
    this.hasStarted = true
    Promise.resolve()
      .then(() => this.program.build())
      .catch((error) => {
        if (!this.program.isBuilt) this.error = error
      })
      .then(done)
  }
}

export class Kernel {
  /** The number by which a batch of launches names the driver's kernel, once `prepare` has made that. */
  key = 0
  /** Whether the driver, which has been asked by `prepare`, allows the kernel only smaller groups than it needs. */
  isRefused = false

  constructor(
    readonly build: Build,
    private readonly name: string,
    readonly groupSize: number,
  ) {}

  /** This never blocks or throws. If the driver's kernel cannot be made, the launch reports that. */
  isKnownAsRefused(): boolean {
    try {
      if (this.build.program.isBuilt) this.prepare()
    } catch {
      return false
    }
    return this.isRefused
  }

  /** Makes the driver's kernel. If its build has not ended, this blocks for one. */
  prepare(): void {
    if (this.key !== 0) return
    if (this.build.error) throw this.build.error
    // The program keeps its kernels alive.
    const kernel = this.build.program.kernel(this.name)
    this.isRefused = this.build.mayBeRefused && kernel.getWorkGroupInfo().workGroupSize < this.groupSize
    this.key = keyOf(kernel)
  }
}

export class Programs {
  private readonly bySource = new WeakMap<KernelSource, Kernel>()
  /** Different templates' parameters may give the same text. */
  private readonly byText = new Map<string, Kernel>()
  private builds: Build[] = []
  private uses = 0
  private uploads = 0

  /** `evict` must release a program once the commands so far no longer need it. */
  constructor(
    private readonly context: CLContext,
    private readonly profile: Profile,
    private readonly evict: (program: LazyProgram) => void,
  ) {}

  kernelOf(source: KernelSource): Kernel {
    let kernel = this.bySource.get(source)
    if (!kernel || kernel.build.isEvicted || kernel.build.error) {
      kernel = this.find(source)
      this.bySource.set(source, kernel)
    }
    kernel.build.lastUse = ++this.uses
    return kernel
  }

  /** Whether the driver is known to run all kernels of the recipe. */
  acceptsAll({ commands }: Recipe): boolean {
    return commands.every((command) => {
      const kernel = command.kind === 'launch' ? this.kernelOf(command.kernel) : undefined
      return !kernel || (kernel.key !== 0 && !kernel.isRefused)
    })
  }

  /**
   * Called for each upload. A GPU's compiler takes a quarter of a second to load, which can pass while a program loads
   * a model's weights. A program with few arrays would only have to wait for one more build.
   */
  noteUpload(): void {
    if (++this.uploads !== UPLOADS_OF_A_MODEL || this.uses > 0 || this.profile.isSerial) return
    const program = new LazyProgram(this.context, () => ({ text: EMPTY_KERNEL, name: 'DeviceArray', flags: [] }))
    // A later build reports whatever is wrong with the compiler.
    program.build().catch(() => {})
    program.release()
  }

  private find(source: KernelSource): Kernel {
    const known = this.byText.get(textKeyOf(source))
    if (known && !known.build.error) return known
    if (known) this.forget(known.build)
    checkBuildable(source)
    while (this.byText.size >= MAX_KERNELS) this.forget(this.builds.reduce((a, b) => (a.lastUse < b.lastUse ? a : b)))
    if (!this.builds.at(-1)?.isOpen) this.builds.push(new Build(this.context, this.profile))
    const build = this.builds.at(-1) as Build
    const kernel = new Kernel(build, build.add(source), source.groupSize)
    this.byText.set(textKeyOf(source), kernel)
    return kernel
  }

  private forget(build: Build): void {
    build.isEvicted = true
    for (const source of build.sources) this.byText.delete(textKeyOf(source))
    this.builds = this.builds.filter((other) => other !== build)
    this.evict(build.program)
  }
}

const textKeyOf = ({ text, groupSize }: KernelSource): string => `${groupSize} ${text}`
