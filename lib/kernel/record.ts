// The memory in which kernels report a failed check.

import { type CLBuffer, type CLCommandQueue, type CLContext, scope } from '../../index'
import { RECORD_BYTES } from '../compiler/js/messages'
import { queueOf } from '../core/store'

const records = new WeakMap<CLCommandQueue, CLBuffer>()

/** The buffer in which the kernels on a queue report a failed check. The addon reads it at the queue's next wait. */
export function recordOf(context: CLContext, queue = queueOf(context)): CLBuffer {
  let record = records.get(queue)
  if (!record) {
    record = scope.escape(context.createBuffer(Uint32Array, RECORD_BYTES / 4))
    records.set(queue, record)
  }
  return record
}
