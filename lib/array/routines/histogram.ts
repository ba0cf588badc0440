// Counts elements into bins of one width.

import { DOUBLE, type ElementType, FLOAT, UINT } from '../../compiler/element-types'
import { checkOptions, mismatch, whole } from '../../core/checks'
import { FLAT, fuse } from '../graph/fuse'
import { derive } from '../graph/store'
import type { Value } from '../graph/value'
import { GROUP } from '../runtime/engine'
import { MAX_LENGTH } from '../shape'
import type { HistogramOptions } from '../types'

/** Up to so many bins, a group counts in local memory and adds to the result once. */
const LOCAL_BINS = 4096
const GROUPS_PER_UNIT = 16

/** Multiplying first keeps whole numbers exact. */
const BIN_IN_DOUBLE = `
  INLINE uint bin_of(double offset, double width, uint bins) { return min((uint)(offset * bins / width), bins - 1); }`

/** A float cannot hold the product, so the estimate is corrected by comparing products with their rounding errors. */
const BIN_IN_FLOAT = `
  INLINE bool reaches(float offset, float bins, float bin, float width) {
    const float left = offset * bins, right = bin * width;
    return left != right ? left > right : fma(offset, bins, -left) >= fma(bin, width, -right);
  }
  INLINE uint bin_of(float offset, float width, uint bins) {
    uint bin = min((uint)(offset / width * bins), bins - 1);
    while (bin > 0 && !reaches(offset, bins, bin, width)) bin--;
    while (bin + 1 < bins && reaches(offset, bins, bin + 1, width)) bin++;
    return bin;
  }`

const source = (R: string, isLocal: boolean): string => `
  ${{ double: BIN_IN_DOUBLE, float: BIN_IN_FLOAT }[R] ?? '#define bin_of(offset, width, bins) (offset)'}
  KERNEL histogram(uint n, uint run, uint bins, ${R} least, ${R} most, global uint *out INPUTS) {
#if ${Number(isLocal)}
    local uint counts[${LOCAL_BINS}];
    for (uint bin = get_local_id(0); bin < bins; bin += GROUP) counts[bin] = 0;
    BARRIER;
  #define COUNT(bin) if (GROUP == 1) counts[bin]++; else atomic_inc(counts + bin)
#else
  #define COUNT(bin) atomic_inc(out + bin)
#endif
    EACH_INDEX(i) {
      const ${R} x = AT(i);
      if (x >= least && x <= most) {
        const uint bin = bin_of(x - least, most - least, bins);
        COUNT(bin);
      }
    }
#if ${Number(isLocal)}
    BARRIER;
    for (uint bin = get_local_id(0); bin < bins; bin += GROUP) if (counts[bin]) atomic_add(out + bin, counts[bin]);
#endif
  }`

function finite(name: string, value: unknown): number {
  if (typeof value !== 'number') throw mismatch(`histogram: ${name}`, 'a number', value)
  if (Number.isFinite(value)) return value
  throw new RangeError(`histogram: ${name} needs a finite number, got ${value}`)
}

export function histogram(value: Value, options: HistogramOptions): Value {
  const { engine } = value
  const given = checkOptions('histogram', options, ['bins', 'min', 'max'])
  const bins = whole('histogram: bins', given.bins, 1)
  const [min, max] = [finite('min', given.min), finite('max', given.max)]
  const [real, round] = engine.hasDouble ? [DOUBLE, Number] : [FLOAT, Math.fround]
  if (bins > MAX_LENGTH) throw new RangeError(`histogram: bins can be at most ${MAX_LENGTH}, got ${bins}`)
  if (round(min) >= round(max)) throw new RangeError(`histogram: min must be less than max, got ${min} and ${max}`)
  if (!Number.isFinite(round((round(max) - round(min)) * bins))) {
    throw new RangeError(`histogram: the range from ${min} to ${max} is too wide to divide into ${bins} bins`)
  }
  return count(value, bins, real, [min, max])
}

/** How often each whole number below `bins` occurs. The value has no others. */
export function bincount(value: Value, bins: number): Value {
  return count(value, bins, UINT, [0, bins])
}

function count(value: Value, bins: number, type: ElementType, range: [least: number, most: number]): Value {
  const { engine, length } = value
  return derive(value, UINT, [bins], (out) => {
    engine.fill(out, 0, bins * UINT.bytes)
    if (length === 0) return
    const [fused, isLocal] = [
      fuse([value], FLAT),
      bins <= LOCAL_BINS && engine.context.device.localMemSize >= 4 * LOCAL_BINS,
    ]
    const program = fused.program(`histogram ${type.name} ${isLocal}`, () => source(type.name, isLocal))
    const run = engine.isSerial
      ? engine.runLength(length)
      : GROUP * Math.max(16, Math.ceil(length / (GROUP * engine.computeUnits * GROUPS_PER_UNIT)))
    value.wasComputed = true
    engine.launch(program, 'histogram', Math.ceil(length / run), [length, run, bins, ...range, out, ...fused.args])
  })
}
