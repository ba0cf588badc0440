// Element-wise steps of longer functions. A formula is cached by its name, so each step goes by its own method's name.

import { computedAs, realOf } from '../../compiler/element-types'
import type { Value } from '../graph/value'
import * as elementwise from './elementwise'
import { castTo } from './operands'

type Binary = (a: Value, b: Value | number) => Value

export const plus: Binary = (a, b) => elementwise.add('add', a, b)
export const minus: Binary = (a, b) => elementwise.sub('sub', a, b)
export const times: Binary = (a, b) => elementwise.mul('mul', a, b)
export const over: Binary = (a, b) => elementwise.div('div', a, b)
export const raised: Binary = (a, b) => elementwise.pow('pow', a, b)
export const absolute = (value: Value): Value => elementwise.abs('abs', value)
export const finiteMask = (value: Value): Value => elementwise.testFinite('isFinite', value)
export const nanMask = (value: Value): Value => elementwise.testNaN('isNaN', value)

/** Applies the built-in function `name`, such as `exp`. */
export const applied = (name: string, value: Value): Value => elementwise.builtIn(name, value)

/** The elements in the float type that functions of them are computed in. `Half` would be rounded after each step. */
export const asFloats = (value: Value): Value => castTo('astype', value, computedAs(realOf(value.type)))
