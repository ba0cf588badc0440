// Sorts the rows of a matrix, by the method that suits their length.

import { ELEMENT_TYPES, type ElementType, storageOf, UINT } from '../../../../compiler/element-types'
import { infix, text } from '../../../../compiler/ir'
import { sortKey } from '../../../../compiler/operators'
import { loadCode, renderInline } from '../../../../compiler/render'
import { adapted } from '../../../../compiler/target'
import { castTerm, computed, fixed, type Stored, type Term, type TermOf } from '../../../schedule/terms'
import type { Recorder, Template } from '../../recipe'
import { inMemory, recordElementwise } from '../elementwise'
import { sortFlat, sortTogether } from './radix'
import { fitsOneGroup, sortInGroups } from './rows'

/** Up to this length, counting the lesser elements of a row is quicker than the passes of a radix sort. */
const LONGEST_RANKED = 128

const RANK: Template<{ type: ElementType }> = {
  name: 'rank',
  source: ({ type }, profile) => `
    INLINE ulong keyOf(${type.name} x) { return ${adapted([sortKey(text('x', type))], profile).map(renderInline)}; }
    #define K ${type.bytes === 8 ? 'ulong' : 'uint'}
    #define KEY(i) (K)keyOf(${loadCode(type, 'elements', 'i')})

    // Either of the outputs may be missing.
    KERNEL rank(uint n, uint run, uint width, global const ${storageOf(type)} *restrict elements,
                global ${storageOf(type)} *restrict sorted, global uint *restrict columns) {
      EACH_INDEX(index) {
        const uint column = (uint)index % width, first = index - column;
        const K own = KEY(index);
        uint place = 0;
        for (uint other = 0; other < width; other++) {
          const K key = KEY(first + other);
          place += key < own || (key == own && other < column);
        }
        if (sorted) sorted[first + place] = elements[index];
        if (columns) columns[first + place] = column;
      }
    }`,
}

/** The narrowest unsigned type that counts so far, since a radix sort takes a pass for each byte. */
export function narrowestFor(count: number): ElementType {
  return ELEMENT_TYPES.find(({ kind, bytes }) => kind === 'unsigned' && count <= 256 ** bytes) as ElementType
}

/** The sort is stable, so sorting all elements, and then sorting those by their row, leaves each row in order. */
function sortLongRows(recorder: Recorder, rows: Term, givesIndices: boolean, out: Stored): void {
  const [count, width] = rows.shape as [number, number]
  const byWidth = (operator: string, positions: Term): Term =>
    computed(operator, [positions, fixed(UINT, width)], ([position, size]) => infix(position, operator, size))
  const elements = givesIndices ? null : recorder.scratch(rows.type, [rows.length])
  const positions = recorder.scratch(UINT, [rows.length])
  sortFlat(recorder, rows, elements, positions)
  const [, moved] = sortTogether(
    recorder,
    castTerm(byWidth('/', positions), narrowestFor(count)),
    elements ?? positions,
  )
  recordElementwise(recorder, [{ target: out, value: givesIndices ? byWidth('%', moved) : moved }])
}

export function recordSort(recorder: Recorder, { params, inputs }: TermOf<'sort'>, out: Stored): void {
  const rows = inputs[0] as Term
  const [count, width] = rows.shape as [number, number]
  const [sorted, columns] = params.givesIndices ? [null, out] : [out, null]
  if (width <= LONGEST_RANKED) {
    recorder.launchEach(
      RANK,
      { type: rows.type },
      rows.length,
      [width, inMemory(recorder, rows), sorted, columns],
      width,
    )
  } else if (count === 1) sortFlat(recorder, rows, sorted, columns)
  else if (fitsOneGroup(recorder.profile, rows.type, width)) sortInGroups(recorder, rows, width, sorted, columns)
  else sortLongRows(recorder, rows, params.givesIndices, out)
}
