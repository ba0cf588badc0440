// Finds and loads the compiled addon.

import { closeSync, existsSync, openSync, readSync } from 'node:fs'
import { dirname, join, resolve, toNamespacedPath } from 'node:path'

const failures = (): typeof import('./load-failure') => require('./load-failure')

/** Asks the executable, whose first page names its loader. The system may have both C libraries. */
function usesMusl(): boolean {
  if (process.platform !== 'linux') return false
  try {
    const [file, head] = [openSync('/proc/self/exe', 'r'), Buffer.alloc(4096)]
    readSync(file, head)
    closeSync(file)
    return head.includes('/ld-musl-')
  } catch {
    return false
  }
}

/** The platform as the files in prebuilds/ are named, such as `linux-x64` or `linux-x64-musl`. */
export function platformName(): string {
  return `${process.platform}-${process.arch}${usesMusl() ? '-musl' : ''}`
}

/** The binary is in the package, or else beside the bundle that this file has become a part of. */
export function findBinary(): string {
  if (process.env.OPENCL_NAPI_BINARY) return resolve(process.env.OPENCL_NAPI_BINARY)
  const name = platformName()
  // A bundle that is an ES module has no `__dirname`. Tools that choose the files to deploy, such as @vercel/nft, find
  // the binaries only by a path that is joined to `__dirname` in one expression.
  const paths =
    typeof __dirname === 'string'
      ? [join(__dirname, '..', 'prebuilds', `${name}.node`), join(__dirname, 'prebuilds', `${name}.node`)]
      : ['..', '.'].map((folder) => resolve(dirname(process.argv[1] ?? ''), folder, 'prebuilds', `${name}.node`))
  const file = paths.find((path) => existsSync(path))
  if (!file) throw failures().missingBinary(name, paths.map(dirname))
  return file
}

/**
 * Not by `require`, which bundlers rewrite and which caches: each evaluation of this package (Jest makes
 * one for each test file) needs classes and native state of its own. Electron's `dlopen` knows asar archives.
 */
export function loadBinary(): unknown {
  const [file, loaded] = [findBinary(), { exports: {} }]
  try {
    // Windows opens a long path only in its namespaced form.
    process.dlopen(loaded, toNamespacedPath(file))
    if (!('internal' in loaded.exports)) throw new Error('it is the addon of another package')
  } catch (cause) {
    throw failures().loadFailure(file, cause)
  }
  return loaded.exports
}
