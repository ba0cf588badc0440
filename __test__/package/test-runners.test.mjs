// The package under Jest and Vitest, which have fake timers, and realms whose built-in classes are not the addon's.

import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { root } from '../support/index.mjs'
import { attempt, project } from './support.mjs'

const SUITE = readFileSync(new URL('fixtures/user-suite.cjs', import.meta.url), 'utf8')
const TESTS_IN_SUITE = 6

/** Runs the user's suite as two files, since each file gets a copy of the package, and gives what the runner printed. */
function runSuite(t, command, ...flags) {
  const cwd = project(t, { 'a.test.cjs': SUITE, 'b.test.cjs': SUITE })
  const args = [join(root, 'node_modules', command), ...flags, '--outputFile=result.json']
  const { status, stdout, stderr } = attempt(process.execPath, args, { cwd, timeout: 240_000 })
  assert.equal(status, 0, stdout + stderr)
  assert.equal(JSON.parse(readFileSync(join(cwd, 'result.json'), 'utf8')).numPassedTests, 2 * TESTS_IN_SUITE)
  return stdout + stderr
}

const jest = (t, config, ...flags) =>
  runSuite(t, 'jest/bin/jest.js', '--json', `--config=${JSON.stringify({ testTimeout: 60_000, ...config })}`, ...flags)

test('Jest passes, and finds no open handle', (t) => {
  assert.doesNotMatch(jest(t, {}, '--detectOpenHandles'), /open handle|did not exit/)
})

test('Jest passes in worker processes, with timers that are fake before the package is loaded', (t) => {
  const output = jest(t, { fakeTimers: { enableGlobally: true }, workerIdleMemoryLimit: '1GB' }, '--maxWorkers=2')
  assert.doesNotMatch(output, /failed to exit|did not exit/)
})

for (const pool of ['forks', 'threads', 'vmThreads']) {
  test(`Vitest passes in its ${pool} pool`, (t) => {
    const flags = ['run', '--globals', `--pool=${pool}`, '--testTimeout=60000', '--reporter=default', '--reporter=json']
    assert.doesNotMatch(runSuite(t, 'vitest/vitest.mjs', ...flags), /close timed out/)
  })
}
