// Values that no call takes, and calls to try them in.

import { DeviceArray } from '../../dist/array/index.js'
import * as cl from '../../index.js'

const detached = () => {
  const array = new Int32Array(4)
  structuredClone(array, { transfer: [array.buffer] })
  return array
}
const revoked = () => {
  const { proxy, revoke } = Proxy.revocable({}, {})
  revoke()
  return proxy
}
/** None of these is a valid size, offset, buffer, event, queue or range. */
export const HOSTILE = [
  () => -(2 ** 40),
  () => 1.5,
  () => Number.NaN,
  () => 2 ** 53,
  () => Number.POSITIVE_INFINITY,
  () => 2n ** 70n,
  () => 'text',
  () => true,
  () => Symbol(),
  () => () => {},
  () => ({ length: 2 ** 32 }),
  () => new Array(2 ** 32 - 1),
  () => [[], {}],
  () => Object.create(cl.CLBuffer.prototype),
  () => cl.getPlatforms()[0],
  detached,
  revoked,
]
export const MISUSES = [
  ({ buffer }, bad) => buffer.read({ offset: bad }),
  ({ buffer }, bad) => buffer.read({ into: bad }),
  ({ buffer }, bad) => buffer.write(bad),
  ({ buffer }, bad) => buffer.fill(1, { length: bad }),
  ({ buffer }, bad) => buffer.fill(1, { waitFor: [bad] }),
  ({ buffer }, bad) => buffer.fill(1, { queue: bad }),
  ({ buffer }, bad) => buffer.fill(bad),
  ({ buffer }, bad) => buffer.copyTo(bad),
  ({ buffer }, bad) => buffer.subBuffer(bad),
  ({ buffer }, bad) => buffer.readRect(bad),
  ({ buffer }, bad) => buffer.map({ length: bad }),
  ({ buffer }, bad) => buffer.as(bad),
  ({ buffer }, bad) => buffer.readSync.call(bad),
  ({ buffer, add }, bad) => add.launch(bad, buffer, 1),
  ({ buffer, add }, bad) => add.run(1, buffer, bad),
  ({ add }, bad) => add.run(1, bad, 1),
  ({ add }, bad) => add.setArg(bad, 1),
  ({ add }, bad) => add.setArgs({ x: bad }),
  ({ context }, bad) => context.buildProgram(['', bad, 1]),
  ({ context }, bad) => context.createSvmBuffer(bad),
  ({ context }, bad) => DeviceArray.zeros(context, Int32Array, bad),
  ({ context }, bad) => context.createBuffer(bad),
  ({ context }, bad) => context.createImage({ width: bad }),
  ({ context }, bad) => context.createQueue({ device: bad }),
  ({ context }, bad) => context.allocPinned(Int32Array, bad),
  ({ context }, bad) => context.linkProgram(bad),
  ({ context }, bad) => context.queue.migrate(bad),
]
