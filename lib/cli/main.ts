#!/usr/bin/env node
// The `opencl-napi` command. A subcommand is loaded only when it runs, so that help needs no addon.

import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { EXIT, print, printError, UsageError } from './terminal'

const HELP = `Usage: opencl-napi <command> [options]

Commands:
  info                 Describe each OpenCL platform and device (the default)
      --all            Show every property
      --json           Print what systemInfo() gives
      --watch          Show each device's usage every second, until Ctrl+C; with --json, as a line each second
  doctor               Check the loader and the drivers, run a kernel on each device, and say what to install
  check <file.cl>...   Build each file, and print the compiler's messages with their source lines
      -D, --define NAME[=VALUE]
      -I, --include FOLDER
      --flags=FLAGS    The compiler's own flags, such as --flags=-cl-std=CL2.0
      --device TEXT    A type, or a part of a device's or platform's name; by default OPENCL_DEVICE, or the best
  types <file.cl>      Print a TypeScript interface of its kernels, for buildProgram<Kernels>; with check's options
      --out FILE       Write it to a file instead
      --check          Write nothing, and fail if that file is out of date
  debug <script> [arguments]
                       Run a script on Oclgrind, and show each line of its kernels that goes out of bounds, races
                       or uses an uninitialized value

Options:
  --timeout MS         For info and doctor: how long to wait for a driver (default 30000)
  -h, --help           Print this
  -v, --version        Print the version

Exit codes:
  0  All is well
  1  A file did not build or is out of date, or doctor or debug found a fault
  2  Wrong usage, or a file that cannot be read
  3  No OpenCL device can be used, or debug finds no Oclgrind
  When debug finds no fault, it gives the exit code of the script.`

const OPTIONS = {
  all: { type: 'boolean' },
  json: { type: 'boolean' },
  watch: { type: 'boolean' },
  timeout: { type: 'string' },
  define: { type: 'string', short: 'D', multiple: true },
  include: { type: 'string', short: 'I', multiple: true },
  flags: { type: 'string' },
  device: { type: 'string' },
  out: { type: 'string' },
  check: { type: 'boolean' },
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean', short: 'v' },
} as const

const COMMANDS = new Map([
  ['info', ['all', 'json', 'watch', 'timeout']],
  ['doctor', ['timeout']],
  ['check', ['define', 'include', 'flags', 'device']],
  ['types', ['define', 'include', 'flags', 'device', 'out', 'check']],
  ['debug', []],
])

function milliseconds(text = '30000'): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text)
  throw new UsageError(`--timeout needs a whole number of milliseconds from 1 to 999999999, got '${text}'`)
}

async function main(): Promise<number> {
  const words = process.argv.slice(2)
  // All that follows the script's name is the script's own.
  const script = words[0] === 'debug' ? words.findIndex((word, index) => index > 0 && !word.startsWith('-')) : -1
  const args = script < 0 ? words : words.slice(0, script)
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true })
  const [command = 'info', ...files] = positionals
  if (values.help || command === 'help') {
    print(HELP)
    return EXIT.ok
  }
  if (values.version) {
    print(JSON.parse(readFileSync(join(__dirname, '..', '..', 'package.json'), 'utf8')).version)
    return EXIT.ok
  }
  const known = COMMANDS.get(command)
  if (!known) throw new UsageError(`unknown command '${command}'; the commands are ${[...COMMANDS.keys()].join(', ')}`)
  const foreign = Object.keys(values).find((name) => !known.includes(name))
  if (foreign) throw new UsageError(`${command} has no option --${foreign}`)

  if (command === 'check') return (require('./check') as typeof import('./check')).check(files, values)
  if (command === 'types') return (require('./types') as typeof import('./types')).types(files, values)
  if (command === 'debug') {
    return (require('./debug') as typeof import('./debug')).debug(script < 0 ? files : words.slice(script))
  }
  if (files.length > 0) throw new UsageError(`${command} takes no arguments, got '${files[0]}'`)
  const timeout = milliseconds(values.timeout)
  if (command === 'doctor') return (require('./doctor') as typeof import('./doctor')).doctor(timeout)
  if (values.watch) {
    if (values.all) throw new UsageError('info takes --all or --watch, but not both')
    return (require('./watch') as typeof import('./watch')).watch({ ...values, timeout })
  }
  return (require('./info') as typeof import('./info')).info({ ...values, timeout })
}

function report(error: NodeJS.ErrnoException): number {
  const code = String(error.code)
  if (error instanceof UsageError || code.startsWith('ERR_PARSE_ARGS')) {
    printError(`opencl-napi: ${error.message}\nRun opencl-napi --help for the usage.`)
    return EXIT.usage
  }
  printError(error.message)
  return code === 'ERR_CL_NO_DEVICE' || code === 'ERR_CL_ADDON_LOAD' ? EXIT.noDevice : EXIT.failed
}

// A reader such as `head` may leave early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error
})

main()
  .catch(report)
  .then((code) => {
    process.exitCode = code
  })
