// Random sequences of calls, checked against a plain model of what each buffer and array holds, and of which waits
// have to report a failure.

import assert from 'node:assert/strict'
import fc from 'fast-check'
import { DeviceArray } from '../../dist/array/index.js'
import * as cl from '../../index.js'
import { svmCapabilities } from './index.mjs'
import { HOSTILE, MISUSES } from './misuses.mjs'

const SOURCE = 'kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }'
/** The same kernel, in other ways. */
const BUILDS = [
  (context) => context.buildProgram(SOURCE),
  (context) => context.buildProgramSync(['#include "h"'], { headers: { h: SOURCE } }),
  (context) => context.buildProgram(`typedef int whole; ${SOURCE.replaceAll('int ', 'whole ')}`),
  async (context) => context.buildProgram({ binaries: (await context.buildProgram(SOURCE)).getBinaries() }),
]
const FAILED = { status: -14 }
const KINDS =
  `create write fill copy add run read readSync map view release gate open fail collect yield hostile hostile
  failUnheard otherQueue build subDevice upload download`.split(/\s+/)
const MISUSE = [TypeError, RangeError, cl.CLError]

const small = fc.nat(40)
const length = fc.oneof(
  { weight: 12, arbitrary: fc.integer({ min: 1, max: 40 }) },
  fc.constantFrom(4097, 16_385, 65_537),
)
const step = fc.record({
  kind: fc.constantFrom(...KINDS),
  a: small,
  b: small,
  offset: small,
  length,
  value: fc.integer({ min: -1000, max: 1000 }),
})
export const sequences = fc.array(step, { minLength: 20, maxLength: 80, size: 'max' })

/** Plays one sequence, and throws where the package and the model disagree. */
export async function play(context, steps) {
  let { add } = (await context.buildProgram(SOURCE)).kernels
  const [entries, arrays, checks] = [[], [], []]
  /** Whether a command has failed with nobody waiting, so that the next wait has to reject and do nothing. */
  let isUnheard = false
  /** While the queue is behind a gate: that gate, and the contents that its failure would leave. */
  let closed
  const expect = (promise, check) => {
    const fate = closed ?? {}
    const settled = promise.then(
      (result) => assert.ok(!fate.failed, 'a command behind a failed gate succeeded') ?? check?.(result),
      (error) => assert.ok(fate.failed && error.status === -14, error.stack),
    )
    checks.push(
      settled.then(
        () => undefined,
        (error) => error,
      ),
    )
  }
  const create = (size, value) => {
    const model = new Int32Array(size).fill(value % 2 ? value : 0)
    const method = value % 5 === 0 && svmCapabilities.length > 0 ? 'createSvmBuffer' : 'createBuffer'
    const entry = { buffer: value % 2 ? context[method](model) : context[method](Int32Array, size), model }
    closed?.saved.set(entry, model.slice())
    entries.push(entry)
  }
  const failGate = (byRelease) => {
    closed.failed = true
    if (byRelease) closed.gate.release()
    else closed.gate.fail()
    for (const [entry, contents] of closed.saved) entry.model.set(contents)
    closed = undefined
  }

  for (const { kind, a, b, value, ...asked } of steps) {
    if (entries.length === 0 || kind === 'create') create(asked.length, value)
    const [{ buffer, model }, other] = [entries[a % entries.length], entries[b % entries.length]]
    const offset = asked.offset % model.length
    const length = Math.min(asked.length, model.length - offset)
    const part = model.subarray(offset, offset + length)
    const count = Math.min(length, 40)
    const snapshot = (data) =>
      (
        (copy) => (result) =>
          assert.deepEqual(result, copy)
      )(data.slice())
    const actions = {
      write() {
        const data = part.map((_, index) => value + index)
        part.set(data)
        expect(buffer.write(data, { offset }))
        data.fill(0)
      },
      fill: () => buffer.fill(value, { offset, length }) ?? part.fill(value),
      view: () => buffer.as(Uint8Array).fill(1, { offset: offset * 4, length: 4 }) ?? part.fill(0x01010101, 0, 1),
      copy() {
        if (other.buffer.typeKey !== buffer.typeKey) return
        const size = other.buffer === buffer ? 0 : Math.min(length, other.model.length)
        buffer.copyTo(other.buffer, { offset, length: size })
        other.model.set(part.subarray(0, size))
      },
      add() {
        add.launch({ global: count, offset }, buffer, value)
        for (let index = 0; index < count; index++) part[index] += value
      },
      run() {
        const data = part.slice(0, count)
        const check = snapshot(data.map((it) => it + value))
        expect(
          add.run(count, data, value).then(() => data),
          check,
        )
      },
      read: () => expect(buffer.read({ offset, length }), snapshot(part)),
      readSync() {
        if (closed) assert.throws(() => buffer.readSync(), { code: 'CL_INVALID_OPERATION' })
        else assert.deepEqual(buffer.readSync(), model)
      },
      async map() {
        if (closed) return
        const mapping = await buffer.map({ offset, length })
        assert.deepEqual(mapping.data, part)
        mapping.data[0] = part[0] = value
        expect(mapping.unmap())
      },
      release() {
        entries.splice(a % entries.length, 1)
        // Otherwise it is left to the collector.
        if (value % 2) return
        buffer.release()
        assert.throws(() => buffer.fill(0), { code: 'ERR_CL_RELEASED' })
      },
      async gate() {
        if (closed) return
        await context.queue.finish()
        closed = {
          gate: context.createUserEvent(),
          saved: new Map(entries.map((entry) => [entry, entry.model.slice()])),
        }
        context.queue.barrier({ waitFor: closed.gate })
      },
      open() {
        closed?.gate.complete()
        closed = undefined
      },
      fail() {
        if (!closed) return
        // The last to fail is waited for, so no failure is left for a later call to report.
        expect(context.queue.finish())
        failGate(value % 2)
        context.queue.flush()
      },
      failUnheard() {
        if (!closed) return
        buffer.fill(value)
        failGate(false)
        isUnheard = true
      },
      async otherQueue() {
        if (closed) return
        const queue = context.createQueue()
        const reading = () => buffer.read({ queue, waitFor: context.queue.marker() })
        if (isUnheard) await assert.rejects(reading, FAILED)
        assert.deepEqual(await reading(), model)
        if (value % 2) queue.release()
      },
      async build() {
        if (value % 8 !== 0) return
        await assert.rejects(context.buildProgram(SOURCE, { defines: { 'A B': 1 } }), TypeError)
        const program = await BUILDS[b % BUILDS.length](context)
        add.program.release()
        add = program.kernels.add
      },
      async subDevice() {
        if (value % 64 !== 0 || !context.device.partitionProperties.includes('equally')) return
        const parts = context.device.createSubDevices({ equally: 1 })
        const [own, data] = [new cl.CLContext(parts[b % parts.length]), part.slice(0, count)]
        const running = (await own.buildProgram(SOURCE)).kernels.add.run(count, data, value)
        for (const object of a % 2 ? [own, ...parts] : parts) object.release()
        await running
        assert.deepEqual(
          data,
          part.slice(0, count).map((it) => it + value),
        )
      },
      upload() {
        const data = part.slice(0, count)
        const array = DeviceArray.from(context, data).add(value)
        arrays.push({ array, expected: data.map((it) => it + value), fate: closed })
      },
      async download() {
        if (closed || arrays.length === 0) return
        const [{ array, expected, fate }] = arrays.splice(a % arrays.length, 1)
        if (fate?.failed || isUnheard) await assert.rejects(array.toArray(), FAILED)
        else assert.deepEqual(await array.toArray(), expected)
        isUnheard = false
        if (value % 2) array.release()
      },
      collect: () => value % 8 === 0 && globalThis.gc?.(),
      yield: () => new Promise(setImmediate),
      async hostile() {
        const [misuse, bad] = [MISUSES[(a + offset) % MISUSES.length], HOSTILE[b % HOSTILE.length]]
        const attempt = async () => misuse({ buffer, add, context }, bad())
        await assert.rejects(attempt, (error) => MISUSE.some((type) => error instanceof type), `${misuse} with ${bad}`)
      },
    }
    const reports = {
      write: () => buffer.write(new Int32Array(length), { offset }),
      run: () => add.run(count, buffer, value),
      read: () => buffer.read(),
      readSync: async () => buffer.readSync(),
      map: () => buffer.map(),
      gate: () => context.queue.finish(),
      hostile: () => buffer.fill(0, { length: 0, event: true }).wait(),
    }
    if (isUnheard && kind in reports) {
      await assert.rejects(reports[kind], FAILED)
      isUnheard = false
      continue
    }
    const waiting = actions[kind]?.()
    if (waiting instanceof Promise) await waiting
  }
  closed?.gate.complete()
  if (isUnheard) await assert.rejects(context.queue.finish(), FAILED)
  for (const { buffer, model } of entries) assert.deepEqual(await buffer.read(), model)
  for (const error of await Promise.all(checks)) assert.ifError(error)
}
