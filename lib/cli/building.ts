// What the subcommands that build a file share: their options, and how they show the compiler's messages.

import type * as api from '../../index'
import { CLBuildError } from '../index'
import { excerpt, linesOf, shortPath } from './sources'
import { count, EXIT, printError } from './terminal'

export interface BuildFlags {
  define?: string[]
  include?: string[]
  flags?: string
  device?: string
}

type Print = (text: string) => void

/** This also chooses the device for the contexts that are made after it. */
export function optionsOf({ define = [], include, flags, device }: BuildFlags): api.BuildOptions {
  if (device !== undefined) process.env.OPENCL_DEVICE = device
  const defines = Object.fromEntries(define.map((text) => (text.includes('=') ? text.split(/=(.*)/s) : [text, true])))
  return { defines, includeDirs: include, flags, cache: false }
}

export function printDiagnostics(diagnostics: api.Diagnostic[], print: Print): void {
  for (const { file, line, column, severity, message } of diagnostics) {
    const text = linesOf(file)[line - 1]
    const lines = text === undefined ? [] : excerpt(text, line, column)
    print([`${shortPath(file)}:${line}:${column}: ${severity}: ${message}`, ...lines].join('\n'))
  }
}

/** Says why a file did not build, and gives the exit code. */
export function reportFailure(error: unknown, file: string, context: api.CLContext, print: Print): number {
  if (error instanceof TypeError || error instanceof RangeError) {
    printError(`opencl-napi: cannot build ${file}: ${error.message}`)
    return EXIT.usage
  }
  const diagnostics = error instanceof CLBuildError ? error.diagnostics : []
  const errors = diagnostics.filter((it) => it.severity === 'error').length
  printDiagnostics(diagnostics, print)
  print(
    `${file}: ${errors > 0 ? `${count(errors, 'error')} on ${context.device.productName}` : (error as Error).message}`,
  )
  return EXIT.failed
}
