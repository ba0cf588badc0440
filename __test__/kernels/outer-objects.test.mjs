// A kernel works on copies of the objects from outside. What such a copy cannot do as its original does is refused.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { agrees, kernelOf } from './support.mjs'

/** A kernel that stores `expression`, with its `uses` and its argument `given`. `setup` declares `own`, in sloppy mode. */
function programOf(setup, expression) {
  const kernel = `(t, out, given) => { out[t.x] = ${expression} }`
  const [fn, uses, given] = new Function(`var given; ${setup}; return [${kernel}, () => [own], given]`)()
  return { fn, uses, given }
}

test('a function whose prototype was assigned has its accessors, and knows its instances', async () => {
  function Base() {}
  function Circle(radius) {
    this.radius = radius
  }
  const members = {
    __proto__: Base.prototype,
    get width() {
      return 2 * this.radius
    },
    set width(width) {
      this.radius = width / 2
    },
  }
  Circle.prototype = members
  const fn = (t, out, given) => {
    const made = new Circle(t.x)
    made.width += 3
    const tests = [given instanceof Circle, made instanceof Base, Circle.prototype === members]
    out.set([made.radius, made.width, given.width, ...tests], 6 * t.x)
  }
  await agrees(fn, 2, [new Float64Array(12), new Circle(4)], { uses: () => [Base, Circle, members] })
})

test('arguments is no array, but lends itself to the methods of one', async () => {
  const setup = `function own() {
    const tests = [Array.isArray(arguments), arguments instanceof Array, arguments.map === undefined]
    const lengths = [[0].concat(arguments).length, [arguments].flat().length, [].slice.call(arguments, 1)[0]]
    return [...tests, ...lengths].reduce((all, digit) => 10 * all + digit, 1)
  }`
  const { fn, uses } = programOf(setup, 'own(7, t.x)')
  await agrees(fn, 2, [new Float64Array(2), 0], { uses })
})

test("a helper with scratch may read the getters that bundlers give a module's exports", async () => {
  const getters = ['() => K', '() => (/* binding */ K)', 'function () {\n  return K;\n}', '() => [K][0]']
  for (const [at, getter] of getters.entries()) {
    const setup = `const K = 3, kept = { k: 0 }, other = ${at === 3 ? '{ __esModule: true }' : '{}'}
      Object.defineProperty(other, 'k', { enumerable: true, get: ${getter} })
      const own = (v) => { kept.k = v; return kept.k + other.k }`
    const { fn, uses } = programOf(setup, 'own(t.x)')
    await agrees(fn, 2, [new Float64Array(2), 0], { uses })
  }
})

const WITH_WEIGHT = '(weight) => Object.assign([1, 2], { weight })'
const WITH_ID = "(id) => Object.defineProperty({ size: id }, 'id', { value: id })"
const WITH_AT = 'class Own extends Array { at() { return 9 } }'
const BORROWED = `class A { m() { return 1 } } class B extends A { m() { return super.m() } } class Z { m() { return 5 } }`
const ITERABLE = 'class own { length = 2; *[Symbol.iterator]() { yield 5 } }'
const scratch = (object) => `const kept = ${object}; const own = (v) => { kept.k = v; return kept.k }`
/** A helper that changes its scratch object, and then reads `other`, which stands for that object in some way. */
const besideScratch = (other, read = 'other.k') =>
  `const kept = { k: 0 }, other = ${other}; const own = (v) => { kept.k = v; return kept.k + ${read} }`
const FOLLOWING = '{ get k() { return kept.k } }'

for (const [what, setup, expression, reason] of [
  ['a getter that reads scratch', besideScratch(FOLLOWING), 'own(t.x)', /getter k of other .* may depend on kept/],
  ['such a getter of a chosen object', besideScratch(FOLLOWING, '(v ? other : { k: 1 }).k'), 'own(t.x)', /getter k/],
  ['a proxy of scratch', besideScratch('new Proxy(kept, {})'), 'own(t.x)', /may depend on kept/],
  ['scratch that is a prototype', besideScratch('Object.create(kept)'), 'own(t.x)', /cannot be changed/],
  ['scratch that is a proxy', scratch('new Proxy({ k: 0 }, {})'), 'own(t.x)', /cannot be changed/],
  ["a chosen array's property", `const own = [3, 4].map(${WITH_WEIGHT})`, 'own[t.x].weight ?? 0', /not its weight/],
  [
    "a chosen argument's property",
    `let own; given = [3, 4].map(${WITH_WEIGHT})`,
    'given[t.x].weight ?? 0',
    /not its weight/,
  ],
  [
    "a chosen object's hidden field",
    `const own = [3, 4].map(${WITH_ID})`,
    '(t.x ? own[0] : own[1]).id ?? 0',
    /not its id/,
  ],
  [
    "a chosen array's own method",
    `${WITH_AT}; const own = Own.of(1, 2)`,
    '[[1, 2], own][t.x].at(0)',
    /methods of its own/,
  ],
  [
    "what only a proxy's trap gives",
    'let own; given = new Proxy({}, { get: (_, key) => key === "k" ? 3 : undefined })',
    'given.k ?? 0',
    /not its k/,
  ],
  [
    'a name that not all objects inherit',
    'const own = Object.create(null)',
    "'toString' in own",
    /only some objects inherit/,
  ],
  ["an instance's iterator", ITERABLE, 'Array.from(new own()).length', /an array cannot be made from an object/],
  [
    "an argument's iterator",
    `${ITERABLE}; given = new own()`,
    'new Int32Array(given).length',
    /an array cannot be made from an object/,
  ],
  [
    'super in a borrowed method',
    `${BORROWED} class own extends Z {} own.prototype.m = B.prototype.m`,
    'new own().m()',
    /super is unknown/,
  ],
  ['super in a method of a literal', `${BORROWED} const own = B.prototype.m`, '({ own }).own()', /super is unknown/],
  [
    'a field that a prototype locks',
    'function own(k) { this.k = k } own.prototype = Object.freeze({ k: 3 })',
    'new own(t.x).k',
    /k is read-only/,
  ],
  ['a scratch object with a setter', scratch('{ set k(v) {} }'), 'own(t.x)', /cannot be changed/],
  ['a built-in as a prototype', 'function own() {} own.prototype = Math', 'new own().PI ?? 0', /cannot be a prototype/],
  ['from on another class', 'let own', 'Float32Array.from.call(Int8Array, [0.5])[0]', /is not available/],
  [
    "an heir of an array's prototype",
    'function own() {} own.prototype = Object.create(Array.prototype)',
    'new own() instanceof Array',
    /which a kernel cannot follow/,
  ],
  ['a sealed scratch object', scratch('Object.seal({})'), 'own(t.x)', /cannot be changed/],
  [
    'a read-only scratch field',
    scratch("Object.defineProperty({}, 'k', { value: 1, enumerable: true })"),
    'own(t.x)',
    /cannot be changed/,
  ],
  [
    "a variable that a function's own name hides",
    'const e = () => 9; const keep = () => e; const own = (function e(k) { return k ? () => e(0) + k : 1 })(1)',
    'own()',
    /e is defined outside the function/,
  ],
  [
    "an earlier turn's arguments",
    'function all() { return arguments } function own(n) { let last = all(0); for (let k = 0; k < n; k++) last = all(k + last[0]); return last[0] }',
    'own(t.x)',
    /cannot be followed/,
  ],
]) {
  test(`it refuses ${what}`, async () => {
    const { fn, uses, given } = programOf(setup, expression)
    await assert.rejects(async () => kernelOf(fn, { uses }).run(2, new Float64Array(2), given), reason)
  })
}
