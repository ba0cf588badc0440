// The operations that run a user's function or expression, and scans by a known operation. One loop in order does them all.

import { type ElementType, UINT } from '../../compiler/element-types'
import { storeCode } from '../../compiler/host/render'
import { type Expr, substitute } from '../../compiler/ir'
import type { Work } from '../../host/queue'
import { Indexing } from '../access/indexing'
import { combined, converted } from '../graph/forms'
import { OWN_LOOP } from '../graph/formula'
import type { Script } from '../graph/operations'
import { castTerm, type ScalarTerm, type Stored, type Term, type TermOf } from '../schedule/terms'
import { around } from '../shape'
import { accumulate } from './lines'
import { heldAs } from './reduce'
import { inMemory, scalarIn, sweep, writeAll } from './sweep'
import { EACH_ELEMENT, type SweepWriter } from './sweep-source'
import type { Workbench } from './workbench'

const CHARACTERS_IN_STEP = 16

const stepsOf = ({ source }: Script): number => (OWN_LOOP.test(source) ? Infinity : source.length / CHARACTERS_IN_STEP)

/** The arrays and scalars that a script takes as they are, each under a name. */
function* operandsOf(
  bench: Workbench,
  terms: readonly Term[],
): Generator<object | undefined, Record<string, unknown>, undefined> {
  const operands: Record<string, unknown> = {}
  for (const [position, term] of terms.entries()) {
    operands[`operand${position}`] =
      term.op === 'scalar' ? scalarIn(bench, term) : bench.elements(yield* inMemory(bench, term))
  }
  return operands
}

/** A call may log, so it stands in the inner loop whatever it reads. */
const operandNodes = ({ renderer }: SweepWriter, terms: readonly Term[]): Expr[] =>
  terms.map(({ type }, position) => renderer.variable(type, [`operand${position}`], EACH_ELEMENT))

export function* apply(bench: Workbench, { params: script, inputs }: TermOf<'apply'>, out: Stored): Work {
  const constants = { ...(yield* operandsOf(bench, inputs)), out: bench.elements(out) }
  yield* sweep(bench, new Indexing([out.length]), {
    key: [script, out.type, inputs.map(({ type }) => type)],
    constants,
    steps: stepsOf(script),
    write(writer) {
      const index = writer.renderer.variable(UINT, ['flat'], EACH_ELEMENT)
      const result = substitute(script.term, [index, ...operandNodes(writer, inputs)])
      return { each: storeCode(out.type, 'out', 'flat', writer.names(result)) }
    },
  })
}

export function* scan(bench: Workbench, { params, inputs }: TermOf<'scan'> | TermOf<'inOrder'>, out: Stored): Work {
  const [source, start, ...reports] = inputs as [Term, ScalarTerm, ...Term[]]
  const { first, end, keeps } = params
  const type: ElementType = start.type
  const [outer, , inner] = around(source.shape, first, end)
  const constants = {
    ...(yield* operandsOf(bench, reports)),
    initial: scalarIn(bench, start),
    out: bench.elements(out),
  }
  const step = (writer: SweepWriter, element: Expr): string => {
    const total = writer.renderer.variable(type, ['total'], EACH_ELEMENT)
    const next =
      'form' in params
        ? combined(params.form, total, element)
        : substitute(params.script.term, [total, element, ...operandNodes(writer, reports)])
    const kept = keeps !== 'last' && writer.names(converted(keeps === 'after' ? next : total, out.type))
    return `${kept ? storeCode(out.type, 'out', 'flat', kept) : ''} total = ${writer.names(next)};`
  }
  const [[totals], work] = accumulate(bench, source, params, [outer * inner], {
    key: ['form' in params ? params.form : params.script, keeps, type, out.type],
    running: [{ name: 'total', type: heldAs(type), start: 'initial' }],
    constants,
    steps: 'form' in params ? 1 : stepsOf(params.script),
    step,
  })
  yield* work
  if (keeps === 'last') yield* writeAll(bench, [{ target: out, value: castTerm(totals as Stored, out.type) }])
}
