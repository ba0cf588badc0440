// `cl.imports`: the `clGet*Info` functions, with C's arguments. Every other function names its replacement.

import { defs } from './defs'
import { attempt, CLError, natural } from './errors'
import { DeviceResource, type Kind, Resource } from './resources/resource'
import { bufferOf, encode } from './values'

/** `(handle, [device or index,] query, size, value or null, sizeReturned or null)`. It gives a status. */
export type InfoFunction = (handle: Buffer, ...rest: (Buffer | number | null)[]) => number

export const INVALID: Record<Kind, number> = {
  platform: defs.CL_INVALID_PLATFORM,
  device: defs.CL_INVALID_DEVICE,
  context: defs.CL_INVALID_CONTEXT,
  queue: defs.CL_INVALID_COMMAND_QUEUE,
  memory: defs.CL_INVALID_MEM_OBJECT,
  sampler: defs.CL_INVALID_SAMPLER,
  program: defs.CL_INVALID_PROGRAM,
  kernel: defs.CL_INVALID_KERNEL,
  event: defs.CL_INVALID_EVENT,
}

type Query = [kind: Kind, firstCode: number, lastCode: number, about?: 'device' | 'index']

// A resource answers by the code alone, so each function keeps to its own codes.
const QUERIES = {
  clGetPlatformInfo: ['platform', 0, 2 ** 32 - 1],
  clGetDeviceInfo: ['device', 0, 2 ** 32 - 1],
  clGetContextInfo: ['context', defs.CL_CONTEXT_REFERENCE_COUNT, defs.CL_CONTEXT_NUM_DEVICES],
  clGetCommandQueueInfo: ['queue', defs.CL_QUEUE_CONTEXT, defs.CL_QUEUE_PROPERTIES],
  clGetMemObjectInfo: ['memory', defs.CL_MEM_TYPE, defs.CL_MEM_OFFSET],
  clGetImageInfo: ['memory', defs.CL_IMAGE_FORMAT, defs.CL_IMAGE_NUM_SAMPLES],
  clGetSamplerInfo: ['sampler', defs.CL_SAMPLER_REFERENCE_COUNT, defs.CL_SAMPLER_FILTER_MODE],
  clGetProgramInfo: ['program', defs.CL_PROGRAM_REFERENCE_COUNT, defs.CL_PROGRAM_KERNEL_NAMES],
  clGetProgramBuildInfo: ['program', defs.CL_PROGRAM_BUILD_STATUS, defs.CL_PROGRAM_BINARY_TYPE, 'device'],
  clGetKernelInfo: ['kernel', defs.CL_KERNEL_FUNCTION_NAME, defs.CL_KERNEL_ATTRIBUTES],
  clGetKernelArgInfo: ['kernel', defs.CL_KERNEL_ARG_ADDRESS_QUALIFIER, defs.CL_KERNEL_ARG_NAME, 'index'],
  clGetKernelWorkGroupInfo: ['kernel', defs.CL_KERNEL_WORK_GROUP_SIZE, defs.CL_KERNEL_PRIVATE_MEM_SIZE, 'device'],
  clGetEventInfo: ['event', defs.CL_EVENT_COMMAND_QUEUE, defs.CL_EVENT_CONTEXT],
  clGetEventProfilingInfo: ['event', defs.CL_PROFILING_COMMAND_QUEUED, defs.CL_PROFILING_COMMAND_END],
} satisfies Record<string, Query>

/** The name of a `clGet*Info` function. */
export type InfoFunctionName = keyof typeof QUERIES

/** The functions that `cl.imports` has. */
export type Imports = Record<InfoFunctionName, InfoFunction>

function infoFunction([kind, firstCode, lastCode, about]: Query): InfoFunction {
  return (handle, ...rest) => {
    const subject = about ? rest.shift() : undefined
    const [code, size] = [natural('the query', rest[0]), natural('the size', rest[1])]
    const [value, sizeReturned] = [rest[2], rest[3]].map((it) => (it ? bufferOf('the answer', it) : undefined))
    const [resource, other] = [Resource.of(handle), Resource.of(subject)]
    const device = other instanceof DeviceResource ? other.native : undefined
    if (resource?.kind !== kind) return INVALID[kind]
    if (about === 'device' && subject && !device) return INVALID.device
    if (code < firstCode || code > lastCode || (sizeReturned && sizeReturned.length < 8)) return defs.CL_INVALID_VALUE
    try {
      const bytes = attempt(() => resource.info(code, about === 'index' ? natural('the index', subject) : device))
      if (value && bytes.length > Math.min(size, value.length)) return defs.CL_INVALID_VALUE
      value?.set(bytes)
      sizeReturned?.set(encode('size_t', bytes.length))
      return defs.CL_SUCCESS
    } catch (error) {
      if (error instanceof CLError) return error.code
      throw error
    }
  }
}

const REPLACEMENTS: [RegExp, string][] = [
  [/GL|D3D|DX9/, 'a copy through a Buffer: memory is not shared with graphics APIs'],
  [/^clGetPlatformIDs$/, 'host.getPlatforms()'],
  [/^clGetDeviceIDs$/, 'platform.getDevices()'],
  [/^clGetSupportedImageFormats$/, 'context.getSupportedImageFormats()'],
  [/^clRetain/, 'a wrapper, which holds its object until release()'],
  [/^clRelease/, "the wrapper's release()"],
  [/^clCreateSubBuffer$/, 'buffer.createSubBuffer()'],
  [/^clCreateSubDevices$/, "device.createSubDevices() of 'opencl-napi'"],
  [/^clCreateImage$/, 'new CLImage2D() or new CLImage3D()'],
  [/^clCreateKernelsInProgram$/, 'program.createAllKernels()'],
  [/^clCreate(Context|CommandQueue|Buffer|Image[23]D|Sampler|Program|Kernel|UserEvent).*/, 'new CL$1()'],
  [/^clBuildProgram$/, 'program.build()'],
  [/^cl(Compile|Link)Program$/, "context.compileProgram() and linkProgram() of 'opencl-napi'"],
  [/^clUnload.*/, "platform.unloadCompiler() of 'opencl-napi'"],
  [/^clSetKernelArg$/, 'kernel.setArg()'],
  [/^clSetUserEventStatus$/, 'event.setStatus()'],
  [/^clSetMemObjectDestructorCallback$/, 'memory.setDestructorCallback()'],
  [/^cl(WaitForEvents|SetEventCallback)$/, 'event.promise'],
  [/^clFinish$/, 'queue.enqueueMarker().promise'],
  [/^clFlush$/, 'queue.flush()'],
  [/^clEnqueue(Fill|Migrate|NativeKernel)/, "fill(), migrate() or launch() of 'opencl-napi'"],
  [/^clEnqueueUnmapMemObject$/, 'queue.enqueueUnmapMemory()'],
  [/^clEnqueue(\w+?)(WithWaitList)?$/, 'queue.enqueue$1()'],
]

function replacementOf(name: string): string {
  for (const [pattern, words] of REPLACEMENTS) {
    const match = pattern.exec(name)
    if (match) return words.replace('$1', match[1] ?? '')
  }
  return "the classes of 'opencl-napi'"
}

export function createImports(): Imports {
  const functions = Object.entries(QUERIES).map(([name, query]) => [name, infoFunction(query)])
  return new Proxy(Object.fromEntries(functions), {
    get(target, name): unknown {
      if (typeof name !== 'string' || name in target || !/^cl[A-Z]/.test(name)) return Reflect.get(target, name)
      return (): never => {
        throw new Error(
          `cl.imports.${name} is not available, since there are no raw pointers. Use ${replacementOf(name)}`,
        )
      }
    },
  })
}
