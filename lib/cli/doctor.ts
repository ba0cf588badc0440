// `opencl-napi doctor`. Whatever calls a driver runs in a child process, so that the report is always finished.

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import type { SystemInfo } from '../../index'
import { findBinary, platformName } from '../binary'
import { askChild, type Outcome } from '../isolate'
import { graphicsVendors, howToInstall, type Registration, registrations, vendorsPath } from './linux'
import type { Probe } from './probe'
import { count, EXIT, print } from './terminal'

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
const VENDOR_NAMES = { NVIDIA: /NVIDIA/i, AMD: /AMD|Advanced Micro/i, Intel: /Intel/i }

class Report {
  faults = 0

  constructor(readonly timeout: number) {}

  line(mark: 'ok' | 'note' | 'FAIL', text: string): void {
    if (mark === 'FAIL') this.faults++
    print(`${mark.padEnd(6)}${text.replaceAll('\n', '\n      ')}`)
  }

  /** What happened to a child that gave no answer. */
  silence(outcome: Exclude<Outcome<unknown>, { kind: 'answer' }>): string {
    return outcome.kind === 'timeout' ? `no answer within ${this.timeout} ms` : `crashed (${outcome.reason})`
  }

  /** What went wrong, or '' if nothing did. */
  async probe(probe: Probe): Promise<string> {
    const outcome = await askChild<string>(join('cli', 'probe.js'), probe, this.timeout)
    return outcome.kind === 'answer' ? outcome.answer : this.silence(outcome)
  }
}

/** What the system looks like with this driver alone. */
async function askAlone(library: string, timeout: number): Promise<Outcome<SystemInfo>> {
  const folder = mkdtempSync(join(tmpdir(), 'opencl-napi-'))
  try {
    writeFileSync(join(folder, 'driver.icd'), `${library}\n`)
    return await askChild('system-info-child.js', { timeout }, timeout, {
      // Some loaders join the folder and a file's name with nothing between.
      OCL_ICD_VENDORS: `${folder}/`,
      OCL_ICD_FILENAMES: '',
    })
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}

function loadAdvice(reason: string, { file, library }: Registration): string {
  if (!/(GLIBCXX|CXXABI|GCC)_[\d.]+['’] not found/.test(reason)) return `Reinstall the driver, or delete ${file}.`
  return (
    'It needs a newer C++ library than the one that Node has loaded, so clinfo may list it while Node cannot.\n' +
    `Start Node with the folder of the driver's own libstdc++.so.6 in LD_LIBRARY_PATH; look in and above ${dirname(library)}.`
  )
}

async function checkDriver(report: Report, registration: Registration): Promise<void> {
  const { file, library } = registration
  const fail = (text: string): void => report.line('FAIL', `Driver ${file}: ${text}`)
  if (!library) return fail('the file is empty or cannot be read. It should name a library.')
  const outcome = await askAlone(library, report.timeout)
  if (outcome.kind !== 'answer') return fail(`${report.silence(outcome)}\nUpdate the driver, or move that file away.`)
  const { platforms } = outcome.answer
  for (const { name, devices } of platforms) {
    report.line(devices.length > 0 ? 'ok' : 'note', `Driver ${file}: ${name}, ${count(devices.length, 'device')}`)
  }
  if (platforms.length > 0) return
  const reason = await report.probe({ library })
  if (reason) fail(`it does not load: ${reason}\n${loadAdvice(reason, registration)}`)
  else
    report.line('note', `Driver ${file}: it loads but offers no platform. Its hardware or kernel module may be absent.`)
}

/** Gives the number of devices that work. */
async function checkDevices(report: Report, { platforms }: SystemInfo): Promise<number> {
  let working = 0
  for (const [platform, { devices }] of platforms.entries()) {
    for (const [device, { name, type }] of devices.entries()) {
      const fault = await report.probe({ platform, device })
      if (!fault) working++
      report.line(
        fault ? 'FAIL' : 'ok',
        `Device ${name} (${type}): ${fault ? `the test kernel failed: ${fault}` : 'the test kernel ran'}`,
      )
    }
  }
  return working
}

function adviseOnLinux(report: Report, { status, platforms }: SystemInfo): void {
  const gpus = platforms.flatMap(({ devices }) => devices.filter(({ type }) => type === 'gpu'))
  if (status === 'no-loader') report.line('note', `For the loader: ${howToInstall('loader')}`)
  for (const vendor of graphicsVendors()) {
    if (gpus.some((gpu) => VENDOR_NAMES[vendor].test(gpu.vendor))) continue
    report.line('note', `OpenCL does not list this machine's ${vendor} GPU. For its driver: ${howToInstall(vendor)}`)
  }
  if (status !== 'ok') report.line('note', `For a device that runs on any CPU: ${howToInstall('cpu')}`)
}

export async function doctor(timeout: number): Promise<number> {
  const report = new Report(timeout)
  const isLinux = process.platform === 'linux'
  print(`Node.js ${process.versions.node} on ${platformName()}\n`)
  let api: typeof import('../index')
  try {
    api = require('../index')
  } catch (error) {
    report.line('FAIL', (error as Error).message)
    return EXIT.noDevice
  }
  report.line('ok', `Addon: ${findBinary()}`)
  for (const name of SETTINGS) if (name in process.env) report.line('note', `${name} is set to "${process.env[name]}"`)

  const system = await api.systemInfo({ timeout, isolate: true })
  const hasAnswered = system.status !== 'timeout' && system.status !== 'crashed'
  if (hasAnswered && system.status !== 'no-loader')
    report.line('ok', `Loader: ${count(system.platforms.length, 'platform')}`)
  if (system.hint) report.line('FAIL', system.hint)
  if (isLinux && system.status !== 'no-loader') {
    const drivers = registrations()
    if (drivers.length === 0) report.line('note', `No driver is registered in ${vendorsPath()}`)
    for (const driver of drivers) await checkDriver(report, driver)
  }
  const working = await checkDevices(report, system)
  if (isLinux && hasAnswered) adviseOnLinux(report, system)

  print(`\n${count(working, 'working device')}, ${count(report.faults, 'fault')}`)
  if (working === 0) return EXIT.noDevice
  return report.faults > 0 ? EXIT.failed : EXIT.ok
}
