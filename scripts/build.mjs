// Builds the addon into prebuilds/, index.d.ts from its tables, and lib/ into dist/.
// With OPENCL_NAPI_RELEASE=1, which `npm run release` sets, it builds the addon for every platform.

import { chmodSync, existsSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { buildAllPlatforms } from './cross-build.mjs'
import { libraryName } from './platforms.mjs'
import { installPackages, placeBinary, root, run, rustc, targetFolder } from './support.mjs'
import { writeTypings } from './typings.mjs'

const host = rustc('--print', 'host-tuple')
const platform = `${process.platform}-${process.arch}${host.endsWith('-musl') ? '-musl' : ''}`
const tsc = join(root, 'node_modules', 'typescript', 'bin', 'tsc')

if (!existsSync(tsc)) installPackages()
if (process.env.OPENCL_NAPI_RELEASE) {
  buildAllPlatforms()
} else {
  run('cargo', ['build', '--release', '--locked'])
  placeBinary(join(targetFolder, 'release', libraryName(host)), platform)
}

writeTypings(join(root, 'prebuilds', `${platform}.node`))
if (!existsSync(join(root, 'dist'))) rmSync(join(root, '.cache', 'tsc.json'), { force: true })
run(process.execPath, [tsc])
chmodSync(join(root, 'dist', 'cli', 'main.js'), 0o755)
