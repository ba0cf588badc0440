// PoCL-Remote: two pocld servers on loopback. pocld may listen on more than it is told to, so all of it runs in a
// network namespace of its own.

import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { node, root, temporaryFolder } from '../support/index.mjs'

const prefix = join(root, '.cache', 'remote')
const LIMIT = '1000000'
// With a PID namespace too, the servers end with the script, however it ends.
const UNSHARE = ['--map-root-user', '--net', '--pid', '--fork', '--kill-child']

// The ports are far apart because each server also takes the next ones.
const SCRIPT = `
  set -e
  ip link set lo up
  for port in 11000 11010; do
    POCL_DEVICES=cpu "$POCLD" -a 127.0.0.1 -p $port >&2 &
    until ss -Hltn "sport = :$port" | grep -q .; do kill -0 $!; sleep 0.1; done
  done
  POCL_DEVICES='remote remote' POCL_REMOTE0_PARAMETERS=127.0.0.1:11000/0 POCL_REMOTE1_PARAMETERS=127.0.0.1:11010/0 "$@"`

function missing() {
  if (!existsSync(join(prefix, 'bin', 'pocld'))) return 'pocld is missing; .ci/install installs it'
  const { status } = spawnSync('unshare', [...UNSHARE, 'sh', '-c', 'ip link set lo up && ss -V'])
  return status !== 0 && 'a network namespace needs unshare, iproute2 and the right to make one'
}

const answerIn = (stdout) => /^Up to .*\n.*together have \d+ steps/m.exec(stdout)?.[0]
const skip = !process.env.OPENCL_NAPI_FULL_SUITE && missing()

test('two pocld servers share a job, and give the answer of one local device', { skip }, async (t) => {
  const example = [join(root, 'examples', 'all-devices.mjs'), '--limit', LIMIT]
  const env = {
    POCLD: join(prefix, 'bin', 'pocld'),
    OCL_ICD_VENDORS: join(prefix, 'etc', 'OpenCL', 'vendors'),
    POCL_CACHE_DIR: join(root, '.cache', 'pocl-remote'),
  }
  const alone = await node(example, { env: { ...env, POCL_DEVICES: 'cpu' } })
  assert.equal(alone.code, 0, alone.stderr)
  assert.match(alone.stdout, /^100.0% /)
  // The well-known answer to Project Euler's problem 14.
  assert.match(answerIn(alone.stdout), /starts at 837799 and has 524 steps/)

  const words = [...UNSHARE, 'sh', '-c', SCRIPT, 'sh', process.execPath, ...example]
  const shared = await node(words, { execPath: 'unshare', env, cwd: temporaryFolder(t) })
  assert.equal(shared.code, 0, shared.stdout + shared.stderr)
  t.diagnostic(shared.stdout)
  assert.equal(answerIn(shared.stdout), answerIn(alone.stdout))
  assert.equal(shared.stdout.match(/ [1-9]\d* numbers /g).length, 2)
})
