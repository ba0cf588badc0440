// A device as plain data: all that the choice of kernels and the division of work may depend on.

import { type CLDevice, CLError } from '../../index'
import { writerOf } from '../compiler/host/functions'
import { HOST_TARGET, type Target, targetOf } from '../compiler/target'

export interface Profile extends Target {
  readonly name: string
  /** Whether a work-item loops over a long run of elements, as suits a CPU. Such kernels need no work-groups. */
  readonly isSerial: boolean
  /** Whether kernels may use NVIDIA's PTX, by which the 32 work-items of a warp exchange values. */
  readonly hasWarps: boolean
  /** Whether kernels may use the PTX for tensor cores and for copies that bypass registers. */
  readonly hasTensorCores: boolean
  /** Whether the tensor cores multiply doubles quickly. Hopper's do, and those of consumer cards do not. */
  readonly hasDoubleTensorCores: boolean
  /** Whether a work-item may have large private arrays. On a GPU, each of its many thousand threads would get them. */
  readonly hasLargeStack: boolean
  readonly hasFma: boolean
  /** Whether `atom_add` takes 64-bit integers. */
  readonly hasLongAtomics: boolean
  readonly localBytes: number
  readonly computeUnits: number
  /** The most elements that one work-item may loop over. */
  readonly longestLoop: number
  /** The bytes that arrays may have in all. */
  readonly memoryBytes: number
  /** Whether the device's memory is the host's. */
  readonly sharesHostMemory: boolean
  /** The name of the tile that every tiled product must use, so that tests can reach each one. */
  readonly tile?: string
  /** How many times more effort all work is taken to need, so that tests can have short work run in pieces. */
  readonly slowness?: number
}

/** The work-items in a group, unless the device is serial. */
export const GROUP = 256

const LONE_ITEMS_PER_UNIT = 8
const LEAST_LOCAL_BYTES = 32 * 1024
/** Mesa's llvmpipe silently ends a work-item's loops after 65,535 iterations in all, so its runs stay well below that. */
const LLVMPIPE_RUN = 4096

/** The host computes as a CPU device with one thread would. Its memory has no limit that could be asked for. */
export const HOST_PROFILE: Profile = {
  ...HOST_TARGET,
  name: 'the host',
  isSerial: true,
  hasWarps: false,
  hasTensorCores: false,
  hasDoubleTensorCores: false,
  hasLargeStack: true,
  hasFma: false,
  hasLongAtomics: false,
  localBytes: 0,
  computeUnits: 1,
  longestLoop: Infinity,
  memoryBytes: Infinity,
  sharesHostMemory: true,
}

const known = new Map<string, Profile>()

/** Devices that are alike get the same object, so that it can be a key. `facts` replace the device's own. */
export function profileOf(device: CLDevice, facts?: Partial<Profile>): Profile {
  const target = targetOf([device])
  const lacksGroups =
    Math.min(device.maxWorkGroupSize, device.maxWorkItemSizes[0] ?? 1) < GROUP ||
    device.localMemSize < LEAST_LOCAL_BYTES
  const capability = /NVIDIA/.test(device.platform.name) ? (device.computeCapabilityMajorNv ?? 0) : 0
  const profile = {
    ...target,
    name: device.productName,
    isSerial: lacksGroups || (device.type === 'cpu' && device.localMemType !== 'local'),
    hasWarps: capability >= 7,
    hasTensorCores: capability >= 8,
    hasDoubleTensorCores: capability === 9,
    hasLargeStack: device.type === 'cpu' && !target.limitsLoops,
    hasFma: device.singleFpConfig.includes('fma'),
    hasLongAtomics: device.extensions.includes('cl_khr_int64_base_atomics'),
    localBytes: device.localMemSize,
    computeUnits: device.maxComputeUnits,
    longestLoop: target.limitsLoops ? LLVMPIPE_RUN : Infinity,
    memoryBytes: device.globalMemSize,
    sharesHostMemory: device.hostUnifiedMemory === true,
    ...facts,
  }
  const key = JSON.stringify(profile)
  if (!known.has(key)) known.set(key, profile)
  return known.get(key) as Profile
}

/** Whether the driver may allow a kernel only smaller groups than the device's. NVIDIA's never does, and serial kernels have none. */
export const mayRefuseGroups = ({ isSerial, hasWarps }: Profile): boolean => !isSerial && !hasWarps

/** The same device for kernels of lone work-items, of which a GPU's compute unit runs many at once. */
export function withoutGroups(profile: Profile): Profile {
  return { ...profile, isSerial: true, computeUnits: LONE_ITEMS_PER_UNIT * profile.computeUnits, tile: undefined }
}

/** Whether sums of floats are kept in doubles, as on a CPU. Other devices keep them in pairs of floats. */
export const addsInDoubles = ({ isSerial, hasDouble }: Profile): boolean => isSerial && hasDouble

/** Refuses work that doubles in software cannot do. */
export function checkDouble(profile: Profile, method: string, isNeeded: boolean): void {
  if (profile.hasDouble || !isNeeded) return
  const reason = `${method} needs double precision, which ${profile.name} lacks`
  throw new CLError(`${reason}; use a Float32Array, or astype(Float32Array)`, 'ERR_CL_UNSUPPORTED')
}

/** Refuses an expression that calls a function of OpenCL C which the host lacks. */
export function checkFunctions({ isHost }: Profile, method: string, names: readonly string[]): void {
  const missing = isHost ? names.find((name) => !writerOf(name)) : undefined
  if (missing === undefined) return
  const reason = `${method}: this array lives on the host, where an expression has only arithmetic and the common math functions`
  throw new CLError(`${reason}, and not ${missing}; pass a JavaScript function instead`, 'ERR_CL_UNSUPPORTED')
}
