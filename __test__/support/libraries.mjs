// Builds the small libraries in C that stand in for a vendor's.

import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

/** Test options for a test that uses one. */
export const needsLibraries = {
  skip: process.platform === 'linux' ? false : 'its library in C is built on Linux alone',
}

/** @type {Map<string, string>} */
const built = new Map()

/**
 * Builds a source in this folder as a library of the given name, in a folder of its own that lasts as long as the process.
 * @param {string} source
 * @param {string} name
 * @returns {string} The library's path.
 */
export function libraryOf(source, name) {
  if (!built.has(name)) {
    const folder = mkdtempSync(join(tmpdir(), 'opencl-napi-'))
    process.on('exit', () => rmSync(folder, { recursive: true, force: true }))
    const path = fileURLToPath(new URL(source, import.meta.url))
    execFileSync('cc', ['-Wall', '-Werror', '-shared', '-fPIC', path, '-o', join(folder, name)])
    built.set(name, join(folder, name))
  }
  return built.get(name)
}
