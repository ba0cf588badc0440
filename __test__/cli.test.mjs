import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { graphicsVendors, howToInstall } from '../dist/cli/linux.js'
import { getDevices, systemInfo } from '../index.js'
import { faultEnv, needsFaults } from './support/fault.mjs'
import { folderOf } from './support/files.mjs'
import { device, node, onLinux, root, temporaryFolder } from './support/index.mjs'

const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))
const cli = (args, options) => node([join(root, manifest.bin['opencl-napi']), ...args], options)
const withDrivers = (folder) => ({ env: { OCL_ICD_VENDORS: `${folder}/`, OCL_ICD_FILENAMES: '' } })

function assertOutput({ code, stdout, stderr }, expectedCode, ...parts) {
  const output = stdout + stderr
  assert.equal(code, expectedCode, output)
  for (const part of parts) assert.ok(part.test?.(output) ?? output.includes(part), `${part} is not in:\n${output}`)
}

test('help and version need no addon, and doctor says why it does not load', async () => {
  const env = { OPENCL_NAPI_BINARY: 'absent.node' }
  assertOutput(await cli(['--help'], { env }), 0, 'Usage:', 'Exit codes:')
  assert.equal((await cli(['--version'], { env })).stdout, `${manifest.version}\n`)
  assertOutput(await cli(['doctor'], { env }), 3, /FAIL.*absent\.node/, 'OPENCL_NAPI_BINARY')
})

test('wrong usage exits with 2 and names the mistake', async () => {
  const mistakes = [
    [['inf'], "unknown command 'inf'"],
    [['info', '--jsno'], '--jsno'],
    [['doctor', '--all'], 'doctor has no option --all'],
    [['info', 'extra'], "got 'extra'"],
    [['info', '--timeout', 'soon'], "got 'soon'"],
    [['check'], 'needs a file'],
    [['check', 'absent.cl'], 'absent.cl: there is no such file'],
    [['check', 'docs/electron.png'], /electron\.png: .*NUL/],
    [['check', 'docs'], 'it is not a file'],
    [['check', 'LICENSE', '-D', '1x=2'], "'1x' cannot name a macro"],
  ]
  for (const [args, words] of mistakes) assertOutput(await cli(args), 2, words)
})

test('info gives a summary, and with --all every property', async () => {
  const summary = await cli(['info'])
  assertOutput(summary, 0, `Device: ${device.name}`, `Platform: ${device.platform.name}`, /Memory +[\d.]+ [MG]iB/)
  const all = await cli(['info', '--all'])
  assertOutput(all, 0, new RegExp(`maxWorkItemSizes +${device.maxWorkItemSizes.join(', ')}\n`), device.extensions[0])
  assert.doesNotMatch(summary.stdout + all.stdout, /undefined|\[object|NaN/)
})

test('info --json prints systemInfo()', async () => {
  const outline = ({ status, platforms }) => [
    status,
    platforms.flatMap(({ devices }) => devices.map((it) => [it.id, Object.keys(it)])),
  ]
  assert.deepEqual(outline(JSON.parse((await cli(['info', '--json'])).stdout)), outline(await systemInfo()))
})

test('with no driver, every command exits with 3 and says what to install', onLinux, async (t) => {
  const options = withDrivers(temporaryFolder(t))
  assertOutput(await cli(['info'], options), 3, 'PoCL')
  assertOutput(await cli(['info', '--json'], options), 3, '"status": "no-platform"')
  assertOutput(await cli(['check', 'LICENSE'], options), 3, 'PoCL')
  assertOutput(await cli(['doctor'], options), 3, 'No driver is registered', howToInstall('cpu'), '0 working devices')
  assertOutput(await cli(['doctor'], { env: { OPENCL_DYLIB_PATH: 'libm.so.6' } }), 3, howToInstall('loader'))
})

test('doctor runs a kernel on each device', async () => {
  const { code, stdout } = await cli(['doctor'])
  for (const { name, type } of getDevices())
    assert.ok(stdout.includes(`Device ${name} (${type}): the test kernel ran`), stdout)
  // The machine may have a broken driver beside the working ones.
  assert.equal(code, stdout.includes('FAIL') ? 1 : 0)
})

test('doctor says why each registered driver is of no use', onLinux, async (t) => {
  const folder = folderOf(t, {
    'gone.icd': 'libgone.so.1\r\n',
    'empty.icd': '',
    'other.icd': 'libm.so.6',
    'crash.c': '#include <stdlib.h>\n__attribute__((constructor)) void start(void) { abort(); }',
  })
  assertOutput(
    await cli(['doctor'], withDrivers(folder)),
    3,
    /gone\.icd: it does not load: libgone\.so\.1: cannot open/,
    /empty\.icd: the file is empty/,
    /other\.icd: it loads but offers no platform/,
  )

  execFileSync('cc', ['-shared', '-fPIC', 'crash.c', '-o', 'crash.so'], { cwd: folder })
  writeFileSync(join(folder, 'crash.icd'), join(folder, 'crash.so'))
  assertOutput(
    await cli(['doctor'], withDrivers(folder)),
    3,
    /crash\.icd: crashed \(SIGABRT/,
    /gone\.icd: it does not load/,
  )
})

test('doctor survives a device that fails, crashes or hangs', needsFaults, async () => {
  const doctor = (fault, ...args) => cli(['doctor', ...args], { env: faultEnv(fault) })
  assertOutput(await doctor({ call: 'clEnqueueNDRangeKernel', status: -5 }), 3, /kernel failed: .*CL_OUT_OF_RESOURCES/)
  assertOutput(await doctor({ call: 'clCreateContext', action: 'crash' }), 3, /kernel failed: crashed \(SIG/)
  assertOutput(await doctor({ call: 'clGetPlatformIDs', action: 'sleep' }, '--timeout', '300'), 3, 'within 300 ms')
})

test("the advice is for the distribution, and for the machine's graphics cards", (t) => {
  assert.equal(howToInstall('cpu', 'ID=linuxmint\nID_LIKE="ubuntu debian"'), 'sudo apt install pocl-opencl-icd')
  assert.equal(howToInstall('loader', 'ID="rocky"\nID_LIKE="rhel centos fedora"'), 'sudo dnf install ocl-icd')
  assert.equal(howToInstall('cpu', 'ID=nixos'), 'install PoCL')
  const bus = folderOf(t, {
    'a/class': '0x030200\n',
    'a/vendor': '0x10de\n',
    'b/class': '0x020000\n',
    'b/vendor': '0x8086\n',
  })
  assert.deepEqual(graphicsVendors(bus), ['NVIDIA'])
})

test('check and types name the encoding of a file in UTF-16', async (t) => {
  const cwd = folderOf(t, { 'k.cl': Buffer.from('\uFEFFkernel void k(int n) {}\r\n', 'utf16le') })
  for (const command of ['check', 'types']) {
    const { code, stdout, stderr } = await cli([command, 'k.cl'], { cwd })
    assert.equal(code, 1)
    assert.match(stdout + stderr, /^k\.cl:1:\d+: error: .*saved as UTF-16LE; save it as UTF-8.*\nk\.cl: 1 error/m)
  }
})

test('types --check ignores how lines end, and nothing else', async (t) => {
  const cwd = folderOf(t, { 'k.cl': 'kernel void k(int n) {}' })
  const { stdout: text } = await cli(['types', 'k.cl'], { cwd })
  for (const [saved, complaint] of [
    [text.replaceAll('\n', '\r\n').trimEnd(), ''],
    [`${text.replaceAll('\n', '\r\r\n')}\n`, ''],
    [text.replace('number', 'string'), 'does not match k.cl'],
    [Buffer.from(`\uFEFF${text}`, 'utf16le'), 'is saved as UTF-16LE'],
  ]) {
    writeFileSync(join(cwd, 'k.d.ts'), saved)
    const { code, stderr } = await cli(['types', 'k.cl', '--out', 'k.d.ts', '--check'], { cwd })
    assert.deepEqual([code, stderr.includes(complaint)], [complaint ? 1 : 0, true], stderr)
  }
})

test('check points at the column, in a file with a BOM, CRLF, tabs and accents', async (t) => {
  const lines = ['\ufeff// café', 'kernel void f(global int *x) {', '\t/* é \x1b[2J */ x[0] = missing;', '}']
  const result = await cli(['check', 'my kernél.cl'], { cwd: folderOf(t, { 'my kernél.cl': lines.join('\r\n') }) })
  const excerpt = `    3 | \t/* é \ufffd[2J */ x[0] = missing;\n      | \t${' '.repeat(20)}^\n`
  assertOutput(result, 1, /my kernél\.cl:3:\d+: error: .*missing/, excerpt, '1 error on')
  assert.ok(!result.stdout.includes('\x1b'))
})

test('check takes defines, include folders, flags and several files', async (t) => {
  const cwd = folderOf(t, {
    'good.cl': '#include "scale.h"\nkernel void scale(global int *x) { x[0] *= SCALE + ON + FLAG; }',
    'bad.cl': '#include "broken.h"',
    'my headers/scale.h': '#define SCALE (N)',
    'my headers/broken.h': '\nconstant int y = nothing;',
  })
  const options = ['-I', 'my headers', '-DN=1==1', '-D', 'ON', '--flags=-DFLAG=2']
  assertOutput(await cli(['check', 'good.cl', ...options], { cwd }), 0, 'with 1 kernel: scale')
  assertOutput(
    await cli(['check', 'bad.cl', 'good.cl', ...options], { cwd }),
    1,
    /broken\.h:2:18: error/,
    '    2 | constant int y = nothing;',
    'good.cl: builds',
  )
  assertOutput(await cli(['check', 'good.cl', '--device', 'no such device'], { cwd }), 3, device.name)
})

test('check shows warnings at their own line, and succeeds', async (t) => {
  const cwd = folderOf(t, { 'warn.cl': 'kernel void f(global int *x) { x[0] = 1; }\n#warning look here\n' })
  assertOutput(
    await cli(['check', 'warn.cl', '-D', 'A'], { cwd }),
    0,
    /warn\.cl:2:2: warning: .*look here/,
    '    2 | #warning',
  )
})
