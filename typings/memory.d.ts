/** Any kind of device memory. */
export type MemoryObject = CLBuffer | CLSvmBuffer | CLImage | CLPipe

/** The options of any new memory. */
export interface MemoryOptions {
  /** What kernels may do with it; by default `'read-write'`. */
  access?: Access
  /** `false` leaves its contents undefined, which saves writing zeros. */
  zero?: boolean
}

/** The options of a new buffer. */
export interface BufferOptions extends MemoryOptions {
  /** What the host may do with it; by default `'read-write'`. */
  hostAccess?: Access | 'none'
}

/** The options of new shared virtual memory. */
export interface SvmOptions extends MemoryOptions {
  /** Whether it is fine-grained. */
  fine?: boolean
  /** Whether atomics on it work across devices. It is then fine-grained. */
  atomics?: boolean
}

/** The size of a new pipe. */
export interface PipeOptions {
  /** The bytes in a packet. */
  packetSize: number
  /** How many packets it holds. */
  maxPackets: number
}

/** Where a write starts. */
export interface WriteOptions extends CommandOptions {
  /** The first element; by default 0. */
  offset?: number
}

/** A run of a buffer's elements. */
export interface RangeOptions extends WriteOptions {
  /** How many elements; by default all from `offset` on. */
  length?: number
}

/** Where a read goes. */
export interface Into<D> {
  /** Host data to read into and give back, instead of a new array. */
  into: D
}

/** The options of a buffer's `fill`. */
export interface FillOptions extends RangeOptions, EnqueueOptions {}

/** The options of a copy between buffers. */
export interface CopyOptions extends FillOptions {
  /** The first element to write in the target. */
  targetOffset?: number
}

/** The options of a copy from a buffer to an image. */
export interface CopyToImageOptions extends WriteOptions, EnqueueOptions {
  /** The first pixel to write. */
  targetOrigin?: Sizes
  /** The size of the part to write; by default all from `targetOrigin` on. */
  region?: Sizes
}

/** How a buffer is laid out in rows and slices. A missing pitch is that of the region alone. */
export interface BufferRect {
  /** The region's first element, row and slice. */
  origin?: Sizes
  /** The elements from one row to the next. */
  rowPitch?: number
  /** The elements from one slice to the next. */
  slicePitch?: number
}

/** The options of `readRect` and `writeRect`. */
export interface RectOptions extends BufferRect, CommandOptions {
  /** `origin` for the host data. */
  hostOrigin?: Sizes
  /** `rowPitch` for the host data. */
  hostRowPitch?: number
  /** `slicePitch` for the host data. */
  hostSlicePitch?: number
}

/** The options of `copyRectTo`. */
export interface CopyRectOptions extends BufferRect, EnqueueOptions {
  /** `origin` for the target. */
  targetOrigin?: Sizes
  /** `rowPitch` for the target. */
  targetRowPitch?: number
  /** `slicePitch` for the target. */
  targetSlicePitch?: number
}

/** What a mapping is for. */
export interface MapAccess {
  /** With `'read'`, nothing is written back. By default `'read-write'`. */
  access?: 'read' | 'write' | Access
}

/** The options of a buffer's `map`. */
export interface MapOptions extends RangeOptions, MapAccess {}

/** Device memory that the host can see until `unmap()`. */
export interface Mapping<T extends TypedArray> {
  /** The contents. After `unmap()` or the memory's release, every view of them has length 0. */
  readonly data: T
  /** Enqueues the changes at once; only another queue needs to await that. Twice is harmless. */
  unmap(): Promise<void>
  /** The same as `unmap()`, for `using`. */
  [Symbol.dispose](): void
  /** The same as `unmap()`, for `await using`. */
  [Symbol.asyncDispose](): Promise<void>
}

export interface CLBuffer<T extends TypedArray = TypedArray> {
  /** Its contents, to read or change in place until `unmap()`. */
  map(options?: MapOptions): Promise<Mapping<T>>
}

export interface CLSvmBuffer<T extends TypedArray = TypedArray> {
  /** Its contents, to read or change in place until `unmap()`. */
  map(options?: MapOptions): Promise<Mapping<T>>
}

export interface CLImage<T extends TypedArray = TypedArray> {
  /** Its pixels, packed, to read or change in place until `unmap()`. */
  map(options?: ImagePartOptions & MapAccess): Promise<Mapping<T>>
}

/** The kind of an image. */
export type ImageType = Exclude<MemoryType, 'buffer' | 'pipe'>

/** How a pixel is stored. */
export interface ImageFormat {
  /** Its channels. */
  readonly order: ChannelOrder
  /** The type of each. */
  readonly dataType: ChannelType
}

/** The typed array that holds pixels of a data type. */
export type PixelsOf<K extends ChannelType> = K extends 'float'
  ? Float32Array
  : K extends `${'snorm' | 'signed'}-int${infer Bits}`
    ? { 8: Int8Array; 16: Int16Array; 32: Int32Array }[Bits extends '8' ? 8 : Bits extends '16' ? 16 : 32]
    : K extends `${string}int8`
      ? Uint8Array
      : K extends 'unsigned-int32' | `unorm-int-${string}`
        ? Uint32Array
        : Uint16Array

/** A new image. The sizes that are given decide its kind. */
export interface ImageOptions extends MemoryOptions {
  /** Its width, in pixels. */
  width: number
  /** Its height; none for a 1D image. */
  height?: number
  /** Its depth, for a 3D image. */
  depth?: number
  /** Its layers, for an array of 1D or 2D images. */
  layers?: number
  /** Its channels; by default `'rgba'`. */
  order?: ChannelOrder
  /** The type of each channel; by default `'unorm-int8'`. */
  dataType?: ChannelType
  /** Its pixels, packed. */
  data?: HostData
  /** A buffer whose memory a 1D or 2D image is to use. */
  buffer?: CLBuffer
  /** The bytes from one row to the next in `buffer`. */
  rowPitch?: number
}

/** A part of an image. */
export interface ImagePartOptions extends CommandOptions {
  /** Its first pixel. */
  origin?: Sizes
  /** Its size; by default all from `origin` on. */
  region?: Sizes
}

/** The options of an image's `fill`. */
export interface ImageFillOptions extends ImagePartOptions, EnqueueOptions {}

/** The options of an image's `copyTo`. */
export interface ImageCopyOptions extends ImageFillOptions {
  /** The first pixel to write in an image. */
  targetOrigin?: Sizes
  /** The first element to write in a buffer. */
  targetOffset?: number
}

/** The options of a new sampler. */
export interface SamplerOptions {
  /** Whether coordinates run from 0 to 1; by default they count pixels. */
  normalizedCoords?: boolean
  /** What it reads outside the image; by default `'clamp-to-edge'`. */
  addressing?: AddressingMode
  /** What it reads between pixels; by default `'nearest'`. */
  filter?: FilterMode
}
