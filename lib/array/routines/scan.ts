// Scans of a flat array, and reductions in order.
//
// A scan totals each tile, scans those totals, and then scans each tile from its own start. No group waits for
// another, and the order of the operations is fixed by the length alone.

import type { CLBuffer, KernelArgument } from '../../../index'
import { computedAs, type ElementType, type Scalar, storageOf, UINT } from '../../compiler/element-types'
import { text } from '../../compiler/ir'
import { convert } from '../../compiler/operators'
import { renderInline, store4Code, storeCode } from '../../compiler/render'
import { FLAT, FLAT_IN_FOURS, fuse } from '../graph/fuse'
import { derive, store } from '../graph/store'
import { type Value, withTemporaries } from '../graph/value'
import { GROUP } from '../runtime/engine'

/** One group goes through so few tiles by itself sooner than three kernels could be launched for them. */
const MOST_TILES_ALONE = 4

/**
 * Where results go. `emit` has the index `i`, and the scan `before` and `after` that element. `emit4`, if there is
 * one, has those of four elements from `4 * q` on, as `s[0]` to `s[4]`.
 */
interface Sink {
  readonly key: string
  readonly parameters: string
  readonly args: readonly KernelArgument[]
  readonly emit: string
  emit4?(): string
}

/** An associative operation. `body` is that of a function of `a` and `b`, which have the type of `identity`. */
export interface Monoid {
  readonly body: string
  readonly identity: Scalar
}

export const COUNTING: Monoid = { body: 'return a + b;', identity: { type: UINT, value: 0 } }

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
const grouped = (sink: Sink, isAlone: boolean): string => `
  #define ROWS ${ROWS}
  ${SCAN_GROUP}
  #define LOAD_TILE(tile) \\
    const uint me = get_local_id(0), first = (tile) * ROWS * GROUP + me; \\
    const bool isFull = ((tile) + 1) * 4 * ROWS * GROUP <= n; \\
    T v[ROWS][4]; \\
    if (isFull) { \\
      _Pragma("unroll") for (uint row = 0; row < ROWS; row++) AT_BLOCK(4 * (first + row * GROUP), v[row]); \\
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
    local T quads[ROWS * GROUP], slots[2 * GROUP];
    const uint tile = get_group_id(0);
    LOAD_TILE(tile)
    for (uint count = GROUP, from = 0; count > 1; from += count, count /= 2) {
      BARRIER;
      if (2 * me < count) slots[from + count + me] = combine(slots[from + 2 * me], slots[from + 2 * me + 1]);
    }
    if (me == 0) totals[tile] = slots[2 * GROUP - 2];
  }

  KERNEL scan(${SCAN_PARAMETERS}) {
    local T quads[ROWS * GROUP], slots[2 * GROUP];
  #if ${Number(isAlone)}
    T start = identity;
    for (uint tile = 0; tile * run < n; tile++) {
  #else
    // Backwards, because the last tiles are still in the cache.
    const uint tile = get_num_groups(0) - 1 - get_group_id(0);
    const T start = tile > 0 ? starts[tile - 1] : identity;
  #endif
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
      ${sink.emit4 ? `if (isFull) { ${sink.emit4()} continue; }` : ''}
      #pragma unroll
      for (uint k = 0; k < 4; k++) {
        const uint i = 4 * q + k;
        const T before = s[k], after = s[k + 1];
        if (i < n) { ${sink.emit} }
      }
    }
  #if ${Number(isAlone)}
    start = combine(start, slots[GROUP - 1]);
    BARRIER;
    }
  #endif
  }`

/** OpenCL C that converts `code`, which has the type of `value`, for storing as `type`. */
export function convertedCode({ engine, type: from }: Value, code: string, type: ElementType): string {
  return from === type ? code : renderInline(engine.lowered(convert(text(`(${code})`, from), type)))
}

function into(out: CLBuffer | null, value: Value, type: ElementType, isExclusive: boolean): Sink {
  const stored = (code: string): string => convertedCode(value, code, type)
  return {
    key: type.array.name,
    parameters: `global ${storageOf(type)} *restrict out, uint isExclusive`,
    args: [out, Number(isExclusive)],
    emit: `${storeCode(type, 'out', 'i', stored('isExclusive ? before : after'))};`,
    emit4: () => `${type.name} own[4];
      UNROLLED for (uint k = 0; k < 4; k++) own[k] = ${stored('isExclusive ? s[k] : s[k + 1]')};
      ${store4Code(type, 'out', '4 * q', 'own')};`,
  }
}

/** The two passes over a value that is not empty. */
function plan(value: Value, monoid: Monoid, sink: Sink) {
  const { engine, length } = value
  const isAlone = !engine.isSerial && length > TILE && length <= MOST_TILES_ALONE * TILE
  const fused = fuse([value], engine.isSerial ? FLAT : FLAT_IN_FOURS)
  const program = fused.program(
    `scan ${monoid.body} ${sink.key} ${isAlone}`,
    () => `
    #define SINK , ${sink.parameters}
    INLINE T combine(T a, T b) { ${monoid.body} }
    ${engine.isSerial ? serial(sink) : grouped(sink, isAlone)}`,
  )
  const run = engine.isSerial ? engine.runLength(length) : TILE
  const tiles = Math.ceil(length / run)
  const head = [length, run, engine.argumentOf(monoid.identity)]
  value.wasComputed = true
  return {
    needsTotals: tiles > 1 && !isAlone,
    totals: (): Value =>
      derive(value, computedAs(value.type), [tiles], (out) =>
        engine.launch(program, 'total', tiles, [...head, out, ...fused.args]),
      ),
    scan: (starts: CLBuffer | null): void =>
      engine.launch(program, 'scan', isAlone ? 1 : tiles, [...head, starts, ...sink.args, ...fused.args]),
  }
}

export function scanTo(value: Value, monoid: Monoid, sink: Sink): void {
  const passes = plan(value, monoid, sink)
  withTemporaries(() => passes.scan(passes.needsTotals ? store(scan(passes.totals(), monoid, false)) : null))
}

/** The scan of a value as a flat array, computed in its own type and stored as `type`. */
export function scan(value: Value, monoid: Monoid, isExclusive: boolean, type = value.type): Value {
  return derive(value, type, [value.length], (out) => scanTo(value, monoid, into(out, value, type, isExclusive)))
}

/** The one total of a value that is not empty. It keeps the elements in order, so the operation need not commute. */
export function fold(value: Value, monoid: Monoid): Value {
  const totals = plan(value, monoid, into(null, value, value.type, false)).totals()
  return totals.length > 1 ? fold(totals, monoid) : totals
}
