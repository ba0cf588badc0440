// Joins modules of lib/ into a few files in dist/. Node needs about 0.4 ms to find and load a module, and V8 is slower at
// calling from one CommonJS module into another than within one file.

import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import { build } from 'esbuild'
import { root } from './support.mjs'

const [lib, dist] = [join(root, 'lib'), join(root, 'dist')]

/** The files and folders of lib/ in each bundle. A program that only asks about devices loads just the first. */
const BUNDLES = {
  'bundle.js': ['index.ts', 'core', 'classes'],
  'compute.js': ['array', 'compiler', 'host', 'kernel'],
  'solvers.js': ['linalg'],
  'archives.js': ['zip'],
}

/** Of this library's 9 MB, the package needs only the core that has no workers and no WebAssembly. So that is joined in too. */
const ZIP_LIBRARY = join(root, 'node_modules', '@zip.js', 'zip.js')
const ZIP_NOTICE = `/*! This file includes zip.js.\n\n${readFileSync(join(ZIP_LIBRARY, 'LICENSE'), 'utf8')}*/`

/**
 * A relative path for `require`.
 * @param {string} folder
 * @param {string} file
 */
const pathFrom = (folder, file) => `./${relative(folder, file).replaceAll('\\', '/')}`

/**
 * The names of the modules in a file or folder of lib/, such as `./core/scope`.
 * @param {string} part
 */
function modulesIn(part) {
  const files = part.endsWith('.ts') ? [''] : readdirSync(join(lib, part), { recursive: true, encoding: 'utf8' })
  const paths = files.map((file) => pathFrom(lib, join(lib, part, file))).sort()
  return paths.filter((path) => path.endsWith('.ts')).map((path) => path.replace(/\.ts$/, ''))
}

/**
 * @param {string[]} names
 * @returns {import('esbuild').Plugin}
 */
const keepingOnly = (names) => ({
  name: 'leave out the other modules',
  setup({ onResolve }) {
    onResolve({ filter: /^@zip\.js\/zip\.js$/ }, () => ({ path: join(ZIP_LIBRARY, 'lib', 'zip-core-custom.js') }))
    onResolve({ filter: /^\./ }, ({ path, resolveDir }) => {
      const name = pathFrom(lib, resolve(resolveDir, path))
      const isOurs = !name.includes('node_modules/')
      return !isOurs || names.includes(name) || names.includes(`${name}/index`)
        ? undefined
        : { path: name, external: true }
    })
  },
})

/**
 * Replaces each module's own file in dist/ by one that points to the bundle, so that other modules share its state.
 * Its last line never runs, but tells Node's `import` the names of the exports.
 * @param {string[]} names
 * @param {string} bundle
 */
async function writePointers(names, bundle) {
  const entryPoints = names.map((name) => ({ in: `${name}.ts`, out: name }))
  const options = { absWorkingDir: lib, entryPoints, outdir: lib, write: false }
  const { metafile } = await build({ ...options, format: 'esm', metafile: true, logLevel: 'error' })
  for (const name of names) {
    const file = join(dist, `${name}.js`)
    const { exports } = metafile.outputs[`${name.slice('./'.length)}.js`]
    const lines = [
      "Object.defineProperty(exports, '__esModule', { value: true })",
      `Object.assign(exports, require('${pathFrom(dirname(file), bundle)}')['${name}']())`,
      `false && (module.exports = { ${exports.join(', ')} })`,
    ]
    writeFileSync(file, `${lines.join('\n')}\n`)
  }
}

/** Each module in a bundle still runs only when it is first needed. */
export async function writeBundles() {
  for (const [file, parts] of Object.entries(BUNDLES)) {
    const names = parts.flatMap(modulesIn)
    const contents = names.map((name) => `exports['${name}'] = () => require('${name}')`).join('\n')
    await build({
      absWorkingDir: lib,
      stdin: { contents, resolveDir: lib },
      outfile: join(dist, file),
      bundle: true,
      packages: 'external',
      platform: 'node',
      target: 'es2023',
      banner: { js: parts.includes('zip') ? `'use strict'\n${ZIP_NOTICE}` : "'use strict'" },
      // The library would look for its workers beside itself.
      define: { 'import.meta.url': 'undefined' },
      plugins: [keepingOnly(names)],
    })
    await writePointers(names, join(dist, file))
  }
}
