// Most methods only make nodes, and which ones depends on nothing but their operands' types and shapes and their other
// arguments. A loop makes the same calls in every turn. So the nodes of a call are remembered, and
// are then made again without any checks or arithmetic on shapes.

import { ELEMENT_TYPES } from '../../compiler/element-types'
import { kindOf } from '../graph/kinds'
import { type Appearance, type Input, Value } from '../graph/value'
import { layoutOf } from '../layout'
import { NumberMap } from '../number-map'
import { mapped } from '../shape'
import type { View } from '../view'

/** A remembered node. Among its inputs, a number is a position among the operands and earlier nodes, and a string is a table's key. */
interface Blueprint
  extends Pick<Value, 'op' | 'params' | 'type' | 'shape' | 'kind' | 'extent' | 'rowAxes' | 'appearance'> {
  readonly inputs: readonly (number | string | Input)[]
}

/** A node in the tree of all calls. The path to it is a call's tokens. */
interface Branch {
  /** Most branches have only one that follows, which is then found without a map. */
  firstToken: unknown
  first: Branch | undefined
  others: Map<unknown, Branch> | undefined
  /** The nodes that the call makes, of which the last is its result. */
  blueprints: readonly Blueprint[] | undefined
  /** How often the method itself has done the call. */
  count: number
}

const MAX_APPEARANCES = 8192
const MAX_BRANCHES = 16_384
/** A call with a longer list or a deeper structure among its arguments is not remembered. */
const MAX_TOKENS = 64

const AGAIN = Symbol('an earlier operand')
const LATER = Symbol('the arguments after the first')
const LIST = Symbol('list')
const RECORD = Symbol('record')
/** A `Map` takes -0 for 0. */
const NEGATIVE_ZERO = Symbol('-0')
const TYPES = new Set<unknown>(ELEMENT_TYPES.map(({ array }) => array))

const appearances = new NumberMap<Appearance>(MAX_APPEARANCES)
let appearanceCount = 0

const newBranch = (): Branch => ({
  firstToken: undefined,
  first: undefined,
  others: undefined,
  blueprints: undefined,
  count: 0,
})
let trunk = newBranch()
let branchCount = 0

/** One object for all values that look alike to a method. A method may inspect a view's direct source, and the layout. */
function appearanceOf(value: Value): Appearance {
  if (value.appearance) return value.appearance
  const { op, type, shape, inputs } = value
  let isStrided = op === 'view'
  for (let index = 0; op === 'formula' && index < inputs.length; index++) {
    const input = inputs[index]
    isStrided ||= input instanceof Value && (input.appearance ?? appearanceOf(input)).isStrided
  }
  let items = [kindOf(type), shape.length].concat(shape)
  if (op === 'view') {
    const view = value.params as View
    items = items.concat(view.strides, view.offset, appearanceOf(inputs[0] as Value).id)
  } else if (isStrided) items = items.concat(layoutOf(value).strides)
  const key = { items, count: items.length }
  value.appearance = appearances.get(key) ?? appearances.add(key, { id: ++appearanceCount, isStrided })
  return value.appearance
}

/** One call of a method, whose nodes must follow from the method's name and from how its arguments look. */
export class Call {
  /** The arrays among the arguments, and the sources of those that are views. */
  private readonly operands: Value[] = []
  private branch = trunk
  private tokenCount = 0
  private readonly hasNumbers: boolean
  private readonly isDescribed: boolean

  constructor(method: string, self: Value, first: unknown, second: unknown, third: unknown) {
    this.follow(self.backend.profile)
    this.follow(method)
    this.hasNumbers = typeof first === 'number' || typeof second === 'number'
    this.isDescribed =
      this.addValue(self) &&
      (first === undefined || this.add(first)) &&
      ((second === undefined && third === undefined) || this.addLater(second, third))
  }

  /** The call's result, if its nodes are remembered. */
  replay(): Value | undefined {
    const { blueprints } = this.branch
    return blueprints && this.isDescribed ? build(blueprints, this.operands) : undefined
  }

  /** A call with a number among its arguments is remembered only the second time, since a scalar often changes. */
  remember(result: Value): void {
    const isDue = this.isDescribed && ++this.branch.count === (this.hasNumbers ? 2 : 1)
    if (isDue) this.branch.blueprints = blueprintsOf(result, this.operands)
  }

  private follow(token: unknown): void {
    const { branch } = this
    this.tokenCount++
    this.branch = (token === branch.firstToken ? branch.first : branch.others?.get(token)) ?? grow(branch, token)
  }

  private addLater(second: unknown, third: unknown): boolean {
    this.follow(LATER)
    return this.add(second) && this.add(third)
  }

  /** Gives false for an argument that tokens cannot describe. */
  private add(given: unknown): boolean {
    if (given instanceof Value) return this.addValue(given)
    if (typeof given === 'object' && given !== null) return this.addContents(given)
    if (typeof given === 'function' && !TYPES.has(given)) return false
    this.follow(given === 0 && Object.is(given, -0) ? NEGATIVE_ZERO : given)
    return true
  }

  private addValue(value: Value): boolean {
    this.follow(value.appearance ?? appearanceOf(value))
    this.addOperand(value)
    if (value.op !== 'view') return true
    this.addOperand(value.inputs[0] as Value)
    return value.failure === undefined
  }

  /** A value that comes twice has one position, so `x.mul(x)` and `x.mul(y)` must be different calls. */
  private addOperand(value: Value): void {
    const position = this.operands.indexOf(value)
    if (position < 0) this.operands.push(value)
    else for (const token of [AGAIN, position, this.operands.length]) this.follow(token)
  }

  private addContents(object: object): boolean {
    const isList = Array.isArray(object)
    if (!isList && Object.getPrototypeOf(object) !== Object.prototype) return false
    const items: unknown[] = isList ? object : Object.getOwnPropertyNames(object)
    this.follow(isList ? LIST : RECORD)
    this.follow(items.length)
    for (let index = 0; index < items.length; index++) {
      const item = items[index]
      if (!isList) this.follow(item)
      if (this.tokenCount > MAX_TOKENS || !this.add(isList ? item : Reflect.get(object, item as string))) return false
    }
    return true
  }
}

/** A tree that has grown too large is dropped. The calls that are still in use are soon remembered again. */
function grow(branch: Branch, token: unknown): Branch {
  if (++branchCount > MAX_BRANCHES) {
    trunk = newBranch()
    branchCount = 0
  }
  const twig = newBranch()
  if (branch.first) branch.others = (branch.others ?? new Map()).set(token, twig)
  else {
    branch.firstToken = token
    branch.first = twig
  }
  return twig
}

/**
 * Gives nothing if the call has done more than make nodes, or if its result does not read every operand. The failure of
 * an unread operand is copied into the result, which a replay would not do.
 */
function blueprintsOf(result: Value, operands: readonly Value[]): Blueprint[] | undefined {
  const values = [...operands]
  const read = new Set<Input>()
  const blueprints: Blueprint[] = []
  let isReplayable = !operands.includes(result)
  const tableKeyOf = (value: Value): string | undefined => (value.isLazy ? undefined : value.backend.keyOfTable(value))
  const positionOf = (value: Value): number => {
    read.add(value)
    if (value.op === 'view') read.add(value.inputs[0] as Value)
    if (values.includes(value)) return values.indexOf(value)
    isReplayable &&= value.isLazy && !value.failure && value.holders === 0
    if (!isReplayable) return 0
    const { op, params, type, shape, kind, extent, rowAxes } = value
    const inputs = mapped(value.inputs, (input) =>
      input instanceof Value ? (tableKeyOf(input) ?? positionOf(input)) : input,
    )
    blueprints.push({ op, params, inputs, type, shape, kind, extent, rowAxes, appearance: appearanceOf(value) })
    return values.push(value) - 1
  }
  positionOf(result)
  const isRead = (it: Value): boolean => read.has(it) || (it.op === 'view' && read.has(it.inputs[0] as Value))
  return isReplayable && operands.every(isRead) ? blueprints : undefined
}

/** Adds the new nodes to `values`, which has the operands, and gives the last unless a table is gone. */
function build(blueprints: readonly Blueprint[], values: Value[]): Value | undefined {
  const { backend } = values[0] as Value
  for (let number = 0; number < blueprints.length; number++) {
    const it = blueprints[number] as Blueprint
    const inputs = it.inputs.slice()
    for (let index = 0; index < inputs.length; index++) {
      const input = inputs[index]
      if (typeof input === 'object') continue
      const value = typeof input === 'number' ? values[input] : backend.keptTable(input as string)
      if (!value) return undefined
      inputs[index] = value
    }
    const value = new Value(backend, it.op, it.params, inputs as Input[], it.type, it.shape, it.kind)
    value.extent = it.extent
    value.rowAxes = it.rowAxes
    value.appearance = it.appearance
    values.push(value)
  }
  return values[values.length - 1] as Value
}
