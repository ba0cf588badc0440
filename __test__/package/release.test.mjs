// The binaries of a release, and the checks that `npm run release` makes of them.

import assert from 'node:assert/strict'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { inspectBinary } from '../../scripts/inspect-binary.mjs'
import { project } from './support.mjs'

const ofRelease = { skip: !process.env.OPENCL_NAPI_TARBALL && 'OPENCL_NAPI_TARBALL names no release' }
const prebuilds = (t) => join(project(t), 'node_modules', 'opencl-napi', 'prebuilds')

test('the tarball has every platform, each for the oldest system that the docs name', ofRelease, (t) => {
  const folder = prebuilds(t)
  const found = readdirSync(folder).map((name) => {
    const { oldest, faults } = inspectBinary(join(folder, name), name.replace('.node', ''))
    return [name, oldest, ...faults]
  })
  assert.deepEqual(found.sort(), [
    ['darwin-arm64.node', '11.0'],
    ['darwin-x64.node', '11.0'],
    ['linux-arm64.node', '2.28'],
    ['linux-x64-musl.node', undefined],
    ['linux-x64.node', '2.28'],
    ['win32-x64.node', '10.0'],
  ])
})

test('a binary that needs too much, or whose signature does not match, is found out', ofRelease, (t) => {
  const folder = prebuilds(t)
  const faultsAfter = (platform, text, replacement) => {
    const file = join(folder, `${platform}.node`)
    writeFileSync(file, readFileSync(file, 'latin1').replaceAll(text, replacement), 'latin1')
    return inspectBinary(file, platform).faults.join()
  }
  assert.match(faultsAfter('linux-x64', 'GLIBC_2.28', 'GLIBC_2.34'), /needs version 2\.34/)
  assert.match(faultsAfter('win32-x64', 'shell32.dll', 'libnode.dll'), /imports libnode\.dll/)
  assert.match(faultsAfter('darwin-arm64', 'clCreateBuffer', 'clCreateBuffet'), /no valid ad-hoc signature/)
  assert.match(inspectBinary(join(folder, 'darwin-x64.node'), 'darwin-arm64').faults.join(), /its format is/)
})
