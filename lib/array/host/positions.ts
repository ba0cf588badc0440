// The operations that write to computed positions, or look for positions.

import { COMPLEX128, DOUBLE, isInteger } from '../../compiler/element-types'
import { loadCode, storeCode } from '../../compiler/host/render'
import { clearing } from '../../host/chunks'
import type { Work } from '../../host/queue'
import { Indexing } from '../access/indexing'
import { combined, goesBefore } from '../graph/forms'
import { castTerm, type ScalarTerm, type Stored, type Term, type TermOf } from '../schedule/terms'
import { inMemory, type Sweep, scalarIn, sweep, writeAll } from './sweep'
import { EACH_ELEMENT } from './sweep-source'
import type { Workbench } from './workbench'

/** A sweep over one or two terms of one length, which its routines call `first` and `second`. */
function over(bench: Workbench, [first, second]: readonly [Term, Term?], how: Sweep): Work {
  const indexing = new Indexing(first.shape).read('first', first)
  return sweep(bench, second ? indexing.read('second', second) : indexing, how)
}

/** Floats are added in doubles. A sum of floats in order would stop growing after 2^24 equal ones. */
export function* scatter(bench: Workbench, { params: { form }, inputs }: TermOf<'scatter'>, out: Stored): Work {
  const [target, positions, values] = inputs as [Term, Term, Term]
  const type = form === '+' && !isInteger(out.type) ? (out.type.part ? COMPLEX128 : DOUBLE) : out.type
  const totals = type === out.type ? out : bench.scratch(type, out.shape)
  yield* writeAll(bench, [{ target: totals, value: castTerm(target, type) }])
  yield* over(bench, [positions, castTerm(values, type)], {
    key: ['scatter', form, type],
    constants: { totals: bench.elements(totals) },
    write(writer) {
      const [position = ''] = writer.names(writer.read('first'))
      const value = writer.read('second')
      const old = form && writer.renderer.define(type, loadCode(type, 'totals', position), EACH_ELEMENT)
      return { each: storeCode(type, 'totals', position, writer.names(old ? combined(form, old, value) : value)) }
    },
  })
  if (totals !== out) yield* writeAll(bench, [{ target: out, value: castTerm(totals, out.type) }])
}

export function* count(bench: Workbench, { inputs }: TermOf<'count'>, out: Stored): Work {
  yield* clearing(bench.blockOf(out).bytes())
  yield* over(bench, [inputs[0] as Term], {
    key: 'count',
    constants: { counts: bench.elements(out), bins: out.length },
    write(writer) {
      const [bin] = writer.names(writer.read('first'))
      return { each: `if (${bin} < bins) counts[${bin}] += 1;` }
    },
  })
}

export function compact(bench: Workbench, { inputs }: TermOf<'compact'>, out: Stored): Work {
  const [source, flags, total] = inputs as [Term, Term, Stored]
  return over(bench, [source, flags], {
    key: ['compact', out.type],
    constants: { out: bench.elements(out), total: (bench.elements(total) as Uint32Array).fill(0) },
    write(writer) {
      const store = storeCode(out.type, 'out', 'kept', writer.names(writer.read('first')))
      const each = `if (${writer.names(writer.read('second'))}) { ${store} kept++; }`
      return { beforeRow: 'let kept = total[0];', each, afterRow: 'total[0] = kept;' }
    },
  })
}

/** The report has the first bad index in its second 64 bits, and in its first 32 that index's position, or all ones for none. */
export function check(bench: Workbench, { inputs }: TermOf<'check'>, report: Stored): Work {
  const [indices, limit] = inputs as [Term, ScalarTerm]
  const halves = bench.elements(report)
  const words = new Uint32Array(halves.buffer, 0, 1).fill(0xffff_ffff)
  return over(bench, [indices], {
    key: 'check',
    constants: { words, halves, limit: scalarIn(bench, limit) },
    write(writer) {
      const [index] = writer.names(writer.read('first'))
      return {
        each: `if ((${index} < 0 || ${index} >= limit) && flat < words[0]) { words[0] = flat; halves[1] = BigInt(${index}); }`,
      }
    },
  })
}

const STEPS_IN_SEARCH = 64

export function* search(bench: Workbench, { params: { isRight }, inputs }: TermOf<'search'>, out: Stored): Work {
  const [sorted, wanted] = inputs as [Term, Term]
  const { type, length } = sorted
  yield* over(bench, [wanted], {
    key: ['search', type, isRight],
    constants: { sorted: bench.elements(yield* inMemory(bench, sorted)), length, out: bench.elements(out) },
    steps: STEPS_IN_SEARCH,
    write(writer) {
      const value = writer.read('first')
      writer.names(value)
      const reading = writer.takeElementCode()
      const element = writer.renderer.define(type, loadCode(type, 'sorted', 'middle'), EACH_ELEMENT)
      const [isBefore] = writer.names(goesBefore(element, value, isRight))
      const each = `${reading}
        let low = 0, high = length;
        for (; low < high; ) {
          const middle = (low + high) >>> 1;
          ${writer.takeElementCode()}
          if (${isBefore}) low = middle + 1;
          else high = middle;
        }
        out[flat] = low;`
      return { each }
    },
  })
}
