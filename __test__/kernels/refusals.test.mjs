// What a kernel cannot be written with is refused, at the user's own place and with advice.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { DeviceArray } from 'opencl-napi/array'
import { createKernel } from 'opencl-napi/kernel'
import { context, needsDevice } from '../support/index.mjs'
import { kernelOf, pointedAt } from './support.mjs'

const compile = (body) => new Function('t', 'x', 'n', 'bytes', body)

function refuses(work, place, reason) {
  assert.throws(work, (error) => {
    assert.equal(error.name, 'TypeError', error.stack)
    assert.match(error.message, reason)
    assert.match(error.message.split('\n')[0], /[;:] \w/, 'it says what to write instead')
    assert.ok(pointedAt(error).startsWith(place), error.message)
    return true
  })
}

for (const [body, place, reason] of [
  ['x[0] = LIMIT', 'LIMIT', /LIMIT is defined outside.*uses: \(\) => \[LIMIT\]/],
  ['x[0] = this.thread.x', 'this', /no this; its first parameter/],
  ['x[0] = Date.now()', 'Date', /pass the time/],
  ['x[0] = performance.now()', 'performance', /pass the time/],
  ['x[0] = String(n).length', 'String', /make the text in JavaScript/],
  ['x[0] = JSON.parse(JSON.stringify([n]))[0]', 'JSON', /copy each level/],
  ['x[0] = new DataView(x.buffer).getInt8(0)', 'DataView', /pass both views/],
  ['x[0] = new Set(x).size', 'Set', /Set is not available.*Uint8Array/],
  ['x[0] = new Map().size', 'Map', /Map is not available.*an element for each key/],
  ['x[0] = structuredClone([n])[0]', 'structuredClone', /copy each level/],
  ['x[0] = Object.keys({ n }).length', 'Object', /list the names/],
  ['x[0] = Object.values({ n })[0]', 'Object', /list the fields/],
  ['x[0] = Object.freeze({ n }).n', 'Object', /leave it out/],
  ['for (const k in x) n++', 'for', /for\.\.\.of/],
  ['try { n++ } catch {}', 'try', /cannot catch/],
  ['const f = async () => 1', 'async', /cannot wait/],
  [`console.log(\`a\${n}\`)`, '`a', /separate arguments/],
  ['x[0] = arguments[2]', 'arguments', /name its parameters/],
  ['const { a } = { __proto__: t }', '__proto__', /no prototype/],
  ['for (let i = 0, f = () => i; i < 3; i++) x[i] = f()', 'for', /before the loop/],
  ['function f(k, g = () => k) { var k = 2; return g() }', 'k = 2', /another name/],
  ['total = 1', 'total', /cannot be assigned/],
]) {
  test(`createKernel refuses ${JSON.stringify(body)}`, () => refuses(() => createKernel(compile(body)), place, reason))
}

for (const [body, place, reason] of [
  [
    'function f(k) { return k && g(k) }\nfunction g(k) { return f(k - 1) }\nx[0] = f(n)',
    'f(k - 1)',
    /cannot call itself/,
  ],
  ['let best = null; x[0] = best.index', 'best.index', /null, which has no fields/],
  ['let best; for (let i = 0; i < n; i++) if (x[i]) x[0] = best + 1', 'best + 1', /gets undefined/],
  ['let f = () => 0; for (let i = 0; i < n; i++) f = () => i\nx[0] = f()', 'f()', /from an earlier turn/],
  ['x[0] = [10, 9].sort()[0]', '[10, 9]', /by its texts/],
  ['x[0] = x.join().length', 'x.join', /join is not available/],
  ['const { map } = x; map((k) => k)', 'map((k', /called on its array/],
  ['x[0] = new Int32Array(x[0])[0]', 'new', /must follow from the arguments/],
  [
    'const a = []; while (x[0]-- > 0) a[0] = { before: a[0] }; x[1] = a.length',
    '{ before',
    /loops that count to a constant/,
  ],
  ['const a = new Array(n).fill(0); a[1] = [2]', 'new', /both plain arrays and numbers/],
  ['new Array(n).fill([1])[0] = new Int8Array(1)', 'new', /both plain arrays and Int8Arrays/],
  ['new Array(n).fill(x.subarray(1))', 'new', /part of an array; store its index, or a copy such as \[/],
  ['new Array(n).fill(t.size)', 'new', /an argument, .* a copy such as \{/],
  ["new Array(n).fill({ kind: 'a' })", '{ kind', /the field kind .* cannot hold a string/],
  ['new Array(n).fill({ get a() { return 1 } })', '{ get', /getter or a setter/],
  ['class A {}; class B {}; new Array(n).fill(new A())[1] = new B()', 'new B', /must be of one class/],
  ['const a = new Array(n); class A { constructor() { a[0] = this } }; new A()', 'a[0]', /still running/],
  ['Object.assign({ set a(v) { x[0] = v } }, { a: 1, b: 2 })', 'Object', /cannot call setters/],
  ['t.shared(Int32Array, n)[0] = 1', 't.shared', /must be a constant/],
  ['class A extends Float32Array {}', 'Float32Array', /class of yours/],
  ['x[0] = x + 1', 'x + 1', /gets a typed array/],
  ["x[0] = 'a' + n", "'a'", /gets a string/],
  ['x[0] = x.shape[0]', 'x.shape', /no DeviceArray/],
  ['x[t.x > 1] = 0', 'x[', /must be a number/],
  [
    'const make = () => { if (t.x) return; t.shared(Int32Array, 4)[0] = 1 }\nmake(); x[0] = 1',
    't.shared',
    /top of the kernel/,
  ],
  ['t.size.x = 1', 't.size', /comes from outside/],
  ['x[0] = 1n + n', '1n', /does not mix/],
  ['x[0] = BigInt(n)', 'x[0]', /takes a number/],
  ['x[0] = Number(BigInt(n) < 2n ** 64n)', 'BigInt', /cannot hold 18446744073709551616/],
  ['x[0] = (t.x ? true : n) === 1', '(t.x', /sometimes a boolean/],
  ['Atomics.add(x, 0, 1)', 'Atomics', /t\.atomicAdd/],
  ['Atomics.add(bytes, 0, 1)', 'Atomics', /Uint32Array/],
  ['const self = (f) => f(f); self(self)', 'f(f)', /cannot call itself/],
  ['for (;;) x[0]++', '{', /never ends/],
  ['if (t.x >= n) return\nt.barrier()', 't.barrier', /reach a barrier together/],
  ['for (let i = 0; i < n; i++) { t.barrier(); if (x[t.x] > i) break }', 't.barrier', /reach a barrier together/],
  ['let k = 0; if (t.local.x) k = 1; while (k < n) { t.barrier(); k++ }', 't.barrier', /reach a barrier together/],
  ['if (n > 3) t.shared(Int32Array, 4)[0] = 1', 't.shared', /top of the kernel/],
]) {
  test(`its first use refuses ${JSON.stringify(body)}`, () => {
    const kernel = kernelOf(compile(body))
    refuses(() => kernel.runSync(4, new Float32Array(4), 2, new Uint8Array(4)), place, reason)
  })
}

test('a refusal names the line and the function, whatever the line breaks and however long the line', () => {
  const helper = new Function('k', 'k++\r\n\tif (k)\treturn missing')
  assert.throws(() => createKernel((t) => helper(t.x), { uses: () => [helper] }), {
    message: /at line 4 of helper:\n {4}if \(k\)\treturn missing\n {10}\t {7}\^$/,
  })
  const padding = 'n++;'.repeat(500)
  assert.throws(
    () => createKernel(compile(`${padding}n+=missing;${padding}`)),
    (error) => error.message.length < 500 && pointedAt(error).startsWith('missing'),
  )
})

test('a name is not taken for a field of the same name in uses', () => {
  const [config, N] = [{ N: 3 }, 7]
  assert.throws(() => createKernel((t) => t.x + N, { uses: () => [config.N] }), /N is defined outside/)
})

test('functions that each call the next twice are refused, not expanded', () => {
  const chain = Array.from({ length: 40 }, (_, k) => `const f${k + 1} = (v) => f${k}(v) + f${k}(v)`).join('\n')
  const kernel = kernelOf(compile(`const f0 = (v) => v & 1\n${chain}\nx[0] = f40(n)`))
  assert.throws(() => kernel.source(new Int32Array(1), 1, 1), /more than 20000/)
})

test('bad options, ranges and arguments get errors that name them', async () => {
  const fn = (t, a, x) => {
    x[t.x] = a
  }
  for (const [make, message] of [
    [() => createKernel('t => 1'), /needs a function, got a string/],
    [() => createKernel(fn.bind(null)), /bound or built-in/],
    [() => createKernel(fn, { check: false }), /unknown option 'check'/],
    [() => createKernel(fn, { precision: 'half' }), /'single' or 'double'/],
    [() => createKernel(fn, { context: {} }), /needs a CLContext/],
    [() => createKernel(fn, { uses: [fn] }), /uses needs a function/],
    [() => createKernel(fn, { uses: () => fn }), /list of names/],
  ])
    assert.throws(make, { name: 'TypeError', message })
  const [kernel, x] = [kernelOf(fn), new Float32Array(4)]
  await assert.rejects(kernel.run(4, 1), /fn: argument 1 \(x\) is missing/)
  await assert.rejects(kernel.run(4, 1, x, x), /takes 2 arguments/)
  await assert.rejects(
    kernel.run(4, 1, new ArrayBuffer(4)),
    /argument 1 \(x\) needs a number, a typed array.*got an ArrayBuffer/,
  )
  await assert.rejects(kernel.run(4, 1, Array(1000).fill(0)), /too large.*typed array/)
  await assert.rejects(kernel.run(4, 2n ** 64n, x), /more than 64 bits/)
  for (const range of [-1, 1.5, [], { global: 4, local: 3 }, { global: 4, local: 0 }])
    await assert.rejects(kernel.run(range, 1, x), RangeError)
  await assert.rejects(kernel.run({ global: 4, event: true }, 1, x), /unknown option 'event'/)
  assert.throws(() => kernel.launch(4, 1, x), /only run\(\) and runSync\(\) take host data/)
})

test('more shared memory than the device has is refused', needsDevice, async () => {
  await assert.rejects(
    kernelOf((t) => {
      t.shared(Float32Array, 2 ** 28)[t.x] = 1
    }).run(1),
    /bytes of shared memory, but/,
  )
})

test('a refusal lists all the names that uses lacks', () => {
  const [A, B, helper] = [1, 2, (k) => k]
  assert.throws(() => createKernel((t, x) => Atomics.add(x, A, helper(B + A + t.x))), {
    message: /^A, helper, B are defined outside the function; add them .*uses: \(\) => \[A, helper, B\]/,
  })
})

test('a refusal shows the calls that have led to it, and a helper may have what is never reached', () => {
  const stamp = (k, isTimed) => (isTimed ? Date.now() : k)
  function scaled(k, isTimed) {
    return [k].map((item) => 2 * stamp(item, isTimed))[0]
  }
  const sourceFor = (isTimed) =>
    kernelOf(
      (t, x) => {
        x[0] = scaled(t.x, isTimed)
      },
      { uses: () => [scaled, isTimed], name: 'timed' },
    ).source(new Int32Array(1))
  assert.match(sourceFor(false), /timed_kernel/)
  assert.throws(
    () => sourceFor(true),
    (error) => {
      assert.match(error.message, /^Date is not available/)
      assert.ok(pointedAt(error).startsWith('Date.now'))
      const calls = [...error.message.matchAll(/called from line (\d) of (\w+): (.{6})/g)].map((it) =>
        it.slice(1).join(),
      )
      assert.deepEqual(calls, ['2,scaled,stamp(', '2,scaled,[k].ma', '2,timed,scaled'])
      return true
    },
  )
})

test('a DeviceArray or a Map from outside is refused by its name', () => {
  for (const table of [DeviceArray.from(context, Int32Array.of(1)), new Map()]) {
    const kernel = kernelOf((_, x) => void x.fill(table[0]), { uses: () => [table] })
    assert.throws(() => kernel.source(new Int32Array(1)), /^TypeError: table is a (DeviceArray|Map), .* as an argument/)
  }
})

test("two views of a helper's scratch bytes are refused, since each would get its own", () => {
  const floats = new Float32Array(1)
  const words = new Uint32Array(floats.buffer)
  const bitsOf = (value) => {
    floats[0] = value
    return Number.isNaN(floats[0]) ? 0 : words[0]
  }
  const kernel = kernelOf((t, x) => void x.fill(bitsOf(t.x)), { uses: () => [bitsOf] })
  assert.throws(() => kernel.source(new Uint32Array(1)), /words and floats share their bytes.*as arguments/)
})

test('a property that a kernel cannot see is refused, and not taken for missing', () => {
  const hiding = [
    Object.assign([1], { scale: 3 }),
    Object.assign(new Float32Array(1), { scale: 3 }),
    Object.defineProperty({}, 'scale', { value: 3 }),
  ]
  const [out, reason] = [new Float32Array(1), /a kernel sees only the .*, and not its scale; pass that/]
  const ofArgument = kernelOf((_, x, given) => void x.fill(given.scale ?? 1))
  for (const given of hiding) assert.throws(() => ofArgument.source(out, given), reason)
  for (const outer of [...hiding, new Proxy({}, { get: (_, key) => (key === 'scale' ? 3 : undefined) })]) {
    const ofOuter = kernelOf((_, x) => void x.fill(outer.scale ?? 1), { uses: () => [outer] })
    assert.throws(() => ofOuter.source(out), reason)
  }
})

test('a class with an instanceof of its own, and a frozen object as scratch, are refused', () => {
  const Anything = Object.defineProperty(class {}, Symbol.hasInstance, { value: () => true })
  const asking = kernelOf((_, x) => void x.fill(Number(x instanceof Anything)), { uses: () => [Anything] })
  assert.throws(() => asking.source(new Int32Array(1)), /not its Symbol.hasInstance/)
  const frozen = Object.freeze({ last: 0 })
  const remember = (value) => {
    frozen.last = value
    return frozen.last
  }
  const changing = kernelOf((t, x) => void x.fill(remember(t.x)), { uses: () => [remember] })
  assert.throws(
    () => changing.source(new Int32Array(1)),
    /frozen comes from outside the function, and cannot be changed/,
  )
})

test('this is refused in a call with no object, unless its mode makes no difference', async () => {
  const sloppy = new Function('return this === undefined ? 1 : 2')
  const asking = kernelOf((_, x) => void x.fill(sloppy()), { uses: () => [sloppy] })
  assert.throws(() => asking.source(new Int32Array(1)), /its this depends on strict mode; pass the value/)
  function Point(x) {
    if (!(this instanceof Point)) return new Point(x)
    this.x = x
  }
  function forwarded(...args) {
    return Point.apply(this, args)
  }
  const out = new Int32Array(1)
  await kernelOf((_, x) => void x.fill(forwarded(7).x), { uses: () => [forwarded] }).run(1, out)
  assert.equal(out[0], 7)
})

test('a kernel that makes too many long arrays is told that those are the cause', async () => {
  const body = Array.from({ length: 45 }, (_, k) => `x[${k}] = new Int32Array(n).fill(${k}, x[0])[x[1]]`).join('\n')
  const run = async () => kernelOf(compile(body)).run(1, new Int32Array(45), 1000, new Uint8Array(1))
  await assert.rejects(run, /each of the 45 long arrays that it makes counts as three/)
})
