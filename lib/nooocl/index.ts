// opencl-napi/nooocl: NOOOCL's API, on top of the main one. docs/nooocl.md tells what differs.

import { callable } from './callable'
import * as context from './context'
import * as device from './device'
import * as errors from './errors'
import * as host from './host'
import * as image from './image'
import * as memory from './memory'
import * as queue from './queue'
import * as range from './range'
import * as userEvent from './user-event'
import * as wrapper from './wrapper'

export { scope } from './lifetime'
export type { CLEvent } from './queue'

/** The base of every OpenCL object. */
export const CLWrapper = callable(wrapper.CLWrapper)
export type CLWrapper = wrapper.CLWrapper

/** The machine's OpenCL, seen as version 1.1 or 1.2. */
export const CLHost = callable(host.CLHost)
export type CLHost = host.CLHost

/** An OpenCL driver. */
export const CLPlatform = callable(device.CLPlatform)
export type CLPlatform = device.CLPlatform

/** A GPU, CPU or accelerator. */
export const CLDevice = callable(device.CLDevice)
export type CLDevice = device.CLDevice

/** Devices that share memory and programs. */
export const CLContext = callable(context.CLContext)
export type CLContext = context.CLContext

/** A sequence of commands for one device. */
export const CLCommandQueue = callable(queue.CLCommandQueue)
export type CLCommandQueue<Waitable extends boolean = false> = queue.CLCommandQueue<Waitable>

/** Bytes on the device. */
export const CLBuffer = callable(memory.CLBuffer)
export type CLBuffer = memory.CLBuffer

/** Pixels in rows. */
export const CLImage2D = callable(image.CLImage2D)
export type CLImage2D = image.CLImage2D

/** Pixels in rows and slices. */
export const CLImage3D = callable(image.CLImage3D)
export type CLImage3D = image.CLImage3D

/** How a kernel reads an image. */
export const CLSampler = callable(image.CLSampler)
export type CLSampler = image.CLSampler

/** Source or binaries, to be built into kernels. */
export const CLProgram = callable(context.CLProgram)
export type CLProgram = context.CLProgram

/** A kernel function with its arguments. */
export const CLKernel = callable(context.CLKernel)
export type CLKernel = context.CLKernel

/** An event that you set. */
export const CLUserEvent = callable(userEvent.CLUserEvent)
export type CLUserEvent = userEvent.CLUserEvent

/** A range, origin or region. */
export const NDRange = callable(range.NDRange)
export type NDRange = range.NDRange

/** A failure, by its OpenCL status. */
export const CLError = callable(errors.CLError)
export type CLError = errors.CLError
