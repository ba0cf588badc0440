// Kernels as compilers, minifiers and coverage tools leave them.

import assert from 'node:assert/strict'
import { createRequire } from 'node:module'
import { test } from 'node:test'
import { createInstrumenter } from 'istanbul-lib-instrument'
import { minify } from 'terser'
import ts from 'typescript'
import { isWine, node } from '../support/index.mjs'
import { kernelOf } from './support.mjs'

const require = createRequire(import.meta.url)

const HELPERS = `
export const WEIGHTS: readonly number[] = [3, 5, 7]
export enum Mode { Add, Skip }
export function rotate(value: number, by: number = 5): number {
  return (value << by) | (value >>> (32 - by))
}
export class Total {
  static readonly FIRST = 0
  protected sum = Total.FIRST
  add(value: number): this { this.sum += value; return this }
}
export class Shown extends Total {
  constructor(private readonly scale = 1) { super() }
  get value(): number { return this.sum * this.scale }
  override add(value: number): this { return super.add(value) }
}
export const weigh = (k: number): [number, number] => [WEIGHTS[k % WEIGHTS.length], rotate(k)]`

const MAIN = `
const LIMIT = 6
class Kernels {
  static mix(t: any, options: { mode: Mode }, out: Int32Array): void {
    const cells = t.shared(Int32Array, 8)
    const clamp = (value: number) => (value > 1000 ? 1000 : value)
    function isOdd(value: number) { if (value & 1) return true; return false }
    let total = 0
    for (let k = 0; k < LIMIT; k++) {
      const [weight, bits] = weigh(k + t.x)
      if (isOdd(k) || options.mode === Mode.Skip) continue
      else total += clamp(weight * bits) ?? 0
    }
    cells[t.x] = new Shown().add(total).value
    t.barrier()
    if (t.x < 7) out[t.x] = cells[t.x + 1]
  }
}
export const make = (create: any) => create(Kernels.mix, { uses: () => [LIMIT, weigh, Mode, Shown] })`

const transpile = (text, target = 'es2022') =>
  ts.transpileModule(text, { compilerOptions: { target, module: 'commonjs' } }).outputText
const plain = transpile(HELPERS + MAIN)
const esbuild = (options) =>
  require('esbuild').transformSync(HELPERS + MAIN, { loader: 'ts', format: 'cjs', ...options }).code

function load(code, imported) {
  const module = { exports: {} }
  new Function('module', 'exports', 'require', code)(module, module.exports, () => imported)
  return module.exports
}

const FORMS = {
  TypeScript: () => load(plain),
  'TypeScript for ES5': () => load(transpile(HELPERS + MAIN, 'es5')),
  'TypeScript, with helpers from another module': () =>
    load(transpile(`import { Mode, Shown, weigh } from './helpers'${MAIN}`), load(transpile(HELPERS))),
  'esbuild, minified': () => load(esbuild({ minify: true })),
  'esbuild, keeping names': () => load(esbuild({ minify: true, keepNames: true })),
  terser: async () => load((await minify(plain, { toplevel: true, compress: { passes: 2 } })).code),
  Istanbul: () => load(createInstrumenter({ compact: false }).instrumentSync(plain, 'kernels.js')),
}

const term = (k) => Math.min([3, 5, 7][k % 3] * (k << 5), 1000)
const expected = [1, 2, 3, 4, 5, 6, 7].map((x) => term(x) + term(x + 2) + term(x + 4))

for (const [name, form] of Object.entries(FORMS)) {
  test(`a kernel works after ${name}`, {
    skip: isWine && name.startsWith('esbuild') && 'there is no esbuild for Windows here',
  }, async () => {
    const kernel = (await form()).make(kernelOf)
    for (const method of ['run', 'runOnHost']) {
      const out = new Int32Array(7)
      await kernel[method]({ global: 8, local: 8 }, { mode: 0 }, out)
      assert.deepEqual([...out], expected, method)
    }
  })
}

test("the typings infer run's arguments from the function's parameters", async () => {
  const flags = '--noEmit --strict --skipLibCheck --target es2023 --module node16'.split(' ')
  const { code, stdout } = await node([require.resolve('typescript/bin/tsc'), ...flags, '__test__/kernels/typings.mts'])
  assert.equal(code, 0, stdout)
})
