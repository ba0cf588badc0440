// Writes elements to positions that may repeat. The positions are sorted and each run of equal ones is combined in
// order, so the result is the same every time, for every type, with no atomics.

import { DOUBLE, type ElementType, FLOAT_PAIR, storageOf } from '../../../../compiler/element-types'
import { loadCode, storeCode } from '../../../../compiler/render'
import type { Form } from '../../../graph/forms'
import { addsInDoubles } from '../../../profile'
import { castTerm, type Stored, type Term, type TermOf } from '../../../schedule/terms'
import type { Recorder, Template } from '../../recipe'
import { recordElementwise } from '../elementwise'
import { combineSource } from '../scan/monoid'
import { narrowestFor } from '../sort/index'
import { sortTogether } from '../sort/radix'

/** The first pass combines this many neighbours in a work-item's registers. */
const FIRST_FAN = 16
/** Each later pass combines up to this many results of the pass before. */
const FAN = 64

interface Parameters {
  readonly type: ElementType
  readonly position: ElementType
  readonly form: Form | undefined
}

/** After a pass, the first element of each run within a stretch of FAN * gap has that part's result. */
function passTemplate(name: string, kernel: (type: ElementType) => string): Template<Parameters> {
  return {
    name,
    source: ({ type, position, form }, profile) => `
      #define T ${type.name}
      #define SORTED uint n, uint run, global const ${position.name} *restrict positions, global ${storageOf(type)} *values
      ${combineSource(form, type, profile)}
      ${kernel(type)}`,
  }
}

const COMBINE_NEIGHBOURS = passTemplate(
  'combineNeighbours',
  (type) => `
  KERNEL combineNeighbours(SORTED, uint length) {
    EACH_INDEX(item) {
      const uint first = item * ${FIRST_FAN};
      uint places[${FIRST_FAN}];
      T own[${FIRST_FAN}];
      UNROLLED for (uint k = 0; k < ${FIRST_FAN}; k++) {
        const uint i = min(first + k, length - 1);
        places[k] = positions[i];
        own[k] = ${loadCode(type, 'values', 'i')};
      }
      uint head = 0;
      T total = own[0];
      UNROLLED for (uint k = 1; k < ${FIRST_FAN}; k++) {
        if (first + k >= length) continue;
        if (places[k] == places[k - 1]) total = combine(total, own[k]);
        else {
          ${storeCode(type, 'values', 'first + head', 'total')};
          head = k;
          total = own[k];
        }
      }
      ${storeCode(type, 'values', 'first + head', 'total')};
    }
  }`,
)

const COMBINE_RUNS = passTemplate(
  'combineRuns',
  (type) => `
  KERNEL combineRuns(SORTED, uint gap) {
    EACH_INDEX(i) {
      const ulong stretch = (ulong)gap * ${FAN};
      if ((i & (stretch - 1)) != 0 && positions[i] == positions[i - 1]) continue;
      const ulong last = min((ulong)n, (i | (stretch - 1)) + 1);
      T total = ${loadCode(type, 'values', 'i')};
      for (ulong next = (i | (gap - 1)) + 1; next < last && positions[next] == positions[i]; next += gap) {
        total = combine(total, ${loadCode(type, 'values', 'next')});
      }
      ${storeCode(type, 'values', 'i', 'total')};
    }
  }`,
)

const PLACE_RUNS = passTemplate(
  'placeRuns',
  (type) => `
  KERNEL placeRuns(SORTED, global ${storageOf(type)} *restrict out) {
    EACH_INDEX(i) {
      if (i > 0 && positions[i] == positions[i - 1]) continue;
      const T total = combine(${loadCode(type, 'out', 'positions[i]')}, ${loadCode(type, 'values', 'i')});
      ${storeCode(type, 'out', 'positions[i]', 'total')};
    }
  }`,
)

/** `values` have the type of `out`, into which they are combined. */
function combineInto(recorder: Recorder, out: Stored, positions: Term, values: Term, form: Form | undefined): void {
  const { length } = positions
  const sorted = sortTogether(recorder, castTerm(positions, narrowestFor(out.length)), values)
  const parameters = { type: out.type, position: sorted[0].type, form }
  recorder.launchEach(COMBINE_NEIGHBOURS, parameters, Math.ceil(length / FIRST_FAN), [...sorted, length], FIRST_FAN)
  for (let gap = FIRST_FAN; gap < length; gap *= FAN)
    recorder.launchEach(COMBINE_RUNS, parameters, length, [...sorted, gap], 2)
  recorder.launchEach(PLACE_RUNS, parameters, length, [...sorted, out])
}

export function scatterBySorting(recorder: Recorder, { params, inputs }: TermOf<'scatter'>, out: Stored): void {
  const [target, positions, values] = inputs as [Term, Term, Term]
  const isWidened = params.isPrecise && out.type !== DOUBLE
  const totals = isWidened ? recorder.scratch(addsInDoubles(recorder.profile) ? DOUBLE : FLOAT_PAIR, out.shape) : out
  recordElementwise(recorder, [{ target: totals, value: castTerm(target, totals.type) }])
  combineInto(recorder, totals, positions, castTerm(values, totals.type), params.form)
  if (isWidened) recordElementwise(recorder, [{ target: out, value: castTerm(totals, out.type) }])
}
