// Adds values into bins with atomics, on a GPU. Atomics on floats would round differently in each run, so floats are
// added as integers (helpers/fixed-point.ts). One pass finds each bin's scale, and a second adds the scaled values.

import { FLOAT, FLOAT_PAIR, LONG, UINT } from '../../../../compiler/element-types'
import { call } from '../../../../compiler/ir'
import { type Access, type AccessPattern, accessOf, isRaggedFor } from '../../../access/access'
import { Indexing } from '../../../access/indexing'
import { combined, converted } from '../../../graph/forms'
import { GROUP, type Profile } from '../../../profile'
import { computed, fixed, reshaped, type Stored, type Term, type TermOf, termOf } from '../../../schedule/terms'
import { floorToPower, roundUp } from '../../../shape'
import { accessSource } from '../../access'
import type { Recorder, Template } from '../../recipe'
import { recordElementwise } from '../elementwise'
import { foldLines } from '../scan/lines'

/** Up to so many bins, a group adds its share of the values in local memory. Each bin takes 12 bytes there. */
const LOCAL_BINS = 2048
const GROUPS_PER_UNIT = 8
/** One group adds so many values sooner than the sums of several groups could be joined. */
const LEAST_RUN = 8192

/** Runs `statement` for each `bin` and `value` of the group's run. It expects BIN_BLOCK and VALUE_BLOCK. */
const EACH_VALUE = `
  #define EACH_VALUE(statement) \\
    _Pragma("unroll 2") for (uint i = RUN_START + 4 * (uint)get_local_id(0), end = RUN_END; i < end; i += 4 * GROUP) { \\
      const uint count = min(end - i, 4u); \\
      uint fourBins[4]; \\
      VALUE_T fourValues[4]; \\
      BIN_BLOCK(i, count, fourBins); \\
      VALUE_BLOCK(i, count, fourValues); \\
      UNROLLED for (uint k = 0; k < 4; k++) { \\
        const uint bin = fourBins[k]; \\
        const VALUE_T value = fourValues[k]; \\
        if (k < count) { statement; } \\
      } \\
    }`

/** Adds a `long` to two 32-bit words. Whoever makes the low word wrap around carries 1 to the high one. */
const addInHalves = (space: 'local' | 'global'): string => `
  INLINE void addInHalves(${space} uint *low, ${space} uint *high, long term) {
    const uint part = (uint)term, before = atomic_add(low, part);
    atomic_add(high, (uint)(term >> 32) + (before + part < before));
  }`

/**
 * `RAISE_SCALE(scale, value)` makes a scale at least the value's. An atomic costs more than a load, so NVIDIA's cards
 * look first. OpenCL C does not define that load, but PTX does, and a scale that is out of date is only too small.
 */
const raiseScale = ({ hasWarps }: Profile): string => `
  #define RAISE_SCALE(scale, value) ${hasWarps ? 'if (fixed_scale(value) > *(scale))' : ''} atomic_max(scale, fixed_scale(value))`

const ADD_INTEGERS: Template<AccessPattern> = {
  name: 'addIntegers',
  source: (access, profile) => `${accessSource(access, profile)} ${EACH_VALUE}
    KERNEL addIntegers(uint n, uint run, global uint *out INPUTS) {
      EACH_VALUE(atomic_add(out + bin, (uint)value))
    }`,
}

const FIND_SCALES: Template<AccessPattern> = {
  name: 'findScales',
  source: (access, profile) => `${accessSource(access, profile)} ${EACH_VALUE}
    ${raiseScale(profile)}

    KERNEL findScales(uint n, uint run, global uint *scales INPUTS) {
      EACH_VALUE(RAISE_SCALE(scales + bin, value))
    }`,
}

const ADD_SCALED: Template<AccessPattern> = {
  name: 'addScaled',
  source: (access, profile) => `${accessSource(access, profile)} ${EACH_VALUE}
    ${addInHalves('global')}
    #define ADD(sum, term) ${profile.hasLongAtomics ? 'atom_add(sum, term)' : 'addInHalves((global uint *)(sum), (global uint *)(sum) + 1, term)'}

    KERNEL addScaled(uint n, uint run, uint room, global const uint *restrict scales, global long *sums INPUTS) {
      EACH_VALUE(ADD(sums + bin, fixed_term(value, scales[bin], room)))
    }`,
}

// Each group gives the sums of its own run, as pairs of floats, to OUT_WRITE(sum, index).
const ADD_LOCALLY: Template<{ input: AccessPattern; output: AccessPattern }> = {
  name: 'addLocally',
  source: ({ input, output }, profile) => `${accessSource(input, profile)} ${EACH_VALUE}
    ${accessSource(output, profile)}
    ${addInHalves('local')}
    ${raiseScale(profile)}

    // A bin has several copies if there is room, so that neighbouring work-items do not wait for each other.
    KERNEL addLocally(uint n, uint run, uint room, uint bins, uint copies INPUTS OUT_INPUTS) {
      local uint scales[${LOCAL_BINS}], lows[${LOCAL_BINS}], highs[${LOCAL_BINS}];
      const uint me = get_local_id(0), copy = me & (copies - 1);
      for (uint slot = me; slot < bins * copies; slot += GROUP) scales[slot] = lows[slot] = highs[slot] = 0;
      BARRIER;
      EACH_VALUE(RAISE_SCALE(scales + bin, value))
      BARRIER;
      EACH_VALUE(addInHalves(lows + bin * copies + copy, highs + bin * copies + copy, fixed_term(value, scales[bin], room)))
      BARRIER;
      for (uint bin = me; bin < bins; bin += GROUP) {
        ulong sum = 0;
        for (uint slot = bin * copies; slot < (bin + 1) * copies; slot++) sum += upsample(highs[slot], lows[slot]);
        const float4 pair = fixed_pair((long)sum, scales[bin], room);
        const uint index = GROUP_ID * bins + bin;
        OUT_WRITE(pair, index);
      }
    }`,
}

/** How the values are divided among groups, and the access that reads them with their bins. */
interface Shares {
  readonly length: number
  readonly run: number
  readonly groups: number
  readonly access: Access
}

function divide({ profile }: Recorder, { inputs }: TermOf<'scatter'>, leastRun: number): Shares {
  const [, positions, values] = inputs as [Term, Term, Term]
  const { length } = positions
  const indexing = new Indexing(positions.shape).read('BIN', positions).read('VALUE', values)
  const run = roundUp(Math.max(length / (profile.computeUnits * GROUPS_PER_UNIT), leastRun), 4 * GROUP)
  const access = accessOf(indexing, { blocked: [0], isRagged: isRaggedFor(length, length) })
  return { length, run, groups: Math.ceil(length / run), access }
}

/** The bits below the largest term's last, such that the sum of `count` terms fits in 63 bits. */
const roomFor = (count: number): number => 38 - Math.ceil(Math.log2(count))

/** The target plus `sums`, which are pairs of floats, rounded once. */
function onto(target: Term, sums: Term): Term {
  return computed('add sums', [target, reshaped(sums, target.shape)], ([own, sum]) =>
    converted(combined('+', converted(own, FLOAT_PAIR), sum), FLOAT),
  )
}

function addInLocalMemory(recorder: Recorder, scatter: TermOf<'scatter'>, out: Stored): void {
  const target = scatter.inputs[0] as Term
  const bins = out.length
  const { length, run, groups, access } = divide(recorder, scatter, Math.max(LEAST_RUN, 16 * bins))
  const partials = groups > 1 ? recorder.scratch(FLOAT_PAIR, [groups, bins]) : undefined
  const { shape } = partials ?? out
  const sums = termOf('total', 'sum', [], FLOAT_PAIR, shape)
  const write = partials ? { target: partials, value: sums } : { target: out, value: onto(target, sums) }
  const output = accessOf(new Indexing(shape).write('WRITE', [write]), { prefix: 'OUT_', totals: ['float4 sum'] })
  const copies = Math.min(floorToPower(LOCAL_BINS / bins), 32)
  const args = [length, run, roomFor(run), bins, copies, ...access.args, ...output.args]
  recorder.launch(ADD_LOCALLY, { input: access.pattern, output: output.pattern }, groups, args)
  if (!partials) return
  // Starting from +0 would turn the -0 of a bin that gets no values into +0.
  const identity = fixed(FLOAT_PAIR, [-0, 0, 0, 0])
  const totals = foldLines(recorder, partials, { first: 0, end: 1 }, { form: '+', identity })
  recordElementwise(recorder, [{ target: out, value: onto(target, totals) }])
}

function addInGlobalMemory(recorder: Recorder, scatter: TermOf<'scatter'>, out: Stored): void {
  const { length, run, groups, access } = divide(recorder, scatter, 1)
  const scales = recorder.scratch(UINT, out.shape)
  const sums = recorder.scratch(LONG, out.shape)
  const room = roomFor(length)
  recorder.fill(scales, 0)
  recorder.fill(sums, 0)
  recorder.launch(FIND_SCALES, access.pattern, groups, [length, run, scales, ...access.args])
  recorder.launch(ADD_SCALED, access.pattern, groups, [length, run, room, scales, sums, ...access.args])
  const totals = computed('fixed pair', [sums, scales, fixed(UINT, room)], (terms) =>
    call('fixed_pair', terms, FLOAT_PAIR),
  )
  recordElementwise(recorder, [{ target: out, value: onto(scatter.inputs[0] as Term, totals) }])
}

export function addFloats(recorder: Recorder, scatter: TermOf<'scatter'>, out: Stored): void {
  if (out.length <= LOCAL_BINS) addInLocalMemory(recorder, scatter, out)
  else addInGlobalMemory(recorder, scatter, out)
}

export function addIntegers(recorder: Recorder, scatter: TermOf<'scatter'>, out: Stored): void {
  const { length, run, groups, access } = divide(recorder, scatter, 1)
  recordElementwise(recorder, [{ target: out, value: scatter.inputs[0] as Term }])
  recorder.launch(ADD_INTEGERS, access.pattern, groups, [length, run, out, ...access.args])
}
