// What the subcommands share: exit codes and output.

export const EXIT = { ok: 0, failed: 1, usage: 2, noDevice: 3 } as const

export class UsageError extends Error {}

/** A driver's strings and a user's source must not steer the terminal. */
function inert(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/(?![\n\t])\p{Cc}/gu, '\ufffd')
}

export function print(text = ''): void {
  process.stdout.write(`${inert(text)}\n`)
}

export function printError(text: string): void {
  process.stderr.write(`${inert(text)}\n`)
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? '' : 's'}`
}

const UNITS = ['bytes', 'KiB', 'MiB', 'GiB', 'TiB']

export function size(bytes: number): string {
  const power = Math.max(
    0,
    UNITS.findLastIndex((_, index) => bytes >= 1024 ** index),
  )
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${UNITS[power]}`
}
