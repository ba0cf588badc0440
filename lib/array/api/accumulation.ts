// `reduce`, `scan` and `cumsum`: which kernels an operation gets, and how its starting value comes to count once.

import {
  computedAs,
  DOUBLE,
  type ElementType,
  FLOAT,
  FLOAT_PAIR,
  holds,
  isInteger,
  LONG,
  realOf,
  roundedTo,
  type Scalar,
} from '../../compiler/element-types'
import { type Expr, substitute, text } from '../../compiler/ir'
import { parse } from '../../compiler/parse-c'
import { renderBody } from '../../compiler/render'
import { adapted } from '../../compiler/target'
import { convertExactly } from '../../compiler/whole'
import { combined, type Form } from '../graph/forms'
import { formulaOf, type Operands } from '../graph/formula'
import { compute, constant, flatten, node } from '../graph/nodes'
import type { Combiner, Keeping, Lines } from '../graph/operations'
import type { Value } from '../graph/value'
import { checkFunctions } from '../profile'
import { axesOf, type Shape } from '../shape'
import { withAxesTogether } from './lines'
import { castTo, checkedText, numericOf } from './operands'
import { preciseScalar, startOfSum } from './precise'
import { type Report, scriptOf, withReports } from './reports'
import { elementOf } from './scalars'

/** The user's operation. The running value has the type of `start`, and the elements are converted to that. */
export type Accumulation = { readonly start: Scalar } & (
  | { readonly form: Form }
  | { readonly combiner: Combiner; readonly reports: readonly Report[] }
)

/** The other forms give the same however often the starting value is used, so there it serves as the identity. */
const IDENTITIES: Partial<Record<Form, number>> = { '+': 0, '*': 1, '^': 0 }

const OPERATOR_FORM = /^(?:a([+*&|^])b|b([+*&|^])a|f?(min|max)\((?:a,b|b,a)\))$/

/** An expression computes by C's rules, and each of its results is converted to the array's type. */
export function accumulationOfText(
  method: string,
  { backend, type: own }: Value,
  given: unknown,
  start: unknown,
): Accumulation {
  const type = numericOf(own)
  const source = checkedText(`${method}: the expression`, given)
  const write = ([a, b]: Operands): Expr =>
    convertExactly(parse(method, source, new Map(Object.entries({ a, b })), computedAs(realOf(type))), type)
  const { expr, hasLoop, functions } = formulaOf(`step ${source}`, [{ type }, { type }], write)
  checkFunctions(backend.profile, method, functions)
  const form = OPERATOR_FORM.exec(source.replace(/\s/g, ''))?.slice(1).find(Boolean) as Form | undefined
  const isFloat = type.kind === 'float'
  const isSum = isFloat && form === '+'
  const first = elementOf(`${method}: the starting value`, isSum ? DOUBLE : type, start)
  if (isSum) return { start: startOfSum(backend.profile, type, Number(first.value)), form }
  // In another order, a product of floats may overflow where it did not.
  if (form && !(isFloat && form === '*')) return { start: first, form }
  const body = adapted([substitute(expr, [text('a', type), text('b', type)])], backend.profile).map(renderBody)
  const script = scriptOf(`// Of ${type.array.name} elements.\nINLINE T combine(T a, T b) { ${body} }`, expr)
  return { start: first, combiner: { script, mayLoop: hasLoop, allowsGuesses: true }, reports: [] }
}

/** The type in which a function's running value is kept: a double, as in JavaScript, unless it is a bigint. */
export function runningTypeOf(type: ElementType, isSingle: boolean): ElementType {
  if (isInteger(type)) return isSingle || type.bytes === 8 ? numericOf(type) : DOUBLE
  return isSingle ? FLOAT : DOUBLE
}

/** The type in which a function of a known form gives what it gives in `running`, if there is one. */
export function typeForForm(
  form: Form,
  own: ElementType,
  running: ElementType,
  start: unknown,
  isAwaited: boolean,
): ElementType | undefined {
  const isExtreme = form.startsWith('Math')
  if (isInteger(running)) return isExtreme && running.bytes === 8 ? undefined : running
  if (typeof start !== 'number') return undefined
  if (own.kind === 'float') {
    if (!isExtreme) return form === '+' ? running : undefined
    return Object.is(roundedTo(computedAs(own), start), start) ? computedAs(own) : running
  }
  // JavaScript rounds a large product, and an awaited sum is a number, which does not wrap.
  const type = form === '+' && isAwaited ? LONG : numericOf(own)
  return form !== '*' && holds(type, start) ? type : undefined
}

/** The running values of the `lines` of `value`, which has the type of the start, as an array of `type` and `shape`. */
function accumulated(
  value: Value,
  lines: Lines,
  keeps: Keeping,
  how: Accumulation,
  type: ElementType,
  shape: Shape,
): Value {
  const { backend } = value
  const { start } = how
  if ('combiner' in how) {
    const params = { ...lines, ...how.combiner, keeps }
    const result = withReports(backend, how.reports, (reports) =>
      node(backend, 'inOrder', params, [value, start, ...reports], computedAs(start.type), shape),
    )
    return castTo('scan', result, type)
  }
  const { form } = how
  const identity = IDENTITIES[form]
  const hasNoEffect = identity === undefined || identity === Number([start.value].flat()[0])
  const scan = (first: Scalar, stored: ElementType): Value =>
    node(backend, 'scan', { ...lines, form, keeps }, [value, first], stored, shape)
  if (hasNoEffect) return castTo('scan', scan(start, keeps === 'last' ? start.type : type), type)
  const totals = scan(
    start.type === FLOAT_PAIR ? preciseScalar(FLOAT_PAIR, identity) : { type: start.type, value: identity },
    start.type,
  )
  return castTo(
    'scan',
    compute(`from start ${form}`, [totals, start], ([total, first]) => combined(form, first, total)),
    type,
  )
}

/** The lines along `axes` or else all elements, each combined into one running value. `shape` is that of the result. */
export function folded(source: Value, axes: readonly number[] | undefined, shape: Shape, how: Accumulation): Value {
  const { start } = how
  if (source.length === 0) return constant(source.backend, shape, start, [source])
  const [value, first, end] = withAxesTogether(castTo('reduce', source, start.type), axes ?? axesOf(source.shape))
  return accumulated(value, { first, end }, 'last', how, start.type, shape)
}

/** The running values along an axis, or else of the flat array, stored as `type`. */
export function scanned(
  source: Value,
  axis: number | undefined,
  isExclusive: boolean,
  type: ElementType,
  how: Accumulation,
): Value {
  const converted = castTo('scan', source, how.start.type)
  const value = axis === undefined ? flatten(converted) : converted
  const first = axis ?? 0
  return accumulated(value, { first, end: first + 1 }, isExclusive ? 'before' : 'after', how, type, value.shape)
}
