// `opencl-napi doctor`. It begins with the addon, which the rest of the examination needs.

import { findBinary, loadBinary, platformName } from '../binary'
import { Report } from './report'
import { count, EXIT, print } from './terminal'

export async function doctor(timeout: number): Promise<number> {
  const report = new Report()
  print(`Node.js ${process.versions.node} on ${platformName()}\n`)
  try {
    loadBinary()
  } catch (error) {
    report.line('FAIL', (error as Error).message)
    return EXIT.noDevice
  }
  report.line('ok', `Addon: ${findBinary()}`)
  const { Examination } = require('./examination') as typeof import('./examination')
  const working = await new Examination(report, timeout).run()

  print(`\n${count(working, 'working device')}, ${count(report.faults, 'fault')}`)
  if (working === 0) return EXIT.noDevice
  return report.faults > 0 ? EXIT.failed : EXIT.ok
}
