// OpenCL C for conversions and arithmetic, with a defined result where C has none.

import { type ElementType, UINT, ULONG, unsignedOf } from './element-types'

/** Code that can stand as an operand without more brackets, and its type. */
export interface Term {
  readonly code: string
  readonly type: ElementType
}

/** The term for an operation's input of this index. */
export function input(index: number, type: ElementType): Term {
  return { code: `$${index}`, type }
}

/** As a typed array stores it: floats are truncated, integers wrap, and NaN and the infinities become 0. */
export function convert({ code, type: from }: Term, type: ElementType): Term {
  if (from === type) return { code, type }
  const wraps = from.kind === 'float' && type.kind !== 'float'
  return { code: wraps ? `(${type.name})wrap_${from.name}(${code})` : `(${type.name})${code}`, type }
}

export function call(name: string, terms: readonly Term[], type: ElementType): Term {
  return { code: `${name}(${terms.map((term) => convert(term, type).code).join(', ')})`, type }
}

/** `a operator b` in `type`, for + - * / and %. */
export function arithmetic(operator: string, a: Term, b: Term, type: ElementType): Term {
  const [left, right] = [convert(a, type), convert(b, type)]
  if (type.kind === 'float') {
    return operator === '%' ? call('fmod', [a, b], type) : { code: `(${left.code} ${operator} ${right.code})`, type }
  }
  if (operator === '/') return call(`divide_${type.name}`, [a, b], type)
  if (operator === '%') return call(`modulo_${type.name}`, [a, b], type)
  // Signed overflow is undefined in C, and narrow types would be promoted to a signed one.
  const wide = type.bytes === 8 ? ULONG : UINT
  return convert({ code: `(${convert(left, wide).code} ${operator} ${convert(right, wide).code})`, type: wide }, type)
}

export function negate(term: Term): Term {
  const { code, type } = term
  return type.kind === 'float' ? { code: `(-${code})`, type } : arithmetic('-', { code: '0u', type: UINT }, term, type)
}

export function absolute(term: Term): Term {
  const { code, type } = term
  return type.kind === 'float' ? call('fabs', [term], type) : { code: `(${type.name})abs(${code})`, type }
}

/** OpenCL's `min` and `max` are undefined for NaN and the infinities, so floats get `fmin` and `fmax`. */
export function extreme(name: 'min' | 'max', a: Term, b: Term, type: ElementType): Term {
  return call(type.kind === 'float' ? `f${name}` : name, [a, b], type)
}

export function clamp(term: Term, least: Term, most: Term, type: ElementType): Term {
  return call(`clamp_${type.name}`, [term, least, most], type)
}

export function sign(term: Term): Term {
  return call(`sign_${term.type.name}`, [term], term.type)
}

/** An unsigned integer of the same width that sorts as `TypedArray.prototype.sort` does: -0 before 0, NaN last. */
export function sortKey({ code, type }: Term): Term {
  return { code: `key_${type.name}(${code})`, type: unsignedOf(type) }
}

type Helper = (T: string, type: ElementType) => string

const HELPERS: Record<string, Helper> = {
  wrap: (T) => `ulong wrap_${T}(${T} x) {
    ${T} size = fabs(x);
    if (size >= 0x1p64f) size -= 0x1p64f * trunc(size * 0x1p-64f);
    const ulong whole = size < 0x1p64f ? (ulong)size : 0;
    return x < 0 ? 0 - whole : whole;
  }`,
  // The least integer over -1 traps on x86, as division by 0 does.
  divide: (T, { kind }) => `${T} divide_${T}(${T} a, ${T} b) {
    ${kind === 'signed' ? `if (b == -1) return (${T})(0 - (u${T})a);` : ''}
    return b == 0 ? 0 : a / b;
  }`,
  modulo: (T, { kind }) => `${T} modulo_${T}(${T} a, ${T} b) {
    return b == 0 ${kind === 'signed' ? '|| b == -1' : ''} ? 0 : a % b;
  }`,
  clamp: (T) => `${T} clamp_${T}(${T} x, ${T} least, ${T} most) {
    const ${T} raised = x < least ? least : x;
    return raised > most ? most : raised;
  }`,
  // A float keeps its NaN or -0. Rusticl's compiler crashes on that form for a narrow integer.
  sign: (T, { kind }) =>
    `${T} sign_${T}(${T} x) { return ${kind === 'float' ? 'x > 0 ? 1 : x < 0 ? -1 : x' : '(x > 0) - (x < 0)'}; }`,
  key: (T, type) => {
    const [U, last] = [unsignedOf(type).name, 8 * type.bytes - 1]
    const top = `((${U})1 << ${last})`
    const key = {
      unsigned: 'x',
      signed: `as_${U}(x) ^ ${top}`,
      float: `x != x ? ~(${U})0 : as_${U}(x) ^ ((0 - (as_${U}(x) >> ${last})) | ${top})`,
    }
    return `${U} key_${T}(${T} x) { return ${key[type.kind]}; }`
  },
}

/** The definitions of the functions above that `source` calls. */
export function helpersOf(source: string, types: readonly ElementType[]): string {
  return Object.entries(HELPERS)
    .flatMap(([name, helper]) =>
      types
        .filter((type) => source.includes(`${name}_${type.name}(`))
        .map((type) => `INLINE ${helper(type.name, type)}`),
    )
    .join('\n')
}
