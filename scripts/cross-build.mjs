// Builds the addon for every platform of a release, on Linux, with Zig as the linker.

import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { inspectBinary } from './inspect-binary.mjs'
import { libraryName, OLDEST_GLIBC, OLDEST_MACOS, PLATFORMS } from './platforms.mjs'
import { placeBinary, root, run, rustc, stop, targetFolder } from './support.mjs'

/**
 * For MinGW, napi-rs insists on linking to Node's library, although it looks Node's functions up at run time.
 * An empty archive satisfies it. Gives the folder that holds that.
 */
function emptyNodeLibrary() {
  const folder = join(targetFolder, 'empty-libnode')
  mkdirSync(folder, { recursive: true })
  for (const name of ['libnode.dll', 'libnode.a']) writeFileSync(join(folder, name), '!<arch>\n')
  return folder
}

/**
 * One run of cargo builds them all, so that it can link several at once.
 * @param {string[]} targets
 * @param {{ buildsStd: boolean }} options
 */
function zigbuild(targets, { buildsStd }) {
  if (targets.length === 0) return
  const flags = targets.map((target) => `--target=${target}${target.endsWith('-linux-gnu') ? `.${OLDEST_GLIBC}` : ''}`)
  const env = { ...process.env, LIBNODE_PATH: emptyNodeLibrary(), MACOSX_DEPLOYMENT_TARGET: OLDEST_MACOS }
  // Building the standard library is an unstable feature, which this variable allows in a stable compiler.
  if (buildsStd) Object.assign(env, { RUSTC_BOOTSTRAP: '1', CARGO_UNSTABLE_BUILD_STD: 'std' })
  run('cargo', ['zigbuild', '--release', '--locked', ...flags], { env })
}

/** Fills prebuilds/, and stops if a binary needs more of its system than the release promises. */
export function buildAllPlatforms() {
  const targets = Object.values(PLATFORMS).map(({ target }) => target)
  const withoutStd = targets.filter((target) => !existsSync(rustc('--print', 'target-libdir', '--target', target)))
  if (withoutStd.length > 0 && !existsSync(join(rustc('--print', 'sysroot'), 'lib', 'rustlib', 'src'))) {
    stop(`A release needs more standard libraries: run \`rustup target add ${withoutStd.join(' ')}\`.`)
  }
  zigbuild(
    targets.filter((target) => !withoutStd.includes(target)),
    { buildsStd: false },
  )
  zigbuild(withoutStd, { buildsStd: true })

  rmSync(join(root, 'prebuilds'), { recursive: true, force: true })
  for (const [platform, { target }] of Object.entries(PLATFORMS)) {
    const file = placeBinary(join(targetFolder, target, 'release', libraryName(target)), platform)
    const { libraries, oldest = 'any', compressedBytes, faults } = inspectBinary(file, platform)
    if (faults.length > 0) stop(`The binary for ${platform} cannot be released: ${faults.join('; ')}.`)
    const kilobytes = Math.round(compressedBytes / 1000)
    console.error(`${platform}: ${kilobytes} kB compressed, oldest system ${oldest}, imports ${libraries.join(' ')}`)
  }
}
