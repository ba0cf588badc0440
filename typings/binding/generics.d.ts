// What napi-rs cannot say: type parameters, overloads and inheritance. Each signature here replaces the one that
// napi-rs generates, and keeps the doc comment from Rust.

declare class CLContext {
  createBuffer<C extends ArrayType>(type: C, length: number, options?: BufferOptions): CLBuffer<ArrayOf<C>>
  createBuffer<D extends HostData>(data: D, options?: BufferOptions): CLBuffer<ElementsOf<D>>
  createBuffer(byteLength: number, options?: BufferOptions): CLBuffer<Uint8Array>
  createSvmBuffer<C extends ArrayType>(type: C, length: number, options?: SvmOptions): CLSvmBuffer<ArrayOf<C>>
  createSvmBuffer<D extends HostData>(data: D, options?: SvmOptions): CLSvmBuffer<ElementsOf<D>>
  createSvmBuffer(byteLength: number, options?: SvmOptions): CLSvmBuffer<Uint8Array>
  allocPinned<C extends ArrayType>(type: C, length: number): ArrayOf<C>
  createImage<D extends HostData>(
    options: ImageOptions & { data: D },
  ): CLImage<D extends TypedArray ? ElementsOf<D> : TypedArray>
  createImage<K extends ChannelType = 'unorm-int8'>(options: ImageOptions & { dataType?: K }): CLImage<PixelsOf<K>>
}

declare class CLCommandQueue {
  migrate<O extends MigrateOptions = object>(
    objects: MemoryObject | readonly MemoryObject[],
    options?: Only<O, MigrateOptions>,
  ): Enqueued<O>
}

declare class CLProgram<Kernels = AnyKernels> {
  readonly kernels: { readonly [Name in keyof Kernels]: Kernels[Name] }
  createKernel<Name extends keyof Kernels & string>(name: Name): Kernels[Name]
}

declare class CLUserEvent extends CLEvent {}

declare class CLBuffer<T extends TypedArray = TypedArray> {
  readonly arrayType: ArrayType<T>
  read<D extends HostData>(options: RangeOptions & Into<D>): Promise<D>
  read(options?: RangeOptions): Promise<T>
  readSync<D extends HostData>(options: RangeOptions & Into<D>): D
  readSync(options?: RangeOptions): T
  fill<O extends FillOptions = object>(
    value: number | bigint | ArrayLike<number> | ArrayLike<bigint> | HostData,
    options?: Only<O, FillOptions>,
  ): Enqueued<O>
  as<C extends ArrayType>(type: C): CLBuffer<ArrayOf<C>>
  subBuffer(offset: number, length?: number, options?: SubBufferOptions): CLBuffer<T>
  copyTo<O extends CopyOptions = object>(target: CLBuffer, options?: Only<O, CopyOptions>): Enqueued<O>
  copyTo<O extends CopyToImageOptions = object>(target: CLImage, options?: Only<O, CopyToImageOptions>): Enqueued<O>
  readRect<D extends HostData>(region: Sizes, options: RectOptions & Into<D>): Promise<D>
  readRect(region: Sizes, options?: RectOptions): Promise<T>
  readRectSync<D extends HostData>(region: Sizes, options: RectOptions & Into<D>): D
  readRectSync(region: Sizes, options?: RectOptions): T
  copyRectTo<O extends CopyRectOptions = object>(
    target: CLBuffer,
    region: Sizes,
    options?: Only<O, CopyRectOptions>,
  ): Enqueued<O>
}

declare class CLSvmBuffer<T extends TypedArray = TypedArray> {
  readonly arrayType: ArrayType<T>
  read<D extends HostData>(options: RangeOptions & Into<D>): Promise<D>
  read(options?: RangeOptions): Promise<T>
  readSync<D extends HostData>(options: RangeOptions & Into<D>): D
  readSync(options?: RangeOptions): T
  fill<O extends FillOptions = object>(
    value: number | bigint | ArrayLike<number> | ArrayLike<bigint> | HostData,
    options?: Only<O, FillOptions>,
  ): Enqueued<O>
  as<C extends ArrayType>(type: C): CLSvmBuffer<ArrayOf<C>>
  copyTo<O extends CopyOptions = object>(target: CLSvmBuffer, options?: Only<O, CopyOptions>): Enqueued<O>
}

declare class CLImage<T extends TypedArray = TypedArray> {
  read<D extends HostData>(options: ImagePartOptions & Into<D>): Promise<D>
  read(options?: ImagePartOptions): Promise<T>
  readSync<D extends HostData>(options: ImagePartOptions & Into<D>): D
  readSync(options?: ImagePartOptions): T
  fill<O extends ImageFillOptions = object>(color: ArrayLike<number>, options?: Only<O, ImageFillOptions>): Enqueued<O>
  copyTo<O extends ImageCopyOptions = object>(
    target: CLImage | CLBuffer,
    options?: Only<O, ImageCopyOptions>,
  ): Enqueued<O>
}

// The members of these two are rows of the info table.

/** What the driver tells about a build. */
interface BuildInfo {}

/** A kernel's limits and needs on one device. */
interface WorkGroupInfo {}
