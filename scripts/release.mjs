// Packs a tarball for release. It has this platform's addon, and any others that are in prebuilds/.

import { run } from './support.mjs'

// npm runs the build, as the `prepare` script.
run('npm pack --ignore-scripts=false', [], { shell: true, env: { ...process.env, OPENCL_NAPI_PORTABLE: '1' } })
