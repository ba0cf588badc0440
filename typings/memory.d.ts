/** Any kind of device memory. */
export type MemoryObject = CLBuffer | CLSvmBuffer | CLImage | CLPipe

/** Where a read goes. */
export interface Into<D> {
  /** Host data to read into and give back, instead of a new array. */
  into: D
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

/** The kind of an image. */
export type ImageType = Exclude<MemoryType, 'buffer' | 'pipe'>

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
