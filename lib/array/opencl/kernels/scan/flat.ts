// Scans of a flat array, and reductions in order.
//
// A scan totals each tile, scans those totals, and then scans each tile from its own start. No group waits for
// another, and the order of the operations is fixed by the length alone.

import { computedAs, type ElementType, storageOf, UINT, unsignedOf } from '../../../../compiler/element-types'
import { store4Code, storeCode } from '../../../../compiler/render'
import { type AccessPattern, reading } from '../../../access/access'
import type { Form } from '../../../graph/forms'
import { GROUP, type Profile } from '../../../profile'
import { fixed, type Stored, type Term, type TermOf } from '../../../schedule/terms'
import { accessSource } from '../../access'
import { type Argument, type Recorder, runLength, type Template } from '../../recipe'
import { inMemory } from '../elementwise'
import { combineSource, convertedCode, type Monoid } from './monoid'

/** One group goes through so few tiles by itself sooner than three kernels could be launched for them. */
const MOST_TILES_ALONE = 4

/** Where the running values go. */
export type Sink =
  /** Into an array of `type`. */
  | { readonly kind: 'array'; readonly type: ElementType }
  /** They count flags, and say where each flagged element of `type` goes. */
  | { readonly kind: 'compaction'; readonly type: ElementType }
  /** They count a sort's keys digit by digit, and are stored span by span, as a group reads them. */
  | { readonly kind: 'starts'; readonly digits: number }

/**
 * `emit` has the index `i`, and the scan `before` and `after` that element. `emit4`, if there is one, has those of four
 * elements from `4 * q` on, as `s[0]` to `s[4]`.
 */
interface SinkCode {
  readonly parameters: string
  readonly emit: string
  readonly emit4?: string
}

function codeOf(sink: Sink, from: ElementType, profile: Profile): SinkCode {
  if (sink.kind === 'starts') {
    return {
      parameters: 'global uint *restrict out, uint spans',
      emit: `out[i % spans * ${sink.digits} + i / spans] = before;`,
    }
  }
  const { type } = sink
  if (sink.kind === 'compaction') {
    const { name } = unsignedOf(type)
    return {
      parameters: `global ${name} *restrict out, global uint *restrict count, global const void *elements`,
      // A CPU would mispredict the branch, so there the other elements go to the unused end.
      emit: `
        const bool isKept = after != before;
        const uint place = select(n - 1 - ((uint)i - before), before, (uint)isKept);
        if (GROUP == 1 || isKept) out[place] = ((global const ${name} *)elements)[i];
        if (i == n - 1) *count = after;`,
    }
  }
  const stored = (code: string): string => convertedCode(code, from, type, profile)
  return {
    parameters: `global ${storageOf(type)} *restrict out, uint isExclusive`,
    emit: `${storeCode(type, 'out', 'i', stored('isExclusive ? before : after'))};`,
    emit4:
      type.bytes > 8
        ? undefined
        : `${type.name} own[4];
           UNROLLED for (uint k = 0; k < 4; k++) own[k] = ${stored('isExclusive ? s[k] : s[k + 1]')};
           ${store4Code(type, 'out', '4 * q', 'own')};`,
  }
}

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

const SERIAL_TOTAL = `
  KERNEL total(uint n, uint run, T identity, global T *restrict totals INPUTS) {
    T total = identity;
    EACH_INDEX(i) total = combine(total, AT(i));
    totals[GROUP_ID] = total;
  }`

const serialScan = (sink: SinkCode): string => `
  KERNEL scan(${SCAN_PARAMETERS}) {
    T before = GROUP_ID > 0 ? starts[GROUP_ID - 1] : identity;
    EACH_INDEX(i) {
      const T after = combine(before, AT(i));
      ${sink.emit}
      before = after;
    }
  }`

// A work-item loads four neighbours from each row of the tile, so that loads are wide and coalesced. Their totals
// change hands in local memory, after which each work-item has ROWS neighbouring ones.
const LOAD_TILE = `
  #define ROWS ${ROWS}
  #define LOAD_TILE(tile) \\
    const uint me = get_local_id(0), first = (tile) * ROWS * GROUP + me; \\
    const bool isFull = ((tile) + 1) * 4 * ROWS * GROUP <= n; \\
    T v[ROWS][4]; \\
    if (isFull) { \\
      _Pragma("unroll") for (uint row = 0; row < ROWS; row++) AT_BLOCK(4 * (first + row * GROUP), 4, v[row]); \\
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
    slots[me] = own;`

const GROUPED_TOTAL = `
  ${LOAD_TILE}

  KERNEL total(uint n, uint run, T identity, global T *restrict totals INPUTS) {
    local T quads[ROWS * GROUP], slots[2 * GROUP];
    const uint tile = GROUP_ID;
    LOAD_TILE(tile)
    for (uint count = GROUP, from = 0; count > 1; from += count, count /= 2) {
      BARRIER;
      if (2 * me < count) slots[from + count + me] = combine(slots[from + 2 * me], slots[from + 2 * me + 1]);
    }
    if (me == 0) totals[tile] = slots[2 * GROUP - 2];
  }`

const groupedScan = (sink: SinkCode, isAlone: boolean): string => `
  ${LOAD_TILE}
  ${SCAN_GROUP}

  KERNEL scan(${SCAN_PARAMETERS}) {
    local T quads[ROWS * GROUP], slots[2 * GROUP];
  #if ${Number(isAlone)}
    T start = identity;
    for (uint tile = 0; tile * run < n; tile++) {
  #else
    // Backwards, because the last tiles are still in the cache.
    const uint tile = (n - 1) / ${TILE} - GROUP_ID;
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
      ${sink.emit4 ? `if (isFull) { ${sink.emit4} continue; }` : ''}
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

interface Parameters {
  readonly form: Form
  readonly type: ElementType
  readonly access: AccessPattern
}

const commonSource = ({ form, type, access }: Parameters, profile: Profile): string =>
  accessSource(access, profile) + combineSource(form, type, profile)

const TOTAL: Template<Parameters> = {
  name: 'total',
  source: (parameters, profile) =>
    commonSource(parameters, profile) + (profile.isSerial ? SERIAL_TOTAL : GROUPED_TOTAL),
}

const SCAN: Template<Parameters & { sink: Sink; isAlone: boolean }> = {
  name: 'scan',
  source(parameters, profile) {
    const sink = codeOf(parameters.sink, parameters.type, profile)
    return `${commonSource(parameters, profile)}
      #define SINK , ${sink.parameters}
      ${profile.isSerial ? serialScan(sink) : groupedScan(sink, parameters.isAlone)}`
  },
}

/** The two passes over a term. */
function passesOver(recorder: Recorder, source: Term, { form, identity }: Monoid) {
  const { profile } = recorder
  const { length, type } = source
  const isAlone = !profile.isSerial && length <= MOST_TILES_ALONE * TILE
  const { pattern, args } = reading(source, [], { blocked: profile.isSerial ? [] : [0] })
  const parameters = { form, type, access: pattern }
  const run = profile.isSerial ? runLength(profile, length) : TILE
  const tiles = Math.ceil(length / run)
  return {
    needsTotals: tiles > 1 && !isAlone,
    totals(): Stored {
      const totals = recorder.scratch(computedAs(type), [tiles])
      recorder.launch(TOTAL, parameters, tiles, [length, run, identity, totals, ...args])
      return totals
    },
    scan(starts: Stored | null, sink: Sink, sinkArgs: readonly Argument[]): void {
      const all = [length, run, identity, starts, ...sinkArgs, ...args]
      recorder.launch(SCAN, { ...parameters, sink, isAlone }, isAlone ? 1 : tiles, all)
    },
  }
}

function scanTo(recorder: Recorder, source: Term, monoid: Monoid, sink: Sink, sinkArgs: readonly Argument[]): void {
  const passes = passesOver(recorder, source, monoid)
  let starts: Stored | null = null
  if (passes.needsTotals) {
    const totals = passes.totals()
    starts = recorder.scratch(totals.type, totals.shape)
    scanFlat(recorder, totals, monoid, false, starts)
  }
  passes.scan(starts, sink, sinkArgs)
}

/** The scan of a term as a flat array, computed in the term's type and stored in that of `out`. */
export function scanFlat(recorder: Recorder, source: Term, monoid: Monoid, isExclusive: boolean, out: Stored): void {
  scanTo(recorder, source, monoid, { kind: 'array', type: out.type }, [out, Number(isExclusive)])
}

/** Gives `sink` the running sums of `counts`. */
export function countsTo(recorder: Recorder, counts: Term, sink: Sink, sinkArgs: readonly Argument[]): void {
  scanTo(recorder, counts, { form: '+', identity: fixed(UINT, 0) }, sink, sinkArgs)
}

export function recordCompaction(recorder: Recorder, { inputs }: TermOf<'compact'>, out: Stored): void {
  const [source, flags, count] = inputs as [Term, Term, Stored]
  countsTo(recorder, flags, { kind: 'compaction', type: out.type }, [out, count, inMemory(recorder, source)])
}

/** The one total of a term. The elements stay in order, so the operation need not commute. */
export function foldFlat(recorder: Recorder, source: Term, monoid: Monoid): Stored {
  const totals = passesOver(recorder, source, monoid).totals()
  return totals.length > 1 ? foldFlat(recorder, totals, monoid) : totals
}
