// loadAll and saveAll, against NumPy and the safetensors package.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { memoryUsage } from 'opencl-napi'
import { DeviceArray } from 'opencl-napi/array'
import { context, temporaryFolder } from '../support/index.mjs'
import { DRAW, needsNumpy, python } from './python.mjs'

const ARRAYS = `import io, warnings, zipfile, numpy as np, safetensors, safetensors.numpy as st
${DRAW}
rng = np.random.default_rng(1)
shapes = [(), (0, 3), (6,), (2, 3, 4)]
types = "f4 i1 u1 i2 u2 i4 u4 i8 u8 f2 f8 c8".split()
arrays = {it: np.asarray(draw(rng, it, shapes[n % 4])) for n, it in enumerate(types)}
arrays |= {name: rng.random(5) < .5 for name in ["__proto__", "../x", "/é \\\\ 名", " a.npy ", "then", ""]}
arrays["long"] = draw(rng, "i2", 300_007)
`

const inPython = (cwd, script) => execFileSync(python, ['-c', ARRAYS + script], { cwd })

test('files go from Python to us and back with every type, shape and name', needsNumpy, async (t) => {
  const cwd = temporaryFolder(t)
  inPython(
    cwd,
    `np.savez("stored.npz", **arrays)
np.savez_compressed("packed.npz", **{name: it.astype(it.dtype.newbyteorder(">"), order="F") for name, it in arrays.items()})
zipfile.ZIP64_LIMIT = zipfile.ZIP_FILECOUNT_LIMIT = 1
np.savez("zip64.npz", **arrays)
st.save_file(arrays, "weights.safetensors", {"note": "café"})`,
  )
  for (const file of ['stored.npz', 'packed.npz', 'zip64.npz', 'weights.safetensors']) {
    const arrays = await DeviceArray.loadAll(
      context,
      file === 'zip64.npz' ? readFileSync(join(cwd, file)) : join(cwd, file),
    )
    assert.deepEqual(arrays.__metadata__, file.endsWith('npz') ? undefined : { note: 'café' })
    await DeviceArray.saveAll(join(cwd, `é ${file}.NPZ`), arrays, { compress: file === 'packed.npz' })
    await DeviceArray.saveAll(join(cwd, `é ${file}.safetensors`), arrays, { metadata: { from: file } })
  }
  const checked = inPython(
    cwd,
    `for file in ["stored.npz", "packed.npz", "zip64.npz", "weights.safetensors"]:
  assert safetensors.safe_open(f"é {file}.safetensors", "np").metadata() == {"from": file}
  assert {it.compress_type for it in zipfile.ZipFile(f"é {file}.NPZ").infolist()} == {8 if file == "packed.npz" else 0}
  for found in [np.load(f"é {file}.NPZ"), st.load_file(f"é {file}.safetensors")]:
    assert set(found) == set(arrays), list(found)
    for name, it in arrays.items():
      assert (found[name].dtype, found[name].shape, found[name].tobytes()) == (it.dtype, it.shape, it.tobytes()), name
    print(end=".")`,
  )
  assert.equal(String(checked), '........')
})

function safetensors(header, data = Buffer.alloc(8)) {
  const text = Buffer.from(typeof header === 'string' ? header : JSON.stringify(header))
  return Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(text.length)).buffer), text, data])
}
const tensor = (dtype, shape, ...offsets) => ({ dtype, shape, data_offsets: offsets })

test('bfloat16 becomes floats, and any byte but 0 is true', async () => {
  const length = 2 ** 21 + 3
  const halves = Uint16Array.from({ length }, (_, at) => at % 0x7f80)
  const header = { a: tensor('BF16', [length], 0, 2 * length), b: tensor('BOOL', [2], 2 * length, 2 * length + 2) }
  const { a, b } = await DeviceArray.loadAll(
    context,
    safetensors(header, Buffer.concat([Buffer.from(halves.buffer), Buffer.of(0, 9)])),
  )
  assert.equal(a.arrayType, Float32Array)
  assert.ok(
    Buffer.from((await a.toArray()).buffer).equals(Buffer.from(Uint32Array.from(halves, (it) => it << 16).buffer)),
  )
  assert.deepEqual(await b.toNested(), [0, 1])
})

test('a damaged .safetensors file is refused with the cause', async () => {
  const floats = tensor('F32', [2], 0, 8)
  for (const [bytes, message] of [
    [Buffer.alloc(0), /neither a \.npz nor a \.safetensors file/],
    [safetensors({ a: floats }).subarray(0, 20), /its header claims \d+ bytes/],
    [safetensors({ a: floats }).subarray(0, -1), /cut short: its header claims 8 bytes of data, but it has 7/],
    [safetensors('{"a":'), /not JSON/],
    [safetensors({ a: null }), /"a" is damaged: it needs a dtype/],
    [safetensors({ a: tensor('F32', [-2], 8, 0) }), /it needs a dtype/],
    [safetensors({ a: floats, b: tensor('F32', [1], 4, 8) }), /"b" overlaps another array/],
    [safetensors({ a: tensor('F32', [1], 4, 8) }), /behind a gap/],
    [safetensors({ a: tensor('F32', [3], 0, 8) }), /needs 12 bytes, but its offsets span 8/],
    [safetensors({ a: tensor('F64', [2 ** 31], 0, 2 ** 34) }), /claims 17179869184 bytes/],
    [safetensors({ a: tensor('U8', [2 ** 40], 0, 2 ** 40) }), /at most 2147483648 elements/],
    [safetensors({ a: tensor('F8_E4M3', [8], 0, 8) }), /the type "F8_E4M3"/],
    [safetensors({ a: floats, __metadata__: { step: 1 } }), /metadata is not all text/],
  ]) {
    await assert.rejects(DeviceArray.loadAll(context, bytes), message)
  }
})

test('a damaged .npz file is refused with the cause, and leaves no array behind', needsNumpy, async (t) => {
  const cwd = temporaryFolder(t)
  inPython(
    cwd,
    `np.savez("good.npz", a=np.arange(9000.), b=np.arange(9000.))
np.savez_compressed("packed.npz", a=np.arange(9000.))
np.savez("pickled.npz", a=[1], b=np.array([{}]))
np.save("one.npy", [1])
warnings.simplefilter("ignore")
with zipfile.ZipFile("twice.npz", "w") as it: it.write("one.npy", "a.npy"); it.write("one.npy", "a")
with zipfile.ZipFile("text.npz", "w") as it: it.writestr("notes.txt", "no array at all")
with zipfile.ZipFile("finder.npz", "w") as it: it.write("one.npy"); it.mkdir("__MACOSX"); it.writestr("__MACOSX/._one.npy", "x")`,
  )
  const read = (file) => readFileSync(join(cwd, file))
  const edited = (file, edit) => {
    const bytes = read(file)
    edit(bytes, bytes.lastIndexOf('PK\x01\x02', undefined, 'latin1'))
    return bytes
  }
  assert.deepEqual(Object.keys(await DeviceArray.loadAll(context, read('finder.npz'))), ['one'])
  const used = () => {
    DeviceArray.emptyPool(context)
    return memoryUsage().bytes
  }
  const before = used()
  for (const [bytes, message] of [
    [read('pickled.npz'), /"b\.npy" is an array of Python objects/],
    [read('one.npy'), /which load reads/],
    [read('twice.npz'), /two arrays named "a"/],
    [read('text.npz'), /"notes\.txt" is not a \.npy file/],
    [read('good.npz').subarray(0, -30), /is damaged/],
    [edited('good.npz', (bytes) => bytes.fill(7, 100_000, 100_001)), /"b\.npy" is damaged.*CRC/i],
    [edited('packed.npz', (bytes) => bytes.fill(7, 5000, 5100)), /"a\.npy" is damaged/],
    [edited('packed.npz', (bytes, last) => bytes.writeUInt32LE(2 ** 31, last + 24)), /which the archive cannot hold/],
    [edited('good.npz', (bytes, last) => bytes.writeUInt32LE(0, last + 42)), /is damaged/],
  ]) {
    await assert.rejects(DeviceArray.loadAll(context, bytes), message)
  }
  assert.ok(used() <= before)
})

test('saveAll writes the arrays as they are at the call, and a failure leaves the old file whole', async (t) => {
  const folder = temporaryFolder(t)
  const vector = DeviceArray.from(context, [1, 2, 3])
  for (const file of ['a.npz', 'a.safetensors']) {
    const path = join(folder, file)
    const doubled = vector.mul(2)
    const saving = DeviceArray.saveAll(path, { doubled })
    doubled.release()
    await saving
    const failing = vector.gather(DeviceArray.from(context, Int32Array.of(5)))
    await assert.rejects(DeviceArray.saveAll(path, { vector, failing }), /index 5 at position 0 is out of range/)
    assert.deepEqual(await (await DeviceArray.loadAll(context, path)).doubled.toNested(), [2, 4, 6])
    await DeviceArray.saveAll(path, {})
    assert.deepEqual(await DeviceArray.loadAll(context, path), {})
  }
  for (const [file, arrays, options, message] of [
    ['a.npy', { vector }, {}, /ends in \.npz or \.safetensors/],
    ['b.npz', [vector], {}, /an object of DeviceArrays/],
    ['b.npz', { vector: [1] }, {}, /"vector" needs a DeviceArray/],
    ['b.npz', { 'a\0b': vector }, {}, /zero byte/],
    ['b.npz', { '\ud800': vector }, {}, /not valid Unicode/],
    ['b.npz', { vector }, { metadata: {} }, /only a \.safetensors file has metadata/],
    ['b.safetensors', { vector }, { compress: true }, /only a \.npz file can be compressed/],
    ['b.safetensors', { vector }, { metadata: { step: 1 } }, /an object of strings/],
    ['b.safetensors', { __metadata__: vector }, {}, /reserves the name/],
  ]) {
    await assert.rejects(DeviceArray.saveAll(join(folder, file), arrays, options), message)
  }
  assert.deepEqual(readdirSync(folder).sort(), ['a.npz', 'a.safetensors'])
})
