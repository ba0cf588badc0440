// The OpenCL C that lets one kernel serve real and complex matrices, on a GPU's groups and on a CPU's lone work-items.

import { DOUBLE, type ElementType } from '../../../../compiler/element-types'
import type { Profile } from '../../../profile'
import { totalSource } from '../product/totals'
import { sharingSource } from '../sharing'

const OF_REALS = `
    INLINE T ofReal(R x) { return x; }
    INLINE R realOf(T x) { return x; }
    INLINE R imaginaryOf(T x) { return 0; }
    INLINE T conjugated(T x) { return x; }
    INLINE T times(T a, T b) { return a * b; }
    INLINE T lessProduct(T x, T a, T b) { return MULTIPLY_ADD(-a, b, x); }
    INLINE T over(T a, T b) { return a / b; }
    INLINE R squared(T x) { return x * x; }
    INLINE R sizeOf(T x) { return fabs(x); }`

const OF_COMPLEX = `
    INLINE T ofReal(R x) { return (T)(x, 0); }
    INLINE R realOf(T x) { return x.x; }
    INLINE R imaginaryOf(T x) { return x.y; }
    INLINE T conjugated(T x) { return (T)(x.x, -x.y); }
    INLINE T times(T a, T b) { return (T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
    INLINE T lessProduct(T x, T a, T b) { return x - times(a, b); }
    // Smith's method scales by the divisor's larger part, so that no square overflows.
    INLINE T over(T a, T b) {
      const bool isRealLarger = fabs(b.x) >= fabs(b.y);
      const R large = isRealLarger ? b.x : b.y, small = isRealLarger ? b.y : b.x, ratio = small / large;
      const T scaled = isRealLarger ? (T)(a.x + a.y * ratio, a.y - a.x * ratio) : (T)(a.x * ratio + a.y, a.y * ratio - a.x);
      return scaled / (large + small * ratio);
    }
    INLINE R squared(T x) { return x.x * x.x + x.y * x.y; }
    // LAPACK too chooses pivots by this measure, which needs no root.
    INLINE R sizeOf(T x) { return fabs(x.x) + fabs(x.y); }`

/**
 * Defines the elements' type `T`, its real type `R`, the unsigned type `BITS` of that width, and functions of those.
 * Beside elements near 1, a square below `TINY` stands for a number that is far below any rounding error, while squares
 * that matter to it do not yet underflow.
 */
export function numbersSource(type: ElementType, profile: Profile): string {
  const real = type.part ?? type
  const isDouble = real === DOUBLE
  // A CPU's driver may call a function for `fma`.
  return `
    ${totalSource(profile.isSerial ? { ...profile, hasFma: false } : profile, real)}
    #define T ${type.name}
    #define R ${real.name}
    #define BITS ${isDouble ? 'ulong' : 'uint'}
    #define BITS_OF(x) as_${isDouble ? 'ulong' : 'uint'}(x)
    #define OF_BITS(bits) as_${real.name}(bits)
    #define EPSILON ${isDouble ? 'DBL' : 'FLT'}_EPSILON
    #define LEAST_NORMAL ${isDouble ? 'DBL' : 'FLT'}_MIN
    #define TINY ${isDouble ? '0x1p-800' : '0x1p-80f'}
    ${type.part ? OF_COMPLEX : OF_REALS}

    #define ME (GROUP == 1 ? 0 : (uint)get_local_id(0))
    // SYNC orders a group's work on local memory, and SYNC_ALL also that on global memory.
    #if GROUP == 1
    #define SYNC
    #define SYNC_ALL
    #else
    #define SYNC BARRIER
    #define SYNC_ALL barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
    #endif
    // The parameters for a Matrices, and an element of the one that the variable \`matrix\` counts.
    #define MATRICES(m) global T *m, int m##Start, int m##Matrix, int m##Row, int m##Column
    #define AT(m, row, column) m[m##Start + (int)matrix * m##Matrix + (int)(row) * m##Row + (int)(column) * m##Column]
  `
}

/** Defines `TEAM_TOTAL(value, team)`, which the whole group must reach, and `ROOM_FOR_TOTALS`, with which its kernel begins. */
export function totalsSource(type: ElementType, profile: Profile): string {
  return `
    #define A0 T
    #define WORDS0 ${type.bytes / 4}
    #define combine0(a, b) ((a) + (b))
    ${sharingSource(profile, 0)}
    #define ROOM_FOR_TOTALS local T roomForTotals[GROUP]
    #define TEAM_TOTAL(value, team) share0(value, team, roomForTotals)
  `
}
