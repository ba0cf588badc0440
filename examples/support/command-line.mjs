// What the examples share as commands: their arguments, and errors as one line. Misuse exits with 2, a failure with 1.

import { basename } from 'node:path'
import { getSystemErrorMap, parseArgs } from 'node:util'
import { CLError } from 'opencl-napi'

/** A failure that the user can mend, and so needs no stack. */
export class Failure extends Error {}

/**
 * The failure of an action such as `read photo.jpg`, in the system's own words.
 * @param {string} action
 * @param {NodeJS.ErrnoException} error
 * @returns {Failure}
 */
export function fileFailure(action, error) {
  return new Failure(`cannot ${action}: ${getSystemErrorMap().get(error.errno)?.[1] ?? error.message}`)
}

process.on('uncaughtException', (error) => {
  console.error(error instanceof Failure || error instanceof CLError ? `error: ${error.message}` : error)
  process.exit(1)
})

/**
 * The command's words and its whole-number options.
 * @template {string} Name
 * @param {string[]} wordNames Such as `['<photo>', '[out.png]']`: those in square brackets may be left out.
 * @param {Record<Name, [fallback: number, least: number, most: number]>} ranges
 * @returns {{ words: string[], options: Record<Name, number> }}
 */
export function readArguments(wordNames, ranges) {
  const rows = Object.entries(ranges)
  const flags = rows.map(([name, [fallback]]) => `[--${name} ${fallback}]`)
  const usage = ['usage: node', basename(process.argv[1]), ...wordNames, ...flags].join(' ')
  try {
    const known = Object.fromEntries(rows.map(([name]) => [name, { type: 'string' }]))
    const { values, positionals } = parseArgs({
      options: { ...known, help: { type: 'boolean', short: 'h' } },
      allowPositionals: true,
    })
    if (values.help) {
      console.log(usage)
      process.exit(0)
    }
    const missing = wordNames[positionals.length]
    if (missing?.startsWith('<')) throw new Error(`${missing} is missing`)
    if (positionals.length > wordNames.length) throw new Error(`'${positionals.at(-1)}' is one argument too many`)
    const options = rows.map(([name, [fallback, least, most]]) => {
      const text = String(values[name] ?? fallback)
      if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return [name, Number(text)]
      throw new Error(`--${name} needs a whole number from ${least} to ${most}, got '${text}'`)
    })
    return { words: positionals, options: Object.fromEntries(options) }
  } catch (error) {
    console.error(`error: ${error.message}\n${usage}`)
    process.exit(2)
  }
}

/**
 * Runs `work` and gives its result with the time that it took, as text.
 * @template T
 * @param {() => T | Promise<T>} work
 * @returns {Promise<[T, string]>}
 */
export async function timed(work) {
  const start = performance.now()
  const result = await work()
  return [result, `${(performance.now() - start).toFixed(1)} ms`]
}
