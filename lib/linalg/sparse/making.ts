// Checks what the user makes a sparse matrix from. Arrays on the host are checked at once, and those on a device there.

import { CLContext, CLError } from '../../../index'
import { backendFor, checkCount } from '../../array/api/call'
import { and, extremeOfTwo, or } from '../../array/api/elementwise'
import { ArrayHandle, liveValue, operandOf } from '../../array/api/handle'
import { reduced } from '../../array/api/lines'
import { from } from '../../array/api/making'
import { castTo, combine, comparison, flagsOf, uint, where } from '../../array/api/operands'
import { failureUnlessBelow, positionsOf, type Refusal } from '../../array/api/positions'
import { Failure } from '../../array/graph/failure'
import { indices, take } from '../../array/graph/nodes'
import { type Backend, holding, Value } from '../../array/graph/value'
import { isList, show } from '../../array/shape'
import { checkOptions, isRecord, mismatch, whole } from '../../core/extension'
import { floatsOf } from '../batches'
import { compressed, type Rows, rowsFrom, type Size } from './rows'

/** A row takes memory even if it is empty, and a product counts rows and entries together with 32 bits. */
const MOST_LINES = 2 ** 28
export const MOST_ENTRIES = 2 ** 30
/** Where a driver limits the turns of loops, the carries of a longer row could not be added. */
const MOST_ENTRIES_IN_LIMITED_LOOPS = 2 ** 22

export function checkedSize(method: string, shape: unknown): Size {
  if (!isList(shape) || shape.length !== 2) throw mismatch(`${method}: shape`, 'the numbers of rows and columns', shape)
  const size = Array.from(shape, (length) => whole(`${method}: each size of the shape`, length) + 0)
  if (Math.max(...size) <= MOST_LINES) return size as unknown as Size
  throw new RangeError(`${method}: a SparseMatrix has at most ${MOST_LINES} rows and columns, got ${show(size)}`)
}

/** An array of one axis: a value, or a list on the host. */
type Line = Value | ArrayLike<unknown>

function lineOf(place: string, backend: Backend, given: unknown): Line {
  const line = operandOf(place, backend, given)
  if (isList(line) || (line instanceof Value && line.shape.length === 1)) return line
  if (line instanceof Value) throw new RangeError(`${place} needs one axis, got the shape ${show(line.shape)}`)
  throw mismatch(place, 'a typed array, an array or a DeviceArray', given)
}

export interface Parts {
  readonly backend: Backend
  readonly size: Size
  /** The rows, or their starts. */
  readonly lines: Line
  readonly columns: Line
  readonly values: Line
}

/** The arguments of `fromEntries` or `fromCsr`, whose first array is named `first`. Without a context, `DeviceArray`s decide it. */
export function partsOf(method: string, first: string, args: readonly unknown[]): Parts {
  const hasContext = args[0] instanceof CLContext || (args[0] === undefined && args.length > 1)
  const own = args.slice(Number(hasContext))
  checkCount(method, { least: 0, most: 1, takesComplex: true }, own)
  const names = [first, 'columns', 'values']
  if (!isRecord(own[0])) throw mismatch(method, `an object with ${names.join(', ')} and shape`, own[0])
  const given = checkOptions(method, own[0], [...names, 'shape'])
  const arrays = names.map((name) => given[name])
  const array = arrays.find((it) => it instanceof ArrayHandle)
  const context = hasContext ? args[0] : undefined
  const backend = array && !context ? liveValue(method, array).backend : backendFor(method, context)
  const [lines, columns, values] = arrays.map((it, at) => lineOf(`${method}: ${names[at]}`, backend, it)) as [
    Line,
    Line,
    Line,
  ]
  return { backend, size: checkedSize(method, given.shape), lines, columns, values }
}

/** Calls `work` with the values as floats, and with the columns once they are known to be safe. Lazy arrays are held meanwhile. */
function withEntries<R>(method: string, parts: Parts, work: (columns: Value, values: Value) => R): R {
  const { backend, size, columns, values } = parts
  const { length } = values
  if (columns.length !== length)
    throw new RangeError(`${method}: columns has ${columns.length} elements, but values has ${length}`)
  if (length > MOST_ENTRIES)
    throw new RangeError(`${method}: a SparseMatrix has at most ${MOST_ENTRIES} entries, got ${length}`)
  if (length > 0 && Math.min(...size) === 0)
    throw new RangeError(`${method}: the shape ${show(size)} has no place for ${length} entries`)
  const { limitsLoops, name } = backend.profile
  if (limitsLoops && length > MOST_ENTRIES_IN_LIMITED_LOOPS)
    throw new CLError(`${method}: ${name} takes at most ${MOST_ENTRIES_IN_LIMITED_LOOPS} entries`, 'ERR_CL_UNSUPPORTED')
  const own = values instanceof Value ? values : from(backend, values)
  return holding([own], () => {
    if (own.shape.length !== 1)
      throw new RangeError(`${method}: values needs one axis, got the shape ${show(own.shape)}`)
    const { positions } = positionsOf(`${method}: columns`, parts, columns, size[1])
    return holding([positions], () => work(positions, castTo(method, own, floatsOf(own.type))))
  })
}

/** `keep` must hold the matrix, whose uploaded parts are let go afterwards. */
export function fromEntries<R>(method: string, parts: Parts, keep: (rows: Rows) => R): R {
  const { size, lines, values } = parts
  if (lines.length !== values.length)
    throw new RangeError(`${method}: rows has ${lines.length} elements, but values has ${values.length}`)
  return withEntries(method, parts, (columns, floats) => {
    const { positions } = positionsOf(`${method}: rows`, parts, lines, size[0])
    return keep(compressed(size, positions, columns, floats))
  })
}

const refusingStart =
  (method: string, count: number): Refusal =>
  (position) =>
    new RangeError(
      `${method}: starts must rise from 0 to the number of entries, ${count}, but does not at position ${position}`,
    )

/** Calls `work` with starts that are on the device. Those out of order become 0, so that no kernel can read beyond an array. */
function withSafeStarts<R>(method: string, starts: Value, count: number, work: (starts: Value) => R): R {
  const { backend, length } = starts
  const places = indices(backend, [length])
  const previous = take(starts, combine(extremeOfTwo('maximum', places, 1), '-', uint(1)))
  const isWrongAt = (place: number, wanted: number): Value =>
    and('and', comparison('eq', '==', places, place), comparison('ne', '!=', starts, wanted))
  const isWrong = or(
    'or',
    comparison('lt', '<', starts, previous),
    or('or', isWrongAt(0, 0), isWrongAt(length - 1, count)),
  )
  const flags = flagsOf(isWrong)
  const safe = where(reduced(flags, { axes: [0], shape: [1] }, 'max'), 0, starts)
  return holding([safe], () => {
    const failure = failureUnlessBelow(flags, 1, refusingStart(method, count), [safe])
    safe.failure = Failure.join(safe.failure, failure)
    return work(safe)
  })
}

export function fromCsr<R>(method: string, parts: Parts, keep: (rows: Rows) => R): R {
  const { size, lines, values } = parts
  const count = values.length
  if (lines.length !== size[0] + 1)
    throw new RangeError(`${method}: starts needs ${size[0] + 1} elements for ${size[0]} rows, got ${lines.length}`)
  return withEntries(method, parts, (columns, floats) => {
    const { positions } = positionsOf(`${method}: starts`, parts, lines, count + 1)
    const finish = (starts: Value): R => keep(rowsFrom(size, starts, columns, floats))
    return holding([positions], () => {
      if (lines instanceof Value) return withSafeStarts(method, positions, count, finish)
      for (let place = 0, previous = 0; place < lines.length; previous = Number(lines[place++])) {
        const start = Number(lines[place])
        if (start < previous || (place === 0 && start !== 0) || (place === size[0] && start !== count))
          throw refusingStart(method, count)(place, 0n)
      }
      return finish(positions)
    })
  })
}
