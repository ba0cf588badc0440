// The system's OpenCL library can be older than the driver behind it, as on Windows with an old OpenCL.dll.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { faultEnv, needsFaults } from '../support/fault.mjs'
import { device, inChild, isWine, needs, node } from '../support/index.mjs'
import { storeConstant } from '../support/spirv.mjs'

// Wine's own library is such a one.
const options = !isWine && needsFaults.skip ? needsFaults : needs(device.versionMajor > 1, 'a version above 1.2')
const env = () => (isWine ? {} : faultEnv({ only12: true, quirks: ['newer-driver'] }))

/** Runs a kernel, then tries each newer feature that the device has, and gives the errors. */
async function tryNewerFeatures(cl, spirv) {
  const context = new cl.CLContext()
  const { device } = context
  const { k } = (await context.buildProgram('kernel void k(global int *x) { x[0] = 3; }')).kernels
  const out = new Int32Array(1)
  await k.run({ global: 1, queue: context.createQueue({ profiling: true }) }, out)
  assert.equal(out[0], 3)
  const features = [
    [device.svmCapabilities.length, () => context.createSvmBuffer(4)],
    [device.maxPipeArgs, () => context.createPipe({ packetSize: 4, maxPackets: 4 })],
    [device.maxOnDeviceQueues, () => context.createQueue({ onDevice: true })],
    [device.ilVersion, () => context.buildProgramSync({ il: Uint32Array.from(spirv) })],
    [device.maxNumSubGroups, () => k.getSubGroupInfo()],
    [device.platform.hostTimerResolution, () => device.getTimers()],
    [device.platform.hostTimerResolution, () => device.getHostTimer()],
    [device.versionMajor > 2, () => context.onDestroy(() => {})],
  ]
  const errorOf = ([, use]) => {
    try {
      return `${use} worked, and gave ${use()}`
    } catch (error) {
      return `${error.code} ${error.message}`
    }
  }
  return features.filter(([isOffered]) => isOffered).map(errorOf)
}

test('kernels run, and each newer feature is refused with the version that the library lacks', options, async () => {
  const errors = await inChild(tryNewerFeatures, { env: env(), input: [...storeConstant] })
  assert.notDeepEqual(errors, [])
  for (const error of errors) assert.match(error, /^ERR_CL_UNSUPPORTED .*needs OpenCL [23]\.\d.*library has only 1\.2/)
})

test('doctor says that the library is older than the driver', options, async () => {
  const { stdout } = await node(['dist/cli/main.js', 'doctor'], { env: env() })
  assert.match(
    stdout,
    /note +Loader: it has the functions of OpenCL 1\.2 and a driver has [23]\.\d.*\n +For a newer one/,
  )
})
