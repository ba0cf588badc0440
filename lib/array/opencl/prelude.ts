// Joins the sources of many kernels into one program, since each build has a large fixed cost.

import { CLError } from '../../../index'
import { HELPER_MACROS, helpersOf, missingInSoftware } from '../../compiler/helpers/registry'
import { withoutDoubles } from '../../compiler/soft'
import type { Profile } from '../profile'
import type { KernelSource } from './recipe'

/** The macros that every template may use. Each kernel also has `GROUP`, the work-items in its groups. */
const MACROS = `
  #define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
  ${HELPER_MACROS}
  #define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
  #define UNROLLED _Pragma("unroll")
  // A long launch runs in pieces, and OpenCL's own numbers of groups begin again in each.
  #define GROUP_ID ((uint)(get_group_id(0) + get_global_offset(0) / GROUP))
  // A group takes a run of the n elements, and its work-items take turns.
  #define RUN_START (GROUP_ID * run)
  #define RUN_END min(RUN_START + run, n)
  #define EACH_INDEX(i) \\
    for (size_t i = RUN_START + (GROUP > 1 ? get_local_id(0) : 0), end = RUN_END; i < end; i += GROUP)`

const MACRO_NAME = /^\s*#define (\w+)/gm
const FUNCTION_OR_TYPE_NAME = /\bINLINE [\w *]*?(\w+)\(|^\s*typedef .*\b(\w+);/gm

/** Refuses a kernel that the device could not build. */
export function checkBuildable({ text }: KernelSource): void {
  const missing = missingInSoftware(text)
  if (!missing) return
  const reason = `DeviceArray: ${missing} of doubles needs a device that has them`
  throw new CLError(`${reason}; use a Float32Array, or astype(Float32Array)`, 'ERR_CL_UNSUPPORTED')
}

/** The kernel under the name `kernelName`, with its other names ending in `suffix`, and its macros gone afterwards. */
function isolated({ name, text, groupSize }: KernelSource, kernelName: string, suffix: string): string {
  const globals = new Set(Array.from(text.matchAll(FUNCTION_OR_TYPE_NAME), ([, first, second]) => first ?? second))
  const macros = new Set(['GROUP', ...globals, ...Array.from(text.matchAll(MACRO_NAME), ([, macro]) => macro)])
  return [
    `#define GROUP ${groupSize}`,
    ...Array.from(globals, (global) => `#define ${global} ${global}${suffix}`),
    text.replace(`KERNEL ${name}(`, `KERNEL ${kernelName}(`),
    ...Array.from(macros, (macro) => `#undef ${macro}`),
  ].join('\n')
}

/** The text of a program that has `kernels` under the given `names`. */
export function programText(kernels: readonly KernelSource[], names: readonly string[], profile: Profile): string {
  const body = kernels.map((kernel, number) => isolated(kernel, names[number] as string, `Of${number}`)).join('\n\n')
  const whole = helpersOf(body) + body
  return `
    ${profile.hasDouble && /\bdouble/.test(whole) ? '#pragma OPENCL EXTENSION cl_khr_fp64 : enable' : ''}
    ${/\batom_add\(/.test(whole) ? '#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable' : ''}
    // A fused multiply-add rounds once, so fusing would change results.
    #pragma OPENCL FP_CONTRACT OFF
    // Oclgrind ignores -w, and would print a warning for each loop that it does not unroll.
    #pragma clang diagnostic ignored "-Weverything"
    #define HAS_PTX ${Number(profile.hasWarps)}
    ${MACROS}
    ${profile.hasDouble ? whole : withoutDoubles(whole)}`
}
