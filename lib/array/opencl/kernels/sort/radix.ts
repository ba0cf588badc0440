// A stable radix sort, a byte at a time from the lowest. Each pass counts the digits of every tile, scans the counts,
// and scatters each tile to the places that the scan gives it. No group waits for another.

import { UINT } from '../../../../compiler/element-types'
import { GROUP } from '../../../profile'
import { type Stored, type Term, taken } from '../../../schedule/terms'
import { type Recorder, runLength } from '../../recipe'
import { copied, inMemory } from '../elementwise'
import { countsTo } from '../scan/flat'
import { COUNT_DIGITS, DIGITS, keysPerItem, MOVE_KEYS } from './pass-kernels'
import { fitsOneGroup, sortInGroups } from './rows'

const SPANS_PER_UNIT = 8
const LONGEST_SPAN = 16

/**
 * Sorts `keys` into `sortedKeys`. If there are `words`, a word moves along with each key and ends there: that of
 * `payload`, or else the key's position.
 */
function radixSort(recorder: Recorder, keys: Term, sortedKeys: Stored, words?: Stored, payload?: Stored): void {
  const { profile } = recorder
  const { type, length } = keys
  const parameters = { type, hasIndices: words !== undefined }
  const run = profile.isSerial ? runLength(profile, length) : keysPerItem(profile, type, parameters.hasIndices) * GROUP
  const tiles = Math.ceil(length / run)
  const span = profile.isSerial ? 1 : Math.min(Math.ceil(tiles / (profile.computeUnits * SPANS_PER_UNIT)), LONGEST_SPAN)
  const spans = Math.ceil(tiles / span)
  const earlier = recorder.scratch(UINT, [tiles * DIGITS])
  const counts = recorder.scratch(UINT, [DIGITS * spans])
  const starts = recorder.scratch(UINT, [spans * DIGITS])
  // Passes alternate between two buffers, and end in the first.
  const keyBuffers = [sortedKeys, recorder.scratch(type, [length])]
  const wordBuffers = words && [words, recorder.scratch(UINT, [length])]
  let input = inMemory(recorder, keys)
  let inputWords = payload ?? null
  for (let byte = 0; byte < type.bytes; byte++) {
    const side = (type.bytes - 1 - byte) % 2
    const output = keyBuffers[side] as Stored
    const outputWords = wordBuffers?.[side] ?? null
    const head = [length, run, span, 8 * byte, input, earlier]
    recorder.launch(COUNT_DIGITS, parameters, spans, [...head, counts])
    countsTo(recorder, counts, { kind: 'starts', digits: DIGITS }, [starts, spans])
    recorder.launch(MOVE_KEYS, parameters, tiles, [...head, starts, output, inputWords, outputWords])
    input = output
    inputWords = outputWords
  }
}

/** Sorts all elements of `keys` as one row, and writes the sorted keys, their positions or both. */
export function sortFlat(recorder: Recorder, keys: Term, sortedKeys: Stored | null, positions: Stored | null): void {
  if (fitsOneGroup(recorder.profile, keys.type, keys.length))
    sortInGroups(recorder, keys, keys.length, sortedKeys, positions)
  else radixSort(recorder, keys, sortedKeys ?? recorder.scratch(keys.type, [keys.length]), positions ?? undefined)
}

/** Both arrays in the order that sorts `keys`, in scratch memory. Equal keys keep their order. */
export function sortTogether(recorder: Recorder, keys: Term, values: Term): [keys: Stored, values: Stored] {
  const { type, length } = keys
  const sortedKeys = recorder.scratch(type, [length])
  // Elements of four bytes travel with their keys, which spares reading them from all over the memory afterwards.
  if (values.type.bytes === UINT.bytes && !fitsOneGroup(recorder.profile, type, length)) {
    const moved = recorder.scratch(values.type, [length])
    radixSort(recorder, keys, sortedKeys, moved, inMemory(recorder, values))
    return [sortedKeys, moved]
  }
  const positions = recorder.scratch(UINT, [length])
  sortFlat(recorder, keys, sortedKeys, positions)
  return [sortedKeys, copied(recorder, taken(values, positions))]
}
