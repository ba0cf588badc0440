// Builds the addon into prebuilds/, index.d.ts from its tables, and lib/ into dist/.

import { copyFileSync, existsSync, mkdirSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { root, run } from './support.mjs'
import { writeTypings } from './typings.mjs'

const library = { win32: 'opencl_napi.dll', darwin: 'libopencl_napi.dylib' }[process.platform] ?? 'libopencl_napi.so'
const binary = join(root, 'prebuilds', `${process.platform}-${process.arch}.node`)

run('cargo', ['build', '--release', '--locked'])
mkdirSync(join(root, 'prebuilds'), { recursive: true })
// Writing over a library would crash the processes that have it loaded.
copyFileSync(join(process.env.CARGO_TARGET_DIR ?? join(root, 'target'), 'release', library), `${binary}.${process.pid}`)
renameSync(`${binary}.${process.pid}`, binary)

writeTypings(binary)
if (!existsSync(join(root, 'dist'))) rmSync(join(root, '.cache', 'tsc.json'), { force: true })
run(process.execPath, [join(root, 'node_modules', 'typescript', 'bin', 'tsc')])
