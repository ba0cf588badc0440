// Transforms of a few elements in registers. `dft8(v)` replaces `v[0]` to `v[7]`, of the complex type `T`, by theirs.

import { root, smallFactors } from '../../../fourier'

/** Writes a number as a literal of the parts' type. */
type Literal = (value: number) => string

const upTo = (count: number): number[] => Array.from({ length: count }, (_, index) => index)

/** Elements `j` and `length - j` have the same cosines and opposite sines, so their sums and differences halve the work. */
function primeBody(length: number, literal: Literal): string {
  if (length === 2) return 'const T sum = v[0] + v[1]; v[1] = v[0] - v[1]; v[0] = sum;'
  const pairs = upTo((length + 1) / 2).slice(1)
  const weighted = (name: string, k: number, part: number, start: string): string =>
    pairs.reduce(
      (sum, j) => `MULTIPLY_ADD(${name}${j}, (T)(${literal(root(j * k, length)[part] as number)}), ${sum})`,
      start,
    )
  const outputs = pairs.map(
    (k) => `{
      const T even = ${weighted('sum', k, 0, 'first')}, odd = timesI(${weighted('difference', k, 1, '(T)(0)')});
      v[${k}] = even + odd; v[${length - k}] = even - odd;
    }`,
  )
  return `
    const T first = v[0];
    ${pairs.map((j) => `const T sum${j} = v[${j}] + v[${length - j}], difference${j} = v[${j}] - v[${length - j}];`).join('\n')}
    v[0] = first + (${pairs.map((j) => `sum${j}`).join(' + ')});
    ${outputs.join('\n')}`
}

/** Cooley and Tukey's step, on the elements as `rows` rows of `columns`: transform the columns, twiddle, then the rows. */
function compositeBody(rows: number, columns: number, literal: Literal): string {
  const length = rows * columns
  const twiddled = (code: string, turns: number): string => {
    if (turns === 0) return code
    return 4 * turns === length ? `-timesI(${code})` : `multiply(${code}, (T)(${root(turns, length).map(literal)}))`
  }
  const first = upTo(columns).map(
    (x) => `T column${x}[] = {${upTo(rows).map((y) => `v[${y * columns + x}]`)}}; dft${rows}(column${x});`,
  )
  const second = upTo(rows).map(
    (y) => `T row${y}[] = {${upTo(columns).map((x) => twiddled(`column${x}[${y}]`, x * y))}}; dft${columns}(row${y});
      ${upTo(columns)
        .map((x) => `v[${y + x * rows}] = row${y}[${x}];`)
        .join(' ')}`,
  )
  return [...first, ...second].join('\n')
}

/** The functions for these lengths, and those that they call. `suffix` ends a literal. */
export function butterflySource(lengths: readonly number[], suffix: string): string {
  const literal: Literal = (value) => value.toExponential() + suffix
  const functions = new Map<number, string>()
  const add = (length: number): void => {
    if (functions.has(length)) return
    const rows = length % 4 === 0 && length > 4 ? 4 : (smallFactors(length)?.[0] as number)
    if (rows < length) [rows, length / rows].forEach(add)
    const body = rows < length ? compositeBody(rows, length / rows, literal) : primeBody(length, literal)
    functions.set(length, `INLINE void dft${length}(T *v) {\n${body}\n}`)
  }
  lengths.forEach(add)
  return `
    INLINE T timesI(T a) { return (T)(-a.y, a.x); }
    INLINE T multiply(T a, T b) { return MULTIPLY_ADD(a, b.xx, timesI(a) * b.yy); }
    ${[...functions.values()].join('\n')}`
}
