// Seeded random functions with arrays of rows or of objects, which are added, moved, shared and changed at run time.

import { PARAMETERS, Writer } from './generator.mjs'

const [TABLES, ITEMS] = [
  ['first', 'second'],
  ['one', 'other'],
]

const SUM = '(all, it, at) => (Math.imul(all, 31) + (it ?? 11) + 13 * at) | 0'

/** For each kind of item: how to make one, to change one, and to get a number that follows from all that it has. */
const KINDS = {
  plain: {
    makers: (w) => [
      '[]',
      `[${w.number()}]`,
      `[${w.number()}, ${w.number()}]`,
      `new Array(${w.small()})${w.pick(['', `.fill(${w.number()})`])}`,
      `Array.from({ length: ${w.small()} }, (_, at) => at * id)`,
      `${w.item()}.${w.pick(['slice()', 'slice(1)', 'map((it) => (it ?? 0) + 1 | 0)', 'filter((it) => it !== 2)'])}`,
      `[...${w.item()}]`,
    ],
    changes: (w, item) => [
      `${item}.${w.pick(['push', 'unshift'])}(${w.number()});`,
      `total += ${item}.${w.pick(['pop', 'shift'])}() ?? 9;`,
      `{ const own = ${item}, at = ${w.small()}; if (at < own.length) own[at] = ${w.number()}; }`,
      `{ const own = ${item}; own[own.length] = ${w.number()}; }`,
      `${item}.${w.pick(['reverse()', `fill(${w.number()})`, `splice(${w.small()}, 1)`])};`,
      `{ const own = []; ${w.table()}.push(own); for (let at = 1; at < ${w.small()}; at++) own[at] = ${w.number()}; }`,
    ],
    digest: `item.reduce(${SUM}, item.length)`,
  },
  typed: {
    makers: (w) => [
      `new Int16Array(${w.small()})`,
      `Int16Array.of(${w.number()}, ${w.number()})`,
      `Int16Array.from(${w.item()}, (it, at) => it + at)`,
      `${w.item()}.${w.pick(['slice()', 'toReversed()', 'map((it) => it + 1)', 'filter((it) => it !== 2)'])}`,
    ],
    changes: (w, item) => [
      `{ const own = ${item}, at = ${w.small()}; if (at < own.length) own[at] += ${w.number()}; }`,
      `${item}.${w.pick(['reverse()', 'sort()', `fill(${w.number()})`, `subarray(1, 3).fill(${w.number()})`])};`,
      `{ const own = ${item}; own.set(${w.item()}.subarray(0, own.length)); }`,
    ],
    digest: `item.reduce(${SUM}, item.length)`,
  },
  objects: {
    makers: (w) => [
      `{ size: ${w.number()}, link: null, parts: [] }`,
      `{ link: ${w.item()}, size: ${w.number()} / 2, parts: [${w.number()}] }`,
      `{ size: 1, link: null, parts: ${w.item()}.parts, isOdd: ${w.test()} }`,
    ],
    changes: (w, item) => [
      `${item}.size ${w.pick(['=', '+=', '^='])} ${w.number()};`,
      `${item}.link = ${w.pick(['null', w.item(), `${w.item()}.link`])};`,
      `${item}.isOdd = ${w.test()};`,
      `${item}.parts.push(${w.number()});`,
      `${w.pick(ITEMS)} = ${item}.link ?? ${w.item()};`,
    ],
    digest: `item.parts.reduce(${SUM}, 4 * item.size + (item.link?.size ?? 5) + ('isOdd' in item ? 1 + item.isOdd : 0) | 0)`,
  },
  instances: {
    prelude: `class Cell {
      #turns = 0;
      constructor(size) { this.size = size; if (size > 2) this.extra = size; }
      turn(by) { this.#turns++; this.size = this.size * 3 + by | 0; return this; }
      get all() { return this.size + 7 * this.#turns + (this.extra ?? 1) | 0; }
      set all(size) { this.size = size & 63; }
    }`,
    makers: (w) => [`new Cell(${w.number()})`, `new Cell(${w.item()}.all).turn(1)`],
    changes: (w, item) => [`${item}.turn(${w.number()});`, `${item}.all += ${w.item()}.size;`],
    digest: 'item.all',
  },
}

class TableWriter extends Writer {
  counters = []
  kind = this.pick(Object.values(KINDS))
  /** Whether the variables for items have their first values. */
  hasItems = false

  table = () => this.pick(TABLES)
  small = () => this.pick([this.below(5), '(id & 3)', '(byte % 5)', 'n', ...this.counters])
  number = () => this.pick([this.small(), this.small(), 'i', '(total & 255)', `${this.table()}.length`])
  test = () => this.pick([`(id >> ${this.below(5)} & 1) > 0`, `${this.table()}.length > ${this.below(4)}`, 'i < j'])
  item = () => (this.below(2) ? this.pick(ITEMS) : `(${this.table()}.at(${this.small()} - 1) ?? ${this.pick(ITEMS)})`)
  made = () => `(${this.hasItems ? this.pick(this.kind.makers(this)) : this.kind.makers(this)[0]})`
  any = () => (this.below(3) ? this.made() : this.item())

  freshTable = () =>
    this.oneOf(
      () => '[]',
      () => `[${this.any()}, ${this.any()}]`,
      () => `new Array(${this.small()})${this.pick(['', '.fill(null)', `.fill(${this.any()})`])}`,
      () => `Array.from({ length: ${this.small()} }, () => ${this.any()})`,
      () => `${this.table()}.map((it) => it ?? ${this.made()})`,
      () => `${this.table()}.${this.pick(['slice(1)', 'toReversed()', `filter((it) => it !== ${this.pick(ITEMS)})`])}`,
    )

  change() {
    const [table, other] = [this.table(), this.table()]
    return this.oneOf(
      () => this.pick(this.kind.changes(this, this.item())),
      () => this.pick(this.kind.changes(this, this.item())),
      () => `${table}.${this.pick(['push', 'push', 'unshift'])}(${this.any()});`,
      () => `{ const at = ${this.small()}; if (at < ${table}.length) ${table}[at] = ${this.any()}; }`,
      () => `${this.pick(ITEMS)} = ${this.pick([this.any(), `${table}.pop() ?? one`, `${table}.shift() ?? other`])};`,
      () => `${table} = ${this.pick([this.freshTable(), this.freshTable(), other])};`,
      () => `${table} = []; for (let at = 0; at < ${this.small()}; at++) ${table}[at] = ${this.made()};`,
      () => `${table}.${this.pick(['reverse()', 'sort((a, b) => (digest(a) & 3) - (digest(b) & 3))'])};`,
      () => `total = total * 3 + digest(${this.item()}) + ${table}.indexOf(${this.item()}) + (one === other) | 0;`,
    )
  }

  statements = (depth) => Array.from({ length: 1 + this.below(3) }, () => this.statement(depth)).join('\n')

  statement(depth) {
    if (depth <= 0 || this.below(2)) return this.change()
    if (this.below(2)) return `if (${this.test()}) {\n${this.statements(depth - 1)}\n}`
    const [counter, limit] = [`turn${this.count++}`, this.small()]
    this.counters.push(counter)
    const body = this.statements(depth - 1)
    this.counters.pop()
    return `for (let ${counter} = 0; ${counter} < ${limit}; ${counter}++) {\n${body}\n}`
  }
}

export function randomFunctionOfTables(seed) {
  const writer = new TableWriter(seed, false)
  const body = [
    writer.kind.prelude ?? '',
    `const digest = (item) => (item ? ${writer.kind.digest} : 3);`,
    `let total = id, ${TABLES.map((name) => `${name} = []`)};`,
    `let ${ITEMS.map((name) => `${name} = ${writer.made()}`)};`,
  ]
  writer.hasItems = true
  body.push(...TABLES.map((name) => `${name} = ${writer.freshTable()};`), writer.statements(2), writer.statements(1))
  for (const name of TABLES) body.push(`for (const item of ${name}) total = Math.imul(total, 31) + digest(item) | 0;`)
  body.push('return total + digest(one) - digest(other);')
  return `(${Object.values(PARAMETERS).flat()}) => {\n${body.join('\n')}\n}`
}
