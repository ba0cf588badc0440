import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { temporaryFolder } from './index.mjs'

/** A temporary folder that holds `files`, which maps paths to contents. */
export function folderOf(t, files, parent) {
  const folder = temporaryFolder(t, 'test', parent)
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), text)
  }
  return folder
}
