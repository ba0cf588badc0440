// The addon, set up with the functions that it calls back.

import { types } from 'node:util'
import type * as api from '../index'
import { loadBinary } from './binary'
import { makeError, rejecting, type Waiting } from './errors'
import { createEventLoop, notify } from './event-loop'
import { allocate, collectGarbage, isElectron } from './runtime'

/** What goes to a build, once includes and defines are written in. */
export interface BuildRequest {
  text?: string
  binaries?: readonly api.HostData[]
  il?: api.HostData
  specConstants?: [number, api.HostData][]
  builtInKernels?: string | readonly string[]
  programs?: readonly api.CLProgram[]
  flags: string
  compileOnly?: boolean
  signatures?: Signature[]
  wantsSignatures?: boolean
  /** With this, the context keeps the program for `findProgram`. */
  key?: string
}

export interface Signature {
  name: string
  args?: api.KernelParameter[]
}

export interface TraceRecord {
  lanes: { device: string; service: boolean }[]
  spans: { name: string; kind: string; bytes: number; lane: number; queued?: number; start?: number; end?: number }[]
}

type NativeName = Exclude<Extract<keyof typeof api, `CL${string}`>, 'CLError' | 'CLBuildError'>

export interface Addon
  extends Pick<typeof api, NativeName | 'getPlatforms' | 'getDevices' | 'selectDevice' | 'memoryUsage'> {
  setup(exports: Addon, hooks: object): void
  turn(): void
  spin(): void
  drain(): void
  /** A timer that fake timers leave alone. It does not keep the process alive. */
  setAlarm(milliseconds: number, listener: () => void): void
  cacheFolder(): string
  /** The newest OpenCL version, times ten, whose functions the system's library has. */
  libraryVersion(): number
  joinScope(id: number, wrapper?: object): void
  closeScope(id: number): api.CLWrapper[]
  /** Gives `undefined` once `timeout` milliseconds have passed. */
  survey(timeout: number): Promise<api.SystemInfo | undefined>
  launchPacked(packed: Float64Array): boolean
  createContext(target: unknown, options: unknown): api.CLContext
  followNotifications(context: api.CLContext): void
  startTrace(context: api.CLContext): void
  stopTrace(context: api.CLContext): Promise<TraceRecord>
  build(context: api.CLContext, request: BuildRequest): Promise<api.CLProgram>
  buildSync(context: api.CLContext, request: BuildRequest): api.CLProgram
  findProgram(context: api.CLContext, key: string): api.CLProgram | undefined
  binaries(program: api.CLProgram): Promise<Uint8Array[]>
  binariesSync(program: api.CLProgram): Uint8Array[]
  signatures(program: api.CLProgram): Signature[]
}

export const STORE = Symbol('store')
const TO_BUFFER = Symbol.for('opencl-napi.buffer')

/** The hidden object where a wrapper keeps its links and cached facts. What is in it stays alive. */
export function storeOf<T extends object = Record<string, unknown>>(wrapper: object): T {
  return (wrapper as { [STORE]: T })[STORE]
}

/** Lets an object that is no wrapper keep others out of a scope's release. */
export function attachStore(object: object, store: object): void {
  Object.defineProperty(object, STORE, { value: store })
}

/** Adds methods as a class would: not enumerable. */
export function defineMethods<T extends object>(prototype: T, methods: object & ThisType<T>): void {
  for (const name of Reflect.ownKeys(methods)) {
    Object.defineProperty(prototype, name, { ...Object.getOwnPropertyDescriptor(methods, name), enumerable: false })
  }
}

export const addon = loadBinary() as Addon

export const CLWrapper = class CLWrapper {
  constructor() {
    throw new TypeError('CLWrapper is abstract: objects come from a CLContext, getPlatforms() or getDevices()')
  }
} as unknown as typeof api.CLWrapper

/** The modules that own a feature add its hooks. */
export const hooks = {
  store: STORE,
  realm: globalThis,
  isElectron,
  allocate,
  collectGarbage,
  makeError,
  notify,
  ...createEventLoop(addon),
  makeAsync(prototype: Record<string, Waiting>, name: string): void {
    defineMethods(prototype, { [name]: rejecting(name, prototype[name] as Waiting) })
  },
  dictionary: (): object => Object.create(null),
  preferredDevice: (): string | undefined => process.env.OPENCL_DEVICE,
  viewShared: (value: unknown): Uint8Array | undefined =>
    types.isSharedArrayBuffer(value) ? new Uint8Array(value) : undefined,
  toBuffer(value: { [TO_BUFFER]?: (use: string) => unknown }, use: string): unknown {
    return typeof value[TO_BUFFER] === 'function' ? value[TO_BUFFER](use) : undefined
  },
}

addon.CLWrapper = CLWrapper
addon.setup(addon, hooks)
