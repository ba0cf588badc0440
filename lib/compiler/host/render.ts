// Writes the IR as JavaScript, with C's results: a constant for each node, and two for a complex one.

import { computedAs, DOUBLE, type ElementType, HALF, INT, isInteger, UINT, ULONG } from '../element-types'
import { commonType } from '../functions'
import { cast, type Expr, infix, select, text } from '../ir'
import { integer, isNegative } from '../operators'
import { converted, fitted, isBig, literalOf } from './conversions'
import { writerOf } from './functions'

/** A value that has been computed: the name of each of its parts, and how many loops deep it changes. */
export interface Known {
  readonly parts: readonly string[]
  readonly depth: number
}

const COMPARISON = /^([<>]=?|[=!]=)$/
const WHOLE_LITERAL = /^(-?\d+)u?L?$/

const partOf = (type: ElementType): ElementType => type.part ?? type

/** The code that reads an element's parts. */
export function loadCode(type: ElementType, array: string, index: string): string[] {
  if (type.part) return [`${array}[2 * ${index}]`, `${array}[2 * ${index} + 1]`]
  return [type === HALF ? `decodeHalf(${array}[${index}])` : `${array}[${index}]`]
}

export function storeCode(type: ElementType, array: string, index: string, [re, im]: readonly string[]): string {
  if (type.part) return `${array}[2 * ${index}] = ${re}; ${array}[2 * ${index} + 1] = ${im};`
  return `${array}[${index}] = ${type === HALF ? `encodeHalf(${re})` : re};`
}

/** For a cast of a narrow integer to 64 bits: that integer. Bigints are slow, so most uses take it as it is. */
function narrowSourceOf({ op, type, args: [source] }: Expr): Expr | undefined {
  return op === 'cast' && isBig(type) && source && isInteger(source.type) && !isBig(source.type) ? source : undefined
}

/** The same value without bigints, if the node uses them only on the way. */
function withoutBigints(node: Expr): Expr {
  const [a, b] = node.args as [Expr, Expr]
  if (node.op === 'cast' && isInteger(node.type) && !isBig(node.type)) {
    // JavaScript wraps a float into 32 bits by itself.
    const source = a.op === 'call' && a.detail.startsWith('wrap_') ? a.args[0] : narrowSourceOf(a)
    return source ? { ...node, args: [source] } : node
  }
  if (node.op !== 'infix' || !COMPARISON.test(node.detail)) return node
  const left = narrowSourceOf(a)
  const right = isBig(b.type) ? narrowSourceOf(b) : b
  if (!left || !right || !isInteger(right.type)) return node
  const isNeverNegative = right.type.kind === 'unsigned' || (right.op === 'text' && /^\d+$/.test(right.detail))
  const isUnsigned = commonType(node.args) === ULONG
  if (isUnsigned && !isNeverNegative) return node
  const plain = infix(cast(left, DOUBLE), node.detail, cast(right, DOUBLE), node.type)
  if (!isUnsigned || left.type.kind === 'unsigned') return plain
  // A negative number that is made unsigned is beyond every narrow one.
  return select(isNegative(left), integer(Number(/^(>|!=)/.test(node.detail)), node.type), plain)
}

function arithmetic(operator: string, a: string, b: string, type: ElementType): string {
  const isShift = operator === '<<' || operator === '>>'
  const count = isShift && isBig(type) ? `(${b} & 63n)` : b
  if (operator === '*' && isInteger(type) && !isBig(type)) return fitted(`Math.imul(${a}, ${b})`, type)
  return fitted(`(${a} ${operator === '>>' && type === UINT ? '>>>' : operator} ${count})`, type)
}

export class Renderer {
  /** The functions of the user's that the code calls, by the names that it has for them. */
  readonly bindings: Record<string, unknown> = {}
  /** For each depth of loops, the statements that have not been taken yet. Each stands as far out as it can. */
  private readonly statements: string[][] = []
  private readonly variables = new Map<string, Known>()
  private readonly byNode = new Map<Expr, Known>()
  private readonly byCode = new Map<string, string>()

  /** A node for a value that the code around the expressions has. Its `parts` are names. */
  variable(type: ElementType, parts: readonly string[], depth: number): Expr {
    const node = text(`variable ${this.variables.size}`, type)
    this.variables.set(node.detail, { parts, depth })
    return node
  }

  /** A node for the value of some code, which is computed once at its depth. */
  define(type: ElementType, codes: readonly string[], depth: number): Expr {
    return this.variable(type, this.named(codes, depth).parts, depth)
  }

  /** Gives the statements at a depth that have been added since they were last taken. */
  take(depth: number): string {
    return this.statements[depth]?.splice(0).join('\n') ?? ''
  }

  /** Adds the statements that compute a node. */
  render(given: Expr): Known {
    let known = this.byNode.get(given) ?? (given.op === 'text' ? this.variables.get(given.detail) : undefined)
    if (known) return known
    const node = withoutBigints(given)
    const args = node.args.map((arg) => this.render(arg))
    const depth = Math.max(0, ...args.map((arg) => arg.depth))
    known = this.named(this.codesOf(node, args), depth)
    this.byNode.set(given, known)
    return known
  }

  private named(codes: readonly string[], depth: number): Known {
    const parts = codes.map((code) => {
      if (/^[\w.]+$/.test(code) && depth === 0) return code
      if (!this.byCode.has(code)) {
        this.byCode.set(code, `v${this.byCode.size}`)
        this.statements[depth] ??= []
        this.statements[depth].push(`const ${this.byCode.get(code)} = ${code};`)
      }
      return this.byCode.get(code) as string
    })
    return { parts, depth }
  }

  /** An operation on a complex number works on each part, and takes a real operand for both. */
  private codesOf(node: Expr, args: readonly Known[]): string[] {
    if (node.op === 'pair')
      return args.map(({ parts: [part] }, at) =>
        converted(part as string, (node.args[at] as Expr).type, partOf(node.type)),
      )
    if (node.op === 'part') return [args[0]?.parts[Number(node.detail)] as string]
    const real = {
      ...node,
      type: partOf(node.type),
      args: node.args.map((arg) => ({ ...arg, type: partOf(arg.type) })),
    }
    return (node.type.part ? [0, 1] : [0]).map((part) =>
      this.codeOf(
        real,
        args.map(({ parts }) => (parts[part] ?? parts[0]) as string),
      ),
    )
  }

  private codeOf(node: Expr, codes: readonly string[]): string {
    const { op, type, detail, args } = node
    const as = (index: number, wanted: ElementType): string =>
      converted(codes[index] as string, (args[index] as Expr).type, wanted)
    switch (op) {
      case 'text':
        return this.literal(node)
      case 'cast':
        return as(0, type)
      case 'select':
        return `(${codes[0]} ? ${as(1, type)} : ${as(2, type)})`
      case 'prefix':
        if (detail === '!') return converted(`(${codes[0]} ? 0 : 1)`, INT, type)
        return isInteger(type) ? fitted(`(${detail}${as(0, type)})`, type) : `(${detail}${as(0, type)})`
      case 'infix': {
        if (detail === '&&' || detail === '||')
          return converted(`(${codes[0]} ${detail} ${codes[1]} ? 1 : 0)`, INT, type)
        const common = commonType(detail === '<<' || detail === '>>' ? args.slice(0, 1) : args)
        if (!COMPARISON.test(detail))
          return converted(arithmetic(detail, as(0, common), as(1, common), common), common, type)
        // Unlike a conditional, this gives 1 or 0 without a branch.
        return converted(`((${as(0, common)} ${detail.replace(/^[=!]=/, '$&=')} ${as(1, common)}) | 0)`, INT, type)
      }
      case 'element':
        return loadCode(type, codes[0] as string, codes[1] as string)[0] as string
      case 'call':
        return this.call(node, codes)
      default:
        throw new Error(`the node '${op}' has no form in JavaScript`)
    }
  }

  private literal({ type, detail, value }: Expr): string {
    const digits = WHOLE_LITERAL.exec(detail)?.[1]
    if (value === undefined && digits === undefined) throw new Error(`'${detail}' has no form in JavaScript`)
    const exact = value ?? BigInt(digits as string)
    if (isInteger(type)) return literalOf(isBig(type) ? BigInt(exact) : Number(exact))
    return literalOf(computedAs(type) === DOUBLE ? Number(exact) : Math.fround(Number(exact)))
  }

  private call({ detail, type, args, implementation }: Expr, codes: readonly string[]): string {
    if (implementation) {
      this.bindings[detail] = implementation
      return `${detail}(${codes.join(', ')})`
    }
    const write = writerOf(detail)
    if (!write) throw new Error(`the function ${detail} has no form in JavaScript`)
    return write(codes as [string, string, string], type, (args[0] as Expr).type)
  }
}
