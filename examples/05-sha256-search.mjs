// Lesson 5: long work. Finds the first number that, written before a text, gives a SHA-256 that starts with so many
// zero bits. The search has no end that is known beforehand, so it goes in short batches. Between them the program reports
// progress and obeys an AbortSignal; during them the event loop is free.

import { createHash } from 'node:crypto'
import { CLContext, scope } from 'opencl-napi'
import { Failure, readArguments } from './support/command-line.mjs'

const { words, options } = readArguments(['[text]'], { bits: [24, 0, 64], seconds: [600, 1, 1_000_000] })
const [text = 'opencl-napi'] = words

const DIGITS = 16
const NOT_FOUND = 2 ** 32 - 1
/** Short enough to feel prompt, and to stay far from the watchdog of a GPU that also drives a screen. */
const BATCH_MS = 50

/**
 * SHA-256's constants are the fractions of the square and cube roots of the first primes.
 * @param {(prime: number) => number} root
 * @param {number} count
 * @returns {string}
 */
function constants(root, count) {
  /** @type {number[]} */
  const primes = []
  for (let n = 2; primes.length < count; n++) if (primes.every((prime) => n % prime)) primes.push(n)
  return primes.map((prime) => `${Math.floor((root(prime) % 1) * 2 ** 32)}u`).join(', ')
}

/**
 * Room for the digits, then the text and SHA-256's padding, as big-endian words.
 * @param {string} text
 * @returns {Uint32Array}
 */
function blockOf(text) {
  const [block, size, most] = [Buffer.alloc(64), Buffer.byteLength(text), 55 - DIGITS]
  if (size > most) throw new Failure(`the text may have ${most} bytes, so that it fits one block, but has ${size}`)
  block.write(text, DIGITS)
  block[DIGITS + size] = 0x80
  block.writeUInt32BE((DIGITS + size) * 8, 60)
  return Uint32Array.from({ length: 16 }, (_, index) => block.readUInt32BE(4 * index))
}

/**
 * @param {CLContext} context
 * @param {string} text
 * @param {{ bits: number, signal: AbortSignal, onProgress: (tried: number) => void }} options
 * @returns {Promise<number>}
 */
function search(context, text, { bits, signal, onProgress }) {
  // The scope frees the program and the buffers however the search ends.
  return scope(async () => {
    const block = context.createBuffer(blockOf(text))
    const found = context.createBuffer(Uint32Array.of(NOT_FOUND))
    const { kernels } = await context.buildProgram(
      { file: new URL('05-sha256-search.cl', import.meta.url) },
      { defines: { INITIAL: constants(Math.sqrt, 8), ROUNDS: constants(Math.cbrt, 64) } },
    )
    const local = Math.min(64, kernels.search.getWorkGroupInfo().workGroupSize)

    for (let tried = 0, batch = local; ; ) {
      signal.throwIfAborted()
      const start = performance.now()
      kernels.search.launch({ global: batch, local }, block, tried, bits, found)
      const [index] = await found.read()
      if (index !== NOT_FOUND) return tried + index
      tried += batch
      // Devices differ a millionfold, so the batch grows until it takes long enough.
      if (performance.now() - start < BATCH_MS && batch < 2 ** 30) batch *= 2
      onProgress(tried)
    }
  })
}

const interrupt = new AbortController()
const context = new CLContext()
process.once('SIGINT', () => interrupt.abort())
const timer = setTimeout(() => interrupt.abort(), options.seconds * 1000)
const progress = { tried: 0, shown: 0, time: performance.now() }

/** @type {(tried: number) => void} */
function onProgress(tried) {
  progress.tried = tried
  const elapsed = performance.now() - progress.time
  if (elapsed < 500) return
  console.log(`  ${tried} tried, ${((tried - progress.shown) / elapsed / 1000).toPrecision(3)} million a second`)
  Object.assign(progress, { shown: tried, time: performance.now() })
}

console.log(`Searching on ${context.device}: about ${2 ** options.bits} tries. Ctrl+C stops it.`)
try {
  const number = await search(context, text, { bits: options.bits, signal: interrupt.signal, onProgress })
  const message = number.toString(16).padStart(DIGITS, '0') + text
  console.log(`sha256(${JSON.stringify(message)}) = ${createHash('sha256').update(message).digest('hex')}`)
} catch (error) {
  throw error === interrupt.signal.reason ? new Failure(`stopped after ${progress.tried} tries`) : error
} finally {
  clearTimeout(timer)
}
