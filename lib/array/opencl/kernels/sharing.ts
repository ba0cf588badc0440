// How the work-items of a team combine their totals. A team is a power of two of neighbouring work-items.

import type { Profile } from '../../profile'

const sharingInLocalMemory = (n: number): string => `
  INLINE A${n} share${n}(A${n} total, uint team, local void *room) {
    local A${n} *slots = room;
    const uint me = get_local_id(0), member = me & (team - 1);
    BARRIER;
    slots[me] = total;
    for (uint rest = team / 2; rest > 0; rest /= 2) {
      BARRIER;
      if (member < rest) slots[me] = combine${n}(slots[me], slots[me + rest]);
    }
    BARRIER;
    return slots[me - member];
  }`

const sharingInWarps = (n: number): string => `
  INLINE A${n} fromLane${n}(A${n} total, uint lane) {
    union { A${n} whole; uint words[4]; } own;
    own.whole = total;
    UNROLLED for (uint k = 0; k < WORDS${n}; k++) {
      asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, 0xffffffff;" : "+r"(own.words[k]) : "r"(lane));
    }
    return own.whole;
  }

  INLINE A${n} share${n}(A${n} total, uint team, local void *room) {
    const uint me = get_local_id(0), member = me & (team - 1);
    local A${n} *slots = room;
    // A team of several warps goes round twice: first within each warp, and then over the warps' totals.
    #pragma unroll 1
    for (uint width = team;; width /= 32) {
      #pragma unroll 1
      for (uint gap = min(width, 32u) / 2; gap > 0; gap /= 2) total = combine${n}(total, fromLane${n}(total, me ^ gap));
      if (width <= 32) return fromLane${n}(total, me - member);
      BARRIER;
      if (me % 32 == 0) slots[me / 32] = total;
      BARRIER;
      total = slots[(me - member) / 32 + (me & (team / 32 - 1))];
    }
  }`

/**
 * Defines `share<n>(total, team, room)`, which gives every member of a team the total of them all. It expects the type
 * `A<n>`, that type's size `WORDS<n>`, and `combine<n>`. The whole group must call it, and `room` has a place for each.
 */
export function sharingSource({ isSerial, hasWarps }: Profile, n: number): string {
  if (isSerial) return `\n#define share${n}(total, team, room) (total)\n`
  return hasWarps ? sharingInWarps(n) : sharingInLocalMemory(n)
}
