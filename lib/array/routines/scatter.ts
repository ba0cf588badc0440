// Writes elements to positions that may repeat. The positions are sorted and each run of equal ones is combined in
// order, so the result is the same every time, for every type, with no atomics.

import { type ElementType, storageOf } from '../../compiler/element-types'
import { loadCode, storeCode } from '../../compiler/render'
import { computeInto, derive, store } from '../graph/store'
import { faultOf, type Value } from '../graph/value'
import { castTo } from '../operations'
import { narrowestFor } from './order'
import { sortTogether } from './sort'

/** The first pass combines this many neighbours in a work-item's registers. */
const FIRST_FAN = 16
/** Each later pass combines up to this many results of the pass before. */
const FAN = 64

// After a pass, the first element of each run within a stretch of FAN * gap has that part's result.
const source = (type: ElementType, position: ElementType, body: string): string => `
  #define T ${type.name}
  #define SORTED uint n, uint run, global const ${position.name} *restrict positions, global ${storageOf(type)} *values
  INLINE T combine(T a, T b) { ${body}; }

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
  }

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
  }

  KERNEL placeRuns(SORTED, global ${storageOf(type)} *restrict out) {
    EACH_INDEX(i) {
      if (i > 0 && positions[i] == positions[i - 1]) continue;
      const T total = combine(${loadCode(type, 'out', 'positions[i]')}, ${loadCode(type, 'values', 'i')});
      ${storeCode(type, 'out', 'positions[i]', 'total')};
    }
  }`

/** A copy of `target`, with `values` combined into its elements at `positions`. `body` is of the old `a` and the new `b`. */
export function scatter(target: Value, positions: Value, values: Value, body: string): Value {
  const { engine, type } = target
  const { length } = positions
  const result = derive(target, type, target.shape, (out) => {
    computeInto(out, target)
    if (length === 0) return
    const narrow = castTo('scatter', positions, narrowestFor(target.length))
    const sorted = sortTogether(narrow, values).map((value) => store(value))
    const name = `scatter ${type.array.name} ${narrow.type.name} ${body}`
    const program = engine.program(name, () => source(type, narrow.type, body))
    engine.launchEach(program, 'combineNeighbours', Math.ceil(length / FIRST_FAN), [...sorted, length], FIRST_FAN)
    for (let gap = FIRST_FAN; gap < length; gap *= FAN)
      engine.launchEach(program, 'combineRuns', length, [...sorted, gap], 2)
    engine.launchEach(program, 'placeRuns', length, [...sorted, out])
  })
  return Object.assign(result, { fault: faultOf(result, positions, values) })
}
