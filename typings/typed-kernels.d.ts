/** What a pointer to elements of `T` takes: memory of that type or of bytes, or `null`. `run` takes host data too. */
export type PointerTo<T extends TypedArray = TypedArray> =
  | CLBuffer<T | ByteElements>
  | CLSvmBuffer<T | ByteElements>
  | (BufferLike & { readonly buffer: CLBuffer<T | ByteElements> })
  | T
  | RawBytes
  | null

/** The typed arrays whose elements are bytes. */
export type ByteElements = Uint8Array | Uint8ClampedArray

/** Host data that has no type of element. */
export type RawBytes = ByteElements | DataView | (ArrayBufferLike & { readonly BYTES_PER_ELEMENT?: undefined })

/** The arguments `Args` without host data for pointers, which only `run` takes. */
export type OnDevice<Args extends readonly unknown[]> = {
  [I in keyof Args]: null extends Args[I] ? Exclude<Args[I], HostData> : Args[I]
}

/** The arguments `Args` as an object, under the `Names` of their parameters. */
export type ByName<Args extends readonly unknown[], Names extends readonly string[]> = {
  [I in keyof Args & keyof Names & `${number}` as Names[I] & string]: Args[I]
}

/** A kernel whose parameters are known to the compiler of TypeScript. `opencl-napi types` writes these. */
export interface TypedKernel<Args extends KernelArgument[], Names extends string[]>
  extends Omit<CLKernel, 'run' | 'runSync' | 'launch' | 'setArg' | 'setArgs' | 'clone'> {
  /** Runs it and waits. */
  run(range: Sizes | RunRange, ...args: Args | []): Promise<void>
  /** The same as `run`, but blocks the thread. */
  runSync(range: Sizes | KernelRange, ...args: Args | []): void
  /** Enqueues it. With no `args`, those of `setArg` are used. */
  launch(range: LaunchRange & { event: true }, ...args: OnDevice<Args> | []): CLEvent
  /** Enqueues it. With no `args`, those of `setArg` are used. */
  launch(range: Sizes | (LaunchRange & { event?: false }), ...args: OnDevice<Args> | []): void
  /** Enqueues it. With no `args`, those of `setArg` are used. */
  launch(range: Sizes | LaunchRange, ...args: OnDevice<Args> | []): CLEvent | undefined
  /** Sets an argument for the launches that are given none. */
  setArg<Name extends Names[number]>(
    name: Name,
    value: ByName<OnDevice<Args>, Names>[Name & keyof ByName<OnDevice<Args>, Names>],
  ): void
  /** Sets an argument for the launches that are given none. */
  setArg<Index extends number>(index: Index, value: OnDevice<Args>[Index]): void
  /** Sets arguments by name: all of them or, on an error, none. */
  setArgs(args: Partial<ByName<OnDevice<Args>, Names>>): void
  /** A new kernel object with the same arguments set. */
  clone(): TypedKernel<Args, Names>
}

/** The kernels of a program about which nothing more is known. */
export type AnyKernels = Readonly<Record<string, CLKernel>>

/** This thread's context on `selectDevice()`, made on first use and again after a release or a loss. No scope releases it. */
export declare function defaultContext(): CLContext
