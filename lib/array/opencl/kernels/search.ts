// What is read from an order: the least elements of each row, and the places at which to insert values.

import { type ElementType, storageOf, ULONG } from '../../../compiler/element-types'
import { text } from '../../../compiler/ir'
import { loadCode, renderBody } from '../../../compiler/render'
import { adapted } from '../../../compiler/target'
import { type AccessPattern, reading } from '../../access/access'
import { goesBefore } from '../../graph/forms'
import type { Stored, Term, TermOf } from '../../schedule/terms'
import { accessSource } from '../access'
import { type Recorder, runLength, type Template } from '../recipe'
import { inMemory } from './elementwise'

const ITEMS_PER_UNIT = 2048

// A work-item keeps the least of its share of a row in order, by passing each that qualifies down the list.
const LEAST: Template<{ kept: number; access: AccessPattern }> = {
  name: 'least',
  source: ({ kept, access }, profile) => `
    ${accessSource(access, profile)}
    #define KEPT ${kept}

    KERNEL least(uint n, uint run, uint width, uint shares, uint share, global ulong *restrict out INPUTS) {
      EACH_INDEX(item) {
        const uint row = (uint)item / shares, own = (uint)item % shares, step = GROUP > 1 ? shares : 1;
        const uint first = GROUP > 1 ? own : own * share, last = GROUP > 1 ? width : min(first + share, width);
        ulong best[KEPT];
        UNROLLED for (uint k = 0; k < KEPT; k++) best[k] = ULONG_MAX;
        for (uint i = first; i < last; i += step) {
          ulong next = AT(row, i);
          if (next >= best[KEPT - 1]) continue;
          UNROLLED for (uint k = 0; k < KEPT; k++) {
            const ulong held = best[k];
            best[k] = min(held, next);
            next = max(held, next);
          }
        }
        UNROLLED for (uint k = 0; k < KEPT; k++) out[item * KEPT + k] = best[k];
      }
    }`,
}

export function recordLeast(recorder: Recorder, rows: Term, out: Stored): void {
  const { profile } = recorder
  const [count, width] = rows.shape as [number, number]
  const kept = out.shape[1] as number
  const wanted = profile.isSerial
    ? runLength(profile, rows.length)
    : rows.length / (profile.computeUnits * ITEMS_PER_UNIT)
  const share = Math.min(Math.max(Math.ceil(wanted), 8 * kept), width)
  const shares = Math.ceil(width / share)
  const candidates = shares === 1 ? out : recorder.scratch(ULONG, [count, shares * kept])
  const { pattern, args } = reading(rows, [1])
  recorder.launchEach(
    LEAST,
    { kept, access: pattern },
    count * shares,
    [width, shares, share, candidates, ...args],
    share,
  )
  if (shares > 1) recordLeast(recorder, candidates, out)
}

const SEARCH: Template<{ type: ElementType; wanted: ElementType; isRight: boolean; access: AccessPattern }> = {
  name: 'search',
  source: ({ type, wanted, isRight, access }, profile) => `
    ${accessSource(access, profile)}
    INLINE int goesBefore(${type.name} x, T wanted) {
      ${adapted([goesBefore(text('x', type), text('wanted', wanted), isRight)], profile).map(renderBody)}
    }

    KERNEL search(uint n, uint run, uint length, global const ${storageOf(type)} *restrict sorted, global uint *restrict out INPUTS) {
      EACH_INDEX(i) {
        const T wanted = AT(i);
        uint low = 0, high = length;
        while (low < high) {
          const uint middle = low + (high - low) / 2;
          if (goesBefore(${loadCode(type, 'sorted', 'middle')}, wanted)) low = middle + 1;
          else high = middle;
        }
        out[i] = low;
      }
    }`,
}

export function recordSearch(recorder: Recorder, { params, inputs }: TermOf<'search'>, out: Stored): void {
  const [sorted, wanted] = inputs as [Term, Term]
  const { pattern, args } = reading(wanted)
  const parameters = { type: sorted.type, wanted: wanted.type, isRight: params.isRight, access: pattern }
  recorder.launchEach(SEARCH, parameters, wanted.length, [sorted.length, inMemory(recorder, sorted), out, ...args], 32)
}
