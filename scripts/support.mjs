import { spawnSync } from 'node:child_process'
import { copyFileSync, mkdirSync, renameSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'

export const root = fileURLToPath(new URL('..', import.meta.url))
export const targetFolder = resolve(root, process.env.CARGO_TARGET_DIR ?? 'target')

/**
 * Runs a command in the checkout, and ends this script if it fails. Gives its output, if `options` captures that.
 * @param {string} command
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
export function run(command, args, options) {
  const { status, error, stdout } = spawnSync(command, args, { cwd: root, stdio: 'inherit', ...options })
  if (error) console.error(`Could not run ${command}: ${error.message}`)
  if (status !== 0) process.exit(status ?? 1)
  return String(stdout ?? '')
}

/**
 * @param {string} message
 * @returns {never}
 */
export function stop(message) {
  console.error(message)
  process.exit(1)
}

/**
 * What the Rust compiler prints for these arguments.
 * @param {string[]} args
 */
export function rustc(...args) {
  const { status, error, stdout, stderr } = spawnSync('rustc', args, { cwd: root, encoding: 'utf8' })
  if (status !== 0)
    stop(`Building opencl-napi from source needs Rust, and \`rustc\` did not run: ${error?.message ?? stderr}`)
  return stdout.trim()
}

/**
 * Copies a built library into prebuilds/, and gives its path there.
 * @param {string} library
 * @param {string} platform
 */
export function placeBinary(library, platform) {
  const binary = join(root, 'prebuilds', `${platform}.node`)
  mkdirSync(join(root, 'prebuilds'), { recursive: true })
  // Writing over a library would crash the processes that have it loaded.
  copyFileSync(library, `${binary}.${process.pid}`)
  renameSync(`${binary}.${process.pid}`, binary)
  return binary
}

/** The caller may be `npm pack --dry-run --json`, whose settings are inherited and whose output must stay its own. */
export function installPackages() {
  const command = 'npm ci --ignore-scripts --include=dev --no-audit --no-fund --dry-run=false'
  run(command, [], { shell: true, stdio: ['ignore', process.stderr, 'inherit'] })
}
