// The recipes of docs/install.md: bundlers, TypeScript and other runtimes.

import assert from 'node:assert/strict'
import { cpSync, realpathSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { promisify } from 'node:util'
import { nodeFileTrace } from '@vercel/nft'
import * as esbuild from 'esbuild'
import webpack from 'webpack'
import dropFourGib from '../support/churn.cjs'
import { root, temporaryFolder } from '../support/index.mjs'
import { samplesOf } from '../support/samples.mjs'
import { attempt, inFullSuite, project, run, SAXPY, SAXPY_OUTPUT } from './support.mjs'

const APP = `import { CLContext, systemInfo } from 'opencl-napi'
  async function main() {
    ${SAXPY}
    console.log((await systemInfo()).status)
    console.log(await systemInfo({ isolate: true }).then((info) => info.status, (error) => error.message))
  }
  main()`

const withEsbuild = (options) => (cwd, external) =>
  esbuild.build({
    absWorkingDir: cwd,
    entryPoints: ['app.mjs'],
    bundle: true,
    minify: true,
    platform: 'node',
    external,
    ...options,
  })
const banner = { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" }

async function withWebpack(context, external) {
  const externals = external.length > 0 ? [/^opencl-napi(\/|$)/] : []
  const output = { path: join(context, 'out'), filename: 'app.cjs' }
  const stats = await promisify(webpack)({
    mode: 'production',
    target: 'node',
    context,
    entry: './app.mjs',
    output,
    externals,
    externalsType: 'commonjs',
  })
  const { errors, warnings } = stats.toJson()
  return { warnings: [...errors, ...warnings] }
}

const BUNDLERS = [
  ['esbuild', 'out/app.cjs', withEsbuild({ outfile: 'out/app.cjs' })],
  ['esbuild, as an ES module', 'out/app.mjs', withEsbuild({ outfile: 'out/app.mjs', format: 'esm', banner })],
  ['webpack', 'out/app.cjs', withWebpack],
]

for (const [name, bundleFile, bundle] of BUNDLERS) {
  test(`${name}: with the package external, everything works`, async (t) => {
    const cwd = project(t, { 'app.mjs': APP })
    assert.deepEqual((await bundle(cwd, ['opencl-napi'])).warnings, [])
    assert.equal(run(process.execPath, [bundleFile], { cwd }), `${SAXPY_OUTPUT}ok\nok\n`)
  })

  test(`${name}: with the package inside, the bundle needs only prebuilds beside it`, async (t) => {
    const cwd = project(t, { 'app.mjs': APP })
    assert.deepEqual((await bundle(cwd, [])).warnings, [])
    assert.match(attempt(process.execPath, [bundleFile], { cwd }).stderr, /opencl-napi did not find its addon/)
    cpSync(join(cwd, 'node_modules', 'opencl-napi', 'prebuilds'), join(cwd, 'out', 'prebuilds'), { recursive: true })
    rmSync(join(cwd, 'node_modules'), { recursive: true })
    assert.match(
      run(process.execPath, [bundleFile], { cwd }),
      new RegExp(`^${SAXPY_OUTPUT}ok\n.*mark opencl-napi as external`),
    )
  })
}

test('@vercel/nft finds all that a deployed app needs, with no configuration', async (t) => {
  const base = realpathSync(project(t, { 'app.mjs': APP }))
  const { fileList } = await nodeFileTrace([join(base, 'app.mjs')], { base })
  const cwd = temporaryFolder(t, 'deployed')
  for (const file of fileList) cpSync(join(base, file), join(cwd, file))
  assert.equal(run(process.execPath, ['app.mjs'], { cwd }), `${SAXPY_OUTPUT}ok\nok\n`)
})

test('`using` and the typings work from TypeScript, with no other typings installed', (t) => {
  const app = `import { CLContext, type CLBuffer, systemInfo } from 'opencl-napi'
    export { DeviceArray } from 'opencl-napi/array'
    using context = new CLContext()
    let outside: CLBuffer<Float32Array>
    {
      using buffer = context.createBuffer(Float32Array, 2)
      outside = buffer
      {
        await using mapping = await buffer.map()
        mapping.data.set([1, 2])
      }
      console.log((await buffer.read()).join(), buffer.released)
    }
    const device = (await systemInfo()).platforms[0].devices[0]
    const facts: [number, string, string | undefined] = [device.globalMemSize, device.id, device.pciAddress]
    // @ts-expect-error Plain data has no methods.
    device.release
    console.log(outside.released, typeof facts[0])`
  const cwd = project(t, { 'app.mts': app })
  const tsc = join(root, 'node_modules', 'typescript', 'bin', 'tsc')
  run(process.execPath, [tsc, '--strict', '--target', 'es2022', '--module', 'nodenext', 'app.mts'], { cwd })
  assert.equal(run(process.execPath, ['app.mjs'], { cwd }), '1,2 false\ntrue number\n')
})

for (const [runtime, ...flags] of [['bun'], ['deno', 'run', '--allow-all']]) {
  const options = attempt(runtime, ['--version']).error ? inFullSuite(`there is no ${runtime} on PATH`) : {}

  test(`${runtime} runs the README's samples and systemInfo`, options, (t) => {
    // The samples have the same names, so each is a module of its own.
    const code = samplesOf('README.md')
      .map((_, index) => `await import('./sample${index}.mjs')`)
      // The third prints a device's live usage, which differs between any two runs.
      .toSpliced(2, 1)
      .join('\n')
    const samples = Object.fromEntries(
      samplesOf('README.md').map((sample, index) => [`sample${index}.mjs`, sample.code]),
    )
    const cwd = project(t, { ...samples, 'readme.mjs': code, 'app.mjs': APP })
    const output = (command, ...args) =>
      run(command, args, { cwd, env: { NO_COLOR: '1', DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1' } })
    // Each runtime lays out a typed array in its own way.
    const words = (text) => text.match(/[\w.]+/g)
    assert.deepEqual(words(output(runtime, ...flags, 'readme.mjs')), words(output(process.execPath, 'readme.mjs')))
    assert.equal(output(runtime, ...flags, 'app.mjs'), `${SAXPY_OUTPUT}ok\nok\n`)
  })

  test(`${runtime} collects what a loop drops, without a yield and at a memoryLimit`, options, (t) => {
    const cwd = project(t, { 'app.mjs': `import * as cl from 'opencl-napi'\nconsole.log((${dropFourGib})(cl))` })
    assert.equal(run(runtime, [...flags, 'app.mjs'], { cwd, env: { DENO_NO_UPDATE_CHECK: '1' } }), 'bounded\n')
  })
}
