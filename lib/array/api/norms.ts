// Reductions whose terms would overflow if they were computed as written: norms, `logSumExp` and `softmax`.

import { DOUBLE, realOf } from '../../compiler/element-types'
import { select } from '../../compiler/ir'
import { float } from '../../compiler/operators'
import { isLess } from '../../compiler/real'
import { checkOptions, mismatch } from '../../core/extension'
import { compute, constant, reshape } from '../graph/nodes'
import type { Value } from '../graph/value'
import { absolute, applied, asFloats, finiteMask, minus, over, plus, raised, times } from './arithmetic'
import { and } from './elementwise'
import { type Along, reduced, totalsOf } from './lines'
import { castTo, flagsOf, where } from './operands'
import { exactProducts, rootOf } from './precise'
import {
  AXIS_OPTIONS,
  along,
  alongNonEmpty,
  finished,
  keepingDims,
  meanType,
  type Options,
  optionsOf,
  type Reduced,
  type Request,
} from './requests'

const NORM_OPTIONS = [...AXIS_OPTIONS, 'order']

const roundedTotals = (terms: Value, lines: Along): Value => castTo('sum', totalsOf(terms, lines), terms.type)

/** Squares of floats are exact in the precise type. Those of doubles are scaled by a power of two, which rounds nothing. */
function euclideanNorms(what: Request): Value {
  const { value: sizes, shape } = what
  if (sizes.type !== DOUBLE) return rootOf(reduced(exactProducts(sizes, sizes), what, 'add'))
  const scales = compute('scale of squares', [reduced(sizes, keepingDims(what), 'max')], ([greatest]) => {
    const unlessHuge = select(isLess(greatest, float(2 ** -400, DOUBLE)), float(2 ** 600, DOUBLE), float(1, DOUBLE))
    return select(isLess(float(2 ** 400, DOUBLE), greatest), float(2 ** -600, DOUBLE), unlessHuge)
  })
  const scaled = times(sizes, scales)
  return over(rootOf(totalsOf(times(scaled, scaled), what)), reshape(scales, shape))
}

/** Dividing by the element whose power is the greatest keeps every power at or below 1. */
function generalNorms(what: Request, order: number): Value {
  const leading = reduced(what.value, keepingDims(what), order > 0 ? 'max' : 'min')
  const scales = where(and('and', finiteMask(leading), leading), leading, 1)
  const totals = roundedTotals(raised(over(what.value, scales), order), what)
  return times(raised(totals, 1 / order), reshape(scales, what.shape))
}

function normsOf(what: Request, order: number): Value {
  if (order === 2) return euclideanNorms(what)
  if (order === 1) return totalsOf(what.value, what)
  if (order === 0) return reduced(flagsOf(what.value), what, 'add')
  return Number.isFinite(order) ? generalNorms(what, order) : reduced(what.value, what, order > 0 ? 'max' : 'min')
}

export function norm(method: string, self: Value, given?: Options): Reduced {
  const options = optionsOf(method, given, NORM_OPTIONS)
  const { order = 2 } = options
  if (typeof order !== 'number') throw mismatch('norm: order', 'a number', order)
  if (Number.isNaN(order)) throw new RangeError('norm: order needs a number or an infinity, got NaN')
  const type = meanType(self)
  const sizes = absolute(asFloats(self.type.part ? self : castTo(method, self, type)))
  const what = (order < 0 ? alongNonEmpty : along)(method, sizes, options)
  return finished(what, normsOf(what, order), type)
}

export function logSumExp(method: string, self: Value, options?: Options): Reduced {
  const what = along(method, asFloats(self), optionsOf(method, options))
  const { value, shape } = what
  const type = realOf(self.type)
  if (value.length === 0) return finished(what, constant(self.backend, shape, { type, value: -Infinity }, [self]), type)
  const greatest = reduced(value, keepingDims(what), 'max')
  const shifts = where(finiteMask(greatest), greatest, 0)
  const totals = roundedTotals(applied('exp', minus(value, shifts)), what)
  return finished(what, plus(applied('log', totals), reshape(shifts, shape)), type)
}

export function softmax(method: string, self: Value, options?: Pick<Options, 'axis'>): Value {
  const what = along(method, asFloats(self), checkOptions(method, options, ['axis']))
  const lines = keepingDims(what)
  const powers = applied('exp', minus(what.value, reduced(what.value, lines, 'max')))
  return castTo(method, over(powers, roundedTotals(powers, lines)), realOf(self.type))
}
