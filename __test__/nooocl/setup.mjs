// A NOOOCL host, device and context on the device that the other tests use.

import assert from 'node:assert/strict'
import { CLBuffer, CLCommandQueue, CLContext, CLError, CLHost } from 'opencl-napi/nooocl'
import { device as coreDevice } from '../support/index.mjs'

export const host = CLHost.createV11()
export const { defs, imports, types } = host.cl

export function deviceOf(ofHost) {
  const devices = ofHost.getPlatforms().flatMap((platform) => platform.allDevices())
  return devices.find((it) => it.name === coreDevice.name && it.platform.name === coreDevice.platform.name)
}

export const device = deviceOf(host)
export const context = new CLContext(device)
export const newQueue = (...flags) => new CLCommandQueue(context, device, ...flags)
export const queue = newQueue().waitable()

/** Bytes that count up from `first`. */
export const bytes = (length, first = 0) => Buffer.from(Array.from({ length }, (_, index) => first + index))

export const upload = (data) => new CLBuffer(context, defs.CL_MEM_COPY_HOST_PTR, data.length, data)

export async function download(buffer, from = queue) {
  const data = Buffer.alloc(buffer.size)
  await from.waitable().enqueueReadBuffer(buffer, 0, data.length, data).promise
  return data
}

export async function kernelOf(source) {
  const program = context.createProgram(source)
  await program.build()
  return program.createAllKernels()[0]
}

/** For `assert.throws`: a CLError with the status of this name. */
export const status = (name) => (error) => {
  assert.ok(error instanceof CLError, error)
  assert.equal(error.code, defs[name], error.message)
  return true
}
