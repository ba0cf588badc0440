// Percentiles and a histogram of ten million samples, without writing a kernel.
// Usage: node examples/percentiles.mjs [samples]

import { DeviceArray } from 'opencl-napi/array'

const count = Number(process.argv[2] ?? 10_000_000)
if (!Number.isInteger(count) || count < 1) {
  console.error(`The number of samples must be a whole number from 1, got ${process.argv[2]}`)
  process.exit(2)
}

// Response times with a median of 20 ms and a long tail. For data of your own: DeviceArray.from(samples).
const noise = DeviceArray.random(Float32Array, count, { seed: 1, distribution: 'normal' })
const times = noise.map('median * exp(x / 2)', { median: 20 })

const percents = [50, 90, 99, 99.9]
const ranks = percents.map((percent) => Math.ceil((percent * count) / 100) - 1)
const percentiles = await times.toSorted().gather(ranks).toArray()

const [bins, max] = [20, 100]
const counts = await times.histogram({ bins, min: 0, max }).toArray()

const place = times.onHost ? 'the host' : times.context.device.productName
console.log(`${count} samples on ${place}, with a mean of ${(await times.mean()).toFixed(2)} ms\n`)
for (const [index, percent] of percents.entries()) {
  console.log(`p${percent}`.padEnd(6), percentiles[index].toFixed(2).padStart(6), 'ms')
}
console.log()
const tallest = Math.max(...counts, 1)
for (const [bin, inBin] of counts.entries()) {
  const label = `${(bin * max) / bins} to ${((bin + 1) * max) / bins} ms`
  console.log(label.padStart(12), String(inBin).padStart(9), '#'.repeat(Math.round((50 * inBin) / tallest)))
}
