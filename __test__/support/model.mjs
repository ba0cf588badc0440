// Random sequences of calls, checked against a plain model of what each buffer holds.

import assert from 'node:assert/strict'
import fc from 'fast-check'
import * as cl from '../../index.js'

const SOURCE = 'kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }'
const MISUSE = [TypeError, RangeError, cl.CLError]

const small = fc.nat(40)
const length = fc.oneof(
  { weight: 12, arbitrary: fc.integer({ min: 1, max: 40 }) },
  fc.constantFrom(4097, 16_385, 65_537),
)
const step = fc.record({
  kind: fc.constantFrom(
    ...'create write fill copy add run read readSync map view release gate open fail collect yield hostile hostile'.split(
      ' ',
    ),
  ),
  a: small,
  b: small,
  offset: small,
  length,
  value: fc.integer({ min: -1000, max: 1000 }),
})
export const sequences = fc.array(step, { minLength: 20, maxLength: 80, size: 'max' })

const detached = () => {
  const array = new Int32Array(4)
  structuredClone(array, { transfer: [array.buffer] })
  return array
}
const revoked = () => {
  const { proxy, revoke } = Proxy.revocable({}, {})
  revoke()
  return proxy
}
/** None of these is a valid size, offset, buffer, event, queue or range. */
const HOSTILE = [
  () => -(2 ** 40),
  () => 1.5,
  () => Number.NaN,
  () => 2 ** 53,
  () => Number.POSITIVE_INFINITY,
  () => 2n ** 70n,
  () => 'text',
  () => true,
  () => Symbol(),
  () => () => {},
  () => ({ length: 2 ** 32 }),
  () => new Array(2 ** 32 - 1),
  () => [[], {}],
  () => Object.create(cl.CLBuffer.prototype),
  () => cl.getPlatforms()[0],
  detached,
  revoked,
]
const MISUSES = [
  ({ buffer }, bad) => buffer.read({ offset: bad }),
  ({ buffer }, bad) => buffer.read({ into: bad }),
  ({ buffer }, bad) => buffer.write(bad),
  ({ buffer }, bad) => buffer.fill(1, { length: bad }),
  ({ buffer }, bad) => buffer.fill(1, { waitFor: [bad] }),
  ({ buffer }, bad) => buffer.fill(1, { queue: bad }),
  ({ buffer }, bad) => buffer.fill(bad),
  ({ buffer }, bad) => buffer.copyTo(bad),
  ({ buffer }, bad) => buffer.subBuffer(bad),
  ({ buffer }, bad) => buffer.readRect(bad),
  ({ buffer }, bad) => buffer.map({ length: bad }),
  ({ buffer }, bad) => buffer.as(bad),
  ({ buffer }, bad) => buffer.readSync.call(bad),
  ({ buffer, add }, bad) => add.launch(bad, buffer, 1),
  ({ buffer, add }, bad) => add.run(1, buffer, bad),
  ({ add }, bad) => add.run(1, bad, 1),
  ({ add }, bad) => add.setArg(bad, 1),
  ({ context }, bad) => context.createBuffer(bad),
  ({ context }, bad) => context.createImage({ width: bad }),
  ({ context }, bad) => context.createQueue({ device: bad }),
  ({ context }, bad) => context.allocPinned(Int32Array, bad),
  ({ context }, bad) => context.linkProgram(bad),
  ({ context }, bad) => context.queue.migrate(bad),
]

/** Plays one sequence, and throws where the package and the model disagree. */
export async function play(context, steps) {
  const { add } = (await context.buildProgram(SOURCE)).kernels
  const [entries, checks] = [[], []]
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
    const entry = { buffer: value % 2 ? context.createBuffer(model) : context.createBuffer(Int32Array, size), model }
    closed?.saved.set(entry, model.slice())
    entries.push(entry)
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
        closed.failed = true
        if (value % 2) closed.gate.fail()
        else closed.gate.release()
        context.queue.flush()
        for (const [entry, contents] of closed.saved) entry.model.set(contents)
        closed = undefined
      },
      collect: () => value % 8 === 0 && globalThis.gc?.(),
      yield: () => new Promise(setImmediate),
      async hostile() {
        const [misuse, bad] = [MISUSES[(a + offset) % MISUSES.length], HOSTILE[b % HOSTILE.length]]
        const attempt = async () => misuse({ buffer, add, context }, bad())
        await assert.rejects(attempt, (error) => MISUSE.some((type) => error instanceof type), `${misuse} with ${bad}`)
      },
    }
    const waiting = actions[kind]?.()
    if (waiting instanceof Promise) await waiting
  }
  closed?.gate.complete()
  for (const { buffer, model } of entries) assert.deepEqual(await buffer.read(), model)
  for (const error of await Promise.all(checks)) assert.ifError(error)
}
