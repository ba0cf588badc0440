// Scans, and what is built on them: reductions in order, and filter.
//
// A scan totals each tile, scans those totals, and then scans each tile from its own start. No group waits for
// another, and the order of the operations is fixed by the length alone.

import type { CLBuffer, KernelArgument } from '../../../index'
import { type ElementType, type Scalar, UINT, unsignedOf } from '../../compiler/element-types'
import { withMemory } from '../graph/evaluate'
import { fuse } from '../graph/fuse'
import { checked, consume, typed, Value } from '../graph/value'
import { type Engine, GROUP } from '../runtime/engine'
import { sizeClass } from '../runtime/pool'

/** An associative operation on `a` and `b`. */
export interface Monoid {
  readonly code: string
  readonly identity: Scalar
}

/**
 * Where results go. `emit` has the index `i`, and the scan `before` and `after` that element. `emit4`, if there is
 * one, has those of four elements from `4 * q` on, as `s[0]` to `s[4]`.
 */
interface Sink {
  readonly key: string
  readonly parameters: string
  readonly args: readonly KernelArgument[]
  readonly emit: string
  readonly emit4?: string
}

export const COUNTING: Monoid = { code: 'a + b', identity: { type: UINT, value: 0 } }

const ROWS = 4
const TILE = 4 * ROWS * GROUP

/** Turns the `GROUP` values at `slots` into their inclusive scan. `slots` has room for twice as many. */
export const SCAN_GROUP = `
  #define SCAN_GROUP(slots, me, own, combine) \\
    _Pragma("unroll") for (uint gap = 1, side = 0; gap < GROUP; gap *= 2, side = GROUP - side) { \\
      BARRIER; \\
      if (me >= gap) own = combine(slots[side + me - gap], own); \\
      slots[GROUP - side + me] = own; \\
    } \\
    BARRIER;`

const SCAN_PARAMETERS = 'uint n, uint run, T identity, global const T *restrict starts SINK INPUTS'

const serial = (sink: Sink): string => `
  KERNEL total(uint n, uint run, T identity, global T *restrict totals INPUTS) {
    T total = identity;
    EACH_INDEX(i) total = combine(total, AT(i));
    totals[get_group_id(0)] = total;
  }

  KERNEL scan(${SCAN_PARAMETERS}) {
    T before = get_group_id(0) > 0 ? starts[get_group_id(0) - 1] : identity;
    EACH_INDEX(i) {
      const T after = combine(before, AT(i));
      ${sink.emit}
      before = after;
    }
  }`

// A work-item loads four neighbours from each row of the tile, so that loads are wide and coalesced. Their totals
// change hands in local memory, after which each work-item has ROWS neighbouring ones.
const grouped = (sink: Sink): string => `
  #define ROWS ${ROWS}
  ${SCAN_GROUP}
  #define LOAD_TILE(tile) \\
    local T quads[ROWS * GROUP], slots[2 * GROUP]; \\
    const uint me = get_local_id(0), first = (tile) * ROWS * GROUP + me; \\
    const bool isFull = ((tile) + 1) * 4 * ROWS * GROUP <= n; \\
    T v[ROWS][4]; \\
    if (isFull) { \\
      _Pragma("unroll") for (uint row = 0; row < ROWS; row++) AT4(first + row * GROUP, v[row]); \\
    } else { \\
      _Pragma("unroll") for (uint k = 0; k < 4 * ROWS; k++) { \\
        const uint i = 4 * (first + k / 4 * GROUP) + k % 4; \\
        v[k / 4][k % 4] = i < n ? AT(i) : identity; \\
      } \\
    } \\
    _Pragma("unroll") for (uint row = 0; row < ROWS; row++) { \\
      quads[row * GROUP + me] = combine(combine(v[row][0], v[row][1]), combine(v[row][2], v[row][3])); \\
    } \\
    BARRIER; \\
    T own = quads[ROWS * me]; \\
    for (uint k = 1; k < ROWS; k++) own = combine(own, quads[ROWS * me + k]); \\
    slots[me] = own;

  KERNEL total(uint n, uint run, T identity, global T *restrict totals INPUTS) {
    const uint tile = get_group_id(0);
    LOAD_TILE(tile)
    for (uint count = GROUP, from = 0; count > 1; from += count, count /= 2) {
      BARRIER;
      if (2 * me < count) slots[from + count + me] = combine(slots[from + 2 * me], slots[from + 2 * me + 1]);
    }
    if (me == 0) totals[tile] = slots[2 * GROUP - 2];
  }

  KERNEL scan(${SCAN_PARAMETERS}) {
    // Backwards, because the last tiles are still in the cache.
    const uint tile = get_num_groups(0) - 1 - get_group_id(0);
    const T start = tile > 0 ? starts[tile - 1] : identity;
    LOAD_TILE(tile)
    SCAN_GROUP(slots, me, own, combine)
    T running = me > 0 ? slots[me - 1] : identity;
    for (uint k = 0; k < ROWS; k++) {
      const T quad = quads[ROWS * me + k];
      quads[ROWS * me + k] = combine(start, running);
      running = combine(running, quad);
    }
    BARRIER;
    #pragma unroll
    for (uint row = 0; row < ROWS; row++) {
      const uint q = first + row * GROUP;
      T s[5];
      s[0] = quads[row * GROUP + me];
      #pragma unroll
      for (uint k = 0; k < 4; k++) s[k + 1] = combine(s[k], v[row][k]);
      ${sink.emit4 ? `if (isFull) { ${sink.emit4} continue; }` : ''}
      #pragma unroll
      for (uint k = 0; k < 4; k++) {
        const uint i = 4 * q + k;
        const T before = s[k], after = s[k + 1];
        if (i < n) { ${sink.emit} }
      }
    }
  }`

function into(out: CLBuffer | null, { name }: ElementType, isExclusive: boolean): Sink {
  return {
    key: name,
    parameters: `global ${name} *restrict out, uint isExclusive`,
    args: [out, Number(isExclusive)],
    emit: 'out[i] = isExclusive ? before : after;',
    emit4: `if (isExclusive) STORE4(${name}, out, q, s); else STORE4(${name}, out, q, s + 1);`,
  }
}

/** The two passes over a value that is not empty. */
function plan(value: Value, monoid: Monoid, sink: Sink) {
  const { engine, length, type } = value
  const fused = fuse(value)
  const kernels = engine.kernels<'total' | 'scan'>(`scan ${monoid.code} ${sink.key} ${fused.key}`, () => {
    return `${fused.source()}
      #define SINK , ${sink.parameters}
      INLINE T combine(T a, T b) { return ${monoid.code}; }
      ${engine.isSerial ? serial(sink) : grouped(sink)}`
  })
  const run = engine.isSerial ? engine.runLength(length) : TILE
  const tiles = Math.ceil(length / run)
  const head = [length, run, monoid.identity.value]
  value.wasComputed = true
  return {
    tiles,
    totals: (): Value =>
      value.derive(type, tiles, (out) => engine.launch(kernels.total, tiles, [...head, out, ...fused.args])),
    scan: (starts: CLBuffer | null): void =>
      engine.launch(kernels.scan, tiles, [...head, starts, ...sink.args, ...fused.args]),
  }
}

export function scanTo(value: Value, monoid: Monoid, sink: Sink): void {
  const passes = plan(value, monoid, sink)
  if (passes.tiles === 1) {
    passes.scan(null)
    return
  }
  const starts = consume(passes.totals(), (totals) => scan(totals, monoid, false))
  consume(starts, ({ memory }) => passes.scan(memory as CLBuffer))
}

/** The scan of a value, computed in its own type and stored as `type`. */
export function scan(value: Value, monoid: Monoid, isExclusive: boolean, type = value.type): Value {
  return value.derive(type, value.length, (out) => scanTo(value, monoid, into(out, type, isExclusive)))
}

/** A reduction that keeps the elements in order, so the operation need not commute. */
export async function fold(value: Value, monoid: Monoid): Promise<number | bigint> {
  const { type, length, fault } = value
  if (length === 0) {
    const identity = type.bytes === 8 && type.kind !== 'float' ? BigInt(monoid.identity.value) : monoid.identity.value
    return checked(Promise.resolve(identity), fault)
  }
  return consume(plan(value, monoid, into(null, type, false)).totals(), async (totals) => {
    if (totals.length > 1) return fold(totals, monoid)
    const [result] = await checked(typed(totals.memory as CLBuffer, type).read({ length: 1 }), fault)
    return result as number | bigint
  })
}

function compact(engine: Engine, value: Value, flags: Value, out: CLBuffer): Promise<Uint32Array> {
  const { name } = unsignedOf(value.type)
  return engine.pool.borrow(UINT.bytes, (count) => {
    withMemory(value, (elements) =>
      scanTo(flags, COUNTING, {
        key: `filter ${name}`,
        parameters: `global ${name} *restrict out, global uint *restrict count, global const void *elements`,
        args: [out, count, elements],
        // A CPU would mispredict the branch, so there the other elements go to the unused end.
        emit: `
          const bool isKept = after != before;
          const uint place = select(n - 1 - ((uint)i - before), before, (uint)isKept);
          if (GROUP == 1 || isKept) out[place] = ((global const ${name} *)elements)[i];
          if (i == n - 1) *count = after;`,
      }),
    )
    return count.read({ length: UINT.bytes, into: new Uint32Array(1) })
  })
}

/** The elements whose flag is 1. They are set aside at once, as the value may change before their count is known. */
export async function filter(value: Value, flags: Value): Promise<Value> {
  const { engine, type } = value
  let counted = Promise.resolve<Uint32Array>(Uint32Array.of(0))
  const roomy = Value.produce(engine, type, value.length, (out) => {
    counted = compact(engine, value, flags, out)
  })
  try {
    const [length = 0] = await checked(counted, flags.fault)
    const [kept, bytes] = [roomy.memory as CLBuffer, length * type.bytes]
    if (kept.size > sizeClass(bytes))
      return Value.produce(engine, type, length, (out) => kept.copyTo(out, { length: bytes }))
    roomy.memory = undefined
    return Object.assign(new Value(engine, type, length), { memory: kept })
  } finally {
    roomy.release()
  }
}
