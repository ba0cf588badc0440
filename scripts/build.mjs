// Builds the addon into prebuilds/, the typings from its source, and lib/ into dist/.
// With OPENCL_NAPI_RELEASE=1, which `npm run release` sets, it builds the addon for every platform.

import { chmodSync, existsSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { buildAllPlatforms } from './cross-build.mjs'
import { libraryName } from './platforms.mjs'
import { installPackages, placeBinary, root, run, rustc, targetFolder } from './support.mjs'

const host = rustc('--print', 'host-tuple')
const platform = `${process.platform}-${process.arch}${host.endsWith('-musl') ? '-musl' : ''}`
const tsc = join(root, 'node_modules', 'typescript', 'bin', 'tsc')

/** Builds the addon for this machine, and gives the folder in which napi-rs has left its typings. */
function buildHere() {
  const args = ['build', '--release', '--locked', '--message-format=json-render-diagnostics']
  const lines = run('cargo', args, { stdio: ['ignore', 'pipe', 'inherit'], encoding: 'utf8' }).split('\n')
  const messages = lines.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line))
  return messages.find(({ env }) => env?.some(([name]) => name === 'NAPI_TYPE_DEF_TMP_FOLDER')).out_dir
}

if (!existsSync(tsc)) installPackages()
if (process.env.OPENCL_NAPI_RELEASE) {
  // A release has the typings that are committed, which CI has compared with the source.
  buildAllPlatforms()
} else {
  const napiTypings = join(buildHere(), 'opencl-napi')
  const binary = placeBinary(join(targetFolder, 'release', libraryName(host)), platform)
  // This needs packages, which may have been installed only just now.
  const { writeTypings } = await import('./typings/index.mjs')
  writeTypings(binary, napiTypings)
}

if (!existsSync(join(root, 'dist'))) rmSync(join(root, '.cache', 'tsc.json'), { force: true })
run(process.execPath, [tsc])
await (await import('./bundle.mjs')).writeBundles()
chmodSync(join(root, 'dist', 'cli', 'main.js'), 0o755)
