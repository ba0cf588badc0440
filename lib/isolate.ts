// Asks one question of a child process, which a driver may crash or hang.

import { fork } from 'node:child_process'
import type { EventEmitter } from 'node:events'
import { createRequire } from 'node:module'
import type { Readable } from 'node:stream'
import { internal } from './core/addon'
import { CLError } from './core/errors'
import { isElectron } from './core/runtime'

export type Outcome<T> = { kind: 'answer'; answer: T } | { kind: 'timeout' } | { kind: 'crashed'; reason: string }

/** What Node's child process and Electron's utility process have in common. */
interface Child extends EventEmitter {
  stderr: Readable | null
  pid?: number
}

interface Electron {
  app: { whenReady(): Promise<void> }
  utilityProcess: { fork(script: string, args: string[], options: object): Child }
}

/** The members that Electron adds to `process`. */
const host = process as { type?: string; parentPort?: EventEmitter & { postMessage(message: unknown): void } }

const STDERR_KEPT = 500

/** Gives a function that starts the child, and the name of the event that ends it. */
async function launcher(script: string): Promise<[(args: string[], env: NodeJS.ProcessEnv) => Child, string]> {
  if (host.type === 'browser') {
    // With the runAsNode fuse off, `fork` would start the whole app again.
    const { app, utilityProcess } = createRequire(script)('electron') as Electron
    await app.whenReady()
    const options = { execArgv: [], stdio: ['ignore', 'ignore', 'pipe'], serviceName: 'OpenCL discovery' }
    return [(args, env) => utilityProcess.fork(script, args, { ...options, env }), 'exit']
  }
  // The variable alone proves nothing, since the fuse may make Electron ignore it.
  if (isElectron && (host.type !== undefined || !process.env.ELECTRON_RUN_AS_NODE)) {
    throw new CLError(
      "systemInfo: in Electron, isolate works only in the main process's own thread",
      'ERR_CL_UNSUPPORTED',
    )
  }
  return [(args, env) => fork(script, args, { execArgv: [], stdio: ['ignore', 'ignore', 'pipe', 'ipc'], env }), 'close']
}

/** A stuck driver may block every other signal. */
function kill(child: Child): void {
  if (child.pid === undefined) child.once('spawn', () => kill(child))
  else {
    try {
      process.kill(child.pid, 'SIGKILL')
    } catch {
      // The child has ended by itself.
    }
  }
}

/** Runs a script that calls `answerParent`. The time counts from the child's start. */
export async function askChild<T>(
  script: string,
  question: object,
  timeout: number,
  variables: NodeJS.ProcessEnv = {},
): Promise<Outcome<T>> {
  const [launch, endEvent] = await launcher(script)
  // The app's preloads, loaders and debugger port are not for the child.
  const { NODE_OPTIONS: _, ...inherited } = process.env
  const child = launch([JSON.stringify(question)], { ...inherited, ...variables })
  let stderr = ''
  child.stderr?.setEncoding('utf8').on('data', (text) => (stderr = (stderr + text).slice(-STDERR_KEPT)))

  return new Promise((resolve, reject) => {
    let isOver = false
    const finish = (outcome: Outcome<T> | Error, isRunning: boolean): void => {
      if (isOver) return
      isOver = true
      if (isRunning) kill(child)
      // A process that the driver started may hold the pipe open.
      child.stderr?.destroy()
      if (outcome instanceof Error) reject(outcome)
      else resolve(outcome)
    }
    internal.setAlarm(timeout, () => finish({ kind: 'timeout' }, true))
    // Node sends messages of its own under --watch.
    child.on('message', (message) => message?.kind === 'answer' && finish(message, true))
    // Electron's 'error' carries a string, and is followed by the exit.
    child.on(
      'error',
      (error) =>
        typeof error === 'object' &&
        finish(new Error(`could not start a child process: ${error.message}`, { cause: error }), false),
    )
    child.on(endEvent, (code: number | null, signal?: string | null) => {
      const reason = [signal ?? `exit code ${code}`, stderr.trim()].filter(Boolean).join(': ')
      finish({ kind: 'crashed', reason }, false)
    })
  })
}

/** The child's side. It stays until its parent ends it or is gone, so that the answer is never overtaken by the exit. */
export async function answerParent<Question>(work: (question: Question) => Promise<unknown>): Promise<void> {
  host.parentPort?.on('message', () => {})
  process.on('disconnect', () => process.exit())
  const message = { kind: 'answer', answer: await work(JSON.parse(process.argv.at(-1) ?? '')) }
  if (host.parentPort) host.parentPort.postMessage(message)
  else process.send?.(message)
}
