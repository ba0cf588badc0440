// Counts elements into bins of one width.

import { DOUBLE, holds, INT, isInteger, UINT } from '../../compiler/element-types'
import { cast, type Expr, infix, select } from '../../compiler/ir'
import { extreme, integer } from '../../compiler/operators'
import { checkOptions, mismatch, whole } from '../../core/extension'
import { compute } from '../graph/defer'
import type { Operands } from '../graph/formula'
import { FLAT, fuse } from '../graph/fuse'
import { derive } from '../graph/store'
import type { Value } from '../graph/value'
import { uint } from '../operations'
import { GROUP } from '../runtime/engine'
import { MAX_LENGTH } from '../shape'
import type { HistogramOptions } from '../types'

/** Up to so many bins, a group counts in local memory and adds to the result once. */
const LOCAL_BINS = 4096
const GROUPS_PER_UNIT = 16

const source = (isLocal: boolean): string => `
  KERNEL histogram(uint n, uint run, uint bins, global uint *out INPUTS) {
#if ${Number(isLocal)}
    local uint counts[${LOCAL_BINS}];
    for (uint bin = get_local_id(0); bin < bins; bin += GROUP) counts[bin] = 0;
    BARRIER;
  #define COUNT(bin) if (GROUP == 1) counts[bin]++; else atomic_inc(counts + bin)
#else
  #define COUNT(bin) atomic_inc(out + bin)
#endif
    EACH_INDEX(i) {
      const uint bin = AT(i);
      if (bin < bins) { COUNT(bin); }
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

/** An element's bin, or `bins` if it has none. Multiplying first keeps whole numbers exact. */
function binOf([element, least, most, width, bins]: Operands): Expr {
  const { type } = least
  const own = cast(element, type)
  const isInside = infix(infix(own, '>=', least, INT), '&', infix(own, '<=', most, INT))
  const offset = select(isInside, infix(own, '-', least), integer(0, type))
  const bin = cast(infix(infix(offset, '*', cast(bins, type)), '/', width), UINT)
  return select(isInside, extreme('min', bin, infix(bins, '-', integer(1)), UINT), bins)
}

export function histogram(value: Value, options: HistogramOptions): Value {
  const { engine, type } = value
  const given = checkOptions('histogram', options, ['bins', 'min', 'max'])
  const bins = whole('histogram: bins', given.bins, 1)
  const min = finite('min', given.min)
  const max = finite('max', given.max)
  if (bins > MAX_LENGTH) throw new RangeError(`histogram: bins can be at most ${MAX_LENGTH}, got ${bins}`)
  if (min >= max) throw new RangeError(`histogram: min must be less than max, got ${min} and ${max}`)
  if (!Number.isFinite((max - min) * bins)) {
    throw new RangeError(`histogram: the range from ${min} to ${max} is too wide to divide into ${bins} bins`)
  }
  // Small integers give the same bins without doubles, which are slow in software.
  const isSmall = isInteger(type) && type.bytes < 4 && [min, max, (max - min) * bins].every((it) => holds(INT, it))
  const real = isSmall && !engine.hasDouble ? INT : DOUBLE
  const bounds = [min, max, max - min].map((bound) => ({ type: real, value: bound }))
  value.wasComputed = true
  return bincount(compute('bin', [value, ...bounds, uint(bins)], binOf), bins)
}

/** How often each whole number below `bins` occurs among elements of the type `uint`. Others are not counted. */
export function bincount(value: Value, bins: number): Value {
  const { engine, length } = value
  return derive(value, UINT, [bins], (out) => {
    engine.fill(out, 0, bins * UINT.bytes)
    if (length === 0) return
    const [fused, isLocal] = [
      fuse([value], FLAT),
      bins <= LOCAL_BINS && engine.context.device.localMemSize >= 4 * LOCAL_BINS,
    ]
    const program = fused.program(`histogram ${isLocal}`, () => source(isLocal))
    const run = engine.isSerial
      ? engine.runLength(length)
      : GROUP * Math.max(16, Math.ceil(length / (GROUP * engine.computeUnits * GROUPS_PER_UNIT)))
    value.wasComputed = true
    engine.launch(program, 'histogram', Math.ceil(length / run), [length, run, bins, out, ...fused.args])
  })
}
