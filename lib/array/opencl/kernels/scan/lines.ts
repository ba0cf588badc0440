// Scans and ordered reductions along an axis. A work-item goes along one segment of one line, from the result that
// the same scan of the segments' totals gives it.

import { computedAs, type ElementType, storageOf } from '../../../../compiler/element-types'
import { storeCode } from '../../../../compiler/render'
import { type AccessPattern, reading } from '../../../access/access'
import type { Form } from '../../../graph/forms'
import type { Lines } from '../../../graph/operations'
import type { Profile } from '../../../profile'
import type { Stored, Term } from '../../../schedule/terms'
import { around } from '../../../shape'
import { accessSource } from '../../access'
import type { Recorder, Template } from '../../recipe'
import { combineSource, convertedCode, type Monoid } from './monoid'
import { SHORTEST_TEAM_ROW, scanRows } from './rows'

const SEGMENT = 64
/** A line of up to this length is one segment, since two more launches would take longer than its loop. */
const LONGEST_WHOLE = 192
const OF_TOTALS: Lines = { first: 1, end: 2 }

interface Parameters {
  readonly form: Form
  readonly from: ElementType
  readonly access: AccessPattern
}

const commonSource = ({ form, from, access }: Parameters, profile: Profile): string => `
  ${accessSource(access, profile)}
  ${combineSource(form, from, profile)}
  #define SHARED uint n, uint run, uint length, uint inner, uint segments, uint segmentLength, T identity
  #define FIND_SEGMENT \\
    const uint column = (uint)item % inner, segment = (uint)item / inner % segments, row = (uint)item / inner / segments; \\
    const uint first = segment * segmentLength, last = min(first + segmentLength, length)`

const TOTAL_SEGMENTS: Template<Parameters> = {
  name: 'totalSegments',
  source: (parameters, profile) => `${commonSource(parameters, profile)}

    KERNEL totalSegments(SHARED, global T *restrict totals INPUTS) {
      EACH_INDEX(item) {
        FIND_SEGMENT;
        T total = identity;
        for (uint i = first; i < last; i++) total = combine(total, AT(row, i, column));
        totals[item] = total;
      }
    }`,
}

const SCAN_SEGMENTS: Template<Parameters & { type: ElementType }> = {
  name: 'scanSegments',
  source: ({ type, ...parameters }, profile) => `${commonSource(parameters, profile)}
    // Loading a few elements ahead of their stores lets those loads overlap.
    #define AHEAD ${profile.isSerial ? 1 : 4}

    KERNEL scanSegments(SHARED, global const T *restrict starts, uint isExclusive, global ${storageOf(type)} *restrict out INPUTS) {
      EACH_INDEX(item) {
        FIND_SEGMENT;
        T before = segment > 0 ? starts[item - inner] : identity;
        for (uint i = first; i < last; i += AHEAD) {
          T own[AHEAD];
          UNROLLED for (uint k = 0; k < AHEAD; k++) own[k] = AT(row, min(i + k, last - 1), column);
          UNROLLED for (uint k = 0; k < AHEAD; k++) {
            const T after = combine(before, own[k]);
            const size_t place = ((size_t)row * length + i + k) * inner + column;
            if (i + k < last) ${storeCode(type, 'out', 'place', convertedCode('isExclusive ? before : after', parameters.from, type, profile))};
            before = after;
          }
        }
      }
    }`,
}

function passesOver(recorder: Recorder, source: Term, { first, end }: Lines, { form, identity }: Monoid) {
  const [outer, length, inner] = around(source.shape, first, end)
  const segmentLength = length <= LONGEST_WHOLE ? length : SEGMENT
  const segments = Math.ceil(length / segmentLength)
  const { pattern, args } = reading(source, [first, end])
  const parameters = { form, from: source.type, access: pattern }
  const head = [length, inner, segments, segmentLength, identity]
  const count = outer * segments * inner
  const weight = Math.max(segmentLength, 2)
  return {
    segments,
    totals(): Stored {
      const totals = recorder.scratch(computedAs(source.type), [outer, segments, inner])
      recorder.launchEach(TOTAL_SEGMENTS, parameters, count, [...head, totals, ...args], weight)
      return totals
    },
    scan(starts: Stored | null, isExclusive: boolean, out: Stored): void {
      const all = [...head, starts, Number(isExclusive), out, ...args]
      recorder.launchEach(SCAN_SEGMENTS, { ...parameters, type: out.type }, count, all, weight)
    },
  }
}

/** The scan of each line, computed in the source's type and stored in that of `out`. */
export function scanLines(
  recorder: Recorder,
  source: Term,
  lines: Lines,
  monoid: Monoid,
  isExclusive: boolean,
  out: Stored,
): void {
  const scanTotals = (totals: Stored): Stored => {
    const starts = recorder.scratch(totals.type, totals.shape)
    scanLines(recorder, totals, OF_TOTALS, monoid, false, starts)
    return starts
  }
  const [, length, inner] = around(source.shape, lines.first, lines.end)
  if (!recorder.profile.isSerial && inner === 1 && length >= SHORTEST_TEAM_ROW) {
    scanRows(recorder, source, lines, monoid, isExclusive, out, scanTotals)
    return
  }
  const passes = passesOver(recorder, source, lines, monoid)
  passes.scan(passes.segments > 1 ? scanTotals(passes.totals()) : null, isExclusive, out)
}

/** Each line, combined in order. The result has the shape `[outer, 1, inner]`. */
export function foldLines(recorder: Recorder, source: Term, lines: Lines, monoid: Monoid): Stored {
  const totals = passesOver(recorder, source, lines, monoid).totals()
  return totals.shape[1] === 1 ? totals : foldLines(recorder, totals, OF_TOTALS, monoid)
}
