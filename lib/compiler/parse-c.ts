// Parses a user's expression of OpenCL C into the IR. None of its text reaches a kernel, so it cannot break out of its
// place, and a mistake is reported at the call, the same on every driver.

import { text } from '../core/checks'
import { DOUBLE, ELEMENT_TYPES, type ElementType, FLOAT, holds, INT, LONG, UINT, ULONG } from './element-types'
import { CONSTANTS, commonType, FUNCTIONS, orderedType, REAL_CONSTANTS } from './functions'
import type { Expr } from './ir'
import * as ir from './ir'
import { arithmetic, bitwise, choose, compare, convert, negate, truth } from './operators'
import { convertExactly, withChosenWhole, withWhole } from './whole'

interface Token {
  text: string
  at: number
}

const MAX_LENGTH = 8192
/** These bound the recursion of the parser, and of all that walks the IR. */
const MAX_DEPTH = 100
const MAX_CHAIN = 200

const TOKEN = /0[xX]\w*|\.?\d(?:[eE][+-]|[\w.])*|[A-Za-z_]\w*|[=!]==|<<|>>>?|[<>=!]=|&&|\|\||\*\*|\+\+|--|\/[/*]|\S/gu
const INTEGER = /^(0[xX][\da-fA-F]+|0|[1-9]\d*)([uU]?)([lL]?)$/
const DECIMAL = /^((?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][+-]?\d+)?)([fF]?)$/
const LEVELS = ['||', '&&', '|', '^', '&', '== !=', '< > <= >=', '<< >>', '+ -', '* / %']
const PRECEDENCE = new Map(LEVELS.flatMap((level, index) => level.split(' ').map((operator) => [operator, index])))
const HINTS = new Map([
  ['===', 'write =='],
  ['!==', 'write !='],
  ['=', 'nothing can be assigned, and == compares'],
  ['**', 'write pow(a, b)'],
  ['>>>', 'write (uint)a >> b'],
  ['Math', 'write sin(x) for Math.sin(x)'],
  ['Infinity', 'write INFINITY'],
  ['NaN', 'write NAN'],
])

/** The narrowest type that C would give this whole number as a literal. */
export function integerType(value: number | bigint, candidates = [INT, LONG, ULONG]): ElementType | undefined {
  return candidates.find((type) => holds(type, value))
}

class Parser {
  private readonly tokens: Token[]
  private position = 0
  private depth = 0
  /** For each term, the longest chain of operations in it. */
  private readonly chains = new Map<Expr, number>()

  constructor(
    private readonly method: string,
    private readonly source: string,
    private readonly variables: ReadonlyMap<string, Expr>,
    private readonly real: ElementType,
  ) {
    this.tokens = Array.from(source.matchAll(TOKEN), (match) => ({ text: match[0], at: match.index }))
  }

  parse(): Expr {
    const term = this.conditional()
    if (this.peek().text) throw this.unexpected('an operator')
    return term
  }

  private peek(ahead = 0): Token {
    return this.tokens[this.position + ahead] ?? { text: '', at: this.source.length }
  }

  private accept(wanted: string): boolean {
    const isThere = this.peek().text === wanted
    if (isThere) this.position++
    return isThere
  }

  private expect(wanted: string): void {
    if (!this.accept(wanted)) throw this.unexpected(`'${wanted}'`)
  }

  private error(reason: string, token: Token): TypeError {
    const hint = HINTS.has(token.text) ? `; ${HINTS.get(token.text)}` : ''
    const marker = ' '.repeat(token.at) + '^'.repeat(token.text.length || 1)
    const line = this.source.replace(/\s/g, ' ')
    return new TypeError(`${this.method}: bad expression: ${reason}${hint}\n  ${line}\n  ${marker}`)
  }

  private unexpected(wanted: string): TypeError {
    const token = this.peek()
    return this.error(`expected ${wanted}, found ${token.text ? `'${token.text}'` : 'the end'}`, token)
  }

  private nested(parse: () => Expr): Expr {
    if (++this.depth > MAX_DEPTH) throw this.error('it is nested too deeply; split it', this.peek())
    const term = parse()
    this.depth--
    return term
  }

  private made(term: Expr, operands: readonly Expr[]): Expr {
    const chain = 1 + Math.max(...operands.map((operand) => this.chains.get(operand) ?? 0))
    if (chain > MAX_CHAIN) throw this.error('it is too long; split it', { text: '', at: 0 })
    if (!operands.includes(term)) this.chains.set(term, chain)
    return term
  }

  private conditional(): Expr {
    return this.nested(() => {
      const condition = this.binary(0)
      if (!this.accept('?')) return condition
      const yes = this.conditional()
      this.expect(':')
      const no = this.conditional()
      return this.made(withChosenWhole(condition, yes, no, choose(condition, yes, no, commonType([yes, no]))), [
        condition,
        yes,
        no,
      ])
    })
  }

  private binary(least: number): Expr {
    let left = this.unary()
    for (;;) {
      const token = this.peek()
      const level = PRECEDENCE.get(token.text) ?? -1
      if (level < least) return left
      this.position++
      const operands: [Expr, Expr] = [left, this.binary(level + 1)]
      left = this.made(withWhole(token.text, operands, this.combine(token, ...operands)), operands)
    }
  }

  private combine(token: Token, a: Expr, b: Expr): Expr {
    const operator = token.text
    if ('+-*/%'.includes(operator)) return arithmetic(operator, a, b, commonType([a, b]))
    if (operator === '&&' || operator === '||') return ir.infix(truth(a), operator, truth(b))
    if (/^([<>]=?|[=!]=)$/.test(operator)) return compare(operator, a, b, orderedType([a, b]))
    this.needIntegers(token, [a, b])
    return bitwise(operator, a, b, commonType(operator.length === 2 ? [a] : [a, b]))
  }

  private needIntegers(token: Token, terms: Expr[]): void {
    const { kind, name } = commonType(terms)
    if (kind === 'float') throw this.error(`'${token.text}' needs integers, got a ${name}`, token)
  }

  private unary(): Expr {
    const token = this.peek()
    const cast = token.text === '(' && this.peek(2).text === ')' ? this.peek(1).text : ''
    const target = this.variables.has(cast) ? undefined : ELEMENT_TYPES.find((type) => type.name === cast)
    if (!target && !['-', '+', '!', '~'].includes(token.text)) return this.primary()
    this.position += target ? 3 : 1
    const operand = this.nested(() => this.unary())
    return this.made(target ? convertExactly(operand, target) : this.prefixed(token, operand), [operand])
  }

  private prefixed(token: Token, operand: Expr): Expr {
    if (token.text === '!') return ir.prefix('!', truth(operand))
    const promoted = convert(operand, commonType([operand]))
    if (token.text !== '~') return token.text === '-' ? withWhole('negate', [operand], negate(promoted)) : promoted
    this.needIntegers(token, [operand])
    return ir.prefix('~', promoted)
  }

  private primary(): Expr {
    const token = this.peek()
    if (!/^(\.?\w|\($)/.test(token.text)) throw this.unexpected('a value')
    this.position++
    if (token.text === '(') {
      const inner = this.conditional()
      this.expect(')')
      return inner
    }
    if (/^[.\d]/.test(token.text)) return this.number(token)
    return this.accept('(') ? this.call(token) : this.name(token)
  }

  private number(token: Token): Expr {
    const [, digits, unsigned, long] = INTEGER.exec(token.text) ?? []
    if (digits) {
      const candidates = [INT, UINT, LONG, ULONG].filter(
        (type) =>
          (!long || type.bytes === 8) && (unsigned ? type.kind === 'unsigned' : type !== UINT || /^0x/i.test(digits)),
      )
      const type = integerType(BigInt(digits), candidates)
      if (!type) throw this.error(`${token.text} does not fit in 64 bits`, token)
      return ir.text(`${BigInt(digits)}${type.kind === 'unsigned' ? 'u' : ''}${type.bytes === 8 ? 'L' : ''}`, type)
    }
    const [, decimal, single] = DECIMAL.exec(token.text) ?? []
    if (!decimal) throw this.error(`'${token.text}' is not a number`, token)
    return this.float(token, Number(decimal), single ? FLOAT : this.real)
  }

  private float(token: Token, exact: number, type: ElementType): Expr {
    const value = type === FLOAT ? Math.fround(exact) : exact
    if (!Number.isFinite(value)) throw this.error(`${token.text} is too large for a ${type.name}`, token)
    return ir.number(value.toExponential() + (type === DOUBLE ? '' : 'f'), value, type)
  }

  private name(token: Token): Expr {
    const known = this.variables.get(token.text) ?? CONSTANTS.get(token.text)
    if (known) return known
    const constant = REAL_CONSTANTS.get(token.text.replace(/_F$/, ''))
    if (constant) return this.float(token, constant, token.text.endsWith('_F') ? FLOAT : this.real)
    throw this.error(`unknown name '${token.text}' (the variables are ${[...this.variables.keys()].join(', ')})`, token)
  }

  private call(token: Token): Expr {
    const builtIn = FUNCTIONS.get(token.text)
    if (!builtIn) throw this.error(`unknown function '${token.text}'`, token)
    const args = [this.conditional()]
    while (this.accept(',')) args.push(this.conditional())
    this.expect(')')
    const { arity } = builtIn
    const result =
      args.length === arity
        ? builtIn.apply(args as [Expr, Expr, Expr], this.real)
        : `${arity} argument${arity > 1 ? 's' : ''}, got ${args.length}`
    if (typeof result === 'string') throw this.error(`${token.text} needs ${result}`, token)
    return this.made(withWhole(token.text, args, result), args)
  }
}

/** `real` is the type of a literal such as `0.5`, and of `sqrt` of an integer. */
export function parse(method: string, source: unknown, variables: ReadonlyMap<string, Expr>, real: ElementType): Expr {
  const checked = text(`${method}: the expression`, source)
  if (checked.length > MAX_LENGTH) {
    throw new RangeError(`${method}: an expression has at most ${MAX_LENGTH} characters, got ${checked.length}`)
  }
  return new Parser(method, checked, variables, real).parse()
}
