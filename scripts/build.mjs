// Builds the addon into prebuilds/, index.d.ts from its tables, and lib/ into dist/.
// With OPENCL_NAPI_PORTABLE=1, a glibc build is linked for old systems too, which needs cargo-zigbuild.

import { spawnSync } from 'node:child_process'
import { chmodSync, copyFileSync, existsSync, mkdirSync, renameSync, rmSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { OLDEST_GLIBC, tooNewSymbols } from './glibc.mjs'
import { installPackages, root, run, stop } from './support.mjs'
import { writeTypings } from './typings.mjs'

const compiler = spawnSync('rustc', ['-vV'], { cwd: root, encoding: 'utf8' })
const host = /^host: (\S+)/m.exec(compiler.stdout ?? '')?.[1] ?? ''
if (!host)
  stop(
    `Building opencl-napi from source needs Rust, and \`rustc\` did not run: ${compiler.error?.message ?? compiler.stderr}`,
  )

const isPortable = Boolean(process.env.OPENCL_NAPI_PORTABLE) && host.endsWith('-linux-gnu')
/** @type {Record<string, string>} */
const libraries = { win32: 'opencl_napi.dll', darwin: 'libopencl_napi.dylib' }
const library = libraries[process.platform] ?? 'libopencl_napi.so'
const built = resolve(root, process.env.CARGO_TARGET_DIR ?? 'target', isPortable ? host : '', 'release', library)
const binary = join(
  root,
  'prebuilds',
  `${process.platform}-${process.arch}${host.endsWith('-musl') ? '-musl' : ''}.node`,
)
const tsc = join(root, 'node_modules', 'typescript', 'bin', 'tsc')

if (!existsSync(tsc)) installPackages()
run('cargo', [
  ...(isPortable ? ['zigbuild', '--target', `${host}.${OLDEST_GLIBC}`] : ['build']),
  '--release',
  '--locked',
])
const tooNew = isPortable ? tooNewSymbols(built) : []
if (tooNew.length > 0) stop(`${built} needs more than glibc ${OLDEST_GLIBC}: ${tooNew.join(', ')}`)

mkdirSync(join(root, 'prebuilds'), { recursive: true })
// Writing over a library would crash the processes that have it loaded.
copyFileSync(built, `${binary}.${process.pid}`)
renameSync(`${binary}.${process.pid}`, binary)

writeTypings(binary)
if (!existsSync(join(root, 'dist'))) rmSync(join(root, '.cache', 'tsc.json'), { force: true })
run(process.execPath, [tsc])
chmodSync(join(root, 'dist', 'cli', 'main.js'), 0o755)
