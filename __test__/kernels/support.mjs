// What the tests of JavaScript kernels share. Their oracle is the function itself, called in a plain loop.

import assert from 'node:assert/strict'
import { CLContext } from 'opencl-napi'
import { createKernel } from 'opencl-napi/kernel'
import { context, device, isOnHost } from '../support/index.mjs'

export const kernelOf = (fn, options) => createKernel(fn, { context, ...options })

/**
 * A context on the tests' device that shows other properties of it, such as `{ doubleFpConfig: [] }`. The driver is the
 * real one, and only what is generated for it changes. The host has no other poses.
 */
export function contextPosedWith(properties) {
  if (isOnHost) return undefined
  const posed = new Proxy({}, { get: (_, key) => properties[key] ?? device[key] })
  return Object.defineProperty(new CLContext(device), 'devices', { value: [posed] })
}

/** Runs a function of `t.x` and `t.size.x` on the device and in JavaScript, and compares all of its arrays. */
export async function agrees(fn, count, args, options) {
  const copy = () => args.map((arg) => (ArrayBuffer.isView(arg) ? arg.slice() : arg))
  const [expected, actual] = [copy(), copy()]
  for (let x = 0; x < count; x++) fn({ x, size: { x: count } }, ...expected)
  await kernelOf(fn, options).run(count, ...actual)
  // Through arrays, since a NaN's own bits are not JavaScript's to say.
  const plain = (all) => all.map((arg) => (ArrayBuffer.isView(arg) ? [...arg] : arg))
  assert.deepEqual(plain(actual), plain(expected))
  return actual
}

export const NUMBERS = Int32Array.from({ length: 20 }, (_, k) => ((k * 7919) % 23) - 7)

/** Runs functions of a work-item's position, an array and a size in one kernel, since a build takes long. */
export function allAgree(functions, size) {
  const stores = functions.map((fn, row) => `out[${row} * t.size.x + t.x] = (${fn})(t.x, x, n)`)
  const kernel = new Function('t', 'x', 'n', 'out', stores.join('\n'))
  return agrees(kernel, 8, [NUMBERS, size, new Float64Array(8 * functions.length)])
}

/** The text that the caret of an error points to, up to the end of its line. */
export function pointedAt({ message }) {
  const [line, caret] = message.split('\n  called from')[0].split('\n').slice(-2)
  return line.slice(caret.indexOf('^'))
}
