// Counts how often each bin occurs, and finds the first index that is out of range.

import { type AccessPattern, reading } from '../../access/access'
import { GROUP } from '../../profile'
import type { ScalarTerm, Stored, Term, TermOf } from '../../schedule/terms'
import { accessSource } from '../access'
import { type Recorder, runLength, type Template } from '../recipe'

/** Up to so many bins, a group counts in local memory and adds to the result once. */
const LOCAL_BINS = 4096
const GROUPS_PER_UNIT = 16

const COUNT: Template<{ isLocal: boolean; access: AccessPattern }> = {
  name: 'histogram',
  source: ({ isLocal, access }, profile) => `
    ${accessSource(access, profile)}
    #define IS_LOCAL ${Number(isLocal)}

    KERNEL histogram(uint n, uint run, uint bins, global uint *out INPUTS) {
    #if IS_LOCAL
      local uint counts[${LOCAL_BINS}];
      for (uint bin = get_local_id(0); bin < bins; bin += GROUP) counts[bin] = 0;
      BARRIER;
      #define COUNT(bin) if (GROUP == 1) counts[bin]++; else atomic_inc(counts + bin)
    #else
      #define COUNT(bin) atomic_inc(out + bin)
    #endif
      EACH_INDEX(i) {
        const uint bin = AT(i);
        if (bin < bins) { COUNT(bin); }
      }
    #if IS_LOCAL
      BARRIER;
      for (uint bin = get_local_id(0); bin < bins; bin += GROUP) if (counts[bin]) atomic_add(out + bin, counts[bin]);
    #endif
    }`,
}

export function recordCount(recorder: Recorder, bins: Term, out: Stored): void {
  const { profile } = recorder
  const { length } = bins
  const isLocal = out.length <= LOCAL_BINS && profile.localBytes >= 4 * LOCAL_BINS
  const run = profile.isSerial
    ? runLength(profile, length)
    : GROUP * Math.max(16, Math.ceil(length / (GROUP * profile.computeUnits * GROUPS_PER_UNIT)))
  const { pattern, args } = reading(bins)
  recorder.fill(out, 0)
  recorder.launch(COUNT, { isLocal, access: pattern }, Math.ceil(length / run), [length, run, out.length, out, ...args])
}

const FIND_BAD_INDEX: Template<AccessPattern> = {
  name: 'check',
  source: (access, profile) => `
    ${accessSource(access, profile)}

    KERNEL check(uint n, uint run, uint limit, global uint *report INPUTS) {
      uint firstBad = UINT_MAX;
      EACH_INDEX(i) if ((ulong)AT(i) >= limit) firstBad = min(firstBad, (uint)i);
      if (firstBad != UINT_MAX) atomic_min(report, firstBad);
    }`,
}

const FETCH_BAD_INDEX: Template<AccessPattern> = {
  name: 'fetchBadIndex',
  source: (access, profile) => `
    ${accessSource(access, profile)}

    KERNEL fetchBadIndex(global uint *report INPUTS) {
      if (get_global_id(0) == 0 && *report != UINT_MAX) ((global ulong *)report)[1] = (ulong)AT(*report);
    }`,
}

/** The report's first word is the position, which is all ones if there is none. Its second half is the index. */
export function recordCheck(recorder: Recorder, { inputs }: TermOf<'check'>, report: Stored): void {
  const [indices, limit] = inputs as [Term, ScalarTerm]
  const { pattern, args } = reading(indices)
  recorder.fill(report, 0xffff_ffff)
  recorder.launchEach(FIND_BAD_INDEX, pattern, indices.length, [limit, report, ...args])
  recorder.launch(FETCH_BAD_INDEX, pattern, 1, [report, ...args])
}
