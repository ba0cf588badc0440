// `opencl-napi check`.

import type * as api from '../../index'
import { CLContext } from '../index'
import { parseDiagnostics } from '../programs/diagnostics'
import { type BuildFlags, optionsOf, printDiagnostics, reportFailure } from './building'
import { obstacle } from './sources'
import { count, EXIT, print, printError, UsageError } from './terminal'

async function checkFile(context: api.CLContext, file: string, options: api.BuildOptions): Promise<number> {
  try {
    const program = await context.buildProgram({ file }, options)
    printDiagnostics(parseDiagnostics(program.getBuildLog()), print)
    const names = program.kernelNames
    const kernels = names.length > 0 ? `${count(names.length, 'kernel')}: ${names.join(', ')}` : 'no kernels'
    print(`${file}: builds on ${context.device.productName}, with ${kernels}`)
    return EXIT.ok
  } catch (error) {
    return reportFailure(error, file, context, print)
  }
}

export async function check(files: string[], flags: BuildFlags): Promise<number> {
  if (files.length === 0) throw new UsageError('check needs a file to build')
  const options = optionsOf(flags)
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
    code = Math.max(code, await checkFile(context, file, options))
  }
  return code
}
