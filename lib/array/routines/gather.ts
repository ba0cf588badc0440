// Checks indices, and picks elements by them.

import { BOOL, type ElementType, INT, isInteger, scalarOf, UINT, ULONG } from '../../compiler/element-types'
import { cast, type Expr, infix, select } from '../../compiler/ir'
import { integer } from '../../compiler/operators'
import { mismatch } from '../../core/extension'
import { compute, reshape, take } from '../graph/defer'
import { FLAT, fuse } from '../graph/fuse'
import { faultOf, Value } from '../graph/value'
import { constant, uint, where } from '../operations'
import { Fault, note, recording } from '../runtime/fault'
import { checkLimits, isList } from '../shape'
import { upload } from './transfer'

const NONE = 0xffff_ffff
/** The first position whose index is out of range, padding, and that index in 64 bits. */
const REPORT_BYTES = 16

const CHECK = `
  KERNEL check(uint n, uint run, uint length, global uint *report INPUTS) {
    uint firstBad = ${NONE}u;
    EACH_INDEX(i) if ((ulong)AT(i) >= length) firstBad = min(firstBad, (uint)i);
    if (firstBad != ${NONE}u) atomic_min(report, firstBad);
  }

  KERNEL explain(global uint *report INPUTS) {
    if (get_global_id(0) == 0 && *report != ${NONE}u) ((global ulong *)report)[1] = (ulong)AT(*report);
  }`

/** Indices that are safe to use. */
export interface Positions {
  /** Each index as a `uint`, or 0 for one that is out of range. In that case it has a fault. */
  positions: Value
  /** For indices that were on the device: 1 for each that is in range. */
  isValid?: Value
}

function outOfRange(method: string, index: unknown, position: number, length: number): RangeError {
  return new RangeError(`${method}: index ${index} at position ${position} is out of range for ${length} elements`)
}

function fromHost(method: string, { engine }: Value, given: ArrayLike<unknown>, length: number): Value {
  const valid = new Uint32Array(checkLimits(method, [given.length])[0] as number)
  for (let position = 0; position < valid.length; position++) {
    const index = given[position]
    if (typeof index !== 'bigint' && !Number.isInteger(index)) {
      const place = `${method}: the index at position ${position}`
      if (typeof index !== 'number') throw mismatch(place, 'a number', index)
      throw new RangeError(`${place} needs a whole number, got ${index}`)
    }
    if (Number(index) < 0 || Number(index) >= length) throw outOfRange(method, index, position, length)
    valid[position] = Number(index)
  }
  return upload(engine, UINT, valid)
}

/** Apart from `check`, so that the waiting callback keeps no array alive. */
function faultFrom(method: string, read: Promise<ArrayBuffer>, { kind }: ElementType, length: number): Fault {
  return new Fault(
    read.then((report) => {
      const [position = NONE] = new Uint32Array(report)
      if (position === NONE) return
      throw outOfRange(method, new (kind === 'signed' ? BigInt64Array : BigUint64Array)(report)[1], position, length)
    }),
  )
}

function check(method: string, indices: Value, length: number): void {
  const { engine } = indices
  if (indices.length === 0) return
  const fused = fuse([indices], FLAT)
  const program = fused.program('check', () => CHECK)
  indices.wasComputed = true
  engine.pool.borrow(REPORT_BYTES, (report) => {
    engine.fill(report, NONE, REPORT_BYTES)
    engine.launchEach(program, 'check', indices.length, [length, report, ...fused.args])
    engine.launch(program, 'explain', 1, [report, ...fused.args])
    note(
      faultFrom(method, engine.read(report, REPORT_BYTES, new ArrayBuffer(REPORT_BYTES), true), indices.type, length),
    )
  })
}

/** Checks the user's indices into `length` elements of `self`: those from the host at once, and others on the device. */
export function positionsOf(method: string, self: Value, given: unknown, length: number): Positions {
  if (isList(given)) return { positions: fromHost(method, self, given, length) }
  if (!(given instanceof Value)) throw mismatch(method, 'a DeviceArray, a typed array or an array of indices', given)
  if (!isInteger(given.type)) throw new TypeError(`${method} needs integer indices, got ${given.type.array.name}`)
  const isBelow = (index: Expr, limit: Expr): Expr => infix(cast(index, ULONG), '<', limit, INT)
  const inputs = [given, uint(length)]
  const positions = compute('position', inputs, ([index, limit]) =>
    select(isBelow(index, limit), cast(index, UINT), integer(0, UINT)),
  )
  positions.fault = recording(() => check(method, given, length)).fault
  return { positions, isValid: compute('is in range', inputs, ([index, limit]) => isBelow(index, limit)) }
}

/** The elements at the user's indices along the axes from `first` up to `end`. An index out of range gives 0. */
export function gather(value: Value, given: unknown, first: number, end: number, length: number): Value {
  const { positions, isValid } = positionsOf('gather', value, given, length)
  const after = value.shape.slice(end)
  const shape = checkLimits('gather', [...value.shape.slice(0, first), ...positions.shape, ...after])
  if (length === 0) {
    return Object.assign(constant(value.engine, shape, scalarOf('gather', value.type, 0)), {
      fault: faultOf(value, positions),
    })
  }
  const taken = take(value, positions, first, end)
  const zero = value.type === BOOL ? false : 0
  return isValid ? where(reshape(isValid, [...positions.shape, ...after.map(() => 1)]), taken, zero) : taken
}
