// Each of these ends the process if it reaches a driver, or Node-API, unchecked.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { faultEnv, needsFaults } from '../support/fault.mjs'
import { driver, inChild } from '../support/index.mjs'

const SOURCE = `kernel void k(global int *x, local int *scratch, long n) { if (n > 0) x[0] = scratch[0] = n; }
  kernel void picture(read_only image2d_t image) {}`

/** Each is given `{ cl, context, k, picture, buffer }`, and must throw or reject with a matching message. */
const REFUSED = {
  'flags that end in -D': [({ context }) => context.buildProgram('', { flags: '-D' }), /must not end/],
  'a NUL in source, flags or a name': [({ context }) => context.buildProgram('', { flags: '-w\0' }), /NUL/],
  'eight bytes for a pointer': [({ cl, k }) => k.launch(1, 8n, cl.local(4), 1), /needs a buffer/],
  'a buffer for an image': [({ picture, buffer }) => picture.launch(1, buffer), /needs an image/],
  'a buffer for a long': [({ cl, k, buffer }) => k.launch(1, buffer, cl.local(4), buffer), /needs a number/],
  'too much local memory': [({ cl, k, buffer }) => k.launch(1, buffer, cl.local(2 ** 40), 1), /local memory/],
  '2^33 work-groups': [
    ({ cl, k, buffer }) => k.launch({ global: [2 ** 17, 2 ** 16], local: [1, 1] }, buffer, cl.local(4), 0),
    /work-groups/,
  ],
  'a local size of 0': [
    ({ cl, k, buffer }) => k.launch({ global: 1, local: 0 }, buffer, cl.local(4), 0),
    /local must have/,
  ],
  'a terabyte': [({ context }) => context.createBuffer(Float64Array, 2 ** 52), /maxMemAllocSize/],
  'an offset that would wrap': [({ buffer }) => buffer.read({ offset: 2 ** 53 - 1, length: 2 }), /past the end/],
  'a pitch that would wrap': [
    ({ buffer }) => buffer.readRect([1, 2 ** 40], { rowPitch: 2 ** 52 }),
    /pitch|region ends/,
  ],
  'a host array too large to make': [
    ({ buffer }) => buffer.readRect([1, 2], { hostRowPitch: 2 ** 50 }),
    /length|allocation/i,
  ],
  'a list of 2^32 - 1 events': [({ buffer }) => buffer.read({ waitFor: new Array(2 ** 32 - 1) }), /at most 65536/],
  'a list of 2^32 - 1 sources': [({ context }) => context.buildProgram(new Array(2 ** 32 - 1)), /at most 65536/],
  'an image with mip levels': [
    ({ context }) => context.createImage({ width: 4, height: 4, mipLevels: 2 }),
    /unknown option/,
  ],
  "the query for a program's binaries": [({ k }) => k.program.getInfo(0x1166), /getBinaries/],
  'a link of programs that were not compiled for it': [
    ({ context, k }) => context.linkProgram([k.program]),
    /compileProgram/,
  ],
  'a truncated saved binary': [
    ({ context, k }) => context.buildProgram({ binaries: [k.program.getBinaries()[0].slice(0, 500)] }),
    /damaged/,
  ],
  'a getter that shrinks the data': [
    ({ buffer }) => {
      const data = new ArrayBuffer(16, { maxByteLength: 16 })
      return buffer.write(new Uint8Array(data), {
        get waitFor() {
          return data.resize(0)
        },
      })
    },
    /has 0 bytes/,
  ],
  'a getter that transfers the data': [
    ({ context }) => {
      const data = new Uint8Array(1 << 22)
      return context.createBuffer(data, {
        get zero() {
          return !structuredClone(data, { transfer: [data.buffer] })
        },
      })
    },
    /detached/,
  ],
  'a getter that releases the context': [
    ({ context }) =>
      context.createImage({
        width: 1,
        get height() {
          return context.release() ?? 1
        },
      }),
    /released/,
  ],
  'a getter that throws': [
    ({ buffer }) =>
      buffer.read({
        get offset() {
          throw new Error('mine')
        },
      }),
    /^mine$/,
  ],
  'a bound buffer that was released': [
    ({ cl, k, buffer }) => {
      for (const [index, value] of [buffer, cl.local(4), 1].entries()) k.setArg(index, value)
      buffer.release()
      return k.run(1)
    },
    /released/,
  ],
}

const PREPARE = `const context = new cl.CLContext(), buffer = context.createBuffer(16)
  const { k, picture } = (await context.buildProgram(${JSON.stringify(SOURCE)}, { cache: false })).kernels`

for (const [title, [misuse, expected]] of Object.entries(REFUSED)) {
  test(`${title} is refused`, async () => {
    const work = `async (cl) => { ${PREPARE}
      try { await (${misuse})({ cl, context, k, picture, buffer }); return 'accepted' } catch (error) { return error.message } }`
    assert.match(await inChild(work), expected)
  })
}

// Oclgrind has a signature for every kernel, and does not survive the probe that stands in for one.
const unsigned = driver === 'oclgrind' ? { skip: 'Oclgrind always gives signatures' } : needsFaults

test('without a signature, a value is never taken for an array, nor on PoCL for a pointer', unsigned, async () => {
  const result = await inChild(
    `async (cl) => { ${PREPARE}
      const [scratch, n] = [cl.local(4), BigInt64Array.of(5n)]
      if (${driver === 'pocl'}) assert.throws(() => k.launch(1, n, scratch, n), /needs a buffer/)
      await k.run(1, buffer, scratch, n).catch((error) => assert.match(error.message, /could be a value or an array/))
      assert.throws(() => k.launch(1, buffer, scratch, 5), /Array.of/)
      k.launch(1, buffer, scratch, BigInt64Array.of(6n))
      return [k.args ?? 'none', buffer.readSync()[0]] }`,
    { env: faultEnv({ quirks: ['no-signatures'] }) },
  )
  assert.deepEqual(result, ['none', 6])
})

test('everything may be released while its commands are in flight or held', async () => {
  const result = await inChild(`async (cl) => { ${PREPARE}
    const [queue, gate] = [context.createQueue(), context.createUserEvent()]
    k.launch({ global: 1, queue }, buffer, cl.local(4), 1)
    const event = k.launch({ global: 1, queue, waitFor: gate, event: true }, buffer, cl.local(4), 2)
    const read = buffer.read({ queue })
    for (const object of [event, k, k.program, buffer, queue, buffer]) object.release()
    gate.complete()
    context.release()
    return (await read)[0] }`)
  assert.equal(result, 2)
})

const tellsLocal =
  driver === 'nvidia'
    ? { skip: "NVIDIA's driver takes a size for a buffer, and the kernel would use address 0" }
    : unsigned

test('without a signature, local memory is never taken for a buffer', tellsLocal, async () => {
  const message = await inChild(
    `async (cl) => { ${PREPARE}
      const raw = await context.buildProgram({ binaries: k.program.getBinaries({ raw: true }) })
      return raw.kernels.k.run(1, cl.local(8), cl.local(4), BigInt64Array.of(1n)).catch((error) => error.message) }`,
    { env: faultEnv({ quirks: ['no-signatures'] }) },
  )
  assert.match(message, /argument 0 needs a buffer/)
})
