// Picks elements by index.

import { quietly } from '../../core/addon'
import { withMemory } from '../graph/evaluate'
import { fuse } from '../graph/fuse'
import { Fault, type Value } from '../graph/value'
import { GROUP } from '../runtime/engine'

const NONE = 0xffff_ffff
/** The first position whose index is out of range, padding, and that index in 64 bits. */
const REPORT_BYTES = 16

export function outOfRange(index: unknown, position: number, length: number): RangeError {
  return new RangeError(`gather: index ${index} at position ${position} is out of range for ${length} elements`)
}

const source = (element: string): string => `
  KERNEL gather(uint n, uint run, uint length, global const ${element} *restrict elements,
                global ${element} *restrict out, global uint *report INPUTS) {
    uint firstBad = ${NONE}u;
    EACH_INDEX(i) {
      const ulong index = (ulong)AT(i);
      out[i] = index < length ? elements[index] : 0;
      if (index >= length) firstBad = min(firstBad, (uint)i);
    }
    if (firstBad != ${NONE}u) atomic_min(report, firstBad);
  }

  KERNEL explain(global uint *report INPUTS) {
    if (get_global_id(0) == 0 && *report != ${NONE}u) ((global ulong *)report)[1] = (ulong)AT(*report);
  }`

/** An index out of range reads nothing: it gives 0, and the result a fault. */
export function gather(value: Value, indices: Value): Value {
  const { engine, type, length } = value
  let fault = Fault.join(value.fault, indices.fault)
  const result = value.derive(type, indices.length, (out) => {
    const fused = fuse(indices)
    const kernels = engine.kernels<'gather' | 'explain'>(`gather ${type.name} ${fused.key}`, () => {
      return fused.source() + source(type.name)
    })
    const run = engine.isSerial ? engine.runLength(indices.length) : 4 * GROUP
    indices.wasComputed = true
    const read = engine.pool.borrow(REPORT_BYTES, (report) => {
      report.fill(0xff, { length: REPORT_BYTES })
      withMemory(value, (elements) => {
        const args = [indices.length, run, length, elements, out, report, ...fused.args]
        engine.launch(kernels.gather, Math.ceil(indices.length / run), args)
      })
      engine.launch(kernels.explain, 1, [report, ...fused.args])
      return quietly(() => report.read({ length: REPORT_BYTES, into: new ArrayBuffer(REPORT_BYTES) }))
    })
    fault = Fault.join(fault, faultOf(read, indices.type.kind === 'signed', length))
  })
  result.fault = fault
  return result
}

/** Apart from `gather`, so that the waiting callback keeps no array alive. */
function faultOf(read: Promise<ArrayBuffer>, isSigned: boolean, length: number): Fault {
  return new Fault(
    read.then((report) => {
      const [position = NONE] = new Uint32Array(report)
      if (position === NONE) return
      throw outOfRange(new (isSigned ? BigInt64Array : BigUint64Array)(report)[1], position, length)
    }),
  )
}
