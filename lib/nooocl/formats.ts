// Memory flags and image formats, from OpenCL's numbers to the main API's words.

import type * as core from '../../index'
import { defs } from './defs'
import { attempt, CLError, misuse, natural } from './errors'
import { Names } from './names'
import type { ImageFormatFields } from './values'

export const ACCESS = defs.CL_MEM_READ_WRITE | defs.CL_MEM_READ_ONLY | defs.CL_MEM_WRITE_ONLY
export const HOST_ACCESS = defs.CL_MEM_HOST_READ_ONLY | defs.CL_MEM_HOST_WRITE_ONLY | defs.CL_MEM_HOST_NO_ACCESS
export const PLACEMENT = defs.CL_MEM_USE_HOST_PTR | defs.CL_MEM_ALLOC_HOST_PTR | defs.CL_MEM_COPY_HOST_PTR

const ORDERS = new Names<core.ChannelOrder>('channel order', 'CL_', defs.CL_R, defs.CL_DEPTH)
const DATA_TYPES = new Names<core.ChannelType>('channel type', 'CL_', defs.CL_SNORM_INT8, defs.CL_FLOAT)
const IMAGE_TYPES = new Names<core.ImageType>(
  'type of image',
  'CL_MEM_OBJECT_',
  defs.CL_MEM_OBJECT_IMAGE2D,
  defs.CL_MEM_OBJECT_IMAGE1D_BUFFER,
)

/** Checks `CL_MEM_*` flags, and gives what they let kernels do. */
export function accessOf(flags: number): core.Access {
  const isSeveral = (bits: number): boolean => (bits & (bits - 1)) !== 0
  const isUnknown = (natural('flags', flags) & (ACCESS | HOST_ACCESS | PLACEMENT)) !== flags
  const placesTwice = flags & defs.CL_MEM_USE_HOST_PTR && isSeveral(flags & PLACEMENT)
  if (isUnknown || placesTwice || isSeveral(flags & ACCESS) || isSeveral(flags & HOST_ACCESS)) {
    throw new CLError(defs.CL_INVALID_VALUE, `the flags 0x${flags.toString(16)} are unknown or contradict each other`)
  }
  if (flags & defs.CL_MEM_READ_ONLY) return 'read-only'
  return flags & defs.CL_MEM_WRITE_ONLY ? 'write-only' : 'read-write'
}

export function formatOf(format: ImageFormatFields): core.ImageFormat {
  if (typeof format !== 'object' || format === null) throw misuse('format', 'an ImageFormat', format)
  return {
    order: ORDERS.nameOf(format.imageChannelOrder, defs.CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
    dataType: DATA_TYPES.nameOf(format.imageChannelDataType, defs.CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
  }
}

/** The formats that `cl.defs` has names for. */
export function supportedFormats(context: core.CLContext, flags: number, type: number): ImageFormatFields[] {
  const options = { access: accessOf(flags), type: IMAGE_TYPES.nameOf(type) }
  return attempt(() => context.getImageFormats(options)).flatMap(({ order, dataType }) => {
    const [imageChannelOrder, imageChannelDataType] = [ORDERS.codeOf(order), DATA_TYPES.codeOf(dataType)]
    return imageChannelOrder && imageChannelDataType ? [{ imageChannelOrder, imageChannelDataType }] : []
  })
}
