// Writes the IR as OpenCL C: a constant for each node, and one for all nodes that compute the same.

import { type ElementType, HALF, storageOfFour } from './element-types'
import { type Expr, fold } from './ir'

const fromStorage = (type: ElementType, code: string): string => (type === HALF ? `expand_ushort(${code})` : code)
const toStorage = (type: ElementType, code: string): string =>
  type === HALF ? `pack_float(halve_float(${code}))` : code

export function loadCode(type: ElementType, array: string, index: string): string {
  return fromStorage(type, `${array}[${index}]`)
}

export function storeCode(type: ElementType, array: string, index: string, value: string): string {
  return `${array}[${index}] = ${toStorage(type, value)}`
}

/** Stores `values[0]` to `values[3]` from `first` on, which is a multiple of 4. */
export function store4Code(type: ElementType, array: string, first: string, values: string): string {
  const lanes = [0, 1, 2, 3].map((lane) => toStorage(type, `(${values})[${lane}]`))
  return `*(global ${storageOfFour(type)} *)(${array} + (${first})) = (${storageOfFour(type)})(${lanes.join(', ')})`
}

function load4Code(type: ElementType, array: string, first: string, count: string | undefined): string {
  const whole = `*(global const ${storageOfFour(type)} *)(${array} + ${first})`
  if (count === undefined) return whole
  const lanes = [0, 1, 2, 3].map((lane) => `${array}[${first}${lane > 0 ? ` + min(${lane}, ${count} - 1)` : ''}]`)
  return `${count} == 4 && (${first} & 3) == 0 ? ${whole} : (${storageOfFour(type)})(${lanes.join(', ')})`
}

function codeOf({ op, type, detail }: Expr, args: string[]): string {
  const [a = '', b, c] = args
  switch (op) {
    case 'text':
      return detail
    case 'cast':
      return `(${type.name})${a}`
    case 'prefix':
      return `${detail}${a}`
    case 'infix':
      return `${a} ${detail} ${b}`
    case 'select':
      return `${a} ? ${b} : ${c}`
    case 'call':
      return `${detail}(${args.join(', ')})`
    case 'load':
      return loadCode(type, detail, a)
    case 'element':
      return loadCode(type, a, b as string)
    case 'load4':
      return load4Code(type, detail, a, b)
    case 'lane':
      return type.part ? `${a}.s${2 * Number(detail)}${2 * Number(detail) + 1}` : fromStorage(type, `${a}.s${detail}`)
    case 'pair':
      return `(${type.name})(${a}, ${b})`
    case 'part':
      return `${a}.s${detail}`
    case 'input':
      throw new Error(`input ${detail} of an expression has no operand`)
  }
}

/** The statements that compute `roots`, and the name of each root after them. */
export function render(roots: readonly Expr[]): { statements: string; names: string[] } {
  const [byCode, known, lines] = [new Map<string, string>(), new Map<Expr, string>(), [] as string[]]
  const nameOf = (node: Expr, args: string[]): string => {
    const [code, type] = [codeOf(node, args), node.op === 'load4' ? storageOfFour(node.type) : node.type.name]
    if (node.op === 'text') return /^[\w.]+$/.test(code) ? code : `(${code})`
    const key = `${type} ${code}`
    if (!byCode.has(key)) {
      byCode.set(key, `v${lines.length}`)
      lines.push(`const ${type} v${lines.length} = ${code};`)
    }
    return byCode.get(key) as string
  }
  const names = roots.map((root) => fold(root, nameOf, known))
  return { statements: lines.join('\n'), names }
}

/** One expression, in which the branches of a `select`, `&&` and `||` are evaluated only when they are needed. */
export function renderInline(root: Expr): string {
  return fold<string>(root, (node, args) => {
    const isBare = (arg: Expr, code: string): boolean =>
      node.op === 'call' ||
      node.op === 'load' ||
      !(arg.op === 'infix' || arg.op === 'select' || (node.op === 'prefix' && /^\W/.test(code)))
    return codeOf(
      node,
      args.map((code, index) => (isBare(node.args[index] as Expr, code) ? code : `(${code})`)),
    )
  })
}

/** The body of a function that gives `root`. */
export function renderBody(root: Expr): string {
  const { statements, names } = render([root])
  return `${statements}\nreturn ${names[0]};`
}
