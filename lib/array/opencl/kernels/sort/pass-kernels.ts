// The kernels of one pass of the radix sort. A tile is `run` keys, and a span is `span` tiles.
//
// `countDigits` leaves in `counts[digit][span]` how often a span has a digit, and in `earlier[tile][digit]` how often the
// span has it before that tile. `moveKeys` gets the scan of the counts as `starts[span][digit]`, and moves one tile.

import { type ElementType, HALF, unsignedOf } from '../../../../compiler/element-types'
import { call, text } from '../../../../compiler/ir'
import { sortKey } from '../../../../compiler/operators'
import { renderInline } from '../../../../compiler/render'
import { adapted } from '../../../../compiler/target'
import type { Profile } from '../../../profile'
import type { Template } from '../../recipe'
import { SCAN_GROUP } from '../scan/flat'

export const DIGITS = 256

/** The keys of a work-item. Larger tiles write longer stretches, as far as local memory and registers allow. */
export function keysPerItem({ hasWarps }: Profile, type: ElementType, hasIndices: boolean): number {
  const words = hasWarps ? (hasIndices ? 24 : 32) : 16
  return type.bytes === 8 ? words / 2 : words
}

const SHARED =
  'uint n, uint run, uint span, uint shift, global const void *restrict input, global uint *restrict earlier'
const COUNT = `KERNEL countDigits(${SHARED}, global uint *restrict counts)`
const SCATTER = `KERNEL moveKeys(${SHARED}, global const uint *restrict starts, global K *restrict out,
  global const uint *restrict indices, global uint *restrict outIndices)`

// A span is one tile here.
const SERIAL_COUNT = `
  ${COUNT} {
    uint counted[DIGITS];
    for (uint digit = 0; digit < DIGITS; digit++) counted[digit] = 0;
    EACH_INDEX(i) counted[DIGIT(KEYS[i])]++;
    for (uint digit = 0; digit < DIGITS; digit++) counts[digit * ((n - 1) / run + 1) + GROUP_ID] = counted[digit];
  }`

const SERIAL_MOVE = `
  ${SCATTER} {
    uint next[DIGITS];
    for (uint digit = 0; digit < DIGITS; digit++) next[digit] = starts[GROUP_ID * DIGITS + digit];
    EACH_INDEX(i) {
      const K key = KEYS[i];
      const uint place = next[DIGIT(key)]++;
      out[place] = key;
      if (HAS_INDICES) outIndices[place] = INDEX(i);
    }
  }`

// Both kinds of team define two functions. `peersOf` gives a bit for each member that holds the same digit, and
// `sumBefore` the sum of `own` over the earlier work-items of the group.
const PORTABLE_TEAMS = `
  #define TEAM_BARRIER BARRIER
  // Oclgrind reports an atomic exchange on memory that has never been written.
  #define CLEAR_HOLDERS(own) for (uint k = 0; k < DIGITS; k += 32) (own)[k] = 0; BARRIER;
  #define ADD(a, b) ((a) + (b))
  ${SCAN_GROUP}

  INLINE uint peersOf(uint digit, uint member, local uint *holders) {
    atomic_xchg(holders + digit, 0);
    BARRIER;
    atomic_or(holders + digit, 1u << member);
    BARRIER;
    return holders[digit];
  }

  INLINE uint sumBefore(uint own, uint me, local uint *slots) {
    uint through = slots[me] = own;
    SCAN_GROUP(slots, me, through, ADD)
    return through - own;
  }`

// A team is a warp. Eight votes are quicker than one match.any on random digits.
const WARPS = `
  #define TEAM_BARRIER asm volatile("bar.warp.sync 0xffffffff;" ::: "memory")
  #define CLEAR_HOLDERS(own)

  INLINE uint peersOf(uint digit, uint member, local uint *holders) {
    uint peers = ~0u;
    #pragma unroll
    for (uint bit = 1; bit < DIGITS; bit *= 2) {
      uint alike;
      asm volatile(
        "{ .reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0;"
        "vote.sync.ballot.b32 %0, p, 0xffffffff; @!p not.b32 %0, %0; }" : "=r"(alike) : "r"(digit), "r"(bit));
      peers &= alike;
    }
    return peers;
  }

  INLINE uint sumBefore(uint own, uint me, local uint *slots) {
    uint through = own;
    #pragma unroll
    for (uint gap = 1; gap < 32; gap *= 2) {
      uint below;
      asm volatile("shfl.sync.up.b32 %0, %1, %2, 0, 0xffffffff;" : "=r"(below) : "r"(through), "r"(gap));
      if (me % 32 >= gap) through += below;
    }
    if (me % 32 == 31) slots[me / 32] = through;
    BARRIER;
    #pragma unroll
    for (uint team = 0; team < TEAMS - 1; team++) through += team < me / 32 ? slots[team] : 0;
    return through - own;
  }`

/**
 * Puts a tile in order by one digit. It takes each work-item's `keys`, and leaves them in `ordered`, their new places in
 * `ranks`, and the first place of the digit `me` in `place`. A barrier must follow.
 */
export const RANK_TILE = `
    #pragma unroll
    for (uint k = 0; k < DIGITS; k += 32) ours[k + member] = 0;
    CLEAR_HOLDERS(words + me / 32 * DIGITS + member)

    uint ranks[EACH];
    EACH_KEY(k) {
      const uint digit = DIGIT(keys[k]), peers = peersOf(digit, member, words + me / 32 * DIGITS);
      TEAM_BARRIER;
      ranks[k] = ours[digit] + popcount(peers & ((1u << member) - 1));
      TEAM_BARRIER;
      if (peers >> member == 1) ours[digit] = ranks[k] + 1;
    }
    BARRIER;

    uint before[TEAMS], total = 0;
    #pragma unroll
    for (uint team = 0; team < TEAMS; team++) {
      before[team] = total;
      total += counted[team * DIGITS + me];
    }
    const uint place = sumBefore(total, me, slots);
    #pragma unroll
    for (uint team = 0; team < TEAMS; team++) counted[team * DIGITS + me] = place + before[team];
    BARRIER;

    EACH_KEY(k) {
      ranks[k] += ours[DIGIT(keys[k])];
      ordered[ranks[k]] = keys[k];
    }`

// A group has a work-item for each digit. Teams of 32 rank their part of the tile, 32 keys at a time. The tile is then
// put in order in local memory, so that neighbours write to neighbouring places.
const GROUPED_COUNT = `
  ${COUNT} {
    local uint counted[DIGITS];
    const uint me = get_local_id(0), firstTile = GROUP_ID * span;
    uint total = counted[me] = 0;
    for (uint tile = firstTile; tile < firstTile + span && tile * TILE < n; tile++) {
      earlier[tile * DIGITS + me] = total;
      const bool isFull = tile * TILE + TILE <= n;
      K4 keys[EACH / 4];
      if (isFull) {
        #pragma unroll
        for (uint k = 0; k < EACH / 4; k++) keys[k] = ((global const K4 *)input)[tile * (TILE / 4) + k * GROUP + me];
      }
      BARRIER;
      if (isFull) {
        #pragma unroll
        for (uint k = 0; k < EACH / 4; k++) {
          atomic_inc(counted + DIGIT(keys[k].s0));
          atomic_inc(counted + DIGIT(keys[k].s1));
          atomic_inc(counted + DIGIT(keys[k].s2));
          atomic_inc(counted + DIGIT(keys[k].s3));
        }
      } else {
        for (uint i = tile * TILE + me; i < n; i += GROUP) atomic_inc(counted + DIGIT(KEYS[i]));
      }
      BARRIER;
      total = counted[me];
    }
    counts[me * ((n - 1) / TILE / span + 1) + GROUP_ID] = total;
  }`

const GROUPED_MOVE = `
  ${SCATTER} {
    local ulong room[TILE * (sizeof(K) == 8 ? 8 : 4) / 8];
    local uint counted[TEAMS * DIGITS], slots[2 * GROUP], moves[DIGITS];
    // These take turns in the same room.
    local uint *words = (local uint *)room;
    local K *ordered = (local K *)room;

    // Backwards, because the last tiles are still in the cache.
    const uint tile = (n - 1) / TILE - GROUP_ID, size = min(n - tile * TILE, (uint)TILE);
    const uint me = get_local_id(0), member = me % 32, first = tile * TILE + me / 32 * 32 * EACH + member;
    const uint start = starts[tile / span * DIGITS + me] + earlier[tile * DIGITS + me];
    local uint *ours = counted + me / 32 * DIGITS;

    K keys[EACH];
    if (size == TILE) {
      EACH_KEY(k) keys[k] = (KEYS + first)[32 * k];
    } else {
      EACH_KEY(k) keys[k] = first + 32 * k < n ? KEYS[first + 32 * k] : LAST_KEY;
    }
    ${RANK_TILE}
    moves[me] = start - place;
    BARRIER;
    uint places[EACH];
    EACH_KEY(k) {
      const uint rank = k * GROUP + me;
      const K key = ordered[rank];
      places[k] = moves[DIGIT(key)] + rank;
      if (rank < size) out[places[k]] = key;
    }

#if HAS_INDICES
    BARRIER;
    EACH_KEY(k) words[ranks[k]] = first + 32 * k < n ? INDEX(first + 32 * k) : 0;
    BARRIER;
    EACH_KEY(k) if (k * GROUP + me < size) outIndices[places[k]] = words[k * GROUP + me];
#endif
  }`

/** What the helper `key_float` does, for the bits of a 16-bit float. */
const HALF_KEY = '(((key) & 0x7fff) > 0x7c00 ? 0xffff : (key) ^ ((key) >> 15 ? 0xffff : 0x8000))'

/** The macros and functions that the kernels of a sort expect. */
export function definitionsOf(profile: Profile, type: ElementType, hasIndices: boolean, keysOfItem: number): string {
  const K = unsignedOf(type).name
  const element = call(`as_${type.name}`, [text('key', unsignedOf(type))], type)
  const sortKeyCode = adapted([sortKey(element)], profile).map(renderInline)
  // Keys move as bits, so that every NaN arrives as it was. Those past the end are the greatest, and so stay last.
  return `
    #define K ${K}
    #define K4 ${K}4
    #define KEYS ((global const K *)input)
    #define LAST_KEY (K)((K)ULONG_MAX >> ${type.kind === 'unsigned' ? 0 : 1})
    #define DIGITS ${DIGITS}
    #define DIGIT(key) ((uint)(${type === HALF ? HALF_KEY : sortKeyCode} >> shift) % DIGITS)
    #define HAS_INDICES ${Number(hasIndices)}
    #define INDEX(i) (indices ? indices[i] : (uint)(i))
    #define EACH ${keysOfItem}
    #define TILE (EACH * GROUP)
    #define EACH_KEY(k) _Pragma("unroll") for (uint k = 0; k < EACH; k++)
    #define TEAMS (GROUP / 32)
    ${profile.isSerial ? '' : profile.hasWarps ? WARPS : PORTABLE_TEAMS}`
}

function passTemplate(
  name: string,
  serial: string,
  grouped: string,
): Template<{ type: ElementType; hasIndices: boolean }> {
  return {
    name,
    source: ({ type, hasIndices }, profile) =>
      definitionsOf(profile, type, hasIndices, keysPerItem(profile, type, hasIndices)) +
      (profile.isSerial ? serial : grouped),
  }
}

export const COUNT_DIGITS = passTemplate('countDigits', SERIAL_COUNT, GROUPED_COUNT)
export const MOVE_KEYS = passTemplate('moveKeys', SERIAL_MOVE, GROUPED_MOVE)
