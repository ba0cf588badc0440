// CLImage2D, CLImage3D and CLSampler.

import type * as core from '../../index'
import { type CLContext, contextOf } from './context'
import { defs } from './defs'
import { create, natural } from './errors'
import { accessOf, formatOf } from './formats'
import { layOut, type Pitches, pack, spanOf } from './layout'
import { CLMemory, initialData, notShared } from './memory'
import { Names } from './names'
import type { Triple } from './range'
import { ImageResource, SamplerResource } from './resources/memory'
import { type HostPointer, ImageFormat, type ImageFormatFields } from './values'
import { CLWrapper, number, share, withInfo } from './wrapper'

interface Description {
  flags: number
  format: ImageFormatFields
  sizes: { width: number; height: number; depth?: number }
  pointer: HostPointer | null | undefined
  pitches: Pitches
}

function open(context: CLContext, { flags, format, sizes, pointer, pitches }: Description): ImageResource {
  for (const [name, size] of Object.entries(sizes)) natural(name, size)
  const options = { ...sizes, ...formatOf(format), access: accessOf(flags) }
  const [owner, host] = [contextOf(context), initialData(flags, pointer)]
  const empty = create(() => owner.native.createImage({ ...options, zero: !host }))
  if (!host) return new ImageResource(empty, owner, flags, undefined)

  // The driver knows the size of a pixel, which is needed to find the rows.
  const region: Triple = [sizes.width * empty.elementSize, sizes.height, sizes.depth ?? 1]
  empty.release()
  const layout = layOut([0, 0, 0], region, pitches)
  const data = pack(spanOf(host, layout, defs.CL_INVALID_HOST_PTR), layout)
  const resource = new ImageResource(
    create(() => owner.native.createImage({ ...options, data })),
    owner,
    flags,
    host,
  )
  resource.hostLayout = resource.host && layout
  return resource
}

const ofImage = (code: number): ((image: CLWrapper) => number) => number('size_t', code, { from: 'clGetImageInfo' })

const PROPERTIES = {
  /** The image's channel order and data type. */
  format: (it: CLWrapper): ImageFormat =>
    it._getInfoWith(it.cl.imports.clGetImageInfo, ImageFormat, defs.CL_IMAGE_FORMAT),
  /** The size of a pixel, in bytes. */
  elementSize: ofImage(defs.CL_IMAGE_ELEMENT_SIZE),
  /** The bytes from one row to the next. */
  rowPitch: ofImage(defs.CL_IMAGE_ROW_PITCH),
  /** The bytes from one slice to the next. */
  slicePitch: ofImage(defs.CL_IMAGE_SLICE_PITCH),
  /** The image's width, in pixels. */
  width: ofImage(defs.CL_IMAGE_WIDTH),
  /** The image's height, in pixels. */
  height: ofImage(defs.CL_IMAGE_HEIGHT),
  /** The image's depth, in pixels; 0 for a 2D image. */
  depth: ofImage(defs.CL_IMAGE_DEPTH),
  /** Throws `CL_INVALID_GL_OBJECT`, as OpenCL does for an image that is no texture. */
  textureTarget: (): number => notShared(),
  /** Throws `CL_INVALID_GL_OBJECT`, as OpenCL does for an image that is no texture. */
  mipmapLevel: (): number => notShared(),
}

/** A 2D or 3D image. */
export class CLImage extends withInfo(CLMemory, 'clGetMemObjectInfo', PROPERTIES) {}

type Wrapped = [format: ImageFormatFields, width: number, height: number, pointer: HostPointer, rowPitch?: number]

/** Pixels in rows. */
export class CLImage2D extends CLImage {
  /** A new image with `CL_MEM_*` flags. */
  constructor(
    context: CLContext,
    flags: number,
    format: ImageFormatFields,
    width: number,
    height: number,
    pointer?: HostPointer | null,
    rowPitch?: number,
  ) {
    super(context, open(context, { flags, format, sizes: { width, height }, pointer, pitches: [rowPitch] }))
  }

  /** An image of the pixels in `pointer`. Map it to see the device's changes, and unmap it to send yours. */
  static wrap(context: CLContext, ...image: Wrapped): CLImage2D {
    return new CLImage2D(context, defs.CL_MEM_USE_HOST_PTR, ...image)
  }

  /** The same as `wrap`, for kernels to read only. */
  static wrapReadOnly(context: CLContext, ...image: Wrapped): CLImage2D {
    return new CLImage2D(context, defs.CL_MEM_USE_HOST_PTR | defs.CL_MEM_READ_ONLY, ...image)
  }

  /** The same as `wrap`, for kernels to write only. */
  static wrapWriteOnly(context: CLContext, ...image: Wrapped): CLImage2D {
    return new CLImage2D(context, defs.CL_MEM_USE_HOST_PTR | defs.CL_MEM_WRITE_ONLY, ...image)
  }
}

/** Pixels in rows and slices. */
export class CLImage3D extends CLImage {
  /** A new image with `CL_MEM_*` flags. */
  constructor(
    context: CLContext,
    flags: number,
    format: ImageFormatFields,
    width: number,
    height: number,
    depth: number,
    pointer?: HostPointer | null,
    ...pitches: Pitches
  ) {
    super(context, open(context, { flags, format, sizes: { width, height, depth }, pointer, pitches }))
  }
}

const ADDRESSING = new Names<core.AddressingMode>(
  'addressing mode',
  'CL_ADDRESS_',
  defs.CL_ADDRESS_NONE,
  defs.CL_ADDRESS_MIRRORED_REPEAT,
)
const FILTERS = new Names<core.FilterMode>('filter mode', 'CL_FILTER_', defs.CL_FILTER_NEAREST, defs.CL_FILTER_LINEAR)

const SAMPLER_PROPERTIES = {
  /** 1 if coordinates run from 0 to 1. */
  normalizedCoords: number('uint', defs.CL_SAMPLER_NORMALIZED_COORDS),
  /** The sampler's `CL_ADDRESS_*` mode. */
  addressingMode: number('uint', defs.CL_SAMPLER_ADDRESSING_MODE),
  /** The sampler's `CL_FILTER_*` mode. */
  filterMode: number('uint', defs.CL_SAMPLER_FILTER_MODE),
}

/** How a kernel reads an image between and outside its pixels. */
export class CLSampler extends withInfo(CLWrapper, 'clGetSamplerInfo', SAMPLER_PROPERTIES) {
  /** The context that it was given. */
  readonly context: CLContext

  /** A sampler with a `CL_ADDRESS_*` and a `CL_FILTER_*` mode. */
  constructor(context: CLContext, normalizedCoords: boolean | number, addressingMode: number, filterMode: number) {
    const owner = contextOf(context)
    const [addressing, filter] = [ADDRESSING.nameOf(addressingMode), FILTERS.nameOf(filterMode)]
    const options = { normalizedCoords: Boolean(normalizedCoords), addressing, filter }
    super(
      ...share(
        context.cl,
        new SamplerResource(
          create(() => owner.native.createSampler(options)),
          owner,
        ),
      ),
    )
    this.context = context
  }
}
