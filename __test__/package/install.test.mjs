import assert from 'node:assert/strict'
import { cpSync, existsSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { pathToFileURL } from 'node:url'
import { entryPointsOf } from '../compatibility/surface.mjs'
import { device, root, temporaryFolder } from '../support/index.mjs'
import { samplesOf } from '../support/samples.mjs'
import { attempt, emptyProject, inFullSuite, project, run, SAXPY, SAXPY_OUTPUT, tarball } from './support.mjs'

const APPS = {
  'app.mjs': `import { CLContext } from 'opencl-napi'\n${SAXPY}`,
  'app.cjs': `const { CLContext } = require('opencl-napi')\nasync function main() { ${SAXPY} }\nmain()`,
}
const installed = (cwd, ...path) => join(cwd, 'node_modules', 'opencl-napi', ...path)

/** A PATH with no Rust and no compiler. The linker is PoCL's: it runs that for each new kernel. */
function barePath(t) {
  const folder = temporaryFolder(t, 'bin')
  symlinkSync(process.execPath, join(folder, 'node'))
  for (const name of ['npm', 'npx', 'sh', 'ld'])
    symlinkSync(run('sh', ['-c', `command -v ${name}`]).trim(), join(folder, name))
  return folder
}

test('the tarball installs with scripts off and no compiler, and then kernels and the command run', (t) => {
  const options = { cwd: emptyProject(t, APPS), env: process.platform === 'win32' ? {} : { PATH: barePath(t) } }
  run('npm', ['install', '--ignore-scripts', '--offline', tarball(t)], options)
  for (const app of Object.keys(APPS)) assert.equal(run('node', [app], options), SAXPY_OUTPUT)
  assert.ok(run('npx', ['--offline', 'opencl-napi', 'info'], options).includes(device.name))
})

/** Copies the libraries that a program or an addon needs to the same paths within `folder`. */
function copyWithLibraries(file, folder) {
  for (const [library] of run('ldd', [file]).matchAll(/\/\S+(?= \(0x)/g))
    cpSync(library, join(folder, library), { dereference: true })
}

const canContain =
  process.platform === 'linux' && attempt('unshare', ['--map-root-user', '--root=/', 'true']).status === 0
const needsContainer = {
  skip: !canContain && !process.env.OPENCL_NAPI_FULL_SUITE && 'unshare cannot make a container here',
}

test(
  "the README's first example runs in a container that has nothing but Node and the package",
  needsContainer,
  (t) => {
    const cwd = project(t, { 'app.mjs': samplesOf('README.md')[0].code })
    cpSync(process.execPath, join(cwd, 'node'), { dereference: true })
    for (const file of [process.execPath, installed(cwd, 'prebuilds', `linux-${process.arch}.node`)])
      copyWithLibraries(file, cwd)
    const { status, stdout, stderr } = attempt('unshare', ['--map-root-user', `--root=${cwd}`, '/node', '/app.mjs'], {
      cwd,
    })
    assert.deepEqual([status, stdout], [0, 'Float32Array(3) [ 12, 24, 36 ]\n'], stderr)
    assert.match(stderr, /OPENCL_NAPI_NO_DEVICE.*No OpenCL loader was found.*install/)
  },
)

test('installing the tarball with scripts on prints no warning', (t) => {
  const { status, stdout, stderr } = attempt('npm', ['install', '--offline', tarball(t)], { cwd: emptyProject(t) })
  assert.equal(status, 0, stderr)
  assert.doesNotMatch(stdout + stderr, /warn|script/i)
})

test('the tarball is small, brings its one dependency along, and has no install scripts or stray files', (t) => {
  const cwd = project(t)
  const { scripts, ...manifest } = JSON.parse(readFileSync(installed(cwd, 'package.json'), 'utf8'))
  assert.deepEqual(
    Object.keys(scripts).filter((name) => name.endsWith('install') || name === 'prepare'),
    [],
  )
  assert.deepEqual(
    Object.keys(manifest).filter((name) => /dependencies/i.test(name)),
    ['devDependencies', 'dependencies', 'bundleDependencies'],
  )
  assert.ok(!existsSync(installed(cwd, manifest.main)), 'pnpm builds from git only if main names no file')
  assert.deepEqual(Object.keys(manifest.dependencies), ['acorn'])
  assert.deepEqual(
    readdirSync(installed(cwd, 'node_modules')).filter((name) => !name.startsWith('.')),
    ['acorn'],
  )
  assert.deepEqual(readdirSync(installed(cwd)).sort(), [
    'CHANGELOG.md',
    'LICENSE',
    'README.md',
    'dist',
    'docs',
    'index.d.ts',
    'index.js',
    'node_modules',
    'package.json',
    'prebuilds',
  ])
  const binaries = readdirSync(installed(cwd, 'prebuilds'))
  for (const name of binaries) assert.match(name, /^[a-z\d-]+\.node$/)
  assert.ok(statSync(tarball(t)).size < 1e6 + 1.5e6 * binaries.length)
})

test('require and import give the same objects, from every entry point', (t) => {
  const entries = entryPointsOf(root).map(({ name }) => (name === 'main' ? 'opencl-napi' : `opencl-napi/${name}`))
  const script = `import assert from 'node:assert/strict'
    import { createRequire } from 'node:module'
    for (const entry of ${JSON.stringify(entries)}) {
      const [required, imported] = [createRequire(import.meta.url)(entry), await import(entry)]
      for (const name of Object.keys(required)) assert.equal(imported[name], required[name], entry + ' ' + name)
      console.log(Object.keys(required).length > 0)
    }`
  assert.equal(
    run(process.execPath, ['app.mjs'], { cwd: project(t, { 'app.mjs': script }) }),
    'true\n'.repeat(entries.length),
  )
})

test('publint and attw find nothing', (t) => {
  const file = tarball(t)
  assert.match(
    run('npx', ['--offline', 'publint', 'run', '--strict', '--level', 'warning', file], { cwd: root }),
    /All good/,
  )
  assert.match(run('npx', ['--offline', 'attw', file], { cwd: root }), /No problems found/)
})

test('installing from git builds from source', inFullSuite('it compiles the addon'), (t) => {
  const cwd = emptyProject(t, APPS)
  run('npm', ['install', `git+${pathToFileURL(root).href.replace(/\/$/, '')}`], { cwd })
  for (const app of Object.keys(APPS)) assert.equal(run(process.execPath, [app], { cwd }), SAXPY_OUTPUT)
})

test('building without Rust says that Rust is needed', (t) => {
  const { status, stderr } = attempt(process.execPath, ['scripts/build.mjs'], {
    cwd: root,
    env: { PATH: temporaryFolder(t) },
  })
  assert.equal(status, 1)
  assert.match(stderr, /needs Rust/)
})
