// CLContext.

import * as core from '../../index'
import { CL } from './cl'
import { defs } from './defs'
import { CLDevice, devicesOfType, nativeDevice, wrapDevice } from './device'
import { CLError, create, misuse } from './errors'
import { supportedFormats } from './formats'
import { CLPlatform } from './host'
import { CLProgram } from './program'
import { NativeResource, PlatformResource } from './resource'
import { encode, type HostPointer, type ImageFormatFields } from './values'
import { CLWrapper, number, type OrHandle, resolve, share, withInfo } from './wrapper'

export class ContextResource extends NativeResource<core.CLContext> {
  readonly kind = 'context'
  readonly #properties: unknown[]

  constructor(devices: core.CLDevice[], properties: unknown[]) {
    super(create(() => new core.CLContext(devices), defs.CL_INVALID_DEVICE))
    this.#properties = properties
  }

  override info(code: number): Uint8Array {
    return code === defs.CL_CONTEXT_PROPERTIES ? encode('size_t', ...this.#properties) : super.info(code)
  }
}

function ofPlatform(wrapper: CLPlatform, type: number, properties: readonly number[]): ContextResource {
  if (!Array.isArray(properties)) throw misuse('properties', 'an array of keys and values', properties)
  // That key only matters to sharing with graphics APIs, so without sharing it needs no action.
  const isKnown = (item: number, index: number): boolean => index % 2 > 0 || item === defs.CL_CONTEXT_INTEROP_USER_SYNC
  if (properties.length % 2 > 0 || !properties.every(isKnown)) {
    throw new CLError(defs.CL_INVALID_PROPERTY, 'the only key is CL_CONTEXT_INTEROP_USER_SYNC, and it needs a value')
  }
  const platform = resolve(wrapper, PlatformResource, 'platform').native
  const devices = devicesOfType(platform, type)
  if (devices.length === 0) throw new CLError(defs.CL_DEVICE_NOT_FOUND, `${platform} has no device of that type`)
  return new ContextResource(devices, [defs.CL_CONTEXT_PLATFORM, platform.handle, ...properties, 0])
}

function open(target: unknown, second: unknown, properties?: readonly number[] | null): [CL, ContextResource] {
  if (target instanceof CL) return [target, resolve(second, ContextResource, 'handle')]
  if (target instanceof CLPlatform) {
    return [target.cl, ofPlatform(target, (second as number) || defs.CL_DEVICE_TYPE_ALL, properties ?? [])]
  }
  const devices: unknown[] = [target].flat()
  const [first] = devices
  if (!(first instanceof CLDevice)) throw misuse("a context's target", 'a CLPlatform, or one or more CLDevices', target)
  return [first.cl, new ContextResource(devices.map(nativeDevice), [])]
}

const PROPERTIES = {
  /** How many devices it has. */
  numDevices: number('uint', defs.CL_CONTEXT_NUM_DEVICES),
  /** Its keys and values with their final 0; `null` if it was made from devices. */
  contextProperties: (it: CLWrapper): number[] | null => it._getArrayInfo('size_t', defs.CL_CONTEXT_PROPERTIES),
}

/** Devices that share memory and programs. What was made from it stays usable after its release. */
export class CLContext extends withInfo(CLWrapper, 'clGetContextInfo', PROPERTIES) {
  /** A context of one or more devices. */
  constructor(devices: CLDevice | readonly CLDevice[])
  /** A context of a platform's devices of a type, by default all. */
  constructor(platform: CLPlatform, deviceType?: number, properties?: readonly number[] | null)
  /** A new wrapper for a context's handle. */
  constructor(cl: CL, handle: Buffer)
  constructor(target: unknown, second?: unknown, properties?: readonly number[] | null) {
    super(...share(...open(target, second, properties)))
  }

  /** A new wrapper for each of its devices. */
  get devices(): CLDevice[] {
    return contextOf(this).native.devices.map((device) => wrapDevice(this.cl, device))
  }

  /** A program of source, or of a binary for each of the given devices. */
  createProgram(
    source: string | HostPointer | readonly HostPointer[],
    devices?: OrHandle<CLDevice> | readonly OrHandle<CLDevice>[],
  ): CLProgram {
    return new CLProgram(this, source, devices)
  }

  /** The image formats for these `CL_MEM_*` flags and this `CL_MEM_OBJECT_*` type. */
  getSupportedImageFormats(flags: number, type: number): ImageFormatFields[] {
    return supportedFormats(contextOf(this).native, flags, type)
  }
}

/** A handle will not do here: what is made from a context needs its `cl`. */
export function contextOf(context: unknown): ContextResource {
  if (!(context instanceof CLContext)) throw misuse('context', 'a CLContext', context)
  return resolve(context, ContextResource, 'context')
}
