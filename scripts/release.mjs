// Packs one tarball with the addon for every platform. docs/install.md says what this needs.

import { spawnSync } from 'node:child_process'
import { run, stop } from './support.mjs'

if (process.platform !== 'linux')
  stop('A release is built on Linux. `npm pack` makes a tarball for this machine alone.')
if (spawnSync('cargo-zigbuild', ['--version']).error) {
  stop('A release needs cargo-zigbuild on PATH: run `pip install -r scripts/release-requirements.txt`.')
}
// npm runs the build, as the `prepack` script.
run('npm', ['pack', '--ignore-scripts=false'], { env: { ...process.env, OPENCL_NAPI_RELEASE: '1' } })
