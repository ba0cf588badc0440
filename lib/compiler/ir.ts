// The intermediate representation: typed expressions, each node of which is one operation of OpenCL C.
//
// Nodes have C's own meaning. operators.ts builds from them the operations whose result is defined for all inputs, so
// any node may be evaluated whether or not its value is used. render.ts writes OpenCL C, and host/render.ts JavaScript.

import type { ElementType } from './element-types'

export interface Expr {
  readonly op:
    | 'text'
    | 'input'
    | 'cast'
    | 'prefix'
    | 'infix'
    | 'select'
    | 'call'
    | 'load'
    | 'element'
    | 'load4'
    | 'lane'
    | 'pair'
    | 'part'
  readonly type: ElementType
  /** The literal or variable, the operator, the function, the array, or the number of the input, lane or part. */
  readonly detail: string
  readonly args: readonly Expr[]
  /** For a literal that is not written in decimal digits alone: its value. */
  readonly value?: number | bigint
  /** For a call of a function that was compiled from JavaScript: the source of that function. */
  readonly definition?: string
  /** On the host: that function itself. */
  readonly implementation?: unknown
}

/** A literal, or a variable of the code around the expression. No text of a user's may be given. */
export function text(code: string, type: ElementType): Expr {
  return { op: 'text', type, detail: code, args: [] }
}

/** A literal with its value, from which JavaScript and doubles in software are written. */
export function number(code: string, value: number | bigint, type: ElementType): Expr {
  return { ...text(code, type), value }
}

/** A place for an operand, which `substitute` fills. */
export function input(index: number, type: ElementType): Expr {
  return { op: 'input', type, detail: String(index), args: [] }
}

export function cast(operand: Expr, type: ElementType): Expr {
  return operand.type === type ? operand : { op: 'cast', type, detail: '', args: [operand] }
}

export function prefix(operator: string, operand: Expr, type = operand.type): Expr {
  return { op: 'prefix', type, detail: operator, args: [operand] }
}

export function infix(a: Expr, operator: string, b: Expr, type = a.type): Expr {
  return { op: 'infix', type, detail: operator, args: [a, b] }
}

export function select(condition: Expr, yes: Expr, no: Expr): Expr {
  return { op: 'select', type: yes.type, detail: '', args: [condition, yes, no] }
}

export function call(name: string, args: readonly Expr[], type: ElementType): Expr {
  return { op: 'call', type, detail: name, args }
}

export function load(array: string, index: Expr, type: ElementType): Expr {
  return { op: 'load', type, detail: array, args: [index] }
}

/** The same for an array that is a node itself, such as an input. That node has the type of the elements. */
export function elementAt(array: Expr, index: Expr): Expr {
  return { op: 'element', type: array.type, detail: '', args: [array, index] }
}

/**
 * Element `first + lane` of an array, by one load for all four lanes. `first` must be a multiple of 4 unless there is
 * a `count`. Then only so many elements are read, and the last of them fills the other lanes.
 */
export function loadLane(array: string, first: Expr, lane: number, type: ElementType, count?: Expr): Expr {
  const four: Expr = { op: 'load4', type, detail: array, args: count ? [first, count] : [first] }
  return { op: 'lane', type, detail: String(lane), args: [four] }
}

/** The complex number of two parts. */
export function pair(re: Expr, im: Expr, type: ElementType): Expr {
  return { op: 'pair', type, detail: '', args: [re, im] }
}

/** The real and the imaginary part of a complex number. */
export function parts(operand: Expr): [re: Expr, im: Expr] {
  const part = (detail: string): Expr => ({
    op: 'part',
    type: operand.type.part as ElementType,
    detail,
    args: [operand],
  })
  return [part('0'), part('1')]
}

/** Computes a value for each node from those of its operands, once however often the node is used. */
export function fold<T>(root: Expr, visit: (node: Expr, args: T[]) => T, known = new Map<Expr, T>()): T {
  if (!known.has(root)) {
    const args = root.args.map((arg) => fold(arg, visit, known))
    known.set(root, visit(root, args))
  }
  return known.get(root) as T
}

export function substitute(root: Expr, inputs: readonly Expr[]): Expr {
  return fold<Expr>(root, (node, args) =>
    node.op === 'input' ? (inputs[Number(node.detail)] as Expr) : { ...node, args },
  )
}

export function nodesOf(root: Expr): Expr[] {
  const known = new Map<Expr, void>()
  fold(root, () => {}, known)
  return [...known.keys()]
}
