// Seeded random functions with plain arrays that grow and shrink, and that have holes, `undefined` and `null`.
//
// Each array has a limit that follows from the arguments, as a kernel needs. So within a loop, no array is built by
// a method that could double its length in each turn.

import { PARAMETERS, Writer } from './generator.mjs'

/** A number that changes with an array's length, its holes and each of its elements. */
const DIGEST = `const digest = (items) =>
  items.reduce((all, it, at) => (Math.imul(all, 31) + (it === null ? 7 : (it ?? 11)) + 13 * at) | 0, items.length);`

const NAMES = ['first', 'second', 'third']

class ArrayWriter extends Writer {
  counters = []

  name = () => this.pick(NAMES)
  test = () => this.pick([`id >> ${this.below(5)} & 1`, `${this.name()}.length > ${this.below(6)}`, 'i < j'])
  small = () => this.pick([this.below(5), '(id & 7)', '(byte % 5)', 'n', ...this.counters])
  position = () => this.pick([this.small(), this.small(), `-${this.small()}`, '(j % 9)'])
  number = () => this.pick([this.small(), this.small(), 'i', '(total & 255)', `${this.name()}.length`])
  item = () =>
    this.below(6) > 0 ? this.number() : this.pick(['undefined', 'null', `(${this.test()} ? undefined : 5)`])
  some = (write) => Array.from({ length: this.below(3) }, write)

  fresh = () =>
    this.oneOf(
      () => '[]',
      () => `[${this.some(this.item)}]`,
      () => `[${this.item()}, , ${this.item()}]`,
      () => `new Array(${this.small()})${this.pick(['', `.fill(${this.item()})`])}`,
      () => `Array.from({ length: ${this.small()} }${this.pick(['', ', (_, at) => at * id'])})`,
      () => `[...Array(${this.small()})${this.pick(['', '.keys()'])}]`,
    )

  derived() {
    const from = this.name()
    const copies = [
      `${from}.slice(${this.some(this.position)})`,
      `${from}.map((it, at) => (it ?? 3) + at | 0)`,
      `${from}.filter((it, at) => it !== ${this.small()} && at !== 1)`,
      `${from}.toReversed()`,
      `[...${from}]`,
      `[${this.item()}, ...${from}]`,
      `${from}.splice(${this.position()}, ${this.small()})`,
    ]
    const joins = [
      `${from}.concat(${this.name()}, ${this.item()})`,
      `[${this.item()}, ...${from}, ...${this.name()}]`,
      `${from}.flat()`,
      `${from}.flatMap((it) => ((it ?? 0) > 2 ? [it, 1] : it))`,
    ]
    return this.pick(this.counters.length > 0 ? copies : [...copies, ...joins])
  }

  change() {
    const [own, other] = [this.name(), this.name()]
    return this.oneOf(
      () => `${own}.push(${this.item()});`,
      () => `total ^= ${own}.${this.pick(['push', 'unshift'])}(${this.some(this.item)});`,
      () => `total += ${own}.${this.pick(['pop', 'shift'])}() ?? 9;`,
      () => `${own}.splice(${[this.position(), this.small(), ...this.some(this.item)]});`,
      () => `${own}.length = Math.min(${own}.length, ${this.small()});`,
      () => `{ const at = ${this.small()}; if (at < ${own}.length) ${own}[at] = ${this.item()}; }`,
      () => `${own}.${this.pick(['reverse()', 'sort((a, b) => ((a ?? 0) & 3) - ((b ?? 0) & 3))'])};`,
      () => `${own}.${this.pick([`fill(${this.item()}`, `copyWithin(${this.position()}`])}, ${this.position()});`,
      () =>
        `${own} = ${this.oneOf(
          this.fresh,
          () => this.derived(),
          () => other,
        )};`,
      () =>
        `${own} = []; for (let at = 0; at < ${this.small()}; at++) ${own}[(at * id) & 3] = (${own}[at & 3] ?? 1) + at;`,
      () =>
        `${own} = []; { const key = Math.min(Math.floor(Math.sqrt(${this.small()} * 1.5)), 3); ${own}[key] = (${own}[key] ?? 1) + 1; }`,
      () => `[${own}, ${other}] = [${other}, ${own}];`,
      () =>
        `${own} = []; for (let at = ${this.below(2)}; at <= ${this.small()}; at += ${1 + this.below(2)}) ${own}[at] = ${this.item()};`,
      () => `total = (total * 3 + digest(${own}) + ${own}.indexOf(${this.item()})) | 0;`,
    )
  }

  statements = (depth) => Array.from({ length: 1 + this.below(3) }, () => this.statement(depth)).join('\n')

  loop(depth) {
    const counter = `turn${this.count++}`
    const head = this.pick([
      `let ${counter} = 0; ${counter} < ${this.small()}; ${counter}++`,
      `let ${counter} = 0; ${counter} < ${this.small()} && ${this.pick([this.test(), `(${this.name()}.at(0) ?? 1) > 0`])}; ${counter}++`,
      `let ${counter} = ${this.small()}; ${counter} > 0; ${counter}--`,
      `let ${counter} = 0; ${counter} + ${this.small()} < 4; ${counter}++`,
      `let ${counter} = ${this.small()}; ${counter} - ${this.below(3)} >= 0; ${counter}--`,
      `let ${counter} = id & 3; ${counter} <= (id & 3) + n; ${counter} += 2`,
    ])
    this.counters.push(counter)
    const body = this.statements(depth - 1)
    this.counters.pop()
    return `for (${head}) {\n${body}\n${this.below(4) > 0 ? '' : `if (${this.test()}) break;`}}`
  }

  statement(depth) {
    if (depth <= 0 || this.below(2)) return this.change()
    return this.below(2) ? this.loop(depth) : `if (${this.test()}) {\n${this.statements(depth - 1)}\n}`
  }
}

export function randomFunctionOfArrays(seed) {
  const writer = new ArrayWriter(seed, false)
  const declarations = [
    `let ${NAMES.map((name) => `${name} = []`)};`,
    ...NAMES.map((name) => `${name} = ${writer.fresh()};`),
  ]
  const result = NAMES.reduce((all, name) => `(Math.imul(${all}, 31) + digest(${name})) | 0`, 'total')
  const body = [DIGEST, 'let total = id;', ...declarations, writer.statements(2), `return ${result};`]
  return `(${Object.values(PARAMETERS).flat()}) => {\n${body.join('\n')}\n}`
}
