// Makes whole functions of OpenCL C out of a translation.

import { createHash } from 'node:crypto'
import { HELPER_MACROS, helpersOf } from '../helpers/registry'
import { withoutDoubles } from '../soft'
import { inAscii } from './identifiers'
import { RECORD_BYTES } from './messages'
import { declarationOf } from './parameters'
import type { Translation } from './translate'

const FLAT_IDS = `#define FLAT_LOCAL_ID ((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0))
#define FLAT_GROUP_SIZE (get_local_size(0) * get_local_size(1) * get_local_size(2))`

export const digestOf = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 16)

/** The parameters that follow the function's own: the log if it has one, and if it has checks, its slot in a page of records. */
export function reportingParameters({ logs, checks }: Translation): string[] {
  return [
    ...(logs.length > 0 ? ['global ulong *log_words'] : []),
    ...(checks.length > 0 ? ['uint failure_slot', 'global uint *failure_record'] : []),
  ]
}

/** The function, with `head` before its parameters. `id` signs its record. */
export function functionSource(head: string, translation: Translation, id: number): string {
  const { parameters, rangeParameters, checks, body, result } = translation
  const hasChecks = checks.length > 0
  const all = [
    ...parameters.map(declarationOf),
    ...rangeParameters.map(({ name }) => `uint ${name}`),
    ...reportingParameters(translation),
  ]
  return [
    `${head}(${all.join(', ') || 'void'}) {`,
    hasChecks && '  long first_failure[3] = {0, 0, 0};',
    body,
    hasChecks && `  report_failure(failure_record + ${RECORD_BYTES / 4} * failure_slot, ${id}u, first_failure);`,
    result && `  return ${result};`,
    '}\n',
  ]
    .filter(Boolean)
    .join('\n')
}

/** The suffix keeps the name apart from those of OpenCL's own functions. */
export const kernelName = (name: string): string => `${inAscii(name)}_kernel`

/** A whole program. */
export function kernelSource(name: string, translation: Translation, id: number): string {
  const kernel = functionSource(`kernel void ${kernelName(name)}`, translation, id)
  const helpers = helpersOf(kernel)
  const { hasDouble } = translation.settings
  const source = [
    hasDouble && /\b(as_)?double\b/.test(helpers + kernel) && '#pragma OPENCL EXTENSION cl_khr_fp64 : enable',
    translation.hasWideAtomics && '#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable',
    /\batom_(and|x?or)\(/.test(kernel) && '#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable',
    '// JavaScript rounds a product before it adds to it.\n#pragma OPENCL FP_CONTRACT OFF',
    '#pragma clang diagnostic ignored "-Weverything"',
    translation.bytes.local > 0 && FLAT_IDS,
    helpers && `${HELPER_MACROS}\n\n${helpers}`,
    `\n${kernel}`,
  ]
    .filter(Boolean)
    .join('\n')
  return hasDouble ? source : withoutDoubles(source)
}
