// Joins the modules of the main entry point into dist/bundle.js. Node needs about 0.4 ms to find and load a module,
// which for all of these would be half of the time that an import takes.

import { readdirSync, writeFileSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import { build } from 'esbuild'
import { root } from './support.mjs'

const [lib, dist] = [join(root, 'lib'), join(root, 'dist')]
const bundle = join(dist, 'bundle.js')
const FOLDERS = ['core', 'classes']

/**
 * A relative path for `require`.
 * @param {string} folder
 * @param {string} file
 */
const pathFrom = (folder, file) => `./${relative(folder, file).replaceAll('\\', '/')}`

/** @type {import('esbuild').Plugin} */
const leaveOutOthers = {
  name: 'leave out the other modules',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\./ }, ({ path, resolveDir }) => {
      const name = pathFrom(lib, resolve(resolveDir, path))
      return ['index', ...FOLDERS].includes(name.split('/')[1]) ? undefined : { path: name, external: true }
    }),
}

/**
 * Each module in the bundle still runs only when it is first needed. Its own file in dist/ is replaced by one that
 * points to the bundle, so that the other modules share its state.
 */
export async function bundleMain() {
  const files = FOLDERS.flatMap((folder) => readdirSync(join(lib, folder)).map((file) => `${folder}/${file}`))
  const names = ['index.ts', ...files.sort()].map((file) => file.replace(/\.ts$/, ''))
  const contents = names.map((name) => `exports['${name}'] = () => require('./${name}')`).join('\n')
  await build({
    absWorkingDir: lib,
    stdin: { contents, resolveDir: lib },
    outfile: bundle,
    bundle: true,
    platform: 'node',
    target: 'es2023',
    banner: { js: "'use strict'" },
    plugins: [leaveOutOthers],
  })
  for (const name of names) {
    const file = join(dist, `${name}.js`)
    writeFileSync(file, `module.exports = require('${pathFrom(dirname(file), bundle)}')['${name}']()\n`)
  }
}
