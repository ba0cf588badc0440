// A preload that saves every program that the package generates and builds, for scripts/vendor-compilers.mjs.
// scripts/test.mjs passes it on to all processes when OPENCL_NAPI_KERNELS names the folder for them.

const { createHash } = require('node:crypto')
const { renameSync, writeFileSync } = require('node:fs')
const { basename, join } = require('node:path')
const { threadId } = require('node:worker_threads')

const folder = process.env.OPENCL_NAPI_KERNELS
const testFile = basename(process.argv[1] ?? 'a child process')

/** The file is named after the program's text, so a program that is built again takes no more room. */
function save({ text, name }) {
  const file = join(folder, `${createHash('sha256').update(text).digest('hex').slice(0, 16)}.json`)
  // Another process may be saving the same program, or this one may be killed halfway.
  const temporary = `${file}.${process.pid}.${threadId}`
  writeFileSync(temporary, JSON.stringify({ name, testFile, text }))
  renameSync(temporary, file)
}

/** Arrays and kernels in JavaScript both build through `LazyProgram`, which takes each program that has built. */
function watch({ prototype }) {
  const { take } = prototype
  prototype.take = function (program) {
    save(this.source)
    return take.call(this, program)
  }
}

// The package is watched only once a test loads it, because some tests look at what an import loads.
const load = require.extensions['.js']
require.extensions['.js'] = (loaded, file) => {
  load(loaded, file)
  const loadLazyProgram = basename(file) === 'bundle.js' && loaded.exports['./core/lazy-program']
  if (folder && loadLazyProgram) watch(loadLazyProgram().LazyProgram)
}
