// `opencl-napi debug`: runs a script on Oclgrind, a simulator that checks every access of every kernel.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { constants, tmpdir } from 'node:os'
import { delimiter, dirname, join, resolve } from 'node:path'
import { FOLDER_VARIABLE } from '../programs/debug-records'
import { type Place, placeOf } from './debug-sites'
import { type Report, ReportFilter } from './oclgrind-reports'
import { excerpt, obstacle } from './sources'
import { count, EXIT, printError, UsageError } from './terminal'

/** Oclgrind stops reporting after this many, which bounds the time that a faulty loop takes. */
const MAX_REPORTS = 100_000
/** The script's own standard error is held back for at most this long. */
const PAUSE_MS = 100
/** Where Oclgrind's OpenCL library lies, from the folder above its command. */
const LIBRARIES = ['lib/oclgrind', 'lib64/oclgrind', 'lib', 'lib64'].flatMap((folder) =>
  ['liboclgrind-rt.so', 'liboclgrind-rt.dylib', 'oclgrind-rt.dll'].map((name) => `${folder}/${name}`),
)
const RELEASES = 'https://github.com/jrprice/Oclgrind/releases'
const HOW_TO_INSTALL: Partial<Record<NodeJS.Platform, string>> = {
  linux: `On Debian and Ubuntu: sudo apt install oclgrind\nElsewhere, unpack a release from ${RELEASES}`,
  darwin: `With Homebrew: brew install oclgrind\nOr unpack a release from ${RELEASES}`,
}

function findLibrary(): string | undefined {
  const name = process.platform === 'win32' ? 'oclgrind.exe' : 'oclgrind'
  const commands = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name))
  const prefixes = commands.filter(existsSync).map((command) => dirname(dirname(realpathSync(command))))
  return prefixes.flatMap((prefix) => LIBRARIES.map((library) => join(prefix, library))).find(existsSync)
}

function environment(library: string, folder: string): NodeJS.ProcessEnv {
  return {
    OCLGRIND_DATA_RACES: '1',
    OCLGRIND_UNINITIALIZED: '1',
    OCLGRIND_MAX_ERRORS: String(MAX_REPORTS),
    ...process.env,
    // The optimizer would merge lines, and drop the reads of uninitialized values.
    OCLGRIND_BUILD_OPTIONS: `-cl-opt-disable ${process.env.OCLGRIND_BUILD_OPTIONS ?? ''}`.trim(),
    OCLGRIND_LOG: undefined,
    OPENCL_DYLIB_PATH: library,
    OPENCL_DEVICE: undefined,
    OPENCL_NAPI_CACHE_DIR: folder,
    [FOLDER_VARIABLE]: folder,
  }
}

interface Tally {
  report: Report
  times: number
}

function add(tallies: Map<string, Tally>, key: string, { report, times }: Tally): void {
  const known = tallies.get(key)
  tallies.set(key, { report: known?.report ?? report, times: (known?.times ?? 0) + times })
}

function describe(place: Place, words: string): string[] {
  const origin = place.builtAt ? [`  built at ${place.builtAt}`] : []
  const lines = place.text === undefined ? [] : excerpt(place.text, place.line, place.column)
  return [`${place.file}:${place.line}: ${words}`, ...lines, ...origin]
}

/** Prints each kind of report once for each place. Gives the number of those. */
function printReports(bySite: Iterable<Tally>, folder: string): number {
  const placesOf = ({ sites }: Report): Place[] => sites.map((site) => placeOf(folder, site))
  const byPlace = new Map<string, Tally>()
  // One line may be in several programs, and the two sides of a race come in either order.
  for (const tally of bySite) {
    const places = placesOf(tally.report).map(({ file, line, text }) => JSON.stringify([file, line, text]))
    add(byPlace, JSON.stringify([tally.report.message, places.length > 0 ? places.sort() : tally.report.kernel]), tally)
  }
  for (const { report, times } of byPlace.values()) {
    const [first, second] = placesOf(report)
    const words = `${report.message} (${count(times, 'time')})`
    const isElsewhere = second && (second.file !== first?.file || second.line !== first.line)
    const lines = [
      ...(first ? describe(first, words) : [words]),
      ...(isElsewhere ? describe(second, 'the other access') : []),
      `  first in kernel ${report.kernel}${report.item ? `, work-item (${report.item})` : ''}`,
    ]
    printError(`\n${lines.join('\n')}`)
  }
  return byPlace.size
}

async function runScript(words: string[], library: string, folder: string): Promise<number> {
  const child = spawn(process.execPath, words, {
    env: environment(library, folder),
    stdio: ['inherit', 'inherit', 'pipe'],
  })
  // The reports so far are still printed when the script is stopped.
  for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => child.kill(signal))
  const tallies = new Map<string, Tally>()
  let hasStopped = false
  const filter = new ReportFilter(
    (report) => add(tallies, JSON.stringify([report.message, report.kernel, report.sites]), { report, times: 1 }),
    (text) => {
      hasStopped ||= text.includes('OCLGRIND FATAL ERROR')
      process.stderr.write(text)
    },
  )
  // If this process was held up, the rest of a report is read before the immediate runs.
  let chunks = 0
  const pause = setTimeout(() => setImmediate((before) => before === chunks && filter.flush(), chunks), PAUSE_MS)
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    chunks++
    filter.write(text)
    pause.refresh()
  })
  const [code, signal] = (await once(child, 'close')) as [number | null, NodeJS.Signals]
  clearTimeout(pause)
  filter.flush()
  const problems = printReports(tallies.values(), folder) + Number(hasStopped)
  printError(
    `${problems > 0 ? '\n' : ''}opencl-napi: Oclgrind found ${problems > 0 ? count(problems, 'problem') : 'no problem'}`,
  )
  if (code === null) printError(`opencl-napi: the script was ended by ${signal}`)
  return problems > 0 ? EXIT.failed : (code ?? 128 + constants.signals[signal])
}

export async function debug([script, ...args]: string[]): Promise<number> {
  if (script === undefined) throw new UsageError('debug needs a script to run')
  const reason = obstacle(script)
  if (reason) {
    printError(`opencl-napi: cannot read ${script}: ${reason}`)
    return EXIT.usage
  }
  const library = findLibrary()
  if (!library) {
    const advice = HOW_TO_INSTALL[process.platform] ?? `To install it, unpack a release from ${RELEASES}`
    printError(
      `opencl-napi: debug needs Oclgrind, and there is no oclgrind command on the PATH.\n${advice} and add its bin folder to the PATH.`,
    )
    return EXIT.noDevice
  }
  const folder = mkdtempSync(join(tmpdir(), 'opencl-napi-debug-'))
  try {
    return await runScript([resolve(script), ...args], library, folder)
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}
