/** A path, or a `file:` URL. */
export type FilePath = string | { readonly href: string; readonly protocol: string }

/** What a program is made from: OpenCL C, a file of it, a list of both, saved or raw binaries (one for each device), SPIR-V, or a device's own kernels. */
export type ProgramSource =
  | string
  | readonly (string | { file: FilePath })[]
  | { file: FilePath }
  | { binaries: HostData | readonly HostData[] }
  | { il: HostData }
  | { builtInKernels: string | readonly string[] }

/** The options of a build. */
export interface BuildOptions {
  /**
   * Macros. A string or number is written as it is, `true` as 1 and `false` as 0. A `bigint` or a typed array of one
   * element gives a literal of that type: `Float32Array.of(2)` is `2.0f`.
   */
  defines?: Readonly<Record<string, string | number | bigint | boolean | TypedArray | undefined>>
  /** Where `#include` looks, after `headers` and the including file's folder. */
  includeDirs?: FilePath | readonly FilePath[]
  /** Texts that `#include` finds by name. */
  headers?: Readonly<Record<string, string>>
  /** The compiler's own flags, such as `-cl-std=CL2.0`. */
  flags?: string | readonly string[]
  /** What diagnostics call the source. */
  name?: string
  /** `false` neither uses nor fills the build cache. */
  cache?: boolean
  /** For SPIR-V: specialization constants by id, each a boolean or its bytes. */
  specConstants?: Readonly<Record<number, boolean | TypedArray>>
}

/** The options of a link. */
export interface LinkOptions {
  /** The linker's own flags. */
  flags?: string | readonly string[]
  /** Whether to make a library for later links, instead of kernels. */
  library?: boolean
}

/** One message of the compiler. */
export interface Diagnostic {
  /** The file, header or `name` that it is about. */
  file: string
  /** The line, from 1. */
  line: number
  /** The column, from 1. */
  column: number
  /** How grave it is. */
  severity: 'error' | 'warning' | 'note'
  /** The compiler's words. */
  message: string
}

/** A failed build, compile or link. */
export declare class CLBuildError extends CLError {
  /** All that the compiler printed. */
  readonly log: string
  /** The compiler's messages, in your own file names and line numbers. */
  readonly diagnostics: Diagnostic[]
}

/** The work-items of a run. */
export interface KernelRange extends CommandOptions {
  /** How many there are along each dimension. */
  global: Sizes
  /** The size of a work-group; by default the kernel's `reqd_work_group_size`, or else the driver's choice. */
  local?: Sizes
  /** The first global id. */
  offset?: Sizes
  /** Whether to round `global` up to a multiple of `local`. The kernel must then skip the extra items. */
  roundUp?: boolean
  /**
   * Your word that the kernel may run in several pieces, each with its own offset. It must then use `get_global_id` and the
   * local ids, but not `get_global_size`, `get_group_id` or `get_num_groups`. Kernels in JavaScript split by themselves.
   */
  split?: boolean
}

/** The work-items of a run, and how to follow it. */
export interface RunRange extends KernelRange {
  /** An abort rejects with `signal.reason`, and leaves host arrays as they were. Device memory keeps what was done. */
  signal?: AbortSignal
  /** Called as work-items end, and last with `done` equal to `total`. If it throws, the run ends with that error. */
  onProgress?: (done: number, total: number) => void
}

/** The work-items of a launch. */
export interface LaunchRange extends KernelRange, EnqueueOptions {}

/** Room in local memory, for a `local` pointer. */
export interface LocalMemory {
  /** The room's size, in bytes. */
  readonly localBytes: number
}

/** Room for so many bytes in local memory, as a kernel's argument. */
export declare function local(byteLength: number): LocalMemory
/** Room for so many elements in local memory, as a kernel's argument. */
export declare function local(type: ArrayType, length: number): LocalMemory

/** An object that stands for a buffer, such as a `DeviceArray`. docs/programs.md tells how to be one. */
export interface BufferLike extends Releasable {
  /** The buffer that it stands for. */
  readonly buffer: CLBuffer
}

/** Anything that some kernel parameter takes. */
export type KernelArgument =
  | number
  | bigint
  | readonly (number | bigint)[]
  | HostData
  | MemoryObject
  | BufferLike
  | LocalMemory
  | CLSampler
  | CLCommandQueue
  | null
