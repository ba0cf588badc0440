// The classes, each put together from its half in Rust (src/node/classes/) and its half in this folder.

import type * as api from '../../index'
import { assemble } from './assemble'
import { buffer, svmBuffer } from './buffer'
import { context } from './context'
import { device, platform } from './device'
import { event, userEvent } from './event'
import { image, sampler } from './image'
import { kernel } from './kernel'
import { pipe } from './pipe'
import { program } from './program'
import { queue } from './queue'

export const CLPlatform = assemble(platform) as typeof api.CLPlatform
export const CLDevice = assemble(device) as typeof api.CLDevice
export const CLContext = assemble(context) as typeof api.CLContext
export const CLCommandQueue = assemble(queue) as typeof api.CLCommandQueue
export const CLEvent = assemble(event) as typeof api.CLEvent
export const CLUserEvent = assemble(userEvent, CLEvent) as typeof api.CLUserEvent
export const CLBuffer = assemble(buffer) as typeof api.CLBuffer
export const CLSvmBuffer = assemble(svmBuffer) as typeof api.CLSvmBuffer
export const CLImage = assemble(image) as typeof api.CLImage
export const CLSampler = assemble(sampler) as typeof api.CLSampler
export const CLPipe = assemble(pipe) as typeof api.CLPipe
export const CLProgram = assemble(program) as typeof api.CLProgram
export const CLKernel = assemble(kernel) as typeof api.CLKernel
