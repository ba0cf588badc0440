// Checks the loader, the drivers and the devices for `doctor`. Whatever calls a driver runs in a child process, so that
// the report is always finished.

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { SystemInfo } from '../../index'
import { systemInfo } from '../index'
import { askChild, type Outcome } from '../isolate'
import { linux } from './linux'
import { macos } from './macos'
import type { Probe } from './probe'
import type { Report } from './report'
import { type OperatingSystem, type Registration, VENDOR_NAMES } from './system'
import { count } from './terminal'
import { windows } from './windows'

type Drivers = NonNullable<OperatingSystem['drivers']>

/** The variables that change which drivers and devices are found. */
const SETTINGS = [
  'OPENCL_DYLIB_PATH',
  'OCL_ICD_VENDORS',
  'OCL_ICD_FILENAMES',
  'OPENCL_VENDOR_PATH',
  'OPENCL_DEVICE',
  'POCL_DEVICES',
  'CUDA_VISIBLE_DEVICES',
]
const system = process.platform === 'win32' ? windows : process.platform === 'darwin' ? macos : linux

export class Examination {
  constructor(
    private readonly report: Report,
    private readonly timeout: number,
  ) {}

  /** Gives the number of devices that work. */
  async run(): Promise<number> {
    const { report } = this
    for (const name of SETTINGS)
      if (name in process.env) report.line('note', `${name} is set to "${process.env[name]}"`)
    const info = await systemInfo({ timeout: this.timeout, isolate: true })
    if (process.env.OPENCL_DEVICE?.trim().toLowerCase() === 'none') {
      // The other checks would blame drivers that are only hidden.
      report.line('FAIL', info.hint)
      return 0
    }
    const hasAnswered = info.status !== 'timeout' && info.status !== 'crashed'
    if (hasAnswered && info.status !== 'no-loader') await this.checkLoader(info)
    if (info.hint) report.line('FAIL', info.hint)
    if (system.drivers && info.status !== 'no-loader') await this.checkDrivers(system.drivers)
    const working = await this.checkDevices(info)
    if (hasAnswered) this.advise(info)
    return working
  }

  /** What happened to a child that gave no answer. */
  private silence(outcome: Exclude<Outcome<unknown>, { kind: 'answer' }>): string {
    return outcome.kind === 'timeout' ? `no answer within ${this.timeout} ms` : `crashed (${outcome.reason})`
  }

  /** What went wrong, or '' if nothing did. */
  private async probe(probe: Probe): Promise<string> {
    const outcome = await askChild<string>(join(__dirname, 'probe.js'), probe, this.timeout)
    return outcome.kind === 'answer' ? outcome.answer : this.silence(outcome)
  }

  private async checkLoader({ platforms }: SystemInfo): Promise<void> {
    this.report.line('ok', `Loader: ${count(platforms.length, 'platform')}`)
    const versions = platforms.map(({ versionMajor, versionMinor }) => 10 * versionMajor + versionMinor)
    const shortfall = await this.probe({ driverVersion: Math.max(0, ...versions) })
    if (shortfall) this.report.line('note', `Loader: ${shortfall}\nFor a newer one: ${system.howToInstall('loader')}`)
  }

  /** What the system looks like with this driver alone. */
  private async askAlone(library: string): Promise<Outcome<SystemInfo>> {
    const folder = mkdtempSync(join(tmpdir(), 'opencl-napi-'))
    try {
      writeFileSync(join(folder, 'driver.icd'), `${library}\n`)
      // Some loaders join the folder and a file's name with nothing between.
      const variables = { OCL_ICD_VENDORS: `${folder}/`, OCL_ICD_FILENAMES: '' }
      const { timeout } = this
      return await askChild(join(__dirname, '..', 'system-info-child.js'), { timeout }, timeout, variables)
    } finally {
      rmSync(folder, { recursive: true, force: true })
    }
  }

  private async checkDrivers(drivers: Drivers): Promise<void> {
    const registrations = drivers.list()
    if (registrations.length === 0) this.report.line('note', `No driver is registered in ${drivers.where()}`)
    for (const registration of registrations) await this.checkDriver(drivers, registration)
  }

  private async checkDriver(drivers: Drivers, registration: Registration): Promise<void> {
    const { place, library, isDisabled } = registration
    const say: Report['line'] = (mark, text) => this.report.line(mark, `Driver ${place}: ${text}`)
    if (!library) return say('FAIL', 'the file is empty or cannot be read. It should name a library.')
    if (isDisabled) return say('note', `${library} is switched off. To use it, set its value to 0.`)
    if (drivers.canBeTriedAlone) {
      const outcome = await this.askAlone(library)
      if (outcome.kind !== 'answer') {
        return say('FAIL', `${this.silence(outcome)}\nUpdate the driver, or move that file away.`)
      }
      const { platforms } = outcome.answer
      for (const { name, devices } of platforms) {
        say(devices.length > 0 ? 'ok' : 'note', `${name}, ${count(devices.length, 'device')}`)
      }
      if (platforms.length > 0) return
    }
    const reason = await this.probe({ library })
    if (reason) say('FAIL', `it does not load: ${reason}\n${drivers.loadAdvice(reason, registration)}`)
    else if (!drivers.canBeTriedAlone) say('ok', `${library} loads`)
    else say('note', 'it loads but offers no platform. Its hardware or kernel module may be absent.')
  }

  private async checkDevices({ platforms }: SystemInfo): Promise<number> {
    let working = 0
    for (const [platform, { devices }] of platforms.entries()) {
      for (const [device, { productName: name, type, doubleFpConfig }] of devices.entries()) {
        const fault = await this.probe({ platform, device })
        if (!fault) working++
        const result = fault ? `the test kernel failed: ${fault}` : 'the test kernel ran'
        this.report.line(fault ? 'FAIL' : 'ok', `Device ${name} (${type}): ${result}`)
        if (!doubleFpConfig?.length)
          this.report.line('note', `${name} has no double precision; use float and Float32Array.`)
      }
    }
    return working
  }

  private advise({ status, platforms }: SystemInfo): void {
    const note = (text: string): void => this.report.line('note', text)
    const gpus = platforms.flatMap(({ devices }) => devices.filter(({ type }) => type === 'gpu'))
    if (status === 'no-loader') note(`For the loader: ${system.howToInstall('loader')}`)
    for (const vendor of system.graphicsVendors()) {
      if (gpus.some((gpu) => VENDOR_NAMES[vendor].test(gpu.vendor))) continue
      note(`OpenCL does not list this machine's ${vendor} GPU. For its driver: ${system.howToInstall(vendor)}`)
    }
    system.remarks().forEach(note)
    if (status !== 'ok') note(`For a device that runs on any CPU: ${system.howToInstall('cpu')}`)
  }
}
