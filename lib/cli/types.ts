// `opencl-napi types`.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { CLContext } from '../index'
import { wideEncodingOf } from '../programs/encoding'
import { fileId, normalize } from '../programs/units'
import { type BuildFlags, optionsOf, reportFailure } from './building'
import { kernelTypes } from './kernel-types'
import { obstacle } from './sources'
import { EXIT, print, printError, UsageError } from './terminal'

interface Options extends BuildFlags {
  out?: string
  check?: boolean
}

/** Git and editors change how lines end, and whether the last one does. */
const contentOf = (text: string): string =>
  normalize(text)
    .split('\n')
    .map((line) => line.trimEnd())
    .filter((line) => line !== '')
    .join('\n')

/** Why the file `out` does not hold `text`, the types of `source`, if it does not. */
function differenceOf(out: string, text: string, source: string): string | undefined {
  if (!existsSync(out)) return 'is missing'
  const reason = obstacle(out)
  if (reason) return `cannot be read: ${reason}`
  const bytes = readFileSync(out)
  const encoding = wideEncodingOf(bytes)
  if (encoding) return `is saved as ${encoding}, not as UTF-8`
  return contentOf(bytes.toString()) === contentOf(text) ? undefined : `does not match ${source}`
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
  const difference = differenceOf(out, text, file)
  if (difference === undefined) return EXIT.ok
  if (check) {
    printError(`${out} ${difference}; run this without --check to write it`)
    return EXIT.failed
  }
  mkdirSync(dirname(out), { recursive: true })
  writeFileSync(out, text)
  return EXIT.ok
}
