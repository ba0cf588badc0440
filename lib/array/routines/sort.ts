// A stable radix sort, a byte at a time from the lowest. Each pass counts the digits of every tile, scans the counts,
// and scatters each tile to the places that the scan gives it. No group waits for another.

import type { CLBuffer } from '../../../index'
import { UINT } from '../../compiler/element-types'
import { take } from '../graph/defer'
import { copyOf, derive, withMemory } from '../graph/store'
import { Value, withTemporaries } from '../graph/value'
import { GROUP } from '../runtime/engine'
import { COUNTING, scanTo } from './scan'
import { DIGITS, keysPerItem, sortSource } from './sort-kernels'
import { fitsOneGroup, sortInGroups } from './sort-rows'

const SPANS_PER_UNIT = 8
const LONGEST_SPAN = 16

type Pair = readonly [last: CLBuffer, spare: CLBuffer]

/** Scans the counts digit by digit, and stores them span by span, as a group reads them. */
function scanCounts(counts: Value, starts: CLBuffer): void {
  scanTo(counts, COUNTING, {
    key: 'starts',
    parameters: 'global uint *restrict out, uint spans',
    args: [starts, counts.length / DIGITS],
    emit: `out[i % spans * ${DIGITS} + i / spans] = before;`,
  })
}

/**
 * Passes alternate between the two buffers of a pair, and end in the first. A word moves along with each key if there
 * are `indices`: that of `payload`, or else the key's position.
 */
function radixSort(
  { engine, type, length }: Value,
  input: CLBuffer,
  keys: Pair,
  indices?: Pair,
  payload?: CLBuffer,
): void {
  const hasIndices = indices !== undefined
  const program = engine.program(`sort ${type.array.name} ${hasIndices}`, () => sortSource(engine, type, hasIndices))
  const run = engine.isSerial ? engine.runLength(length) : keysPerItem(engine, type, hasIndices) * GROUP
  const tiles = Math.ceil(length / run)
  const span = engine.isSerial ? 1 : Math.min(Math.ceil(tiles / (engine.computeUnits * SPANS_PER_UNIT)), LONGEST_SPAN)
  const spans = Math.ceil(tiles / span)

  const pass = (byte: number, earlier: CLBuffer, starts: CLBuffer): void => {
    const side = (type.bytes - 1 - byte) % 2
    const head = [length, run, span, 8 * byte, byte === 0 ? input : (keys[1 - side] as CLBuffer), earlier]
    const words = byte === 0 ? payload : indices?.[1 - side]
    const tail = [starts, keys[side] as CLBuffer, words ?? null, indices?.[side] ?? null]
    const count = (bytes: number) =>
      engine.pool.produce(bytes, (out) => engine.launch(program, 'count', spans, [...head, out]))
    withTemporaries(() => scanCounts(Value.stored(engine, UINT, [DIGITS * spans], count), starts))
    engine.launch(program, 'scatter', tiles, [...head, ...tail])
  }
  engine.pool.borrow(tiles * DIGITS * UINT.bytes, (earlier) =>
    engine.pool.borrow(spans * DIGITS * UINT.bytes, (starts) => {
      for (let byte = 0; byte < type.bytes; byte++) pass(byte, earlier, starts)
    }),
  )
}

/** Lends the spare buffer of a pair, which a single pass never touches. */
function withPair(value: Value, last: CLBuffer, bytes: number, work: (pair: Pair) => void): void {
  value.engine.pool.borrow(value.type.bytes > 1 ? bytes : 0, (spare) => work([last, spare]))
}

function sortInto(out: CLBuffer, value: Value, indices?: Pair, payload?: CLBuffer): void {
  if (!payload && fitsOneGroup(value.engine, value.type, value.length)) {
    sortInGroups(value, value.length, out, indices?.[0] ?? null)
    return
  }
  withMemory(value, (input) =>
    withPair(value, out, value.bytes, (keys) => radixSort(value, input, keys, indices, payload)),
  )
}

export function sort(value: Value): Value {
  return derive(value, value.type, [value.length], (out) => sortInto(out, value))
}

export function argSort(value: Value): Value {
  return derive(value, UINT, [value.length], (out) =>
    withPair(value, out, value.length * UINT.bytes, (indices) =>
      value.engine.pool.borrow(value.bytes, (sorted) => sortInto(sorted, value, indices)),
    ),
  )
}

/** Both arrays in the order that sorts `keys`, as new stored values. Equal keys keep their order. */
export function sortTogether(keys: Value, values: Value): [keys: Value, values: Value] {
  const { engine, type, length } = keys
  // Elements of four bytes travel with their keys, which spares reading them from all over the memory afterwards.
  const travels = values.type.bytes === UINT.bytes && !fitsOneGroup(engine, type, length)
  let moved: Value | undefined
  const sorted = derive(keys, type, [length], (sortedKeys) => {
    moved = derive(values, travels ? values.type : UINT, [length], (out) =>
      withPair(keys, out, length * UINT.bytes, (indices) => {
        if (travels) withMemory(values, (payload) => sortInto(sortedKeys, keys, indices, payload))
        else sortInto(sortedKeys, keys, indices)
      }),
    )
  })
  return [sorted, travels ? (moved as Value) : copyOf(take(values, moved as Value))]
}
