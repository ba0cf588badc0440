// `opencl-napi info --watch`.

import { clearScreenDown, moveCursor } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import type { DeviceInfo, DeviceUsage } from '../../index'
import { deviceUsage, systemInfo } from '../index'
import { EXIT, print, printError, size } from './terminal'

type Reading = Pick<DeviceInfo, 'id' | 'productName'> & DeviceUsage

const INTERVAL = 1000
const HEADINGS = ['Device', 'Busy', 'Memory', 'Total', 'Temperature', 'Power', 'Clock']

const shown = (value: number | undefined, format: (value: number) => string): string =>
  value === undefined ? '-' : format(value)

function cellsOf(reading: Reading): string[] {
  return [
    reading.productName,
    shown(reading.utilization, (share) => `${Math.round(100 * share)}%`),
    shown(reading.memoryUsed, size),
    shown(reading.memoryTotal, size),
    shown(reading.temperature, (degrees) => `${Math.round(degrees)} °C`),
    shown(reading.power, (watts) => `${Math.round(watts)} W`),
    shown(reading.clock, (megahertz) => `${Math.round(megahertz)} MHz`),
  ]
}

function tableOf(readings: Reading[]): string[] {
  const rows = [HEADINGS, ...readings.map(cellsOf)]
  const widthOf = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0))
  const align = (cell: string, column: number): string =>
    column === 0 ? cell.padEnd(widthOf(column)) : cell.padStart(widthOf(column))
  return rows.map((row) => row.map(align).join('  '))
}

/** Draws the table over the one of `oldHeight` lines, or after it if the output is no terminal. Gives its height. */
function draw(table: string[], oldHeight: number): number {
  const { stdout } = process
  if (oldHeight > 0 && stdout.isTTY) {
    moveCursor(stdout, 0, -oldHeight)
    clearScreenDown(stdout)
  } else if (oldHeight > 0) print()
  for (const line of table) print(line)
  // A narrow terminal wraps the lines.
  const columns = stdout.columns || Number.POSITIVE_INFINITY
  return table.reduce((height, line) => height + Math.max(1, Math.ceil(line.length / columns)), 0)
}

const read = async (device: DeviceInfo): Promise<Reading> => ({
  id: device.id,
  productName: device.productName,
  ...(await deviceUsage(device)),
})

export async function watch(options: { json?: boolean; timeout: number }): Promise<number> {
  const system = await systemInfo({ timeout: options.timeout, isolate: true })
  if (system.hint) printError(system.hint)
  if (system.status !== 'ok') return EXIT.noDevice
  const devices = system.platforms.flatMap((platform) => platform.devices)

  // A reader such as `head` may leave, and nothing else would end the loop then.
  let hasReader = true
  process.stdout.once('error', () => {
    hasReader = false
  })
  let height = 0
  while (hasReader) {
    const tick = sleep(INTERVAL)
    const readings = await Promise.all(devices.map(read))
    if (options.json) process.stdout.write(`${JSON.stringify({ time: new Date(), devices: readings })}\n`)
    else height = draw(tableOf(readings), height)
    await tick
  }
  return EXIT.ok
}
