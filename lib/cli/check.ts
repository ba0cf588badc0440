// `opencl-napi check`.

import { accessSync, constants, statSync } from 'node:fs'
import { isAbsolute, relative } from 'node:path'
import type * as api from '../../index'
import { CLBuildError, CLContext } from '../index'
import { parseDiagnostics } from '../programs/diagnostics'
import { readUnit } from '../programs/includes'
import { count, EXIT, print, printError, UsageError } from './terminal'

interface Options {
  define?: string[]
  include?: string[]
  flags?: string
  device?: string
}

/** Why the file cannot be read, if it cannot. */
function obstacle(file: string): string | undefined {
  try {
    accessSync(file, constants.R_OK)
    return statSync(file).isFile() ? undefined : 'it is not a file'
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException
    return code === 'ENOENT' ? 'there is no such file' : message
  }
}

function shortPath(file: string): string {
  const near = isAbsolute(file) ? relative('.', file) : file
  return near.startsWith('..') ? file : near
}

/** The line with a caret under its column; nothing for a place in one of the driver's own files. */
function excerpt({ file, line, column }: api.Diagnostic): string[] {
  const text = obstacle(file) ? undefined : readUnit(file).text.split('\n')[line - 1]
  if (text === undefined) return []
  // Compilers count columns in bytes.
  const before = Buffer.from(text).toString('utf8', 0, column - 1)
  const number = String(line).padStart(5)
  return [
    `${number} | ${text}`,
    `${' '.repeat(number.length)} | ${before.replace(/\p{M}/gu, '').replace(/[^\t]/gu, ' ')}^`,
  ]
}

function printDiagnostics(diagnostics: api.Diagnostic[]): void {
  for (const it of diagnostics) {
    print([`${shortPath(it.file)}:${it.line}:${it.column}: ${it.severity}: ${it.message}`, ...excerpt(it)].join('\n'))
  }
}

async function checkFile(context: api.CLContext, file: string, options: api.BuildOptions): Promise<number> {
  try {
    const program = await context.buildProgram({ file }, options)
    printDiagnostics(parseDiagnostics(program.getBuildLog()))
    const names = program.kernelNames
    const kernels = names.length > 0 ? `${count(names.length, 'kernel')}: ${names.join(', ')}` : 'no kernels'
    print(`${file}: builds on ${context.device.name}, with ${kernels}`)
    return EXIT.ok
  } catch (error) {
    if (error instanceof TypeError || error instanceof RangeError) {
      printError(`opencl-napi: cannot build ${file}: ${error.message}`)
      return EXIT.usage
    }
    const diagnostics = error instanceof CLBuildError ? error.diagnostics : []
    const errors = diagnostics.filter((it) => it.severity === 'error').length
    printDiagnostics(diagnostics)
    print(`${file}: ${errors > 0 ? `${count(errors, 'error')} on ${context.device.name}` : (error as Error).message}`)
    return EXIT.failed
  }
}

export async function check(files: string[], { define = [], include, flags, device }: Options): Promise<number> {
  if (files.length === 0) throw new UsageError('check needs a file to build')
  if (device !== undefined) process.env.OPENCL_DEVICE = device
  const defines = Object.fromEntries(define.map((text) => (text.includes('=') ? text.split(/=(.*)/s) : [text, true])))
  let context: api.CLContext | undefined
  let code: number = EXIT.ok
  for (const file of files) {
    const reason = obstacle(file)
    if (reason) {
      printError(`opencl-napi: cannot read ${file}: ${reason}`)
      code = EXIT.usage
      continue
    }
    context ??= new CLContext()
    code = Math.max(code, await checkFile(context, file, { defines, includeDirs: include, flags, cache: false }))
  }
  return code
}
