// The process in which `doctor` tries what a driver may not survive.

import { CLContext, getPlatforms } from '../index'
import { answerParent } from '../isolate'

export type Probe = { library: string } | { platform: number; device: number }

const SOURCE = 'kernel void square(global int *x) { size_t i = get_global_id(0); x[i] *= x[i]; }'

/** Node opens a library as the OpenCL loader would, and only then finds that it is no addon. */
function open(library: string): void {
  try {
    process.dlopen({ exports: {} }, library)
  } catch (error) {
    if (!/did not self-register|napi_register_module/.test(String(error))) throw error
  }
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
    await ('library' in probe ? open(probe.library) : runKernel(probe.platform, probe.device))
    return ''
  } catch (error) {
    return (error as Error).message
  }
})
