// `opencl-napi types`.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { CLContext } from '../index'
import { fileId, normalize } from '../programs/units'
import { type BuildFlags, optionsOf, reportFailure } from './building'
import { kernelTypes } from './kernel-types'
import { obstacle } from './sources'
import { EXIT, print, printError, UsageError } from './terminal'

interface Options extends BuildFlags {
  out?: string
  check?: boolean
}

export async function types(files: string[], { out, check, ...flags }: Options): Promise<number> {
  const [file] = files
  if (file === undefined || files.length > 1) throw new UsageError(`types needs one file, got ${files.length}`)
  if (check && out === undefined) throw new UsageError('--check needs --out, the file to compare with')
  const reason = obstacle(file)
  if (reason) {
    printError(`opencl-napi: cannot read ${file}: ${reason}`)
    return EXIT.usage
  }
  if (out !== undefined && existsSync(out) && fileId(out) === fileId(file)) {
    throw new UsageError(`--out would overwrite the source, ${file}`)
  }
  const [options, context] = [optionsOf(flags), new CLContext()]
  let text: string
  try {
    text = kernelTypes(await context.buildProgram({ file }, options))
  } catch (error) {
    return reportFailure(error, file, context, printError)
  }
  if (out === undefined) {
    print(text.trimEnd())
    return EXIT.ok
  }
  // Git may have given the file other line ends.
  if (!obstacle(out) && normalize(readFileSync(out, 'utf8')) === text) return EXIT.ok
  if (check) {
    printError(
      `${out} ${existsSync(out) ? `does not match ${file}` : 'is missing'}; run this without --check to write it`,
    )
    return EXIT.failed
  }
  mkdirSync(dirname(out), { recursive: true })
  writeFileSync(out, text)
  return EXIT.ok
}
