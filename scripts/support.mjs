import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'

export const root = fileURLToPath(new URL('..', import.meta.url))

/**
 * Runs a command in the checkout, and ends this script if it fails.
 * @param {string} command
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
export function run(command, args, options) {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: 'inherit', ...options })
  if (error) console.error(`Could not run ${command}: ${error.message}`)
  if (status !== 0) process.exit(status ?? 1)
}

/** @param {string} message */
export function stop(message) {
  console.error(message)
  process.exit(1)
}

/** The caller may be `npm pack --dry-run --json`, whose settings are inherited and whose output must stay its own. */
export function installPackages() {
  const command = 'npm ci --ignore-scripts --include=dev --no-audit --no-fund --dry-run=false'
  run(command, [], { shell: true, stdio: ['ignore', process.stderr, 'inherit'] })
}
