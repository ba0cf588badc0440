// The product of a sparse matrix and a dense one. sparse-layout.ts describes the first.
//
// A chunk is a few stretches. It stores the rows that end in it, and leaves its part of the following row as a carry. A
// second launch adds the carries, always in the same order.

import type { ElementType } from '../../../compiler/element-types'
import { type Expr, text } from '../../../compiler/ir'
import { arithmetic, convert, integer } from '../../../compiler/operators'
import { renderBody } from '../../../compiler/render'
import { adapted } from '../../../compiler/target'
import { GROUP, type Profile } from '../../profile'
import type { Stored, Term, TermOf } from '../../schedule/terms'
import { STRETCH } from '../../sparse-layout'
import type { Recorder, Template } from '../recipe'
import { inMemory } from './elementwise'
import { sharingSource } from './sharing'

/** With so many dense columns, neighbouring work-items take neighbouring columns, and each goes through a stretch alone. */
const LEAST_WIDE = 8
/** A group's products fill so much local memory, which leaves room for many groups on a compute unit. */
const CHUNK_BYTES = 8192
/** A long row adds up the totals of blocks of so many products. */
const BLOCK = 16
const CARRYING_TEAM = 16

interface Variant {
  readonly type: ElementType
  /** The type of the sparse matrix's values, which may be narrower. */
  readonly entryType: ElementType
  /** The stretches in a chunk. */
  readonly stretches: number
}

// The arithmetic goes through the IR, so that complex numbers and doubles in software work too.
function commonSource({ type, entryType, stretches }: Variant, profile: Profile): string {
  const body = (expr: Expr): string => adapted([expr], profile).map(renderBody).join('')
  return `
    #define T ${type.name}
    #define SPAN ${stretches * STRETCH}
    INLINE T zero() { ${body(convert(integer(0), type))} }
    INLINE T plus(T a, T b) { ${body(arithmetic('+', text('a', type), text('b', type), type))} }
    INLINE T times(${entryType.name} a, T b) { ${body(arithmetic('*', text('a', entryType), text('b', type), type))} }
    #define PARAMETERS uint rows, uint width, uint lastMilestone, global const uint *restrict starts, \\
      global const uint *restrict milestones, global T *restrict carries, global T *restrict out
    #define FACTORS global const uint *restrict columns, global const ${entryType.name} *restrict values, global const T *restrict dense
    #define PRODUCT(entry) times(values[entry], dense[columns[entry] * width + column])
    // An item is a chunk and a dense column. The rows from \`firstRow\` up to \`endRow\` end in the chunk.
    #define FIND_CHUNK(item) \\
      const uint chunk = (uint)(item) / width, column = (uint)(item) - chunk * width, entryCount = starts[rows]; \\
      const uint endMilestone = min((chunk + 1) * ${stretches}, lastMilestone); \\
      const uint firstRow = milestones[chunk * ${stretches}], endRow = milestones[endMilestone]; \\
      const uint firstEntry = min(chunk * SPAN - firstRow, entryCount), endEntry = min(endMilestone * ${STRETCH} - endRow, entryCount)
    #define STORE(item, row, total) if (row < endRow) out[row * width + column] = total; else carries[item] = total`
}

const PRODUCT_BY_ITEMS: Template<Variant> = {
  name: 'sparseProduct',
  source: (variant, profile) => `
    ${commonSource(variant, profile)}

    KERNEL sparseProduct(uint n, uint run, PARAMETERS, FACTORS) {
      EACH_INDEX(item) {
        FIND_CHUNK(item);
        for (uint row = firstRow, entry = firstEntry; row <= endRow; row++) {
          T total = zero();
          for (const uint stop = row < endRow ? starts[row + 1] : endEntry; entry < stop; entry++) total = plus(total, PRODUCT(entry));
          STORE(item, row, total);
        }
      }
    }`,
}

// The group first computes all products, with neighbouring work-items on neighbouring entries. Each then adds up rows.
const PRODUCT_BY_GROUPS: Template<Variant> = {
  name: 'sparseProduct',
  source: (variant, profile) => `
    ${commonSource(variant, profile)}
    #define BLOCK ${BLOCK}

    KERNEL sparseProduct(PARAMETERS, FACTORS) {
      local T products[SPAN], blocks[SPAN / BLOCK];
      const uint me = get_local_id(0);
      FIND_CHUNK(GROUP_ID);
      const uint length = endEntry - firstEntry;
      // Work-items beyond the end repeat the last entry, so that no branch keeps the loads from overlapping.
      if (length > 0) UNROLLED for (uint turn = 0; turn < SPAN / GROUP; turn++) {
        products[turn * GROUP + me] = PRODUCT(firstEntry + min(turn * GROUP + me, length - 1));
      }
      BARRIER;
      if (me < length / BLOCK) {
        T total = zero();
        // Starting at different places spreads the work-items over the banks of local memory.
        UNROLLED for (uint k = 0; k < BLOCK; k++) total = plus(total, products[me * BLOCK + (k + me / 2) % BLOCK]);
        blocks[me] = total;
      }
      BARRIER;
      for (uint row = firstRow + me; row <= endRow; row += GROUP) {
        const uint stop = (row < endRow ? starts[row + 1] : endEntry) - firstEntry;
        uint at = max(starts[row], firstEntry) - firstEntry;
        T total = zero();
        if (at + 2 * BLOCK <= stop) {
          for (; at % BLOCK != 0; at++) total = plus(total, products[at]);
          for (; at + BLOCK <= stop; at += BLOCK) total = plus(total, blocks[at / BLOCK]);
        }
        for (; at < stop; at++) total = plus(total, products[at]);
        STORE(GROUP_ID, row, total);
      }
    }`,
}

// A team has an item. The carries of a very long row are added in blocks, since a running sum of floats would lose digits.
const ADD_CARRIES: Template<Variant & { team: number }> = {
  name: 'addCarries',
  source: ({ team, ...variant }, profile) => `
    ${commonSource(variant, profile)}
    #define TEAM ${team}
    #define BLOCK (128 * TEAM)
    #define A0 T
    #define WORDS0 ${variant.type.bytes / 4}
    #define combine0 plus
    ${sharingSource(profile, 0)}

    KERNEL addCarries(uint n, uint run, PARAMETERS) {
      local T room[GROUP];
      const uint me = get_local_id(0), member = me % TEAM;
      for (uint turn = 0; turn < (GROUP == 1 ? run : 1); turn++) {
        const uint wanted = GROUP_ID * run + me / TEAM + turn;
        FIND_CHUNK(min(wanted, n - 1));
        const uint firstChunk = firstRow < endRow && wanted < n ? (starts[firstRow] + firstRow) / SPAN : chunk;
        T total = zero();
        for (uint first = firstChunk; first < chunk; first += BLOCK) {
          T part = zero();
          _Pragma("unroll 8") for (uint k = first + member; k < min(first + BLOCK, chunk); k += TEAM) part = plus(part, carries[k * width + column]);
          total = plus(total, part);
        }
        if (TEAM > 1) total = share0(total, TEAM, room);
        if (firstChunk < chunk && member == 0) out[firstRow * width + column] = plus(out[firstRow * width + column], total);
      }
    }`,
}

export function recordSparseProduct(recorder: Recorder, { inputs }: TermOf<'sparseProduct'>, out: Stored): void {
  const stored = inputs.map((input: Term) => inMemory(recorder, input))
  const [starts, columns, values, milestones, dense] = stored as [Stored, Stored, Stored, Stored, Stored]
  const { type } = out
  const [rows, width] = out.shape as [number, number]
  const hasGroups = !recorder.profile.isSerial && width < LEAST_WIDE
  const stretches = hasGroups ? Math.max(CHUNK_BYTES / type.bytes, GROUP) / STRETCH : 1
  const variant = { type, entryType: values.type, stretches }
  const lastMilestone = milestones.length - 1
  const items = Math.ceil(lastMilestone / stretches) * width
  const args = [rows, width, lastMilestone, starts, milestones, recorder.scratch(type, [items]), out]
  const factors = [columns, values, dense]
  if (hasGroups) recorder.launch(PRODUCT_BY_GROUPS, variant, items, [...args, ...factors])
  else recorder.launchEach(PRODUCT_BY_ITEMS, variant, items, [...args, ...factors], 2 * STRETCH)
  const team = hasGroups ? CARRYING_TEAM : 1
  const run = recorder.profile.isSerial ? recorder.serialRun(items, 16) : GROUP / team
  recorder
    .withEffort(16 * items)
    .launch(ADD_CARRIES, { ...variant, team }, Math.ceil(items / run), [items, run, ...args])
}
