// The lines that `doctor` prints.

import { print } from './terminal'

export class Report {
  faults = 0

  line(mark: 'ok' | 'note' | 'FAIL', text: string): void {
    if (mark === 'FAIL') this.faults++
    print(`${mark.padEnd(6)}${text.replaceAll('\n', '\n      ')}`)
  }
}
