// One pass of Stockham's FFT, which sorts its results as it goes and so needs no reversal of digits.
//
// The same rule holds for the passes over the array and for the stages within a group. A step of length R, after steps
// whose lengths multiply to SPAN, takes for each j below N / R the elements j + r * N / R. It turns element r by
// r * (j % SPAN) / (SPAN * R) of a circle, transforms them, and puts result r at j / SPAN * SPAN * R + j % SPAN + r * SPAN.

import { type ElementType, FLOAT } from '../../../../compiler/element-types'
import { type AccessPattern, reading } from '../../../access/access'
import { tableOfRoots } from '../../../fourier'
import type { Profile } from '../../../profile'
import type { Stored, Term, TermOf } from '../../../schedule/terms'
import { around, lengthOf } from '../../../shape'
import { accessSource } from '../../access'
import type { Recorder, Template } from '../../recipe'
import { inMemory } from '../elementwise'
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
 * A stage takes its elements by the macro `read`, and leaves them by the macro `write`. By default, both go to local memory.
 * With `isAcross`, neighbouring work-items take neighbouring lines, rather than neighbouring elements of one line.
 */
function stageSource(
  { radices, length, lines, groupSize }: Pass,
  stage: number,
  isAcross: boolean,
  read = 'SHARED',
  write = 'SHARE',
): string {
  const radix = radices[stage] as number
  const before = lengthOf(radices.slice(0, stage))
  const count = length / radix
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
            v[r] = ${read}(line, j + r * ${count});
            if (${before} > 1 && r > 0) v[r] = multiply(v[r], roots[r * ${before} + j % ${before}]);
          }
          dft${radix}(v);
        }
        ${read === 'SHARED' && write !== 'WRITE' ? 'WAIT;' : ''}
        ${eachButterfly}
          UNROLLED for (uint r = 0; r < ${radix}; r++) {
            const uint place = j / ${before} * ${before * radix} + j % ${before} + r * ${before};
            ${write}(line, place, v[r]);
          }
        }
        ${write === 'WRITE' ? '' : 'WAIT;'}
      }`
}

// Both of these define what the first stage reads and the last one writes.
const PLAIN = `
    #define CHIRP_INPUTS
    #define READ ELEMENT
    #define WRITE RESULT`

/** The line times the chirp is convolved with the chirp's conjugate, whose spectrum is `filter`, and multiplied again. */
const CHIRPED = `
    #define CHIRP_INPUTS , uint size, global const T *restrict chirp, global const T *restrict filter
    #define READ(line, i) ((i) < size ? multiply(ELEMENT(line, i), chirp[i]) : (T)(0))
    #define FILTER(line, i, value) SHARE(line, i, multiply(value, filter[i]) * (T)(1, -1))
    #define WRITE(line, i, value) if ((i) < kept) RESULT(line, i, multiply((value) * (T)(1, -1), chirp[i]))`

interface PassParameters {
  readonly type: ElementType
  readonly pass: Pass
  /** The length of the whole transform. */
  readonly whole: number
  readonly isContiguous: boolean
  /** Whether the pass is all of Bluestein's method, for a line of any length up to half its own. */
  readonly hasChirp: boolean
  readonly access: AccessPattern
}

function sourceOf({ type, pass, whole, isContiguous, hasChirp, access }: PassParameters, profile: Profile): string {
  const { length, span, radices, lines } = pass
  const { fine, coarse } = layoutOf(pass)
  const readsAcross = !isContiguous || length < whole
  const writesAcross = !isContiguous || span > 1
  const last = radices.length - 1
  const transforming = (read: string, write: string): string =>
    radices
      .map((_, stage) => {
        const isAcross = stage > 0 && stage === last ? writesAcross : readsAcross
        return stageSource(pass, stage, isAcross, stage === 0 ? read : undefined, stage === last ? write : undefined)
      })
      .join(' ')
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
    #define SHARE(line, i, value) SHARED(line, i) = (value)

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
    #define ELEMENT(line, i) readElement(min(firstLine + (line), count - 1), i, inner, roots ARGUMENTS) * (T)(1, SPAN == 1 ? sign : 1)

    // The result has only the first \`kept\` elements of each whole line.
    INLINE void writeElement(uint line, uint i, T value, uint inner, uint kept, global T *out) {
      const uint j = line / INNER % GAP, first = j / SPAN * SPAN * LENGTH + j % SPAN;
      if (first + i * SPAN < kept) out[(size_t)((line / INNER / GAP * kept + first) * INNER + line % INNER) + i * SPAN * INNER] = value;
    }
    #define RESULT(line, i, value) \\
      if (firstLine + (line) < count) writeElement(firstLine + (line), i, SPAN == GAP ? (value) * (T)(scale, scale * sign) : (value), inner, kept, out)

    ${hasChirp ? CHIRPED : PLAIN}

    // The inverse transform is the forward one between two conjugations, for which the sign is -1.
    KERNEL fft(uint count, uint inner, uint kept, W sign, W scale, global const T *restrict roots, global T *restrict out CHIRP_INPUTS INPUTS) {
      SPACE T shared[${radices.length > 1 || hasChirp ? 'LINES * PITCH' : 1}];
      const uint firstLine = GROUP_ID * LINES;
      ${hasChirp ? transforming('READ', 'FILTER') + transforming('SHARED', 'WRITE') : transforming('READ', 'WRITE')}
    }`
}

const FFT: Template<PassParameters> = { name: 'fft', source: sourceOf, groupSize: ({ pass }) => pass.groupSize }

export function transformInPasses(recorder: Recorder, { params, inputs }: TermOf<'transform'>, out: Stored): void {
  const { axis, isInverse } = params
  const [first, chirp, filter] = inputs as [Term, Term?, Term?]
  const { type, shape } = first
  const [outer, length, inner] = around(shape, axis)
  const whole = filter?.length ?? length
  const scale = (isInverse ? 1 / length : 1) / (filter?.length ?? 1)
  const chirpArgs = chirp && filter ? [length, inMemory(recorder, chirp), inMemory(recorder, filter)] : []
  const passes = passesOf(recorder.profile, type, whole, inner)
  // Passes alternate between two buffers. The result is one of them if it has room.
  const buffers = [out.length === first.length ? out : recorder.scratch(type, shape), recorder.scratch(type, shape)]
  let source = first
  for (const [number, pass] of passes.entries()) {
    const later = passes.length - 1 - number
    const target = later === 0 ? out : (buffers[later % 2] as Stored)
    const count = (outer * inner * whole) / pass.length
    const { pattern, args } = reading(source, [axis, axis + 1])
    const parameters = { type, pass, whole, isContiguous: inner === 1, hasChirp: chirp !== undefined, access: pattern }
    const numbers = [count, inner, target.shape[axis] as number, isInverse ? -1 : 1, scale]
    const all = [...numbers, rootsOf(recorder, type, pass), target, ...chirpArgs, ...args]
    recorder.launch(FFT, parameters, Math.ceil(count / pass.lines), all)
    source = target
  }
}
