// Finds and loads the compiled addon.

import { join } from 'node:path'

export function loadBinary(): unknown {
  return require(join(__dirname, '..', 'prebuilds', `${process.platform}-${process.arch}.node`))
}
