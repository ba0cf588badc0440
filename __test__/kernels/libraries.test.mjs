// Packages from npm, unchanged, give in a kernel what they give in JavaScript: as installed, bundled, and with counters.

import assert from 'node:assert/strict'
import { createRequire } from 'node:module'
import { test } from 'node:test'
import { fileURLToPath } from 'node:url'
import { compileFunction } from 'node:vm'
import { quat, vec2, vec3, vec4 } from 'gl-matrix'
import { createInstrumenter } from 'istanbul-lib-instrument'
import { Quaternion, Vector3 } from 'three'
import { driver } from '../support/index.mjs'
import { glMatrixModule, noiseModule, ROW, threeModule } from './library-calls.mjs'
import { kernelOf } from './support.mjs'

const require = createRequire(import.meta.url)
const ITEMS = 6
const DATA = Float64Array.from({ length: 61 }, (_, k) => Math.sin(k * k + 1))

const installed = (text) =>
  import(
    `data:text/javascript,${encodeURIComponent(text.replace(/from '(.*)'/, (_, name) => `from '${import.meta.resolve(name)}'`))}`
  )

function bundled(contents, options, transform = String) {
  const stdin = { contents, resolveDir: fileURLToPath(new URL('.', import.meta.url)) }
  const { outputFiles } = require('esbuild').buildSync({ stdin, bundle: true, write: false, format: 'cjs', ...options })
  const module = {}
  compileFunction(transform(outputFiles[0].text), ['module'])(module)
  return module.exports
}

const FORMS = {
  'as npm installs it': installed,
  'bundled and minified': (text) => bundled(text, { minify: true }),
  'bundled for an older engine, with its names kept': (text) =>
    bundled(text, { minify: true, keepNames: true, target: 'es2020' }),
  "with Istanbul's counters": (text) =>
    bundled(text, {}, (code) => createInstrumenter().instrumentSync(code, 'bundle.js')),
}

/** The other forms lead to the same code, so a slow driver need not build them again. */
const buildsQuickly = driver === 'host'

for (const [library, moduleOf, leastCalls] of [
  ['gl-matrix', glMatrixModule, 300],
  ['simplex-noise', noiseModule, 3],
  ['three.js', threeModule, 150],
]) {
  for (const [form, load] of Object.entries(FORMS)) {
    if (load !== installed && !buildsQuickly) continue
    test(`${library} works ${form}`, async () => {
      let count = 0
      for (const [name, { fn, uses, calls }] of Object.entries((await load(moduleOf())).kernels)) {
        const [actual, expected] = [0, 1].map(() => new Float64Array(calls.length * ITEMS * ROW))
        const kernel = kernelOf(fn, { uses, name })
        await kernel.run(ITEMS, DATA, actual)
        kernel.release()
        for (let x = 0; x < ITEMS; x++) fn({ x, size: { x: ITEMS } }, DATA, expected)
        // A sine may differ in its last bits, and so may round to another float.
        const isClose = (value, at) =>
          Object.is(value, actual[at]) || Math.abs(value - actual[at]) <= 3e-7 * Math.max(Math.abs(value), 1e-6)
        const at = expected.findIndex((value, index) => !isClose(value, index))
        assert.equal(at, -1, `${name}.${calls[Math.floor(at / ITEMS / ROW)]} gives ${actual[at]}, not ${expected[at]}`)
        count += calls.length
      }
      assert.ok(count >= leastCalls, `only ${count} functions were called`)
    })
  }
}

test("the libraries' random directions have a length of 1, and differ for each work-item", async () => {
  const kernel = kernelOf(
    (t, out) => {
      const own = [
        vec2.random([0, 0]),
        vec3.random(vec3.create()),
        vec4.random(vec4.create()),
        quat.random(quat.create()),
      ]
      own.push(new Vector3().randomDirection().toArray(), new Quaternion().random().toArray())
      own.forEach((direction, k) => void out.set([Math.hypot(...direction), direction[0]], 2 * (6 * t.x + k)))
    },
    { uses: () => [vec2, vec3, vec4, quat, Vector3, Quaternion] },
  )
  const out = new Float64Array(2 * 6 * ITEMS)
  await kernel.run({ global: ITEMS, seed: 3 }, out)
  assert.ok(out.every((value, at) => at % 2 === 1 || Math.abs(value - 1) < 1e-6))
  assert.equal(new Set(out.filter((_, at) => at % 2 === 1)).size, 6 * ITEMS)
})
