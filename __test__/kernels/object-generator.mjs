// Seeded random functions with classes, objects that may be null, arrays and functions as values, and `Math.random`.
//
// Each name keeps its kind, so that no function throws. What varies is which object a name refers to, and who shares it.

import { PARAMETERS, Writer } from './generator.mjs'

const CLASSES = `class Point {
  static made = 0
  #secret = 7
  y = 1
  constructor(x) { this.x = x | 0; Point.made++ }
  get sum() { return (this.x + this.y + this.#hidden()) | 0 }
  set sum(value) { this.#secret = value | 0 }
  #hidden() { return this.#secret }
  add(other) { this.x = (this.x + other.x) | 0; this.y ^= other.sum; return this }
  plus(other) { return new this.constructor(this.x + other.y) }
  static at(x) { return new this(x) }
}
class Ball extends Point {
  radius = this.x & 7
  get sum() { return (super.sum + this.radius) | 0 }
  set sum(value) { this.radius = value & 255 }
  add(other) { this.radius++; return super.add(other) }
}
const adder = (step) => (value) => (value + step) | 0;
const counter = (first) => { const seen = [first | 0]; return (value) => (seen[0] = (seen[0] + value) | 0) };
const twice = (fn, value) => fn(fn(value));`

/** What each kind shows of itself in the function's result. */
const SHOWN = {
  point: (name) => `${name}.x + ${name}.sum`,
  nullable: (name) => `(${name}?.sum ?? -1)`,
  holder: (name) => `${name}.first.sum + (${name}.second ? ${name}.second.x : 3)`,
  points: (name) => `${name}.reduce((all, it) => (all * 3 + it.sum) | 0, 0)`,
  typed: (name) => `${name}.reduce((all, it) => (all * 3 + it) | 0, 0)`,
  list: (name) => `${name}.reduce((all, it) => (all * 3 + it) | 0)`,
  maybe: (name) => `(${name} ?? 5)`,
  callback: (name) => `${name}(1)`,
}

class ObjectWriter extends Writer {
  small = () => `(${super.int(this.below(2))} | 0)`
  test = () =>
    this.oneOf(
      () => `(id >> ${this.below(4)} & 1)`,
      () => this.bool(0),
    )
  slot = (count) =>
    this.oneOf(
      () => this.below(count),
      () => `(${this.small()} >>> 0) % ${count}`,
    )
  /** A variable of a kind, or else a new value. */
  some = (kind) => this.variable(kind) ?? this[kind](0)
  either = (kind, depth) => `(${this.test()} ? ${this[kind](depth - 1)} : ${this[kind](depth - 1)})`

  /** One of `fresh` at the end of an expression, and otherwise any of these, a variable or a choice. */
  value(kind, depth, fresh, derived) {
    if (depth <= 0) return (this.below(2) && this.variable(kind)) || this.oneOf(...fresh)
    return this.oneOf(
      ...fresh,
      ...derived,
      () => this.some(kind),
      () => this.some(kind),
      () => this.either(kind, depth),
    )
  }

  point(depth) {
    const point = () => this.point(depth - 1)
    const fresh = [
      () => `new Point(${this.small()})`,
      () => `${this.pick(['new Point', 'new Ball', 'Ball.at'])}(${this.small()})`,
    ]
    return this.value('point', depth, fresh, [
      () => `${point()}.${this.pick(['add', 'plus'])}(${point()})`,
      () => `(${this.nullable(depth - 1)} ${this.pick(['??', '||'])} ${point()})`,
      () => `${this.some('holder')}.first`,
      () => `${this.some('points')}[${this.slot(3)}]`,
    ])
  }

  nullable(depth) {
    return this.value(
      'nullable',
      depth,
      [() => `(${this.test()} ? null : ${this.point(0)})`, () => 'null'],
      [
        () => this.point(depth - 1),
        () => `${this.some('holder')}.second`,
        () => `${this.some('points')}.find((it) => it.x > ${this.small()})`,
      ],
    )
  }

  holder(depth) {
    const fresh = () => `({ first: ${this.point(0)}, second: ${this.nullable(0)} })`
    return this.value(
      'holder',
      depth,
      [fresh],
      [() => `({ ...${this.some('holder')}, first: ${this.point(depth - 1)} })`],
    )
  }

  points(depth) {
    const points = () => this.some('points')
    return this.value(
      'points',
      depth,
      [() => `[${this.point(0)}, ${this.point(0)}, ${this.point(0)}]`],
      [
        () => `${points()}.map((it) => it.plus(it))`,
        () => `${points()}.${this.pick(['slice()', 'reverse()', 'sort((a, b) => a.x - b.x)'])}`,
      ],
    )
  }

  /** An Int32Array of at least four elements. */
  typed(depth) {
    const typed = () => this.typed(depth - 1)
    const fresh = [
      () => `new Int32Array(${this.pick(['4', '6', '4 + n', '4 + (byte & 3)'])})`,
      () => `Int32Array.of(${[0, 0, 0, 0, 0].map(this.small)})`,
    ]
    return this.value('typed', depth, fresh, [
      () =>
        `${typed()}.${this.pick(['subarray(-4)', 'subarray(0, 4)', 'slice(-4)', 'reverse()', 'sort()', 'sort((a, b) => (b & 3) - (a & 3))'])}`,
      () => `${typed()}.fill(${this.small()}, ${this.small()} % 6, ${this.small()} % 7)`,
      () => `${typed()}.map((it, at) => ${this.callback(0)}(it) + at)`,
      () => `Int32Array.from(${this.list(0)})`,
    ])
  }

  /** A plain array of four whole numbers. */
  list(depth) {
    const list = () => this.list(depth - 1)
    return this.value(
      'list',
      depth,
      [() => `[${[0, 0, 0, 0].map(this.small)}]`],
      [
        () =>
          `${list()}.${this.pick(['slice()', 'reverse()', 'sort((a, b) => a - b)', `fill(${this.small()}, 1, 3)`])}`,
        () => `${list()}.map(${this.callback(0)})`,
        () => `[...${list()}.slice(1), ${this.small()}]`,
        () => `Array.from({ length: 4 }, (unused, at) => ${this.some('typed')}[at])`,
      ],
    )
  }

  maybe(depth) {
    return this.value(
      'maybe',
      depth,
      [() => 'undefined', this.small],
      [
        () => `${this.nullable(depth - 1)}?.x`,
        () => `${this.array()}.${this.pick(['find', 'findLast'])}((it) => it > ${this.small()})`,
        () => `${this.array()}.at(${this.small()} % 7)`,
      ],
    )
  }

  callback(depth) {
    const fresh = [
      () => `${this.pick(['adder', 'counter'])}(${this.small()})`,
      () => `((value) => value ^ ${this.variable('int')})`,
    ]
    return this.value('callback', depth, fresh, [])
  }

  array = () => this[this.pick(['typed', 'list'])](this.below(2))

  int(depth) {
    if (depth <= 0 || this.below(3) > 0) return super.int(Math.min(depth, 1))
    const kind = this.pick(['point', 'point', 'typed', 'list'])
    const search = () =>
      this.pick([`indexOf(${this.small()})`, `includes(${this.small()}, 1)`, `lastIndexOf(${this.small()})`])
    const test = () => `${this.pick(['some', 'every', 'findIndex'])}((it, at) => it + at > ${this.small()})`
    return this.oneOf(
      () => `${this.point(1)}.${this.pick(['x', 'y', 'sum'])}`,
      () => `(${this.maybe(1)} ?? ${this.small()})`,
      () => `(+(${this.some(kind)} === ${this.some(kind)}))`,
      () => `(+(${this.nullable(0)} ${this.pick(['instanceof Ball', '=== null', '!= null'])}))`,
      () => `${this.array()}[${this.slot(4)}]`,
      () => `(+${this.array()}.${this.oneOf(search, test)})`,
      () => `Math.${this.pick(['max', 'min'])}(...${this.array()})`,
      () => `${this.array()}.filter((it) => it & 1).length`,
      () => `twice(${this.callback(1)}, ${this.small()})`,
      () => this.pick(['Math.floor(Math.random() * 1024)', 'Point.made']),
    )
  }

  declareObject() {
    const [name, kind] = [this.fresh(), this.pick(['point', 'point', 'nullable', 'typed', ...Object.keys(SHOWN)])]
    // A function that one turn of a loop makes cannot be kept for the next.
    const isMutable = kind !== 'callback' && this.below(4) > 0
    const text = `${isMutable ? 'let' : 'const'} ${name} = ${this[kind](1)};`
    this.scope.push({ name, kind, isVariable: isMutable })
    return text
  }

  change() {
    const variable = this.named((it) => it.isVariable)
    const other = variable && this.named((it) => it.isVariable && it.kind === variable.kind)
    const assign = () => (variable ? `${variable.name} = ${this[variable.kind](1)};` : this.declareObject())
    return this.oneOf(
      assign,
      assign,
      assign,
      () => (variable ? `[${variable.name}, ${other.name}] = [${other.name}, ${variable.name}];` : assign()),
      () => `${this.some('point')}.${this.pick(['x', 'y', 'sum'])} ${this.pick(['=', '^='])} ${this.small()};`,
      () => `${this.some('nullable')}?.add(${this.point(0)});`,
      () =>
        `${this.some('holder')}.${this.oneOf(
          () => `first = ${this.point(1)}`,
          () => `second = ${this.nullable(1)}`,
        )};`,
      () => `${this.some('points')}[${this.slot(3)}] = ${this.point(0)};`,
      () => `${this.some(this.pick(['typed', 'list']))}[${this.slot(4)}] = ${this.small()};`,
      () =>
        `${this.some('typed')}.set(${this.some('typed')}.subarray(${this.pick(['0, 3', '1, 3', '-2'])}), ${this.below(2)});`,
      () => `${this.array()}.forEach((it, at) => { total ^= it + at; });`,
      () => `total = (total * 31 + ${this.int(1)}) | 0;`,
    )
  }

  statement(depth) {
    if (depth > 0 && this.below(2))
      return this.oneOf(
        () => this.loop(depth),
        () => `if (${this.test()}) ${this.block(depth)}`,
        () => super.statement(depth),
      )
    return this.oneOf(
      () => this.change(),
      () => this.change(),
      () => this.change(),
      () => this.declareObject(),
      () => super.statement(0),
    )
  }

  result() {
    const shown = this.scope.filter(({ kind }) => kind in SHOWN).map(({ name, kind }) => SHOWN[kind](name))
    return shown.reduce((all, text) => `(Math.imul(${all}, 31) + (${text} | 0)) | 0`, 'total')
  }
}

export function randomFunctionOfObjects(seed) {
  const writer = new ObjectWriter(seed, false)
  writer.scope.push({ name: 'total', kind: 'int', isMutable: true })
  const declarations = Array.from({ length: 2 + writer.below(2) }, () => writer.declareObject())
  const statements = Array.from({ length: 1 + writer.below(3) }, () => writer.statement(2))
  const body = [CLASSES, 'let total = id;', ...declarations, ...statements, `return ${writer.result()};`]
  return `(${Object.values(PARAMETERS).flat()}) => {\n${body.join('\n')}\n}`
}
