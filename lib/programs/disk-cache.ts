// Built programs in the user's cache folder, a file each. There is no lock: files appear by renaming, and
// whatever goes wrong is a miss.

import { randomUUID } from 'node:crypto'
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { internal } from '../core/addon'

const MAX_BYTES = 256 * 2 ** 20
const MAX_FILES = 2000
const OWN_FILE = /^[0-9a-f]{64}\.(bin|[0-9a-f-]{36}\.tmp)$/

function folder(): string {
  const [chosen, usual] = [process.env.OPENCL_NAPI_CACHE_DIR, internal.cacheFolder()]
  if (chosen) return join(chosen, 'v1')
  if (usual) return join(usual, 'opencl-napi', 'v1')
  throw new Error('this user has no folder for caches')
}

export function load(key: string): Buffer | undefined {
  try {
    const path = join(folder(), `${key}.bin`)
    const bytes = readFileSync(path)
    utimesSync(path, new Date(), new Date())
    return bytes
  } catch {
    return undefined
  }
}

/** Removes the files that were used longest ago, until the rest is within the limits. */
function evict(where: string): void {
  const paths = readdirSync(where)
    .filter((name) => OWN_FILE.test(name))
    .map((name) => join(where, name))
  const files = paths.map((path) => ({ path, size: 0, mtimeMs: 0, ...statSync(path, { throwIfNoEntry: false }) }))
  let total = 0
  for (const [index, { path, size }] of files.sort((a, b) => b.mtimeMs - a.mtimeMs).entries()) {
    total += size
    if (total > MAX_BYTES || index >= MAX_FILES) rmSync(path, { force: true })
  }
}

export function save(key: string, bytes: Uint8Array): void {
  try {
    const where = folder()
    const temporary = join(where, `${key}.${randomUUID()}.tmp`)
    mkdirSync(where, { recursive: true, mode: 0o700 })
    writeFileSync(temporary, bytes)
    renameSync(temporary, join(where, `${key}.bin`))
    evict(where)
  } catch {
    // The next build is then a miss.
  }
}
