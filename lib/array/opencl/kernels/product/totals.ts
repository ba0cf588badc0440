// How the kernels that add up products spell that.

import type { ElementType } from '../../../../compiler/element-types'
import type { Profile } from '../../../profile'

/** Defines `W`, the type of a total, and `MULTIPLY_ADD`. Where a device lacks it, `fma` is a slow emulation. */
export function totalSource({ hasFma }: Profile, total: ElementType): string {
  return `
    #define W ${total.name}
    #define MULTIPLY_ADD(a, b, c) ${hasFma && total.kind === 'float' ? 'fma(a, b, c)' : '((a) * (b) + (c))'}
  `
}
