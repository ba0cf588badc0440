// A stable radix sort, a byte at a time from the lowest. Each pass counts the digits of every run, scans the counts,
// and scatters each run to the places that the scan gives it.

import type { CLBuffer } from '../../index'
import { type ElementType, UINT, unsignedOf } from './element-types'
import { type Engine, GROUP } from './engine'
import { withMemory } from './evaluate'
import { sortKey } from './operators'
import { roundUp } from './pool'
import { COUNTING, SCAN_GROUP, scan } from './scan'
import { consume, Value } from './value'

const DIGITS = 256
const GROUPS_PER_UNIT = Number(process.env.TUNE_GPU ?? 32)

/** The keys of a work-item in one tile, which with the counters fills most of 32 KiB of local memory. */
const keysPerItem = (type: ElementType): number => (type.bytes === 8 ? 8 : Number(process.env.TUNE_KEYS ?? 16))

const COUNT_PARAMETERS = 'uint n, uint run, uint shift, global const void *restrict input, global uint *restrict counts'
const SCATTER_PARAMETERS = `uint n, uint run, uint shift, global const void *restrict input,
  global const uint *restrict starts, global K *restrict out,
  global const uint *restrict indices, global uint *restrict outIndices`

const SERIAL = `
  KERNEL count(${COUNT_PARAMETERS}) {
    uint counted[DIGITS];
    for (uint digit = 0; digit < DIGITS; digit++) counted[digit] = 0;
    EACH_INDEX(i) counted[DIGIT(KEYS[i])]++;
    for (uint digit = 0; digit < DIGITS; digit++) counts[CELL(digit)] = counted[digit];
  }

  KERNEL scatter(${SCATTER_PARAMETERS}) {
    uint next[DIGITS];
    for (uint digit = 0; digit < DIGITS; digit++) next[digit] = starts[CELL(digit)];
    EACH_INDEX(i) {
      const K key = KEYS[i];
      const uint place = next[DIGIT(key)]++;
      out[place] = key;
      if (HAS_INDICES) outIndices[place] = INDEX(i);
    }
  }`

// A tile is ranked by teams of 32 work-items, each over keys of its own, 32 at a time. Members that hold the same
// digit find each other by setting their bit in a word for that digit. The tile is then put in order in local memory,
// so that neighbours write to neighbouring places. A group has as many work-items as there are digits.
const GROUPED = `
  #define TEAMS (GROUP / 32)
  #define TILE (EACH * GROUP)
  #define ADD(a, b) ((a) + (b))
  ${SCAN_GROUP}

  KERNEL count(${COUNT_PARAMETERS}) {
    local uint counted[TEAMS * DIGITS];
    const uint me = get_local_id(0), end = RUN_END;
    local uint *ours = counted + me / 32 * DIGITS;
    for (uint team = 0; team < TEAMS; team++) counted[team * DIGITS + me] = 0;
    BARRIER;
    #pragma unroll 4
    for (uint q = RUN_START / 4 + me; q < end / 4; q += GROUP) {
      const K4 keys = ((global const K4 *)input)[q];
      atomic_inc(ours + DIGIT(keys.s0));
      atomic_inc(ours + DIGIT(keys.s1));
      atomic_inc(ours + DIGIT(keys.s2));
      atomic_inc(ours + DIGIT(keys.s3));
    }
    if (me < end % 4) atomic_inc(ours + DIGIT(KEYS[end - 1 - me]));
    BARRIER;
    uint total = 0;
    for (uint team = 0; team < TEAMS; team++) total += counted[team * DIGITS + me];
    counts[CELL(me)] = total;
  }

  KERNEL scatter(${SCATTER_PARAMETERS}) {
    local ulong room[TILE * (sizeof(K) == 8 ? 8 : 4) / 8];
    local uint counted[TEAMS * DIGITS], slots[2 * GROUP], moves[DIGITS];
    // These take turns in the same room.
    local uint *words = (local uint *)room;
    local K *ordered = (local K *)room;

    const uint me = get_local_id(0), member = me % 32, end = RUN_END;
    local uint *ours = counted + me / 32 * DIGITS, *holders = words + me / 32 * DIGITS;
    uint next = starts[CELL(me)];

    for (uint tile = RUN_START; tile < end; tile += TILE) {
      const uint first = tile + me / 32 * 32 * EACH + member, size = min(end - tile, (uint)TILE);
      K keys[EACH];
      uint ranks[EACH];
      #pragma unroll
      for (uint k = 0; k < EACH; k++) keys[k] = first + 32 * k < end ? KEYS[first + 32 * k] : LAST_KEY;
      #pragma unroll
      for (uint k = member; k < member + DIGITS; k += 32) ours[k] = holders[k] = 0;

      #pragma unroll
      for (uint k = 0; k < EACH; k++) {
        const uint digit = DIGIT(keys[k]);
#if MATCH == 0
        TEAM_BARRIER;
        atomic_or(holders + digit, 1u << member);
        TEAM_BARRIER;
        const uint peers = holders[digit], earlier = ours[digit];
        TEAM_BARRIER;
        ranks[k] = earlier + popcount(peers & ((1u << member) - 1));
        if (peers >> member == 1) {
          holders[digit] = 0;
          ours[digit] = ranks[k] + 1;
        }
#else
        uint peers = ~0u;
#if MATCH == 1
        #pragma unroll
        for (uint bit = 0; bit < 8; bit++) {
          uint same;
          asm volatile("{ .reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; @!p not.b32 %0, %0; }" : "=r"(same) : "r"(digit), "r"(1u << bit));
          peers &= same;
        }
#else
        asm volatile("match.any.sync.b32 %0, %1, 0xffffffff;" : "=r"(peers) : "r"(digit));
#endif
        TEAM_BARRIER;
        ranks[k] = ours[digit] + popcount(peers & ((1u << member) - 1));
        TEAM_BARRIER;
        if (peers >> member == 1) ours[digit] = ranks[k] + 1;
#endif
      }
      BARRIER;

      uint total = 0;
      #pragma unroll
      for (uint team = 0; team < TEAMS; team++) total += counted[team * DIGITS + me];
      uint through = slots[me] = total;
      SCAN_GROUP(slots, me, through, ADD)
      uint place = through - total;
      moves[me] = next - place;
      next += total;
      #pragma unroll
      for (uint team = 0; team < TEAMS; team++) {
        const uint count = counted[team * DIGITS + me];
        counted[team * DIGITS + me] = place;
        place += count;
      }
      BARRIER;

      #pragma unroll
      for (uint k = 0; k < EACH; k++) {
        ranks[k] += ours[DIGIT(keys[k])];
        ordered[ranks[k]] = keys[k];
      }
      BARRIER;
      uint places[EACH];
      #pragma unroll
      for (uint k = 0; k < EACH; k++) {
        const uint rank = k * GROUP + me;
        const K key = ordered[rank];
        places[k] = moves[DIGIT(key)] + rank;
        if (rank < size) out[places[k]] = key;
      }
      BARRIER;

#if HAS_INDICES
      #pragma unroll
      for (uint k = 0; k < EACH; k++) if (first + 32 * k < end) words[ranks[k]] = INDEX(first + 32 * k);
      BARRIER;
      #pragma unroll
      for (uint k = 0; k < EACH; k++) if (k * GROUP + me < size) outIndices[places[k]] = words[k * GROUP + me];
      BARRIER;
#endif
    }
  }`

function source(engine: Engine, type: ElementType, hasIndices: boolean): string {
  const K = unsignedOf(type).name
  // Keys move as bits, so that every NaN arrives as it was. Those past the end are the greatest, and so stay last.
  return `
    #define K ${K}
    #define K4 ${K}4
    #define KEYS ((global const K *)input)
    #define LAST_KEY (K)((K)ULONG_MAX >> ${type.kind === 'unsigned' ? 0 : 1})
    #define DIGITS ${DIGITS}
    #define DIGIT(key) ((uint)(${sortKey({ code: `as_${type.name}(key)`, type }).code} >> shift) % DIGITS)
    #define CELL(digit) ((digit) * get_num_groups(0) + get_group_id(0))
    #define HAS_INDICES ${Number(hasIndices)}
    #define INDEX(i) (shift == 0 ? (uint)(i) : indices[i])
    #define EACH ${keysPerItem(type)}
    #define MATCH ${process.env.TUNE_MATCH ?? 0}
    #define TEAM_BARRIER ${engine.hasWarps ? 'asm volatile("bar.warp.sync 0xffffffff;" ::: "memory")' : 'BARRIER'}
    ${engine.isSerial ? SERIAL : GROUPED}`
}

type Pair = readonly [last: CLBuffer, spare: CLBuffer] | undefined

/** Passes alternate between the two buffers of a pair, and end in the first. */
function radixSort(value: Value, input: CLBuffer, keys: NonNullable<Pair>, indices: Pair): void {
  const { engine, type, length } = value
  const { count, scatter } = engine.kernels<'count' | 'scatter'>(`sort ${type.name} ${Boolean(indices)}`, () =>
    source(engine, type, Boolean(indices)),
  )
  const run = engine.isSerial
    ? engine.runLength(length)
    : roundUp(length / (engine.computeUnits * GROUPS_PER_UNIT), keysPerItem(type) * GROUP)
  const groups = Math.ceil(length / run)
  for (let pass = 0; pass < type.bytes; pass++) {
    const side = (type.bytes - 1 - pass) % 2
    const head = [length, run, 8 * pass, pass === 0 ? input : (keys[1 - side] as CLBuffer)]
    const tail = [keys[side] as CLBuffer, indices?.[1 - side] ?? null, indices?.[side] ?? null]
    const counts = Value.produce(engine, UINT, DIGITS * groups, (out) => engine.launch(count, groups, [...head, out]))
    const starts = consume(counts, () => scan(counts, COUNTING, true))
    consume(starts, ({ memory }) => engine.launch(scatter, groups, [...head, memory as CLBuffer, ...tail]))
  }
}

/** Lends the spare buffer of a pair, which a single pass never touches. */
function withPair(value: Value, last: CLBuffer, bytes: number, work: (pair: NonNullable<Pair>) => void): void {
  value.engine.pool.borrow(value.type.bytes > 1 ? bytes : 0, (spare) => work([last, spare]))
}

function sortInto(out: CLBuffer, value: Value, indices?: Pair): void {
  withMemory(value, (input) => withPair(value, out, value.bytes, (keys) => radixSort(value, input, keys, indices)))
}

export function sort(value: Value): Value {
  return value.derive(value.type, value.length, (out) => sortInto(out, value))
}

export function argSort(value: Value): Value {
  return value.derive(UINT, value.length, (out) =>
    withPair(value, out, value.length * UINT.bytes, (indices) =>
      value.engine.pool.borrow(value.bytes, (sorted) => sortInto(sorted, value, indices)),
    ),
  )
}
