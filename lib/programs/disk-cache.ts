// Built programs in the user's cache folder, a file each. There is no lock: files appear by renaming, and
// whatever goes wrong is a miss.

import { randomUUID } from 'node:crypto'
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { internal } from '../core/addon'
import { VERSION, VERSIONS } from './saved'

const MAX_BYTES = 256 * 2 ** 20
const MAX_FILES = 2000
const OWN_FILE = /^[0-9a-f]{64}\.(bin|[0-9a-f-]{36}\.tmp)$/

/** Each version of the saved binary has a folder. */
function folderOf(version: number): string {
  const [chosen, usual] = [process.env.OPENCL_NAPI_CACHE_DIR, internal.cacheFolder()]
  if (chosen) return join(chosen, `v${version}`)
  if (usual) return join(usual, 'opencl-napi', `v${version}`)
  throw new Error('this user has no folder for caches')
}

export function load(key: string): Buffer | undefined {
  for (const version of VERSIONS) {
    try {
      const path = join(folderOf(version), `${key}.bin`)
      const bytes = readFileSync(path)
      utimesSync(path, new Date(), new Date())
      return bytes
    } catch {
      // The entry may be in the next folder.
    }
  }
  return undefined
}

function filesIn(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder) : []
  return names.filter((name) => OWN_FILE.test(name)).map((name) => join(folder, name))
}

/** Removes the files that were used longest ago, until the rest is within the limits. */
function evict(): void {
  const paths = VERSIONS.map(folderOf).flatMap(filesIn)
  const files = paths.map((path) => ({ path, size: 0, mtimeMs: 0, ...statSync(path, { throwIfNoEntry: false }) }))
  let total = 0
  for (const [index, { path, size }] of files.sort((a, b) => b.mtimeMs - a.mtimeMs).entries()) {
    total += size
    if (total > MAX_BYTES || index >= MAX_FILES) rmSync(path, { force: true })
  }
}

export function save(key: string, bytes: Buffer): void {
  try {
    const where = folderOf(VERSION)
    const temporary = join(where, `${key}.${randomUUID()}.tmp`)
    mkdirSync(where, { recursive: true, mode: 0o700 })
    writeFileSync(temporary, bytes)
    renameSync(temporary, join(where, `${key}.bin`))
    evict()
  } catch {
    // The next build is then a miss.
  }
}
