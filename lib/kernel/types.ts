// The typings of `createKernel`.

import type {
  ArrayType,
  BufferLike,
  CLBuffer,
  CLContext,
  CLEvent,
  CLSvmBuffer,
  ElementsOf,
  KernelRange,
  LaunchRange,
  RunRange,
  Sizes,
  TypedArray,
} from '../../index'

/** One number for each dimension. A dimension that the range lacks has the id 0 and the size 1. */
export interface Dimensions {
  /** The first dimension. */
  readonly x: number
  /** The second dimension. */
  readonly y: number
  /** The third dimension. */
  readonly z: number
}

/** A kernel's first parameter. Its own `x`, `y` and `z` are its position in the range. */
export interface WorkItem extends Dimensions {
  /** The size of the range. */
  readonly size: Dimensions
  /** The work-item's position in its group. */
  readonly local: Dimensions
  /** The group's position among the groups. */
  readonly group: Dimensions
  /** The size of a group. */
  readonly groupSize: Dimensions
  /** Waits until all work-items of the group are here, and makes their writes visible to each other. */
  barrier(): void
  /** An array of zeros that all work-items of the group share. `length` must be a constant. */
  shared<T extends TypedArray>(type: ArrayType<T>, length: number): T
  /** Adds to an element so that no other work-item's addition is lost, and gives its old value. It takes floats too. */
  atomicAdd<T extends TypedArray>(array: T, index: number, value: T[number]): T[number]
}

/** The type of a parameter that takes only a `DeviceArray`, because the kernel reads its `shape`. */
export type Shaped<T extends TypedArray> = T & { readonly shape: readonly number[] }

/** The options of `createKernel`. */
export interface KernelOptions {
  /** The outer functions, classes and constants that the kernel names: `() => [rotate, TABLE]`. */
  uses?: () => readonly unknown[]
  /** Where it runs; by default in the context of its device arguments, or else in `defaultContext()`. */
  context?: CLContext
  /** How numbers with fractions are computed: as in JavaScript by default, or with `'single'` faster and in 32 bits. */
  precision?: 'single' | 'double'
  /** `false` leaves out the check of each index. One that is out of range can then crash the process. */
  checks?: boolean
  /** `false` rejects where the machine has no device, instead of running on the host. */
  fallback?: boolean
  /** What errors and traces call it; by default the function's own name. */
  name?: string
}

/** What stands for a parameter of type `P` in a call. `Host` is `true` where a typed array itself will do. */
export type Passed<P, Host extends boolean = true> = unknown extends P
  ? unknown
  : P extends TypedArray
    ? P extends { readonly shape: infer Shape }
      ? BufferLike & { readonly buffer: CLBuffer<ElementsOf<P>>; readonly shape: Shape }
      :
          | (Host extends true ? P : never)
          | CLBuffer<ElementsOf<P>>
          | CLSvmBuffer<ElementsOf<P>>
          | (BufferLike & { readonly buffer: CLBuffer<ElementsOf<P>> })
    : P extends (...args: never[]) => unknown
      ? P
      : P extends object
        ? { readonly [Key in keyof P]: Passed<P[Key], Host> }
        : P

/** The arguments for the parameters that follow the work-item. */
export type Arguments<Parameters extends unknown[], Host extends boolean = true> = {
  [Index in keyof Parameters]: Passed<Parameters[Index], Host>
}

/** What the range of a kernel in JavaScript may have besides. */
export interface Seeded {
  /** Makes `Math.random` repeat, with the same numbers on every device and on the host. By default, each run has others. */
  seed?: number | bigint
}

/** A JavaScript function that runs on a device. It is compiled once for each combination of argument types. */
export interface Kernel<Parameters extends unknown[] = unknown[]> {
  /** What errors and traces call it. */
  readonly name: string
  /** Whether it has been released. */
  readonly released: boolean
  /** Runs it once for each work-item, and waits. Typed arrays are uploaded, and those that it writes are copied back. */
  run(range: Sizes | (Omit<RunRange, 'split'> & Seeded), ...args: Arguments<Parameters>): Promise<void>
  /** Builds it for such arguments off the JavaScript thread, so that no later call blocks. The arrays are left alone. */
  compile(...args: Arguments<Parameters>): Promise<void>
  /** The same for one range. A kernel that uses its work-group needs this, since `local` goes into its code. */
  compile(range: KernelRange & Seeded, ...args: Arguments<Parameters>): Promise<void>
  /** The same as `run`, but blocks the thread. */
  runSync(range: Sizes | (KernelRange & Seeded), ...args: Arguments<Parameters>): void
  /** Enqueues it, and gives its event. If an index is out of range, the next read of what it writes rejects. */
  launch(range: LaunchRange & Seeded & { event: true }, ...args: Arguments<Parameters, false>): CLEvent
  /** Enqueues it. If an index is out of range, the next read of what it writes rejects. */
  launch(range: Sizes | (LaunchRange & Seeded), ...args: Arguments<Parameters, false>): undefined
  /** Runs the function in JavaScript, one work-item after another, so that a debugger works. */
  runOnHost(range: Sizes | (KernelRange & Seeded), ...args: Arguments<Parameters>): void
  /** The OpenCL C for arguments of these types. */
  source(...args: Arguments<Parameters>): string
  /** Frees its programs. Twice is harmless. */
  release(): void
  /** The same as `release()`, for `using`. */
  [Symbol.dispose](): void
}
