// Hands one call of a kernel to its device.

import type { CLBuffer, CLContext, CLEvent, CLKernel, KernelArgument, TypedArray } from '../../index'
import { copyOfData } from '../compiler/element-types'
import { LOG_BYTES, printLog } from '../compiler/js/messages'
import { guarded, internal, outsideScopes, quietly, unlessAborted } from '../core/extension'
import { isHostArray, prepareHostArrays } from './arguments'
import { rangeOf } from './groups'
import { type Range, rangeArgument } from './range'
import { addScratch } from './scratch'
import type { Variant } from './variant'

export interface Call {
  readonly name: string
  readonly variant: Variant
  readonly context: CLContext
  readonly range: Range
  /** The signature's values. */
  readonly values: readonly unknown[]
}

const storeChanges = guarded('run', internal.storeChanges)

function ownArguments({ variant, context, range, values }: Call): unknown[] {
  const { parameters, rangeParameters } = variant.translation
  const given = parameters.map(({ slot, encode, table }) => {
    if (table) return variant.bufferOf(table, context)
    return encode ? encode(values[slot] as number) : values[slot]
  })
  return given.concat(rangeParameters.map((parameter) => rangeArgument(range, parameter)))
}

/** Adds a log to `args` if the kernel has one, and gives it. The addon adds the record of checks after that. */
function addLog({ variant, context }: Call, args: unknown[]): CLBuffer | undefined {
  const { logs } = variant.translation
  const log = logs.length > 0 ? outsideScopes(() => context.createBuffer(Uint8Array, LOG_BYTES)) : undefined
  if (log) args.push(log)
  return log
}

/** Prints the log once the kernel has run. A failure is not reported here, but by the user's own wait. */
async function printLater({ variant, range }: Call, log: CLBuffer, waitFor?: CLEvent[]): Promise<void> {
  try {
    const read = quietly(() => log.read({ queue: range.given.queue, waitFor, into: new ArrayBuffer(LOG_BYTES) }))
    const words = await read.catch(() => undefined)
    if (words) printLog(words, variant.translation.logs)
  } finally {
    log.release()
  }
}

export function launch(call: Call): CLEvent | undefined {
  const args = ownArguments(call)
  const kernel = call.variant.kernelIn(call.context)
  const range = rangeOf(call)
  const scratch = addScratch(call, args)
  try {
    const log = addLog(call, args)
    if (!log) return kernel.launch(range, ...(args as KernelArgument[]))
    const event = kernel.launch({ ...range, event: true }, ...(args as KernelArgument[]))
    printLater(call, log, [event])
    return range.event ? event : undefined
  } finally {
    for (const buffer of scratch) buffer.release()
  }
}

export function runSync(call: Call): void {
  const [args, { translation }] = [ownArguments(call), call.variant]
  prepareHostArrays(call.name, translation.parameters, args)
  const [kernel, range] = [call.variant.kernelIn(call.context), rangeOf(call)]
  const [scratch, log] = [addScratch(call, args), addLog(call, args)]
  try {
    kernel.runSync(range, ...(args as KernelArgument[]))
  } finally {
    for (const buffer of scratch) buffer.release()
    // What was logged before a failed check helps to find its cause. Behind a user event, nothing has run.
    if (log && !range.waitFor)
      printLog(
        quietly(() => log.readSync({ queue: range.queue, into: new ArrayBuffer(LOG_BYTES) })),
        translation.logs,
      )
    else if (log) printLater(call, log)
  }
}

async function runBuilt(call: Call, kernel: CLKernel, args: unknown[]): Promise<void> {
  const [range, scratch, log] = [rangeOf(call), addScratch(call, args), addLog(call, args)]
  try {
    await kernel.run(range, ...(args as KernelArgument[]))
  } finally {
    for (const buffer of scratch) buffer.release()
    const printing = log && printLater(call, log)
    // After an abort, the log waits for a piece that is still running.
    if (!call.range.given.signal?.aborted) await printing
  }
}

/**
 * With device memory or a queue, the kernel has to take its place among the caller's other commands at once, so its
 * first run blocks for the build. With host data alone, a copy of that data can wait for the build instead.
 */
export async function run(call: Call, usesDevice: boolean): Promise<void> {
  const [args, { variant, context }] = [ownArguments(call), call]
  const { parameters } = variant.translation
  prepareHostArrays(call.name, parameters, args)
  if (usesDevice || variant.isBuilt(context)) return runBuilt(call, variant.kernelIn(context), args)
  const copies = new Map(args.filter(isHostArray).map((array): [unknown, TypedArray] => [array, copyOfData(array)]))
  const written = new Set(
    args.filter((arg, index) => parameters[index]?.array?.isWritten && isHostArray(arg)) as TypedArray[],
  )
  const originals = [...written].map((array) => ({ array, before: copyOfData(copies.get(array) as TypedArray) }))
  await unlessAborted(variant.build(context), call.range.given.signal)
  try {
    await runBuilt(
      call,
      variant.kernelIn(context),
      args.map((arg) => copies.get(arg) ?? arg),
    )
  } finally {
    for (const { array, before } of originals) storeChanges(before, copies.get(array) as TypedArray, array)
  }
}
