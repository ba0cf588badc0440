// Scans and ordered reductions along an axis. A work-item goes along one segment of one line, from the result that
// the same scan of the segments' totals gives it.

import type { CLBuffer } from '../../../index'
import { computedAs, type ElementType, storageOf } from '../../compiler/element-types'
import { storeCode } from '../../compiler/render'
import { fuse } from '../graph/fuse'
import { derive } from '../graph/store'
import type { Value } from '../graph/value'
import type { Block } from '../runtime/pool'
import type { Shape } from '../shape'
import { lineWalk, sizesOf } from './reduce-axes'
import { convertedCode, type Monoid } from './scan'
import { SHORTEST_TEAM_ROW, scanRows } from './scan-rows'

const SEGMENT = 64

const source = (value: Value, { body }: Monoid, type: ElementType): string => `
  INLINE T combine(T a, T b) { ${body} }
  #define EACH_SEGMENT EACH_INDEX(item) { \\
    const uint column = (uint)item % inner, segment = (uint)item / inner % segments, row = (uint)item / inner / segments; \\
    const uint first = segment * ${SEGMENT}, last = min(first + ${SEGMENT}, length);
  #define SHARED uint n, uint run, uint length, uint inner, uint segments, T identity

  KERNEL totalSegments(SHARED, global T *restrict totals INPUTS) {
    EACH_SEGMENT
      T total = identity;
      for (uint i = first; i < last; i++) total = combine(total, AT(row, i, column));
      totals[item] = total;
    }
  }

  KERNEL scanSegments(SHARED, global const T *restrict starts, uint isExclusive, global ${storageOf(type)} *restrict out INPUTS) {
    EACH_SEGMENT
      T before = segment > 0 ? starts[item - inner] : identity;
      for (uint i = first; i < last; i++) {
        const T after = combine(before, AT(row, i, column));
        ${storeCode(type, 'out', '((size_t)row * length + i) * inner + column', convertedCode(value, 'isExclusive ? before : after', type))};
        before = after;
      }
    }
  }`

/** The two passes along the axes from `first` up to `end` of a value that is not empty. */
function passesOf(value: Value, first: number, end: number, monoid: Monoid, type: ElementType) {
  const { engine } = value
  const [outer, length, inner] = sizesOf(value, first, end)
  const [segments, fused] = [Math.ceil(length / SEGMENT), fuse([value], lineWalk(first, end))]
  const program = fused.program(`segments ${type.array.name} ${monoid.body}`, () => source(value, monoid, type))
  const launch = (name: string, ...args: (CLBuffer | number | null)[]): void => {
    const all = [length, inner, segments, engine.argumentOf(monoid.identity), ...args, ...fused.args]
    engine.launchEach(program, name, outer * segments * inner, all, Math.max(Math.min(length, SEGMENT), 2))
  }
  value.wasComputed = true
  return {
    segments,
    totals: (): Value =>
      derive(value, computedAs(value.type), [outer, segments, inner], (out) => launch('totalSegments', out)),
    scan: (starts: CLBuffer | null, isExclusive: boolean, out: Block): void =>
      launch('scanSegments', starts, Number(isExclusive), out),
  }
}

/** The scan of each line, computed in the value's own type and stored as `type`. */
export function scanAxis(value: Value, axis: number, monoid: Monoid, isExclusive: boolean, type = value.type): Value {
  const [, length, inner] = sizesOf(value, axis, axis + 1)
  if (!value.engine.isSerial && inner === 1 && length >= SHORTEST_TEAM_ROW)
    return scanRows(value, axis, monoid, isExclusive, type, (totals) => scanAxis(totals, 1, monoid, false))
  return derive(value, type, value.shape, (out) => {
    const passes = passesOf(value, axis, axis + 1, monoid, type)
    const starts = passes.segments > 1 ? scanAxis(passes.totals(), 1, monoid, false) : undefined
    passes.scan(starts?.memory ?? null, isExclusive, out)
  })
}

/** Each line of a value that is not empty, combined in order. The result has the shape `[outer, 1, inner]`. */
export function foldAxes(value: Value, first: number, end: number, monoid: Monoid): Value {
  const totals = passesOf(value, first, end, monoid, value.type).totals()
  return (totals.shape as Shape)[1] === 1 ? totals : foldAxes(totals, 1, 2, monoid)
}
