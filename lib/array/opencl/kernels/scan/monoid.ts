// What all scans by an associative operation have in common.

import type { ElementType } from '../../../../compiler/element-types'
import { text } from '../../../../compiler/ir'
import { renderBody, renderInline } from '../../../../compiler/render'
import { adapted } from '../../../../compiler/target'
import { combined, converted, type Form } from '../../../graph/forms'
import type { Profile } from '../../../profile'
import type { ScalarTerm } from '../../../schedule/terms'

/** An associative operation, whose identity has the type that the scan is computed in. */
export interface Monoid {
  readonly form: Form
  readonly identity: ScalarTerm
}

/** Defines `combine(a, b)` for values of `type`. With no `form`, the later value wins. */
export function combineSource(form: Form | undefined, type: ElementType, profile: Profile): string {
  const [result] = adapted([form ? combined(form, text('a', type), text('b', type)) : text('b', type)], profile)
  return `INLINE ${type.name} combine(${type.name} a, ${type.name} b) { ${renderBody(result as never)} }`
}

/** OpenCL C that converts `code`, which has the type `from`, for storing as `type`. */
export function convertedCode(code: string, from: ElementType, type: ElementType, profile: Profile): string {
  return adapted([converted(text(`(${code})`, from), type)], profile)
    .map(renderInline)
    .join('')
}
