// Decides whether work that names no context goes to a device or to the host. Only a machine with no device falls back.

import { type CLContext, CLError, defaultContext } from '../../index'

/** Why the last look found no device, and what `OPENCL_DEVICE` was then. Looking again for each array would be slow. */
let absence: { readonly preference: string | undefined; readonly reason: string } | undefined
/** A device that has gone away is an error, since work would else become far slower without a word. */
let hasHadDevice = false
let hasWarned = false

/** The default context, or nothing if the work is to run on the host. */
export function contextOrHost(): CLContext | undefined {
  if (absence && absence.preference === process.env.OPENCL_DEVICE) return undefined
  try {
    const context = defaultContext()
    hasHadDevice = true
    absence = undefined
    return context
  } catch (error) {
    const preference = process.env.OPENCL_DEVICE
    const wanted = preference?.trim().toLowerCase()
    const isMissing = (error as CLError).code === 'ERR_CL_NO_DEVICE'
    if (!isMissing || (wanted ? wanted !== 'none' : hasHadDevice)) throw error
    absence = { preference, reason: (error as CLError).message }
  }
  const warning = `Arrays and kernels run on the host, which is far slower than a GPU. ${absence.reason}`
  const detail = '`npx opencl-napi doctor` says how to install a driver on this machine.'
  if (!hasWarned) process.emitWarning(warning, { code: 'OPENCL_NAPI_NO_DEVICE', detail })
  hasWarned = true
  return undefined
}

/** The error for asking of the host what only a device has. */
export const needsDevice = (reason: string): CLError => new CLError(reason, 'ERR_CL_NO_DEVICE')

/** The method by which a kernel asks an array on the host for its block. */
export const LEND_ON_HOST: unique symbol = Symbol.for('opencl-napi.host-block')
