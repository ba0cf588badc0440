// Reduces a whole array. One kernel leaves a partial result for each group, and the host combines those in order.

import { FLAT, FLAT_IN_FOURS, fuse } from '../graph/fuse'
import { faultOf, type Value } from '../graph/value'
import { type Engine, GROUP } from '../runtime/engine'
import { checked, note } from '../runtime/fault'
import { roundUp } from '../runtime/pool'
import { accumulatorBytes, accumulatorSource, type HostReducer, keyOf, liftSource } from './reducers'

const GROUPS_PER_UNIT = 8
const LEAST_RUN = 16 * GROUP
/** Keeps the additions of one accumulator few enough for its compensation to hold. */
export const LONGEST_RUN = 2 ** 17

// Separate accumulators let the compiler use vectors without reordering any float additions.
const SERIAL = `
  #define LANES 16
  KERNEL reduce(uint n, uint run, global A *restrict out INPUTS) {
    A lanes[LANES];
    for (int k = 0; k < LANES; k++) lanes[k] = IDENTITY;
    size_t i = RUN_START;
    const size_t end = RUN_END;
    for (; i + LANES <= end; i += LANES) {
      for (size_t k = 0; k < LANES; k++) lanes[k] = combine(lanes[k], lift(AT(i + k), i + k));
    }
    A total = IDENTITY;
    for (; i < end; i++) total = combine(total, lift(AT(i), i));
    for (int k = 0; k < LANES; k++) total = combine(total, lanes[k]);
    out[get_group_id(0)] = total;
  }`

const GROUPED = `
  KERNEL reduce(uint n, uint run, global A *restrict out INPUTS) {
    local A totals[GROUP];
    const uint me = get_local_id(0), first = get_global_id(0);
    A total = IDENTITY;
    #pragma unroll 4
    for (uint q = RUN_START / 4 + me, end = RUN_END / 4; q < end; q += GROUP) {
      T v[4];
      AT_BLOCK(4 * q, v);
      const A low = combine(lift(v[0], 4 * q), lift(v[1], 4 * q + 1));
      total = combine(total, combine(low, combine(lift(v[2], 4 * q + 2), lift(v[3], 4 * q + 3))));
    }
    if (first < n % 4) total = combine(total, lift(AT(n - 1 - first), n - 1 - first));
    totals[me] = total;
    for (uint width = GROUP / 2; width > 0; width /= 2) {
      BARRIER;
      if (me < width) totals[me] = combine(totals[me], totals[me + width]);
    }
    if (me == 0) out[get_group_id(0)] = totals[0];
  }`

/** The elements of one group. An H200 reads long stretches of memory a little faster than interleaved ones. */
function runOf(engine: Engine, length: number): number {
  if (engine.isSerial) return Math.min(engine.runLength(length), LONGEST_RUN)
  return roundUp(Math.max(length / (engine.computeUnits * GROUPS_PER_UNIT), LEAST_RUN), 4 * GROUP)
}

function readPartials<R>(value: Value, reducer: HostReducer<R>): Promise<ArrayBuffer> {
  const { engine, length } = value
  if (length === 0) {
    note(faultOf(value))
    return Promise.resolve(new ArrayBuffer(0))
  }
  const fused = fuse([value], engine.isSerial ? FLAT : FLAT_IN_FOURS)
  const program = fused.program(`reduce ${keyOf(reducer)}`, () => {
    return accumulatorSource(reducer) + liftSource(reducer) + (engine.isSerial ? SERIAL : GROUPED)
  })
  const run = runOf(engine, length)
  const groups = Math.ceil(length / run)
  const bytes = groups * accumulatorBytes(reducer)
  value.wasComputed = true
  return engine.pool.borrow(bytes, (partials) => {
    engine.launch(program, 'reduce', groups, [length, run, partials, ...fused.args])
    return engine.read(partials, bytes, new ArrayBuffer(bytes))
  })
}

export async function reduce<R>(value: Value, reducer: HostReducer<R>): Promise<R> {
  return reducer.finish(await checked(() => readPartials(value, reducer)))
}
