// The fault-injecting driver, for child processes on Linux: `inChild(work, { env: faultEnv({ ... }) })`.
// In the child, `require('./__test__/support/books.cjs')` reads its books and gives it further orders.

import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs'
import { dirname } from 'node:path'
import { fileURLToPath } from 'node:url'

/** Test options for a test that uses it. */
export const needsFaults = {
  skip:
    (process.platform !== 'linux' && 'the fault driver runs on Linux alone') ||
    (process.env.OPENCL_DEVICE === 'none' && 'the fault driver needs a real one'),
}

function build(flags) {
  const files = ['fault.c', 'apple.h', 'reset.h', 'small.h'].map((name) =>
    fileURLToPath(new URL(name, import.meta.url)),
  )
  const [source] = files
  const inputs = [...files.map((file) => readFileSync(file)), flags].join()
  const name = createHash('sha256').update(inputs).digest('hex').slice(0, 16)
  const library = fileURLToPath(new URL(`../../.cache/fault/${name}.so`, import.meta.url))
  if (!existsSync(library)) {
    mkdirSync(dirname(library), { recursive: true })
    const temporary = `${library}.${process.pid}`
    execFileSync('cc', [
      '-O1',
      '-Wall',
      '-Werror',
      '-shared',
      '-fPIC',
      ...flags,
      source,
      '-o',
      temporary,
      '-ldl',
      '-lpthread',
    ])
    renameSync(temporary, library)
  }
  return library
}

/**
 * The environment variables that put it between the addon and the real driver.
 * - `call`, `nth`: strikes the nth call of that function, or of any. With `call` alone, the first.
 * - `action`: 'fail' (with `status`), 'keep-failing', 'sleep' (for `ms`), 'reset' or 'crash'.
 * - `quirks`: any of 'discrete' (the device has memory of its own), 'huge' (2^60 + 1 bytes of it),
 *   'nvidia' (the platform's name begins with that), 'no-signatures' and 'no-callbacks', and those of reset.h and
 *   small.h. Where the whole suite runs with small limits, it always has 'small'.
 * - `watchdog`: it resets the device when a launch has run for so many milliseconds; see reset.h.
 * - `only12`: it has the functions of OpenCL 1.2, and that version too unless there is the quirk 'newer-driver'.
 * - `apple`: it makes PoCL pose as Apple's driver; see apple.h. This is the default where the whole suite runs that way.
 */
export function faultEnv({
  call,
  nth = call ? 1 : 0,
  action = 'fail',
  status = -9001,
  ms = 60_000,
  quirks = [],
  only12,
  watchdog = 0,
  apple = Boolean(process.env.FAULT_APPLE),
} = {}) {
  return {
    OPENCL_DYLIB_PATH: build(apple ? ['-DONLY_1_2', '-DAPPLE'] : only12 ? ['-DONLY_1_2'] : []),
    ...(call && { FAULT_CALL: call }),
    FAULT_NTH: String(nth),
    FAULT_ACTION: action,
    FAULT_STATUS: String(status),
    FAULT_MS: String(ms),
    FAULT_WATCHDOG_MS: String(watchdog),
    FAULT_QUIRKS: [...quirks, ...(process.env.FAULT_SMALL ? ['small'] : [])].join(),
  }
}
