// `doctor` against Windows' registry. The tests write to it, so they run only in Wine's own, which is made for them.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { test } from 'node:test'
import { isWine, node } from '../support/index.mjs'

const inWine = { skip: !isWine && "it writes to the registry, so it needs Wine's" }
const VENDORS = 'HKLM\\SOFTWARE\\Khronos\\OpenCL\\Vendors'
const ADAPTERS = 'HKLM\\SYSTEM\\CurrentControlSet\\Control\\Class\\{4d36e968-e325-11ce-bfc1-08002be10318}'

test("doctor checks each registered driver, and says where each card's driver comes from", inWine, async (t) => {
  const values = [
    [VENDORS, 'C:\\Program Files\\Gone\\gone64.dll', 'REG_DWORD', '0'],
    [VENDORS, 'C:\\windows\\system32\\off.dll', 'REG_DWORD', '1'],
    [VENDORS, 'C:\\windows\\win.ini', 'REG_DWORD', '0'],
    [`${ADAPTERS}\\0090`, 'MatchingDeviceId', 'REG_SZ', 'PCI\\VEN_10DE&DEV_2684'],
    [`${ADAPTERS}\\0090`, 'OpenCLDriverName', 'REG_MULTI_SZ', 'C:\\windows\\system32\\version.dll'],
    [`${ADAPTERS}\\0091`, 'MatchingDeviceId', 'REG_SZ', 'PCI\\CC_0300'],
  ]
  for (const [key, name, type, data] of values) {
    execFileSync('reg', ['add', key, '/v', name, '/t', type, '/d', data, '/f'])
    t.after(() => execFileSync('reg', ['delete', key, '/v', name, '/f']))
  }
  const { code, stdout } = await node(['dist/cli/main.js', 'doctor'])
  const expected = [
    /FAIL .*Vendors: it does not load: [\s\S]*gone64\.dll\s+That file is gone/,
    /note .*off\.dll is switched off/,
    /FAIL .*it does not load: [\s\S]*win\.ini\s+A library that it needs may be missing, or it may be for 32 bits/,
    /ok .*\\0090: C:\\windows\\system32\\version\.dll loads/,
    /does not list this machine's NVIDIA GPU.*nvidia\.com/,
    /Microsoft Basic Display Adapter/,
    /1 working device, 2 faults/,
  ]
  for (const line of expected) assert.match(stdout, line)
  assert.equal(code, 1)
})

test('with no OpenCL library, doctor says what brings one', inWine, async () => {
  const { code, stdout } = await node(['dist/cli/main.js', 'doctor'], { env: { OPENCL_DYLIB_PATH: 'version.dll' } })
  assert.match(stdout, /For the loader: .*OpenCL\.dll[\s\S]*Intel's CPU Runtime/)
  assert.equal(code, 3)
})
