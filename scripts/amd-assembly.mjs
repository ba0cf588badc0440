// Compiles OpenCL C for a consumer card of AMD's, with no GPU. The assembly shows every instruction on doubles, the
// registers and the spills. As a command, it prints the assembly of a file: node scripts/amd-assembly.mjs FILE.

import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

export const COMPILER = 'clang-15'
/** The folder in which Debian's rocm-device-libs has the built-in functions. */
const LIBRARIES = `/usr/lib/${process.arch === 'arm64' ? 'aarch64' : 'x86_64'}-linux-gnu/amdgcn/bitcode`

const TARGET = ['-target', 'amdgcn-amd-amdhsa', '-mcpu=gfx1030', `--rocm-device-lib-path=${LIBRARIES}`]
/** The arguments with which `COMPILER` takes OpenCL C for a Radeon RX 6800. */
export const FOR_RADEON = [...TARGET, '-x', 'cl', '-cl-std=CL1.2']

/** @returns {string | false} */
function reasonToSkip() {
  if (process.platform !== 'linux') return "AMD's compiler is set up only on Linux"
  // In CI a missing tool must fail the test.
  if (process.env.OPENCL_NAPI_FULL_SUITE) return false
  if (spawnSync(COMPILER, ['--version']).error) return `${COMPILER} is not installed`
  return existsSync(LIBRARIES) ? false : 'rocm-device-libs is not installed'
}

/** Why a test that needs `amdAssembly` is skipped, or false: `test(name, { skip: amdCompilerIsMissing }, ...)`. */
export const amdCompilerIsMissing = reasonToSkip()

/**
 * The optimized assembly of `source` for gfx1030 (a Radeon RX 6800). A source that does not compile is an error.
 * @param {string} source
 * @returns {string}
 */
export function amdAssembly(source) {
  const args = [...FOR_RADEON, '-O3', '-S', '-o', '-', '-']
  const { status, error, stdout, stderr } = spawnSync(COMPILER, args, {
    input: source,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  })
  if (status !== 0) throw new Error(`${COMPILER} could not compile for AMD's GPUs: ${stderr || error?.message}`)
  return stdout
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  process.stdout.write(amdAssembly(readFileSync(process.argv[2] ?? 0, 'utf8')))
}
