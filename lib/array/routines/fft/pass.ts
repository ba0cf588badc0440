// One pass of Stockham's FFT, which sorts its results as it goes and so needs no reversal of digits.
//
// The same rule holds for the passes over the array and for the stages within a group. A step of length R, after steps
// whose lengths multiply to SPAN, takes for each j below N / R the elements j + r * N / R. It turns element r by
// r * (j % SPAN) / (SPAN * R) of a circle, transforms them, and puts result r at j / SPAN * SPAN * R + j % SPAN + r * SPAN.

import { type ElementType, FLOAT } from '../../../compiler/element-types'
import { fuse } from '../../graph/fuse'
import { derive } from '../../graph/store'
import { tableOf, type Value } from '../../graph/value'
import type { Engine } from '../../runtime/engine'
import { note } from '../../runtime/fault'
import type { Block } from '../../runtime/pool'
import { around, lengthOf } from '../../shape'
import { lineWalk } from '../reduce-axes'
import { totalSource } from '../sums-of-products'
import { butterflySource } from './butterflies'
import type { Pass } from './factors'
import { uploadRoots } from './roots'

/** Up to so many roots of a pass are stored one by one. More are products of two, from two far smaller tables. */
const MOST_ROOTS = 2 ** 14

/** Where the roots of a pass lie in its table: those of its stages, then `fine` and `coarse` for each of its elements. */
function layoutOf({ length, span }: Pass): { fine: number; coarse: number } {
  if (span === 1) return { fine: 0, coarse: 0 }
  if (length * span <= MOST_ROOTS) return { fine: span, coarse: 0 }
  const fine = Math.max(16, 2 ** Math.floor(Math.log2(span) / 2 - 2))
  return { fine, coarse: Math.ceil(span / fine) }
}

function rootsOf(engine: Engine, type: ElementType, pass: Pass): Value {
  const [{ length, span, radices }, { fine, coarse }] = [pass, layoutOf(pass)]
  return uploadRoots(engine, type, length * (1 + fine + coarse), (put) => {
    for (const [stage, radix] of radices.entries()) {
      const before = lengthOf(radices.slice(0, stage))
      for (let r = 1; r < radix; r++) for (let k = 0; k < before; k++) put(r * before + k, r * k, before * radix)
    }
    for (let r = 0; r < length; r++) {
      for (let k = 0; k < fine; k++) put(length + r * fine + k, r * k, span * length)
      for (let k = 0; k < coarse; k++) put(length * (1 + fine) + k * length + r, r * k * fine, span * length)
    }
  })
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

function sourceOf(engine: Engine, type: ElementType, pass: Pass, whole: number, isContiguous: boolean): string {
  const [{ length, span, radices, lines }, { fine, coarse }] = [pass, layoutOf(pass)]
  const [readsAcross, writesAcross] = [!isContiguous || length < whole, !isContiguous || span > 1]
  const stages = radices.map((_, stage) =>
    stageSource(pass, stage, stage > 0 && stage === radices.length - 1 ? writesAcross : readsAcross),
  )
  return `
    ${totalSource(engine, type.part as ElementType)}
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

export function runPass(value: Value, axis: number, pass: Pass, isInverse: boolean): Value {
  const { engine, type, shape } = value
  const [, whole, inner] = around(shape, axis)
  const name = `${type.name} ${pass.radices} ${pass.span}`
  const roots = tableOf(engine, `roots ${name}`, () => rootsOf(engine, type, pass))
  value.wasComputed = true
  return derive(value, type, shape, (out) => {
    const [fused, count] = [fuse([value], lineWalk(axis, axis + 1)), value.length / pass.length]
    const source = (): string => sourceOf(engine, type, pass, whole, inner === 1)
    const program = fused.program(`fft ${name} ${pass.lines} ${whole} ${inner === 1}`, source, pass)
    const scaling = isInverse ? [-1, 1 / whole] : [1, 1]
    note(roots.fault)
    engine.launch(program, 'fft', Math.ceil(count / pass.lines), [
      count,
      inner,
      ...scaling,
      roots.memory as Block,
      out,
      ...fused.args,
    ])
  })
}
