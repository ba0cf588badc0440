// Runs one row of programs.mjs, which is its argument as JSON, and prints the result and each step's microseconds.

import { defaultContext } from 'opencl-napi'

/** @type {import('./rows.mjs').Row} */
const row = JSON.parse(process.argv[2])
const { prepare } = await import(`./${row.program}.mjs`)
/** @type {import('./rows.mjs').Program} */
const program = prepare(row.options)
// The upload of the weights is not part of the first step.
await defaultContext().queue.finish()

const samples = []
while (samples.length < row.steps) {
  const start = performance.now()
  await program.step()
  samples.push(1000 * (performance.now() - start))
}
console.log(JSON.stringify({ samples, result: Array.from(await program.result()) }))
