// Runs a loop over the positions of a shape. Nearly every primitive operation on the host is one such sweep.

import type { Scalar } from '../../compiler/element-types'
import { isBig, isDouble } from '../../compiler/host/conversions'
import { copying, inChunks } from '../../host/chunks'
import type { Work } from '../../host/queue'
import { accessOf } from '../access/access'
import { Indexing } from '../access/indexing'
import type { ScalarTerm, Stored, Term, Write } from '../schedule/terms'
import { lengthOf } from '../shape'
import { isContiguous } from '../view'
import { type Body, type Loop, SweepWriter } from './sweep-source'
import type { Workbench } from './workbench'

const MAX_LOOPS = 512
const STEPS_IN_CALL = 8

const loops = new Map<string, Loop>()

export interface Sweep {
  /** With the names of the `constants`, this must decide what `write` gives. */
  readonly key: unknown
  /** The values that the body names. */
  readonly constants?: Readonly<Record<string, unknown>>
  /** The effort of the body for one element, which is infinite if the body has a loop of the user's. */
  readonly steps?: number
  write(writer: SweepWriter): Body
}

/** A scalar as generated code holds it. */
export function argumentOf({ type, value }: Scalar): unknown {
  const part = type.part ?? type
  const held = (number: number | bigint): number | bigint => {
    if (isBig(part)) return BigInt(number)
    return part.kind === 'float' && !isDouble(part) ? Math.fround(Number(number)) : Number(number)
  }
  return typeof value === 'object' ? value.map(held) : type.part ? [held(value), 0] : held(value)
}

export const scalarIn = (bench: Workbench, term: ScalarTerm): unknown =>
  argumentOf({ type: term.type, value: bench.scalarOf(term) })

function stepsOf({ instructions }: Indexing): number {
  let steps = instructions.length
  for (const it of instructions)
    if (it.kind === 'formula') steps += it.formula.hasOwnLoop ? Infinity : STEPS_IN_CALL * it.formula.callCount
  return steps
}

/** `indexing` has the values that the sweep reads and writes. */
export function sweep(bench: Workbench, indexing: Indexing, { key, constants = {}, steps = 1, write }: Sweep): Work {
  const parts = indexing.parts()
  const { pattern, args } = accessOf(indexing, { parts, isScalar: true })
  const names = Object.keys(constants)
  const wholeKey = JSON.stringify([key, names, pattern])
  if (!loops.has(wholeKey)) {
    const writer = new SweepWriter(pattern)
    if (loops.size >= MAX_LOOPS) loops.clear()
    loops.set(wholeKey, writer.instantiate(write(writer), names))
  }
  const loop = loops.get(wholeKey) as Loop
  const values = args.map((arg) => {
    if (typeof arg === 'number') return arg
    return arg.op === 'stored' ? bench.elements(arg) : scalarIn(bench, arg as ScalarTerm)
  })
  const extents = parts.flat().map(({ extent }) => extent)
  const own = Object.values(constants)
  return inChunks(lengthOf(extents), steps + stepsOf(indexing), (start, end) => loop(values, extents, own, start, end))
}

/** Does element-wise writes of one length in one pass. */
export function writeAll(bench: Workbench, writes: readonly Write[]): Work {
  const [{ target, value, place }] = writes as [Write]
  if (writes.length === 1 && value.op === 'stored' && value.type === target.type && !place)
    return copying(bench.blockOf(value).bytes(), bench.blockOf(target).bytes())
  const indexing = new Indexing(value.shape).write('all', writes)
  return sweep(bench, indexing, { key: 'write', write: (writer) => ({ each: writer.stores() }) })
}

/** A term's elements in memory, in their own order. */
export function* inMemory(bench: Workbench, term: Term): Generator<object | undefined, Stored, undefined> {
  const source = term.inputs[0] as Term
  if (term.op === 'stored') return term
  const isReshaped = term.op === 'view' && term.length === source.length && isContiguous(term.params)
  if (isReshaped) return { ...(yield* inMemory(bench, source)), shape: term.shape }
  const target = bench.scratch(term.type, term.shape)
  yield* writeAll(bench, [{ target, value: term }])
  return target
}
