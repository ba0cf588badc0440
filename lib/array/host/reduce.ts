// Reductions on the host.

import { computedAs, DOUBLE, type ElementType, INT, isInteger, UINT } from '../../compiler/element-types'
import { isBig } from '../../compiler/host/conversions'
import { call, cast, type Expr, infix, select } from '../../compiler/ir'
import { arithmetic, float, integer } from '../../compiler/operators'
import type { Work } from '../../host/queue'
import { castTerm, computed, type Stored, type Term, type TermOf } from '../schedule/terms'
import { type Accumulator, accumulate, type Running } from './lines'
import { EACH_ELEMENT } from './sweep-source'
import type { Workbench } from './workbench'

interface Reduction extends Omit<Accumulator, 'key'> {
  /** The result, from the arrays of the running values. By default it is the first of them. */
  finish?(results: Stored[]): Term
}

const double = (name: string, start = '0'): Running => ({ name, type: DOUBLE, start })

/** The type of an array that holds every value of `type` as generated code has it. */
export const heldAs = (type: ElementType): ElementType => (isInteger(type) ? computedAs(type) : DOUBLE)

/** A reduction whose step is plain JavaScript of the element's name. */
const plain = (running: Running[], write: (element: string) => string, finish?: Reduction['finish']): Reduction => ({
  running,
  step: (writer, element) => write(writer.names(element)[0] as string),
  finish,
})

/** Floats are added and multiplied in doubles, which is quicker in JavaScript too. Integers wrap in their own type. */
function inOrder(operator: '+' | '*', own: ElementType): Reduction {
  const type = heldAs(own)
  return {
    running: [{ name: 'total', type, start: `${operator === '+' ? 0 : 1}${isBig(type) ? 'n' : ''}` }],
    step(writer, element) {
      const total = writer.renderer.variable(type, ['total'], EACH_ELEMENT)
      return `total = ${writer.names(arithmetic(operator, total, element, type))};`
    },
  }
}

/** Adds narrow integers without bigints. The sums of their low and their high 16 bits stay below 2^53. */
function inHalves(type: ElementType, isSigned: boolean): Reduction {
  return plain(
    [double('low'), double('high')],
    (element) => `low += ${element} & 0xffff; high += ${element} ${isSigned ? '>>' : '>>>'} 16;`,
    (halves) =>
      computed(`halves as ${type.name}`, halves, ([low, high]) =>
        infix(infix(cast(high, type), '*', integer(2 ** 16, type)), '+', cast(low, type)),
      ),
  )
}

/** Knuth's two-sum finds each addition's rounding error. That of an infinite sum is NaN, and is left out. */
const CAREFUL_SUM = plain(
  [double('total'), double('error')],
  (element) => `const next = total + ${element}, part = next - total;
    error += total - (next - part) + (${element} - part);
    total = next;`,
  (results) =>
    computed('sum and error', results, ([total, error]) =>
      select(call('isfinite', [error], INT), infix(total, '+', error), total),
    ),
)

const BOUND = 2 ** 500
const STEP = 2 ** 600

const rescaling = (name: string): string => `
  if (Math.abs(${name}) > ${BOUND}) { ${name} *= ${1 / STEP}; scale += 1; }
  else if (Math.abs(${name}) < ${1 / BOUND}) { ${name} *= ${STEP}; scale -= 1; }`

/** Undoes up to three steps of the scale, after which the product has overflowed or is 0. */
function scaled([product, scale]: readonly Expr[]): Expr {
  const beyond = (operator: string, count: number): Expr => infix(scale as Expr, operator, integer(count), INT)
  const factor = (count: number): Expr =>
    select(
      beyond('>=', count),
      float(STEP, DOUBLE),
      select(beyond('<=', -count), float(1 / STEP, DOUBLE), float(1, DOUBLE)),
    )
  return [1, 2, 3].reduce((result, count) => infix(result, '*', factor(count)), product as Expr)
}

/** The product's scale is counted apart, so that it overflows only if its result does. */
const CAREFUL_PRODUCT = plain(
  [double('product', '1'), double('scale')],
  (element) => `let factor = ${element}; ${rescaling('factor')} product *= factor; ${rescaling('product')}`,
  (results) => computed('product and scale', results, scaled),
)

/** Whether an element replaces the `best` so far: NaN spreads, and -0 is less than 0. Most elements fail the first test. */
function isBetter(element: string, isMin: boolean, type: ElementType): string {
  const operator = isMin ? '<' : '>'
  if (isInteger(type)) return `${element} ${operator} best`
  const winsTie = `${element} !== best || 1 / ${element} ${operator} 1 / best`
  return `!(best ${operator} ${element}) && best === best && (${winsTie})`
}

function extremum(isMin: boolean, givesIndex: boolean, type: ElementType): Reduction {
  const best = { name: 'best', type: heldAs(type), start: isBig(type) ? '0n' : '0' }
  return plain(
    givesIndex ? [{ name: 'found', type: UINT, start: '0' }, best] : [best],
    (element) =>
      `if (place === 0 || (${isBetter(element, isMin, type)})) { best = ${element}; ${givesIndex ? 'found = place;' : ''} }`,
  )
}

/** For a widening of integers to 64 bits: the narrow ones. */
function narrowSourceOf(term: Term): Term | undefined {
  const { inputs, type } = term
  const [source] = inputs
  const isCast = term.op === 'formula' && term.params.expr.op === 'cast' && term.params.expr.args[0]?.op === 'input'
  return isCast && inputs.length === 1 && isBig(type) && source && isInteger(source.type) && source.type.bytes <= 4
    ? source
    : undefined
}

function reductionOf({ params: { reducer }, inputs }: TermOf<'reduce'>): [source: Term, how: Reduction] {
  const source = inputs[0] as Term
  const { type } = source
  const narrow = reducer === 'add' ? narrowSourceOf(source) : undefined
  if (narrow && (narrow.type.kind === 'unsigned' || type.kind === 'signed'))
    return [narrow, inHalves(type, narrow.type.kind === 'signed')]
  if (reducer === 'add' || reducer === 'multiply') return [source, inOrder(reducer === 'add' ? '+' : '*', type)]
  if (reducer === 'addCarefully') return [source, CAREFUL_SUM]
  if (reducer === 'multiplyCarefully') return [source, CAREFUL_PRODUCT]
  return [source, extremum(/min/i.test(reducer), reducer.startsWith('arg'), type)]
}

/** Gives a term for the results of a reduction, and the work after which that can be read. */
export function reduce(bench: Workbench, term: TermOf<'reduce'>): [result: Term, work: Work] {
  const [source, { finish, ...how }] = reductionOf(term)
  const key = [term.params.reducer, source.type, term.type]
  const [results, work] = accumulate(bench, source, term.params, term.shape, { ...how, key })
  return [castTerm(finish ? finish(results) : (results[0] as Stored), term.type), work]
}
