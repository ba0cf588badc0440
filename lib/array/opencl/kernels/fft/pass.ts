// One pass of Stockham's FFT, which sorts its results as it goes and so needs no reversal of digits.
//
// The same rule holds for the passes over the array and for the stages within a group. A step of length R, after steps
// whose lengths multiply to SPAN, takes for each j below N / R the elements j + r * N / R. It turns element r by
// r * (j % SPAN) / (SPAN * R) of a circle, transforms them, and puts result r at j / SPAN * SPAN * R + j % SPAN + r * SPAN.

import { type ElementType, FLOAT } from '../../../../compiler/element-types'
import { tableOfRoots } from '../../../fourier'
import type { Profile } from '../../../profile'
import { around, lengthOf } from '../../../shape'
import { type AccessPattern, reading } from '../../access/access'
import { accessSource } from '../../access/source'
import type { Recorder, Template } from '../../recipe'
import type { Stored, Term, TermOf } from '../../terms'
import { totalSource } from '../product/totals'
import { butterflySource } from './butterflies'
import { type Pass, passesOf } from './factors'

/** Up to so many roots of a pass are stored one by one. More are products of two, from two far smaller tables. */
const MOST_ROOTS = 2 ** 14

/** Where the roots of a pass lie in its table: those of its stages, then `fine` and `coarse` for each of its elements. */
function layoutOf({ length, span }: Pass): { fine: number; coarse: number } {
  if (span === 1) return { fine: 0, coarse: 0 }
  if (length * span <= MOST_ROOTS) return { fine: span, coarse: 0 }
  const fine = Math.max(16, 2 ** Math.floor(Math.log2(span) / 2 - 2))
  return { fine, coarse: Math.ceil(span / fine) }
}

function rootsOf(recorder: Recorder, type: ElementType, pass: Pass): Stored {
  const [{ length, span, radices }, { fine, coarse }] = [pass, layoutOf(pass)]
  const count = length * (1 + fine + coarse)
  const fill: Parameters<typeof tableOfRoots>[2] = (put) => {
    for (const [stage, radix] of radices.entries()) {
      const before = lengthOf(radices.slice(0, stage))
      for (let r = 1; r < radix; r++) for (let k = 0; k < before; k++) put(r * before + k, r * k, before * radix)
    }
    for (let r = 0; r < length; r++) {
      for (let k = 0; k < fine; k++) put(length + r * fine + k, r * k, span * length)
      for (let k = 0; k < coarse; k++) put(length * (1 + fine) + k * length + r, r * k * fine, span * length)
    }
  }
  return recorder.table(`roots ${type.name} ${radices} ${span}`, type, count, () => tableOfRoots(type, count, fill))
}

/**
 * The first stage reads the array and the last one writes it; between them, elements pass through local memory. With
 * `isAcross`, neighbouring work-items take neighbouring lines, rather than neighbouring elements of one line.
 */
function stageSource({ radices, length, lines, groupSize }: Pass, stage: number, isAcross: boolean): string {
  const [radix, before] = [radices[stage] as number, lengthOf(radices.slice(0, stage))]
  const [count, isFirst, isLast] = [length / radix, stage === 0, stage === radices.length - 1]
  const turns = Math.ceil((lines * count) / groupSize)
  const eachButterfly = `
        EACH_TURN for (uint turn = 0; turn < ${turns}; turn++) {
          const uint butterfly = (uint)get_local_id(0) + turn * GROUP;
          if (${(lines * count) % groupSize} != 0 && butterfly >= ${lines * count}) continue;
          const uint line = ${isAcross ? 'butterfly % LINES' : `butterfly / ${count}`};
          const uint j = ${isAcross ? 'butterfly / LINES' : `butterfly % ${count}`};
          T *v = held[turn];`
  return `{
        T held[${turns}][${radix}];
        ${eachButterfly}
          UNROLLED for (uint r = 0; r < ${radix}; r++) {
            v[r] = ${isFirst ? `READ(line, j + r * ${count})` : `SHARED(line, j + r * ${count})`};
            if (${before} > 1 && r > 0) v[r] = multiply(v[r], roots[r * ${before} + j % ${before}]);
          }
          dft${radix}(v);
        }
        ${isFirst || isLast ? '' : 'WAIT;'}
        ${eachButterfly}
          UNROLLED for (uint r = 0; r < ${radix}; r++) {
            const uint place = j / ${before} * ${before * radix} + j % ${before} + r * ${before};
            ${isLast ? 'WRITE(line, place, v[r])' : 'SHARED(line, place) = v[r]'};
          }
        }
        ${isLast ? '' : 'WAIT;'}
      }`
}

interface PassParameters {
  readonly type: ElementType
  readonly pass: Pass
  /** The length of the whole transform. */
  readonly whole: number
  readonly isContiguous: boolean
  readonly access: AccessPattern
}

function sourceOf({ type, pass, whole, isContiguous, access }: PassParameters, profile: Profile): string {
  const [{ length, span, radices, lines }, { fine, coarse }] = [pass, layoutOf(pass)]
  const [readsAcross, writesAcross] = [!isContiguous || length < whole, !isContiguous || span > 1]
  const stages = radices.map((_, stage) =>
    stageSource(pass, stage, stage > 0 && stage === radices.length - 1 ? writesAcross : readsAcross),
  )
  return `
    ${accessSource(access, profile)}
    ${totalSource(profile, type.part as ElementType)}
    ${butterflySource(radices, type.part === FLOAT ? 'f' : '')}
    #define LENGTH ${length}u
    #define SPAN ${span}u
    #define LINES ${lines}u
    #define GAP ${whole / length}u
    #define INNER ${isContiguous ? '1u' : 'inner'}
    #define FINE ${fine}u
    #define HAS_COARSE ${Number(coarse > 0)}
    #if GROUP > 1
      #define EACH_TURN UNROLLED
      #define WAIT BARRIER
      #define SPACE local
    #else
      #define EACH_TURN
      #define WAIT
      #define SPACE private
    #endif
    // Padding spreads both the elements of a butterfly and neighbouring lines over the memory's banks.
    #define PITCH ((LENGTH + LENGTH / 16) | 1)
    #define SHARED(line, i) shared[(line) * PITCH + (i) + (i) / 16]

    INLINE T readElement(uint line, uint i, uint inner, global const T *roots PASSED) {
      const uint j = line / INNER % GAP;
      const T element = AT(line / INNER / GAP, j + i * GAP, line % INNER);
    #if SPAN == 1
      return element;
    #else
      const T root = roots[LENGTH + i * FINE + j % SPAN % FINE];
      return multiply(element, HAS_COARSE ? multiply(root, roots[LENGTH * (1 + FINE + j % SPAN / FINE) + i]) : root);
    #endif
    }
    // A line past the last repeats that one, so that no work-item has to leave before a barrier.
    #define READ(line, i) readElement(min(firstLine + (line), count - 1), i, inner, roots ARGUMENTS) * (T)(1, SPAN == 1 ? sign : 1)

    INLINE size_t placeOf(uint line, uint i, uint inner) {
      const uint j = line / INNER % GAP;
      const uint first = (line / INNER / GAP * GAP * LENGTH + j / SPAN * SPAN * LENGTH + j % SPAN) * INNER + line % INNER;
      return (size_t)first + i * SPAN * INNER;
    }
    #define WRITE(line, i, value) \\
      if (firstLine + (line) < count) out[placeOf(firstLine + (line), i, inner)] = SPAN == GAP ? (value) * (T)(scale, scale * sign) : (value)

    // The inverse transform is the forward one between two conjugations, for which the sign is -1.
    KERNEL fft(uint count, uint inner, W sign, W scale, global const T *restrict roots, global T *restrict out INPUTS) {
      SPACE T shared[${radices.length > 1 ? 'LINES * PITCH' : 1}];
      const uint firstLine = (uint)get_group_id(0) * LINES;
      ${stages.join(' ')}
    }`
}

const FFT: Template<PassParameters> = { name: 'fft', source: sourceOf, groupSize: ({ pass }) => pass.groupSize }

export function transformInPasses(recorder: Recorder, { params, inputs }: TermOf<'transform'>, out: Stored): void {
  const { type, shape, length } = out
  const { axis, isInverse } = params
  const [, whole, inner] = around(shape, axis)
  const scaling = isInverse ? [-1, 1 / whole] : [1, 1]
  const passes = passesOf(recorder.profile, type, whole, inner)
  // Passes alternate between two buffers, and end in the first.
  const buffers = [out, recorder.scratch(type, shape)]
  let source = inputs[0] as Term
  for (const [number, pass] of passes.entries()) {
    const target = buffers[(passes.length - 1 - number) % 2] as Stored
    const count = length / pass.length
    const { pattern, args } = reading(source, [axis, axis + 1])
    const parameters = { type, pass, whole, isContiguous: inner === 1, access: pattern }
    const all = [count, inner, ...scaling, rootsOf(recorder, type, pass), target, ...args]
    recorder.launch(FFT, parameters, Math.ceil(count / pass.lines), all)
    source = target
  }
}
