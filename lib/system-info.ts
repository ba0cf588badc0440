// `systemInfo()`: all platforms and devices as plain data, whatever state the drivers are in.

import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { SystemInfo, SystemInfoOptions, SystemStatus } from '../index'
import { guarded, internal } from './core/addon'
import { checkOptions, flag, mismatch } from './core/checks'
import { CLError } from './core/errors'

const DEFAULT_TIMEOUT = 10_000
/** The longest that a timer can wait. */
const MAX_TIMEOUT = 2 ** 31 - 1
const ADVICE = 'Update or reinstall the graphics driver; `npx opencl-napi doctor` tells more.'

const nothing = (status: SystemStatus, reason: string): SystemInfo => ({
  status,
  hint: `${reason} ${ADVICE}`,
  platforms: [],
})
const timedOut = (timeout: number): SystemInfo =>
  nothing('timeout', `An OpenCL driver did not answer within ${timeout} ms.`)

async function askHere(timeout: number): Promise<SystemInfo> {
  try {
    const info = await guarded('systemInfo', internal.survey)(timeout)
    if (!info) return timedOut(timeout)
    return JSON.parse(JSON.stringify(info, (_, value) => (typeof value === 'bigint' ? String(value) : value)))
  } catch (error) {
    if (!(error instanceof CLError)) throw error
    return nothing('no-platform', `The platforms could not be listed (${error.message}).`)
  }
}

/** The child's script, which a bundle does not have. @vercel/nft finds it by this way of joining its path. */
function childScript(): string {
  if (typeof __dirname === 'string') {
    const path = join(__dirname, 'system-info-child.js')
    if (existsSync(path)) return path
  }
  const message = "isolate needs the package's own files: mark opencl-napi as external in your bundler"
  throw new CLError(`systemInfo: ${message}`, 'ERR_CL_UNSUPPORTED')
}

async function askIsolated(timeout: number): Promise<SystemInfo> {
  const { askChild } = require('./isolate') as typeof import('./isolate')
  const outcome = await askChild<SystemInfo>(childScript(), { timeout }, timeout)
  if (outcome.kind === 'answer') return outcome.answer
  if (outcome.kind === 'timeout') return timedOut(timeout)
  return nothing('crashed', `The process that asked the OpenCL drivers crashed (${outcome.reason}).`)
}

export async function systemInfo(options?: SystemInfoOptions): Promise<SystemInfo> {
  const { timeout = DEFAULT_TIMEOUT, isolate } = checkOptions('systemInfo', options, ['timeout', 'isolate'])
  if (typeof timeout !== 'number') throw mismatch('systemInfo: timeout', 'a number', timeout)
  if (!(timeout > 0))
    throw new RangeError(`systemInfo: timeout needs a positive number of milliseconds, got ${timeout}`)
  const ask = flag('systemInfo: isolate', isolate, false) ? askIsolated : askHere
  return ask(Math.min(Math.ceil(timeout), MAX_TIMEOUT))
}
