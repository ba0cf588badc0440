// What each of the binding's Rust types is in TypeScript. scripts/typings/ writes these out where they are used.

// src/node/convert/
type Optional<T> = T
type Maybe<T> = T | undefined
type Size = number
type Offset = number
type Length = number
type Name = string
type Extent = Sizes
type Color = ArrayLike<number>
type Listener = () => void
type Array<T> = T[]
type List<T> = readonly T[]
type OneOrMany<T> = T | readonly T[]
type Plain<T> = T
type Frozen<T> = Readonly<T>
type Dictionary<T> = Readonly<Record<string, T>>
type ByteArray = Uint8Array
type DeviceTypeOrAll = DeviceType | 'all'
type HostAccess = Access | 'none'
type Receiver<T> = T
type AnyReceiver = object

// Wrappers, and the resources in them.
type PlatformWrapper = CLPlatform
type DeviceWrapper = CLDevice
type DeviceArgument = CLDevice
type StoredDevice = CLDevice
type Context = CLContext
type ContextWrapper = CLContext
type QueueWrapper = CLCommandQueue
type EventWrapper = CLEvent
type UserEventWrapper = CLUserEvent
type Enqueued = CLEvent | undefined
type PlainBuffer = CLBuffer
type TypedMemory = CLBuffer
type SvmBuffers = readonly CLSvmBuffer[]
type PipeWrapper = CLPipe
type SamplerWrapper = CLSampler
type ContextProgram = CLProgram
type ProgramWrapper = CLProgram
type KernelState = CLKernel
type KernelWrapper = CLKernel

// The arguments and results of single members.
type PartitionOptions = Partition
type MarkerOptionsWithEvent = MarkerOptions
type FailureStatus = number
type IndexOrName = number | string
type NamedArguments = Readonly<Record<string, KernelArgument>>
type SavedSignatures = readonly SavedSignature[]
type QueryCode = number
type Packed = ArrayBuffer
type ObjectCounts = Record<
  `CL${'Device' | 'Context' | 'CommandQueue' | 'Event' | 'UserEvent' | 'Buffer' | 'SvmBuffer' | 'Image' | 'Sampler' | 'Pipe' | 'Program' | 'Kernel'}`,
  number
>
type TwoArgs<A, B> = [A, B]
type ThreeArgs<A, B, C> = [A, B, C]
