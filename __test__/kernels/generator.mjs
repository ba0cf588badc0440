// Seeded random functions over the numbers and statements of kernels, as text. object-generator.mjs adds the rest.

import { Random } from 'fast-check'
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus'

const WHOLES = [0, '-0', 1, 2, 3, 7, 16, 31, 32, 33, 100, 255, 65536, -1, -2, -7, 16777217, 16777619, 1103515245]
const EDGES = [
  2 ** 24,
  2 ** 31 - 1,
  2 ** 31,
  -(2 ** 31),
  2 ** 32 - 1,
  2 ** 32,
  2 ** 53 - 1,
  2 ** 53,
  -(2 ** 53),
  2 ** 63,
  1e30,
]
const FRACTIONS = [0.5, -1.5, 0.1, 2.5, 1e-7, 1234.5678, 5e-324, 1e-45, 1e300]
const BIGINTS = [0n, 1n, 3n, -1n, -7n, 63n, 64n, 2n ** 32n, 2n ** 63n - 1n, 0x9e3779b97f4a7c15n]
const ARRAYS = ['Int8', 'Uint8', 'Uint8Clamped', 'Int16', 'Uint16', 'Int32', 'Uint32']
/** Names that mean something in OpenCL C, or cannot be written there. */
const NAMES = ['v', 'w', 'kernel', 'float4', 'größe', 'min', 'M_PI', '$', '_', 'global', 'half', 'first_failure', 'π']

/** The parameters of every function, by kind. An `int` is whole, NaN or infinite; `any` may be either kind of number. */
export const PARAMETERS = { real: ['a', 'b', 'f', 'g', 'x'], int: ['i', 'j', 'u', 'byte', 'id', 'n'], big: ['p', 'q'] }

const literal = (value) => (typeof value === 'bigint' ? `(${value}n)` : `(${value})`)

export class Writer {
  count = 0
  /** The labels of the loops around the statement that is being written. */
  loops = []

  /** Without `hasFractions`, only operations that are exact in single precision are used. */
  constructor(seed, hasFractions) {
    this.random = new Random(xoroshiro128plus(seed))
    this.hasFractions = hasFractions
    this.scope = Object.entries(PARAMETERS).flatMap(([kind, names]) => names.map((name) => ({ name, kind })))
    if (!hasFractions) this.scope = this.scope.filter(({ kind }) => kind !== 'real')
  }

  below = (count) => this.random.nextInt(0, count - 1)
  pick = (items) => items[this.below(items.length)]
  oneOf = (...writers) => this.pick(writers)()
  fresh = () => `${this.pick(NAMES)}${this.count++ || ''}`
  named = (test) => this.pick(this.scope.filter(test).slice(-this.pick([3, 99])))
  variable = (kind) => this.named((it) => it.kind === kind)?.name
  number = (depth) => this[this.hasFractions ? this.pick(['int', 'int', 'real', 'any']) : 'int'](depth)

  /** An operand that is often a product or a sum, whose low bits the compiler may compute alone. */
  operand(depth) {
    const ring = () => `(${this.number(depth - 1)} ${this.pick(['*', '+', '-', '%'])} ${this.number(depth - 1)})`
    return depth > 0 && this.below(3) === 0 ? ring() : this.number(depth)
  }

  /** In single precision, a quotient is exact only where it is rounded at once. */
  quotient = (depth) => `${this.int(depth)} / ${this.int(depth)}`

  int(depth) {
    if (depth <= 0 || this.below(6) === 0) {
      const constant = () => literal(this.pick(this.below(4) ? WHOLES : [...EDGES, Number.NaN, Infinity, -Infinity]))
      return this.below(3) ? this.variable('int') : constant()
    }
    const [int, operand] = [() => this.int(depth - 1), () => this.operand(depth - 1)]
    const rounding = () => `Math.${this.pick(['floor', 'ceil', 'trunc'])}`
    return this.oneOf(
      () => `(${int()} ${this.pick(['+', '-'])} ${int()})`,
      () => `(${int()} ${this.pick(['*', '%'])} ${int()})`,
      () => `(${operand()} ${this.pick(['&', '|', '^'])} ${operand()})`,
      () => `(${operand()} ${this.pick(['<<', '>>', '>>>'])} ${operand()})`,
      () =>
        this.oneOf(
          () => `(~${operand()})`,
          () => `(-${int()})`,
          () => `(${this.quotient(depth - 1)} | 0)`,
        ),
      () => `(${rounding()}(${this.quotient(depth - 1)}))`,
      () => `(${this.below(4) ? rounding() : 'Math.round'}(${this.hasFractions ? this.number(depth - 1) : 'f'}))`,
      () => `Math.${this.pick(['min', 'max', 'imul'])}(${int()}, ${int()})`,
      () => `Math.${this.pick(['abs', 'sign', 'clz32'])}(${int()})`,
      () => `(${this.bool(depth - 1)} ? ${int()} : ${int()})`,
      () =>
        this.oneOf(
          () => `(${int()} ${this.pick(['&&', '||', '??'])} ${int()})`,
          () => `(+${this.bool(depth - 1)})`,
        ),
      () =>
        this.oneOf(
          () => `((${int()} % 20 | 0) ** (${int()} & 7))`,
          () => `Number(${this.big(depth - 1)})`,
        ),
      () => this.element('int', depth) ?? `[${int()}, ${literal(this.pick(WHOLES))}, 5][(${int()} >>> 0) % 3]`,
      () => this.effect('int', depth) ?? this.called(depth) ?? int(),
    )
  }

  real(depth) {
    if (depth <= 0 || this.below(6) === 0) return this.variable('real')
    const real = () => this.real(depth - 1)
    const pair = () => {
      const both = [real(), this.below(3) ? this.number(depth - 1) : this.pick([...FRACTIONS.map(literal), '(-0)'])]
      return this.below(2) ? both : both.reverse()
    }
    return this.oneOf(
      () => `(${pair().join(this.pick([' + ', ' - ', ' * ']))})`,
      () => `(${pair().join(this.pick([' / ', ' * ', ' % ']))})`,
      () => `Math.${this.pick(['min', 'max'])}(${pair()})`,
      // One operation that is rounded to a float at once may be done in floats.
      () => `Math.fround(${[this.float(), this.float()].join(this.pick([' + ', ' - ', ' * ', ' / ']))})`,
      () =>
        this.oneOf(
          () => `(-${real()})`,
          () => `Math.${this.pick(['abs', 'sqrt', 'fround', 'sign'])}(${real()})`,
        ),
      () =>
        this.oneOf(
          () => `(${this.bool(depth - 1)} ? ${real()} : ${real()})`,
          () => `(${real()} || ${real()})`,
        ),
      () => this.element('real', depth) ?? this.effect('real', depth) ?? real(),
    )
  }

  /** Something that a float may hold exactly. */
  float() {
    return this.pick([
      'f',
      'g',
      'f',
      'g',
      'x',
      'n',
      'byte',
      'id',
      'Math.abs(f)',
      'Math.sqrt(g)',
      '(0.5)',
      '(0.1)',
      this.real(0),
    ])
  }

  any(depth) {
    const number = () => this.number(depth - 1)
    if (depth <= 0) return this.variable('any') ?? literal(this.pick(FRACTIONS))
    return this.oneOf(
      () => `(${number()} ${this.pick(['+', '-', '*', '/', '%'])} ${number()})`,
      () => `(${this.bool(depth - 1)} ? ${number()} : ${number()})`,
      () => this.effect('any', depth) ?? this.any(0),
    )
  }

  bool(depth) {
    const [number, bool] = [() => this.operand(depth - 1), () => this.bool(depth - 1)]
    const operator = () => this.pick(['<', '<=', '>', '>=', '===', '!==', '==', '!='])
    if (depth <= 0) return `(${this.number(0)} ${operator()} ${this.number(0)})`
    return this.oneOf(
      () => `(${number()} ${operator()} ${number()})`,
      () => `(${this.variable('int')} ${operator()} ${this.int(0)})`,
      () =>
        `(${this.variable('int')} ${this.pick(['+', '-', '%', '*'])} ${this.variable('int')} ${operator()} ${this.int(0)})`,
      () => (this.hasFractions ? `(${this.float()} ${operator()} ${literal(this.pick(FRACTIONS))})` : bool()),
      () => `(${bool()} ${this.pick(['&&', '||', '===', '!=='])} ${bool()})`,
      () =>
        this.oneOf(
          () => `(!${number()})`,
          () => `(!${bool()})`,
          () => this.variable('bool') ?? 'true',
        ),
      () =>
        this.oneOf(
          () => `Number.${this.pick(['isNaN', 'isFinite', 'isInteger', 'isSafeInteger'])}(${number()})`,
          () => `(${this.big(depth - 1)} ${operator()} ${this.big(depth - 1)})`,
        ),
    )
  }

  /** A bigint of up to about 130 bits. */
  wide(depth) {
    const big = () => this.big(depth - 1)
    return this.oneOf(
      () => `(${big()} ${this.pick(['+', '-', '*', '*', '&', '|', '^'])} ${big()})`,
      () =>
        `(${big()} * ${big()} ${this.pick(['+', '-', '^', '&'])} ${this.variable('wide') ? `${this.variable('wide')} % 9n` : big()})`,
      () => `(${big()} << BigInt(byte & 63))`,
      () => this.variable('wide') ?? `(${big()} ** BigInt(byte & 2))`,
    )
  }

  /** A bigint within 64 bits. What happens when one leaves those is in numbers.test.mjs, since it ends the whole kernel. */
  big(depth) {
    if (depth <= 0)
      return this.oneOf(
        () => this.variable('big'),
        () => literal(this.pick(BIGINTS)),
        () => `BigInt(${this.int(0)} | 0)`,
      )
    const big = () => this.big(depth - 1)
    const cut = (text) => `BigInt.${this.pick(['asIntN', 'asUintN'])}(${this.pick([64, 64, 32, 5])}, ${text})`
    return this.oneOf(
      () => cut(this.wide(depth)),
      () => `(${this.wide(depth)} % (BigInt.asIntN(64, ${big()}) || 7n))`,
      () => `(${this.wide(depth)} & ${this.pick(['0xffffffffffffffffn', '255n', 'q'])})`,
      () => `(${this.bool(0)} ? ${big()} : ${big()})`,
      () => cut(`${big()} ${this.pick(['/', '%'])} (${cut(big())} || 3n)`),
      () =>
        cut(
          `${big()} ${this.pick(['<<', '>>'])} ${this.oneOf(
            () => literal(this.pick([1n, 32n, 63n, 70n])),
            () => 'BigInt(j % 70)',
          )}`,
        ),
      () =>
        this.oneOf(
          () => cut(`-${big()}`),
          () => cut(`~${big()}`),
          () => cut(`${big()} ** BigInt(byte & 7)`),
        ),
      () => `((BigInt(${this.int(depth - 1)} | 0) * 5n - 9n) ${this.pick(['/', '%', '>>'])} 4n)`,
    )
  }

  index(depth) {
    return this.oneOf(
      () => `${this.operand(depth - 1)} & 3`,
      () => `(${this.int(depth - 1)} >>> 0) % 4`,
      () => this.below(4),
    )
  }

  element(kind, depth) {
    const array = this.named((it) => it.holds === kind)
    return array && `${array.name}[${this.index(depth)}]`
  }

  /** An assignment, which may stand in the middle of an expression. */
  effect(kind, depth) {
    const name = this.named((it) => it.kind === kind && it.isMutable)?.name
    const value = () => this[kind](depth - 1)
    if (!name) return undefined
    if (kind === 'bool') return `(${name} ${this.pick(['=', '&&=', '||='])} ${value()})`
    return this.oneOf(
      () => `(${name} = ${kind === 'any' ? this.number(depth - 1) : value()})`,
      () =>
        `(${name} ${this.pick(kind === 'real' ? ['+=', '*=', '/='] : ['+=', '-=', '^=', '>>>=', '<<=', '||='])} ${value()})`,
      () => `(${this.pick([`${name}++`, `${name}--`, `++${name}`, `--${name}`])})`,
    )
  }

  called(depth) {
    const helper = this.named((it) => it.kind === 'function')
    return helper && `${helper.name}(${this.int(depth - 1)}, ${this.int(0)})`
  }

  within(variables, write) {
    const outer = this.scope
    this.scope = [...outer, ...variables]
    const text = write()
    this.scope = outer
    return text
  }

  block(depth, variables = [], last = () => '') {
    return this.within(
      variables,
      () => `{\n${Array.from({ length: 1 + this.below(2) }, () => this.statement(depth - 1)).join('\n')}\n${last()}}`,
    )
  }

  declaration() {
    const [name, add] = [this.fresh(), (...variables) => this.scope.push(...variables)]
    const kind = this.pick(this.hasFractions ? ['int', 'int', 'real', 'any', 'bool'] : ['int', 'int', 'int', 'bool'])
    const declared = (text, ...variables) => add(...variables) && text
    const plain = () => {
      const keyword = this.pick(['let', 'let', 'var', 'const'])
      return declared(`${keyword} ${name} = ${this[kind](2)};`, { name, kind, isMutable: keyword !== 'const' })
    }
    const fields = (isMutable, ...names) => names.map((own) => ({ name: own, kind: 'int', isMutable }))
    const helper = () => {
      const [loops, parameters] = [this.loops, [this.fresh(), this.fresh()]]
      this.loops = []
      const body = this.block(2, fields(true, ...parameters), () => `return ${this.int(1)};`)
      this.loops = loops
      return declared(`const ${name} = ${this.below(2) ? `(${parameters}) =>` : `function (${parameters})`} ${body};`, {
        name,
        kind: 'function',
      })
    }
    return this.oneOf(
      plain,
      plain,
      plain,
      () => declared(`const ${name} = ${this.wide(1)};`, { name, kind: 'wide' }),
      () =>
        this.oneOf(
          () => declared(`const ${name} = new ${this.pick(ARRAYS)}Array(4);`, { name, holds: 'int', isTyped: true }),
          () =>
            this.hasFractions
              ? declared(`const ${name} = new Float${this.pick([32, 64])}Array(4);`, {
                  name,
                  holds: 'real',
                  isTyped: true,
                })
              : plain(),
          () => declared(`const ${name} = [${[1, 0, 0, 0].map((depth) => this.int(depth))}];`, { name, holds: 'int' }),
        ),
      () =>
        this.oneOf(
          () =>
            declared(
              `const ${name} = { x: ${this.int(1)}, y: ${this.int(0)} };`,
              ...fields(true, `${name}.x`, `${name}.y`),
            ),
          () =>
            declared(
              `let ${name} = [${this.int(1)}, ${this.int(0)}];`,
              { name, kind: 'pair' },
              ...fields(false, `${name}[0]`, `${name}[1]`),
            ),
          () =>
            declared(
              `let { x: ${name}, y: [, ${name}y], z: ${name}z = 4 } = { x: ${this.int(1)}, y: [0, ${this.int(0)}] };`,
              ...fields(true, name, `${name}y`, `${name}z`),
            ),
          helper,
        ),
    )
  }

  assignment() {
    const [array, pair] = [this.named((it) => it.holds), this.variable('pair')]
    const [first, second] = [0, 1].map(() => this.named((it) => it.kind === 'int' && it.isMutable)?.name)
    const store = () => {
      const [value, index] = [array.isTyped ? this.operand(2) : this.int(2), this.variable('int')]
      // A float array keeps a -0, so what it is given has to have the right one.
      const stored = array.holds === 'real' ? this.number(2) : value
      if (this.below(3) === 0) return `if (${index} >= 0 && ${index} < 4) ${array.name}[${index}] = ${stored};`
      return `${array.name}[${this.index(2)}] ${this.pick(['=', '+='])} ${stored};`
    }
    const plain = () => `${this.effect(this.named((it) => it.isMutable).kind, 3)};`
    return this.oneOf(
      plain,
      () => `total ${this.pick(['+=', '-='])} ${this.pick(['i', 'u', 'j * 1048576'])};`,
      array ? store : plain,
      pair ? () => `${pair} = ${this.bool(0)} ? [${pair}[1], ${this.int(1)}] : ${pair};` : array ? store : plain,
      first === second ? plain : () => `[${first}, ${second}] = [${second}, ${this.int(1)}];`,
    )
  }

  loop(depth) {
    const [label, counter] = [`loop${this.count++}`, this.fresh()]
    const body = (kind = 'int') => {
      this.loops.push(label)
      const text = this.block(depth, [{ name: counter, kind }])
      this.loops.pop()
      return text
    }
    const limit = () =>
      this.oneOf(
        () => 1 + this.below(5),
        () => `(${this.variable('int')} & 3)`,
        () => `Math.min(n, 5)`,
      )
    return this.oneOf(
      () =>
        `${label}: for (let ${counter} = 0; ${counter} < ${this.oneOf(
          () => 4,
          () => '(byte & 7)',
          () => 'n',
        )}; ${counter}++) ${body()}`,
      () =>
        `${label}: for (let ${counter} = ${limit()} * 3; ${counter} > 0; ${this.pick([`${counter} >>= 1`, `${counter} -= 2`])}) ${body()}`,
      () => `{ let ${counter} = ${limit()}; ${label}: while (${counter}-- > 0 && ${this.bool(1)}) ${body()} }`,
      () => `{ let ${counter} = 0; ${label}: do ${body()} while (++${counter} < 3 && ${this.bool(0)}); }`,
      () => `${label}: for (let ${counter} = 1; ${counter} * ${counter} <= (byte & 31); ${counter}++) ${body()}`,
      () => `${label}: for (const ${counter} of [${this.int(1)}, ${this.int(0)}, 3]) ${body()}`,
    )
  }

  statement(depth) {
    const jump = () => {
      const word = this.loops.length > 0 && this.pick(['break', 'continue', undefined])
      return `if (${this.bool(1)}) ${word ? `${word} ${this.below(2) ? this.pick(this.loops) : ''}` : `return ${this.int(1)}`};`
    }
    if (depth <= 0)
      return this.oneOf(
        () => this.assignment(),
        () => this.assignment(),
        () => this.declaration(),
        jump,
      )
    const cases = () =>
      ['case 0', 'default', 'case 2'].map((head) => `${head}: ${this.block(1)} ${this.pick(['break;', ''])}`)
    return this.oneOf(
      () => this.declaration(),
      () => this.declaration(),
      () => this.statement(0),
      () =>
        `if (${this.below(4) ? this.bool(1) : this.number(1)}) ${this.block(depth)}${this.below(2) ? ` else ${this.block(depth)}` : ''}`,
      () => this.loop(depth),
      () =>
        this.oneOf(
          () => `switch (${this.int(1)} % 3) {\n${cases().join('\n')}\n}`,
          () => this.statement(0),
        ),
    )
  }

  /** The result depends on the latest variables, so that most of what was computed shows. */
  result() {
    const numbers = this.scope.filter(({ kind }) => ['int', 'any', 'real'].includes(kind)).slice(-2)
    const latest = numbers.map(({ name }) => name).join(' - ')
    return this.oneOf(
      () => this.number(3),
      () => latest,
      () => `total + ${this.number(1)}`,
    )
  }
}

export function randomFunction(seed, hasFractions) {
  const writer = new Writer(seed, hasFractions)
  const first = `let total = ${writer.int(1)};`
  writer.scope.push({ name: 'total', kind: 'int', isMutable: true })
  const statements = Array.from({ length: writer.below(4) }, () => writer.statement(2))
  return `(${Object.values(PARAMETERS).flat()}) => {\n${[first, ...statements].join('\n')}\nreturn ${writer.result()};\n}`
}
