// The kernels that judge the results of an FFT, and replace those that it cannot be trusted for.

import { type ElementType, FLOAT } from '../../../../compiler/element-types'
import { MAGNITUDE_FACTOR } from '../../../fourier'
import type { Template } from '../../recipe'

/** The bytes of `Findings`. */
export const FINDINGS_BYTES = 28

/** A float's sign is left out of its 32 highest bits, which then sort as its magnitude does, with NaN last. */
const PRECISIONS = {
  single: `
    #define BITS_OF(v) (as_uint(v) & 0x7fffffffu)
    #define FROM_BITS(bits) as_float(bits)
    #define LEAST_TRUSTED 0x1p-90f`,
  double: `
    #define BITS_OF(v) ((uint)(as_ulong(v) >> 32) & 0x7fffffffu)
    #define FROM_BITS(bits) as_double((ulong)(bits) << 32)
    #define LEAST_TRUSTED 0x1p-950`,
}

const REAL = `
  #define EITHER_PART(function, v) function(v)
  #define LARGER_PART(function, v) function(v)
  #define SUM_OF(pair) (pair).x
  #define TIMES(a, b) ((a) * (b))`

const COMPLEX = `
  #define EITHER_PART(function, v) (function((v).x) | function((v).y))
  #define LARGER_PART(function, v) max(function((v).x), function((v).y))
  #define SUM_OF(pair) (pair)
  #define TIMES(a, b) (T)((a).x * (b).x - (a).y * (b).y, (a).x * (b).y + (a).y * (b).x)`

// Expects the macros above, `T` for an element, `W` for a part of one, its vectors `W2` and `W8`, and `FACTOR`.
// Sizes and positions are vectors with one lane for each of three axes.
const COMMON = `
  // The marks of an element, or of all elements in a window.
  #define HAS_NONZERO 1
  #define HAS_INFINITY 2
  #define HAS_NAN 4

  // The largest magnitudes are bits, so that atomic_max can find them.
  typedef struct { uint largestFinite, marks; } Survey;
  typedef struct { Survey source, weights; uint largestSum, largestScale, hasDoubts; } Findings;

  INLINE uint marksOf(W v) { return (v != 0 ? HAS_NONZERO : 0) | (isinf(v) ? HAS_INFINITY : 0) | (isnan(v) ? HAS_NAN : 0); }
  // The high bits of the least doubles are all 0, but those must not pass for zeros.
  INLINE uint finiteBitsOf(W v) { return isfinite(v) ? BITS_OF(v) | (v != 0) : 0; }

  // Looking first spares nearly all of the atomic operations.
  INLINE void raiseTo(volatile global uint *shared, uint own) { if (own > *shared) atomic_max(shared, own); }
  INLINE void addBits(volatile global uint *shared, uint own) { if (own & ~*shared) atomic_or(shared, own); }

  // The least scale, as the transforms give it, of a result that is kept. The FFT's error is a few roundings of the
  // largest of three things: the sums, the root of the sum of the squared products of one result, and the magnitudes
  // that were transformed beside the values. The direct sum's error is \`slack\` roundings of its own scale, or more.
  INLINE W leastScaleOf(global const Findings *found, W slack) {
    const W source = FROM_BITS(found->source.largestFinite), weight = FROM_BITS(found->weights.largestFinite);
    const W sum = FROM_BITS(found->largestSum), scale = FROM_BITS(found->largestScale);
    if (!isfinite(sum) || !isfinite(scale)) return INFINITY;
    if (weight == 0) return 0;
    const W reference = fmax(fmax(sum, sqrt(source) * sqrt(weight) * sqrt(scale) / FACTOR), scale / FACTOR);
    // Near the subnormal numbers, rounding errors no longer shrink with the values.
    if (source < LEAST_TRUSTED || weight < LEAST_TRUSTED || reference < LEAST_TRUSTED) return INFINITY;
    return reference * (FACTOR * FACTOR) / slack;
  }
  INLINE bool isTrusted(W scale, W leastScale) { return isfinite(scale) && scale >= leastScale; }

  INLINE uint4 positionOf(uint index, uint4 sizes) {
    const uint row = index / sizes.z, plane = row / sizes.y;
    return (uint4)(plane, row - plane * sizes.y, index - row * sizes.z, 0);
  }
  INLINE uint offsetOf(uint4 position, uint4 strides) { return position.x * strides.x + position.y * strides.y + position.z * strides.z; }

  #define RESULTS global Findings *found, W slack, global const W2 *scales, uint4 sizes, uint4 sumStrides, uint firstSum, global T *restrict out`

const KERNELS = {
  surveyValues: `
  KERNEL surveyValues(uint n, uint run, global Findings *found, uint areWeights, global const T *restrict values, global uchar *restrict marks) {
    uint largest = 0, all = 0;
    EACH_INDEX(i) {
      const T v = values[i];
      const uint own = EITHER_PART(marksOf, v);
      marks[i] = own;
      all |= own;
      largest = max(largest, LARGER_PART(finiteBitsOf, v));
    }
    global Survey *survey = areWeights ? &found->weights : &found->source;
    raiseTo(&survey->largestFinite, largest);
    addBits(&survey->marks, all);
  }`,
  surveySums: `
  // The sums that wrap around count too, since their rounding errors reach the others.
  KERNEL surveySums(uint n, uint run, global Findings *found, global const W2 *sums, global const W2 *scales) {
    uint largestSum = 0, largestScale = 0;
    EACH_INDEX(i) {
      largestSum = max(largestSum, LARGER_PART(BITS_OF, SUM_OF(sums[i])));
      largestScale = max(largestScale, BITS_OF(scales[i].y));
    }
    raiseTo(&found->largestSum, largestSum);
    raiseTo(&found->largestScale, largestScale);
  }`,
  keepSums: `
  // Copies all results of the FFT. Unless it has doubts, the kernels after it end at once.
  KERNEL keepSums(uint n, uint run, RESULTS, global const W2 *sums) {
    const W leastScale = leastScaleOf(found, slack);
    uint hasDoubts = ((found->source.marks | found->weights.marks) & (HAS_INFINITY | HAS_NAN)) != 0;
    EACH_INDEX(i) {
      const uint place = firstSum + offsetOf(positionOf(i, sizes), sumStrides);
      out[i] = SUM_OF(sums[place]);
      hasDoubts |= !isTrusted(scales[place].y, leastScale);
    }
    addBits(&found->hasDoubts, hasDoubts);
  }`,
  widenMarks: `
  // Gives each 16 elements the marks of \`count\` later ones, which are \`gap\` apart and at most \`farthest\` away.
  // Both buffers have room for 16 marks after their \`length\`, whose values reach no result.
  KERNEL widenMarks(uint n, uint run, global const Findings *found, uint length, uint count, uint gap, uint farthest,
                    global const uchar *restrict marks, global uchar *restrict widened) {
    if (!found->hasDoubts) return;
    EACH_INDEX(i) {
      uchar16 all = 0;
      for (size_t j = 0; j < count; j++) all |= vload16(0, marks + min(16 * i + min(j * gap, (size_t)farthest), (size_t)length));
      vstore16(all, i, widened);
    }
  }`,
  repairSums: `
  // Adding in blocks keeps the error of a long row small.
  #define BLOCK 512u
  INLINE T sumOfRow(global const T *elements, size_t step, global const T *weights, uint start, uint end) {
    T total = 0;
    for (uint j = start; j < end;) {
      const uint blockEnd = min(j + BLOCK, end);
      T sum = 0;
  #if IS_REAL
      if (step == 1) {
        W8 lanes = 0;
        for (; j + 8 <= blockEnd; j += 8) lanes += vload8(0, elements + j) * vload8(0, weights + j);
        sum = ((lanes.s0 + lanes.s1) + (lanes.s2 + lanes.s3)) + ((lanes.s4 + lanes.s5) + (lanes.s6 + lanes.s7));
      }
  #endif
      for (; j < blockEnd; j++) sum += TIMES(elements[j * step], weights[j]);
      total += sum;
    }
    return total;
  }

  // Adds the products with the weights from \`first\` up to \`last\`, for each result that needs the direct sum. \`order\`
  // puts the axes along which the weights have one element first; the later arguments have their lanes in that order.
  // The source is 0 outside the box from \`boxStart\` up to \`boxEnd\`.
  KERNEL repairSums(uint n, uint run, RESULTS, global const T *restrict source, global const T *restrict weights,
                    global const uchar *restrict windowMarks, uint first, uint last,
                    uint4 order, uint4 strides, uint4 window, uint4 boxStart, uint4 boxEnd) {
    if (!found->hasDoubts) return;
    const W leastScale = leastScaleOf(found, slack);
    const uint weightMarks = found->weights.marks & (HAS_INFINITY | HAS_NAN);
    EACH_INDEX(i) {
      const uint4 position = positionOf(i, sizes), corner = shuffle(position, order);
      const uint offset = offsetOf(corner, strides), marks = windowMarks[offset] | weightMarks;
      if (marks == 0 || (marks & HAS_NAN)) {
        out[i] = (T)(marks == 0 ? (W)0 : (W)NAN);
        continue;
      }
      if (marks == HAS_NONZERO && isTrusted(scales[firstSum + offsetOf(position, sumStrides)].y, leastScale)) continue;
      // Zeros are left out, unless an infinite weight makes NaN of them.
      const uint4 start = weightMarks ? (uint4)0 : sub_sat(boxStart, corner);
      const uint4 end = weightMarks ? window : min(sub_sat(boxEnd, corner), window);
      T total = first > 0 ? out[i] : (T)0;
      uint row = first / window.z, plane = row / window.y, y = row - plane * window.y;
      for (uint rowStart = row * window.z; rowStart < last; rowStart += window.z) {
        if (plane >= start.x && plane < end.x && y >= start.y && y < end.y) {
          total += sumOfRow(source + offset + plane * strides.x + y * strides.y, strides.z, weights + rowStart,
                            max(start.z, sub_sat(first, rowStart)), min(end.z, last - rowStart));
        }
        if (++y == window.y) y = 0, plane++;
      }
      out[i] = total;
    }
  }`,
}

export type KernelName = keyof typeof KERNELS

/** The template of a kernel, whose parameter is a real or complex type that OpenCL C has. */
export function repairTemplate(name: KernelName): Template<ElementType> {
  const source = (type: ElementType): string => {
    const part = type.part ?? type
    return `
      #define T ${type.name}
      #define W ${part.name}
      #define W2 ${part.name}2
      #define W8 ${part.name}8
      #define IS_REAL ${Number(!type.part)}
      #define FACTOR ((W)${MAGNITUDE_FACTOR}f)
      ${part === FLOAT ? PRECISIONS.single : PRECISIONS.double}
      ${type.part ? COMPLEX : REAL}
      ${COMMON}
      ${KERNELS[name]}`
  }
  return { name, source }
}
