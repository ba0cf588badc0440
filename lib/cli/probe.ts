// The process in which `doctor` tries what a driver may not survive.

import { guarded, internal } from '../core/addon'
import { CLContext, getPlatforms } from '../index'
import { answerParent } from '../isolate'

export type Probe = { library: string } | { driverVersion: number } | { platform: number; device: number }

const SOURCE = 'kernel void square(global int *x) { size_t i = get_global_id(0); x[i] *= x[i]; }'

/** Node opens a library as the OpenCL loader would, and only then finds that it is no addon. */
function open(library: string): void {
  try {
    process.dlopen({ exports: {} }, library)
  } catch (error) {
    if (!/did not self-register|napi_register_module/.test(String(error))) throw error
  }
}

/** Versions are counted times ten. The addon calls no function that is newer than OpenCL 3.0. */
function compareLoader(driverVersion: number): void {
  const version = guarded('libraryVersion', internal.libraryVersion)()
  if (version >= Math.min(driverVersion, 30)) return
  const [own, driver] = [version, driverVersion].map((it) => (it / 10).toFixed(1))
  throw new Error(
    `it has the functions of OpenCL ${own} and a driver has ${driver}, so the newer features cannot be used.`,
  )
}

async function runKernel(platform: number, device: number): Promise<void> {
  const target = getPlatforms()[platform]?.devices[device]
  if (!target) throw new Error('the device is no longer listed')
  const program = await new CLContext(target).buildProgram(SOURCE, { cache: false })
  const values = Int32Array.from({ length: 1024 }, (_, index) => index)
  await program.createKernel('square').run(values.length, values)
  const wrong = values.findIndex((value, index) => value !== index * index)
  if (wrong >= 0) throw new Error(`it gave ${values[wrong]} as the square of ${wrong}`)
}

// The answer is what went wrong, or '' if nothing did.
answerParent(async (probe: Probe): Promise<string> => {
  try {
    if ('library' in probe) open(probe.library)
    else if ('driverVersion' in probe) compareLoader(probe.driverVersion)
    else await runKernel(probe.platform, probe.device)
    return ''
  } catch (error) {
    return (error as Error).message
  }
})
