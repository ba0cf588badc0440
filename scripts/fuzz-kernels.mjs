// The long run of generated JavaScript kernels against JavaScript itself, on the default device or the host:
// node scripts/fuzz-kernels.mjs [--count 100000] [--seed 0] [--precision double|single] [--kind numbers|objects|arrays|tables]

import { parseArgs } from 'node:util'
import { compareWithJavaScript } from '../__test__/kernels/differential.mjs'
import { CLContext, getDevices, scope, selectDevice } from '../index.js'

const { values } = parseArgs({
  options: {
    count: { type: 'string', default: '100000' },
    seed: { type: 'string', default: '0' },
    precision: { type: 'string' },
    kind: { type: 'string' },
  },
})
const [device, first, count] = [
  getDevices().length > 0 ? selectDevice() : undefined,
  Number(values.seed),
  Number(values.count),
]
// A batch is one kernel, which has only so many arguments for its functions' long arrays.
const BATCH = values.kind === 'arrays' || values.kind === 'tables' ? 4 : 20
const precision = values.precision ?? 'double'
let failures = 0
for (let done = 0; done < count; done += BATCH) {
  const settings = {
    seed: first + done,
    count: BATCH,
    precision,
    checks: (done / BATCH) % 4 !== 3,
    kind: values.kind,
  }
  // A context keeps the programs that it has built, so each batch gets its own.
  await scope(() => compareWithJavaScript({ context: device && new CLContext(device), ...settings })).catch((error) => {
    console.error(`The batch from seed ${settings.seed} failed: ${error.message}\n`)
    failures++
  })
  if (done > 0 && done % 1000 === 0) console.log(`${done} functions so far`)
}
console.log(`${count} functions in ${precision} precision on ${device?.name ?? 'the host'}: ${failures} failures`)
process.exitCode = failures > 0 ? 1 : 0
