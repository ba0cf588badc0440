// CLDevice and CLPlatform, each of which makes the other.

import type * as core from '../../index'
import type { CL } from './cl'
import { defs } from './defs'
import { attempt, CLError, natural } from './errors'
import { DeviceResource, PlatformResource, rootHandle } from './resources/resource'
import { CLWrapper, number, resolve, share, text, withInfo } from './wrapper'

const TYPE_BITS: Record<core.DeviceType, number> = {
  cpu: defs.CL_DEVICE_TYPE_CPU,
  gpu: defs.CL_DEVICE_TYPE_GPU,
  accelerator: defs.CL_DEVICE_TYPE_ACCELERATOR,
  custom: defs.CL_DEVICE_TYPE_CUSTOM,
}

const PROPERTIES = {
  /** The vendor's id. */
  vendorID: number('uint', defs.CL_DEVICE_VENDOR_ID),
  /** The device's cores, or a GPU's multiprocessors. */
  maxComputeUnits: number('uint', defs.CL_DEVICE_MAX_COMPUTE_UNITS),
  /** The most dimensions of a range. */
  maxWorkItemDimensions: number('uint', defs.CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS),
  /** The most work-items in a group. */
  maxWorkgroupSize: number('size_t', defs.CL_DEVICE_MAX_WORK_GROUP_SIZE),
  /** The device's highest clock rate, in MHz. */
  maxClockFrequency: number('uint', defs.CL_DEVICE_MAX_CLOCK_FREQUENCY),
  /** The width of a pointer. */
  addressBits: number('uint', defs.CL_DEVICE_ADDRESS_BITS),
  /** The largest buffer, in bytes. */
  maxMemAllocSize: number('ulong', defs.CL_DEVICE_MAX_MEM_ALLOC_SIZE),
  /** 1 if it has images. */
  imageSupport: number('uint', defs.CL_DEVICE_IMAGE_SUPPORT),
  /** The most images that a kernel reads. */
  maxReadImageArgs: number('uint', defs.CL_DEVICE_MAX_READ_IMAGE_ARGS),
  /** The most images that a kernel writes. */
  maxWriteImageArgs: number('uint', defs.CL_DEVICE_MAX_WRITE_IMAGE_ARGS),
  /** The widest 2D image. */
  image2DMaxWidth: number('size_t', defs.CL_DEVICE_IMAGE2D_MAX_WIDTH),
  /** The highest 2D image. */
  image2DMaxHeight: number('size_t', defs.CL_DEVICE_IMAGE2D_MAX_HEIGHT),
  /** The widest 3D image. */
  image3DMaxWidth: number('size_t', defs.CL_DEVICE_IMAGE3D_MAX_WIDTH),
  /** The highest 3D image. */
  image3DMaxHeight: number('size_t', defs.CL_DEVICE_IMAGE3D_MAX_HEIGHT),
  /** The deepest 3D image. */
  image3DMaxDepth: number('size_t', defs.CL_DEVICE_IMAGE3D_MAX_DEPTH),
  /** The most samplers of a kernel. */
  maxSamplers: number('uint', defs.CL_DEVICE_MAX_SAMPLERS),
  /** The most bytes in a kernel's arguments. */
  maxParameterSize: number('size_t', defs.CL_DEVICE_MAX_PARAMETER_SIZE),
  /** The alignment of a sub-buffer, in bits. */
  memBaseAddrAlign: number('uint', defs.CL_DEVICE_MEM_BASE_ADDR_ALIGN),
  /** The alignment that suits every type, in bytes. */
  minDataTypeAlignSize: number('uint', defs.CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE),
  /** The `CL_FP_*` bits of `float`. */
  singleFpConfig: number('ulong', defs.CL_DEVICE_SINGLE_FP_CONFIG),
  /** The `CL_FP_*` bits of `double`. */
  doubleFpConfig: number('ulong', defs.CL_DEVICE_DOUBLE_FP_CONFIG),
  /** The kind of its cache. */
  globalMemCacheType: number('uint', defs.CL_DEVICE_GLOBAL_MEM_CACHE_TYPE),
  /** A line of its cache, in bytes. */
  globalMemCacheLineSize: number('uint', defs.CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE),
  /** The device's cache, in bytes. */
  globalMemCacheSize: number('ulong', defs.CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
  /** The device's memory, in bytes. */
  globalMemSize: number('ulong', defs.CL_DEVICE_GLOBAL_MEM_SIZE),
  /** The largest `constant` buffer, in bytes. */
  maxConstBufferSize: number('ulong', defs.CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE),
  /** The most `constant` parameters of a kernel. */
  maxConstArgs: number('uint', defs.CL_DEVICE_MAX_CONSTANT_ARGS),
  /** `CL_LOCAL` or `CL_GLOBAL`. */
  localMemType: number('uint', defs.CL_DEVICE_LOCAL_MEM_TYPE),
  /** A work-group's local memory, in bytes. */
  localMemSize: number('ulong', defs.CL_DEVICE_LOCAL_MEM_SIZE),
  /** 1 if its memory corrects errors. */
  errorCorrectionSupport: number('uint', defs.CL_DEVICE_ERROR_CORRECTION_SUPPORT),
  /** 1 if it shares the host's memory. */
  hostUnifiedMemory: number('uint', defs.CL_DEVICE_HOST_UNIFIED_MEMORY),
  /** The device's timer's step, in nanoseconds. */
  profilingTimerResolution: number('size_t', defs.CL_DEVICE_PROFILING_TIMER_RESOLUTION),
  /** 1 if it is little-endian. */
  littleEndian: number('uint', defs.CL_DEVICE_ENDIAN_LITTLE),
  /** 1 if it can build from source. */
  compilerAvailable: number('uint', defs.CL_DEVICE_COMPILER_AVAILABLE),
  /** The device's `CL_EXEC_*` bits. */
  deviceExecCapabilities: number('ulong', defs.CL_DEVICE_EXECUTION_CAPABILITIES),
  /** The `CL_QUEUE_*` bits that its queues may have. */
  commandQueueProperties: number('ulong', defs.CL_DEVICE_QUEUE_PROPERTIES),
  /** The device's name. */
  name: text(defs.CL_DEVICE_NAME),
  /** Who made it. */
  vendor: text(defs.CL_DEVICE_VENDOR),
  /** `FULL_PROFILE` or `EMBEDDED_PROFILE`. */
  profile: text(defs.CL_DEVICE_PROFILE),
  /** The device's extensions, with spaces between. */
  extensions: text(defs.CL_DEVICE_EXTENSIONS),
  /** The device's OpenCL version, as text. */
  clVersion: text(defs.CL_DEVICE_VERSION),
  /** The device's OpenCL C version, as text. */
  clCVersion: text(defs.CL_DEVICE_OPENCL_C_VERSION),
  /** The device's driver's version, as text. */
  driverVersion: text(defs.CL_DRIVER_VERSION),
  /** 1 if it can take commands now. */
  available: number('uint', defs.CL_DEVICE_AVAILABLE, { live: true }),
  /** The largest work-group in each dimension. */
  maxWorkItemSizes: (it: CLWrapper): number[] => it._getArrayInfo('size_t', defs.CL_DEVICE_MAX_WORK_ITEM_SIZES) ?? [],
}

/** A GPU, CPU or accelerator. */
export class CLDevice extends withInfo(CLWrapper, 'clGetDeviceInfo', PROPERTIES) {
  readonly #platform: CLPlatform | undefined

  /** A new wrapper for a device's handle. Only under an OpenCL 1.2 host can it be released. */
  constructor(cl: CL, handle: Buffer, platform?: CLPlatform) {
    const release = handle && cl?.version >= 1.2 ? share(cl, resolve(handle, DeviceResource, 'handle'))[2] : null
    super(cl, handle, release)
    this.#platform = platform
  }

  /** One `CL_DEVICE_TYPE_*` bit. */
  get deviceType(): number {
    return TYPE_BITS[nativeDevice(this).type]
  }

  /** The number in `clCVersion`, such as 1.2. */
  get numVersion(): number {
    return languageVersion(nativeDevice(this))
  }

  /** The platform that it belongs to. */
  get platform(): CLPlatform {
    return this._cached(
      'platform',
      () => this.#platform ?? new CLPlatform(this.cl, rootHandle(nativeDevice(this).platform)),
    )
  }
}

export function nativeDevice(device: unknown): core.CLDevice {
  return resolve(device, DeviceResource, 'device').native
}

export function wrapDevice(cl: CL, device: core.CLDevice, platform?: CLPlatform): CLDevice {
  return new CLDevice(cl, rootHandle(device), platform)
}

export function languageVersion(device: core.CLDevice): number {
  return Number(/\d+\.\d+/.exec(device.openclCVersion)?.[0] ?? 0)
}

/** The devices of a platform that a mask of `CL_DEVICE_TYPE_*` bits selects. */
export function devicesOfType(platform: core.CLPlatform, mask: number): core.CLDevice[] {
  // `|` gives CL_DEVICE_TYPE_ALL as -1.
  const bits = natural('the device type', mask === -1 ? defs.CL_DEVICE_TYPE_ALL : mask)
  if (bits === 0 || (bits >= 2 * defs.CL_DEVICE_TYPE_CUSTOM && bits !== defs.CL_DEVICE_TYPE_ALL)) {
    throw new CLError(defs.CL_INVALID_DEVICE_TYPE, `${mask} is no mask of CL_DEVICE_TYPE_* bits`)
  }
  return attempt(() => platform.devices).filter(
    (device, index) => bits & (TYPE_BITS[device.type] | (index === 0 ? defs.CL_DEVICE_TYPE_DEFAULT : 0)),
  )
}

const PLATFORM_PROPERTIES = {
  /** The platform's name. */
  name: text(defs.CL_PLATFORM_NAME),
  /** Who made it. */
  vendor: text(defs.CL_PLATFORM_VENDOR),
  /** `FULL_PROFILE` or `EMBEDDED_PROFILE`. */
  profile: text(defs.CL_PLATFORM_PROFILE),
  /** The platform's extensions, with spaces between. */
  extensions: text(defs.CL_PLATFORM_EXTENSIONS),
  /** The platform's OpenCL version, as text. */
  clVersion: text(defs.CL_PLATFORM_VERSION),
}

/** An OpenCL driver. */
export class CLPlatform extends withInfo(CLWrapper, 'clGetPlatformInfo', PLATFORM_PROPERTIES) {
  /** A new wrapper for a platform's handle. Releasing it does nothing. */
  constructor(cl: CL, handle: Buffer) {
    super(cl, handle, null)
  }

  /** The platform's devices of the `CL_DEVICE_TYPE_*` bits in `mask`, without those that are older than the host. */
  getDevices(mask: number): CLDevice[] {
    return devicesOfType(resolve(this, PlatformResource, 'platform').native, mask)
      .filter((device) => languageVersion(device) >= this.version)
      .map((device) => wrapDevice(this.cl, device, this))
  }

  /** The platform's devices of any type. */
  allDevices(): CLDevice[] {
    return this.getDevices(defs.CL_DEVICE_TYPE_ALL)
  }

  /** The platform's CPUs. */
  cpuDevices(): CLDevice[] {
    return this.getDevices(defs.CL_DEVICE_TYPE_CPU)
  }

  /** The platform's GPUs. */
  gpuDevices(): CLDevice[] {
    return this.getDevices(defs.CL_DEVICE_TYPE_GPU)
  }

  /** The platform's accelerators. */
  accelDevices(): CLDevice[] {
    return this.getDevices(defs.CL_DEVICE_TYPE_ACCELERATOR)
  }
}
