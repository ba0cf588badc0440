// `reduce`, `scan` and `cumsum`: which kernels an operation gets, and how its starting value comes to count once.

import {
  computedAs,
  DOUBLE,
  type ElementType,
  FLOAT,
  holds,
  isInteger,
  LONG,
  realOf,
  roundedTo,
  type Scalar,
} from '../compiler/element-types'
import { type Expr, text } from '../compiler/ir'
import { arithmetic, bitwise, extreme, mathExtreme } from '../compiler/operators'
import { parse } from '../compiler/parse-c'
import { renderBody } from '../compiler/render'
import { convertExactly } from '../compiler/whole'
import { TokenMap } from '../core/extension'
import { compute, flatten, reshape } from './graph/defer'
import { formulaOf } from './graph/formula'
import { copyOf } from './graph/store'
import { faultOf, type Value } from './graph/value'
import { castTo, checkedText, constant, numericOf } from './operations'
import { foldInOrder, type Step, scanInOrder } from './routines/in-order'
import { withAxesTogether } from './routines/reduce-axes'
import { fold, type Monoid, scan } from './routines/scan'
import { foldAxes, scanAxis } from './routines/scan-axis'
import type { Engine } from './runtime/engine'
import { elementOf } from './scalars'
import { axesOf, type Shape } from './shape'

/** An operation that is known to be associative. `Math.min` spreads NaN, and an expression's `min` drops it. */
export type Form = '+' | '*' | '&' | '|' | '^' | 'min' | 'max' | 'Math.min' | 'Math.max'

/** The user's operation. The running value has the type of `start`, and the elements are converted to that. */
export type Accumulation = { readonly start: Scalar } & ({ readonly form: Form } | { readonly step: Step })

/** The other forms give the same however often the starting value is used, so there it serves as the identity. */
const IDENTITIES: Partial<Record<Form, number>> = { '+': 0, '*': 1, '^': 0 }

function combined(form: Form, a: Expr, b: Expr): Expr {
  if (form === '+' || form === '*') return arithmetic(form, a, b, a.type)
  if (form === 'min' || form === 'max') return extreme(form, a, b, a.type)
  if (form === 'Math.min' || form === 'Math.max') return mathExtreme(form === 'Math.min' ? 'min' : 'max', a, b)
  return bitwise(form, a, b, a.type)
}

const bodies = new TokenMap<string>()

/** The body of a function of `a` and `b` in OpenCL C. */
export function bodyOf(engine: Engine, form: Form, type: ElementType): string {
  const key = [engine.target, engine.hasDouble, form, type]
  return (
    bodies.get(key) ?? bodies.add(key, renderBody(engine.lowered(combined(form, text('a', type), text('b', type)))))
  )
}

const OPERATOR_FORM = /^(?:a([+*&|^])b|b([+*&|^])a|f?(min|max)\((?:a,b|b,a)\))$/

/** An expression computes by C's rules, and each of its results is converted to the array's type. */
export function accumulationOfText(
  method: string,
  { engine, type: own }: Value,
  given: unknown,
  start: unknown,
): Accumulation {
  const type = numericOf(own)
  const source = checkedText(`${method}: the expression`, given)
  const terms = new Map(['a', 'b'].map((name) => [name, text(name, type)]))
  const write = (): Expr => convertExactly(parse(method, source, terms, computedAs(realOf(type))), type)
  const { expr, hasLoop } = formulaOf(`step ${source}`, [{ type }], write)
  const form = OPERATOR_FORM.exec(source.replace(/\s/g, ''))?.slice(1).find(Boolean) as Form | undefined
  const isFloat = type.kind === 'float'
  const first = elementOf(`${method}: the starting value`, isFloat && form === '+' ? DOUBLE : type, start)
  // In another order, a product of floats may overflow where it did not.
  if (form && !(isFloat && form === '*')) return { start: first, form }
  const step = {
    source: `INLINE T combine(T a, T b) { ${renderBody(engine.lowered(expr))} }`,
    mayLoop: hasLoop,
    allowsGuesses: true,
  }
  return { start: first, step }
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

/** Calls `work` with the monoid of a known form, and combines its result with the starting value if that is yet to count. */
function byMonoid(engine: Engine, form: Form, start: Scalar, work: (monoid: Monoid, isFinal: boolean) => Value): Value {
  const { type } = start
  const identity = IDENTITIES[form]
  const isFinal = identity === undefined || identity === Number(start.value)
  const result = work(
    { body: bodyOf(engine, form, type), identity: isFinal ? start : { type, value: identity } },
    isFinal,
  )
  if (isFinal) return result
  return compute(`from start ${form}`, [castTo('scan', result, type), start], ([total, first]) =>
    combined(form, first, total),
  )
}

/** The lines along `axes` or else all elements, each combined into one running value. `shape` is that of the result. */
export function folded(source: Value, axes: readonly number[] | undefined, shape: Shape, how: Accumulation): Value {
  const { engine } = source
  const { start } = how
  if (source.length === 0) return Object.assign(constant(engine, shape, start), { fault: faultOf(source) })
  const value = castTo('reduce', source, start.type)
  const lines = withAxesTogether(value, axes ?? axesOf(value.shape))
  source.wasComputed = true
  if ('step' in how) return copyOf(foldInOrder(...lines, how.step, start), shape)
  return reshape(
    byMonoid(engine, how.form, start, (monoid) => (axes ? foldAxes(...lines, monoid) : fold(value, monoid))),
    shape,
  )
}

/** The running values along an axis, or else of the flat array, stored as `type`. */
export function scanned(
  source: Value,
  axis: number | undefined,
  isExclusive: boolean,
  type: ElementType,
  how: Accumulation,
): Value {
  const { start } = how
  const value = castTo('scan', source, start.type)
  const isFlat = axis === undefined || source.shape[axis] === source.length
  source.wasComputed = true
  const result =
    'step' in how
      ? scanInOrder(isFlat ? flatten(value) : value, isFlat ? 0 : axis, how.step, start, isExclusive)
      : byMonoid(source.engine, how.form, start, (monoid, isFinal) => {
          const stored = isFinal ? type : start.type
          return isFlat ? scan(value, monoid, isExclusive, stored) : scanAxis(value, axis, monoid, isExclusive, stored)
        })
  const converted = castTo('scan', result, type)
  return axis === undefined ? converted : reshape(converted, source.shape)
}
