import assert from 'node:assert/strict'
import { test } from 'node:test'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import fc from 'fast-check'
import { parseDiagnostics } from '../dist/programs/diagnostics.js'
import { pack, unpack } from '../dist/programs/saved.js'
import { struct } from '../index.js'
import { context } from './support/index.mjs'
import { play, sequences } from './support/model.mjs'

setFlagsFromString('--expose-gc')
globalThis.gc = runInNewContext('gc')
const runs = (numRuns) => ({ seed: 20_261_225, numRuns })

test('random calls agree with a model of what buffers hold', () =>
  fc.assert(
    fc.asyncProperty(sequences, (steps) => play(context, steps)),
    runs(150),
  ))

test('diagnostics are read in both forms, among any other lines', () => {
  const diagnostic = fc.record(
    {
      file: fc.constantFrom('a.cl', 'C:\\my kernels\\é.cl', '<source>', '/a:b/c (1).h'),
      line: fc.nat(),
      column: fc.nat(),
      severity: fc.constantFrom('error', 'warning', 'note'),
      message: fc.stringMatching(/^[a-z][a-z' :;]*$/),
    },
    { noNullPrototype: true },
  )
  const property = fc.property(diagnostic, fc.boolean(), fc.stringMatching(/^[^:]*$/), (it, isPocl, noise) => {
    const place = `${it.file}:${it.line}:${it.column}`
    const row = isPocl ? `${it.severity}: ${place}: ${it.message}` : `${place}: ${it.severity}: ${it.message}`
    assert.deepEqual(parseDiagnostics(`${noise}\n${row}\r\n${noise}`), [it])
  })
  fc.assert(property, runs(500))
})

test('a type name is a type of OpenCL C, or is refused', () => {
  const sizes = { char: 1, uchar: 1, short: 2, uint: 4, ulong: 8, half: 2, double: 8, ufloat: 0, bool: 0, '': 0 }
  const lanes = { '': 1, 2: 2, 3: 4, 16: 16, 1: 0, 5: 0, '04': 0 }
  const bounds = { '': 1, '[3]': 3, '[2][5]': 10, '[0]': 0, '[': 0, '*': 0 }
  const pick = (table) => fc.constantFrom(...Object.entries(table))
  const property = fc.property(pick(sizes), pick(lanes), pick(bounds), (...parts) => {
    const [name, size] = parts.reduce(([text, product], [more, factor]) => [text + more, product * factor])
    if (size) assert.equal(struct({ field: name }).size, size)
    else assert.throws(() => struct({ field: name }), /struct\.field/)
  })
  fc.assert(property, runs(500))
})

test('a saved binary comes back whole, and any damage to it is refused', () => {
  const notes = { platform: 'é', device: 'd', signatures: [], log: '' }
  const property = fc.property(
    fc.uint8Array({ minLength: 1 }),
    fc.nat(),
    fc.integer({ min: 1, max: 255 }),
    (binary, place, mask) => {
      const saved = pack(binary, notes)
      assert.deepEqual(unpack(saved), { binary: Buffer.from(binary), notes, version: 2 })
      const at = place % saved.length
      for (const damaged of [
        saved.subarray(0, at),
        saved.subarray(at + 1, at > saved.length - 9 ? 0 : undefined),
        saved.map((byte, index) => (index === at ? byte ^ mask : byte)),
      ]) {
        assert.throws(() => unpack(damaged), { code: 'CL_INVALID_BINARY' })
      }
    },
  )
  fc.assert(property, runs(500))
})

test('a binary saved in format 1 opens', () => {
  const saved =
    'T0NMTkFQSQABAAAANgAAAHsicGxhdGZvcm0iOiJwIiwiZGV2aWNlIjoiZCIsInNpZ25hdHVyZXMiOltdLCJsb2ciOiIifQECA9OdKyaTjCdiGB6ji7OiVNFQm5igdesP4ABUmakNIbGgT0NMTkFQSQA='
  assert.deepEqual(unpack(Buffer.from(saved, 'base64')), {
    binary: Buffer.of(1, 2, 3),
    notes: { platform: 'p', device: 'd', signatures: [], log: '' },
    version: 1,
  })
})
