// Copies the tests, and what they read, into an installed copy of the package: node scripts/add-tests.mjs FOLDER.
// The suite then runs on the files that users get. The folder must lie inside a checkout, whose node_modules the tests use.

import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { root, stop } from './support.mjs'

const folder = process.argv[2] ?? stop('Usage: node scripts/add-tests.mjs FOLDER')
for (const name of ['__test__', 'docs', 'examples', 'scripts']) {
  cpSync(join(root, name), join(folder, name), { recursive: true })
}
