// A function after its types have been inferred. All calls are inlined, and all objects are taken apart into variables.
//
// Terms have JavaScript's meaning, and no effects. lower.ts turns them into the IR, and print.ts writes the statements.

import type { ElementType } from '../element-types'
import type { FunctionNode, Node } from '../parse-js'
import type { Target } from '../target'
import type { Type } from './types'

export interface Settings extends Target {
  /** The type of a number that may have a fraction. */
  readonly real: ElementType
  readonly checks: boolean
  /** Whether the user's own function will be called, in which `console.log` takes anything. */
  readonly runsAsWritten?: boolean
}

/** A variable of the user's, a field of one of their objects, or a value that the compiler has to keep. */
export interface Variable {
  readonly kind: 'variable'
  name: string
  /** Whether `name` is the user's. A variable takes the first name that it is bound to. */
  isNamed?: boolean
  /** The same for the variables that are made at one place in each turn of a loop. */
  readonly key?: string
  readonly isReassigned?: boolean
  /** For an argument or an id: its type, and its position among the values or the code that gives it. */
  readonly input?: {
    readonly type: Type
    readonly from: number | string
    readonly differsInGroup?: boolean
    /** For an id or a size: its member of the work-item, or `'global'`, and its dimension. */
    readonly id?: { readonly kind: string; readonly axis: number }
  }
  /** For a value that the compiler keeps: its type. States have such a variable only where a condition narrows it. */
  type?: Type
  /** Whether it is assigned once, from nothing but arguments and ids. */
  isSteady?: boolean
  /** Whether it refers to another variable's storage. */
  readonly isBorrower?: boolean
  /** Where it keeps a copy of an object that is assigned to it. */
  storage?: Aggregate
}

export interface Term {
  readonly kind: 'term'
  /** `'constant'`, `'read'`, `'load'`, `'select'`, an operator of JavaScript, or a function's name. */
  readonly op: string
  readonly type: Type
  readonly args: readonly Term[]
  /** The longest chain of operations in it. */
  readonly depth: number
  readonly variable?: Variable
  readonly access?: Access
  /** For a condition that took statements to compute: the states in which it is true and false. */
  readonly outcomes?: [yes: State | undefined, no: State | undefined]
}

/** A typed array. */
export interface Memory {
  readonly kind: 'memory'
  name: string
  isNamed?: boolean
  readonly space: 'global' | 'local' | 'private' | 'constant'
  readonly element: ElementType
  /** The type of an element that has been read. */
  readonly type: Type
  readonly length: Variable | Term
  /** For an argument: its position among the values. */
  readonly slot?: number
  readonly shape?: Aggregate
  readonly data?: ArrayLike<number | bigint | boolean>
}

/** A plain object or array. Its fields are fixed when it is made. */
export interface Aggregate {
  readonly kind: 'aggregate'
  name: string
  isNamed?: boolean
  readonly isList: boolean
  readonly fields: Map<string, Binding>
  /** Rises with each one that is made. Those from outside the function have 0, and cannot be changed. */
  readonly serial: number
  /** Whether it is the storage of a variable that is reassigned, which the next assignment will overwrite. */
  isStorage?: boolean
  /** For storage: the variables that refer to it, which lose their value when it is overwritten. */
  borrowers?: Variable[]
  /** Whether it is, or has, a copy that in JavaScript would be the same object. */
  isCopied?: boolean
  /** A place that changes one of its fields. */
  changedAt?: Node
}

export interface Closure {
  readonly kind: 'closure'
  readonly node: FunctionNode
  readonly frame?: Frame
}

/** A value that the compiler can compare, but that has no form on the device. */
export interface Literal {
  readonly kind: 'literal'
  readonly value: string | undefined | null
  /** Whether it is a string among the arguments. Reading its `value` ties the translation to that string. */
  readonly isArgument?: boolean
}

export type Value =
  | Term
  | Memory
  | Aggregate
  | Closure
  /** With a `receiver`, it is that array's `fill`. */
  | { readonly kind: 'builtin'; readonly name: string; readonly receiver?: Memory }
  | Literal

export type Binding = Value | Variable

export interface Declaration {
  readonly name: string
  isReassigned: boolean
  /** The keyword that declares it, if it is a variable and no parameter. */
  readonly keyword?: string
}

/** One inlined call. */
export interface Frame {
  readonly node: FunctionNode
  /** The frame in which the function was defined. */
  readonly outer?: Frame
  readonly caller?: Frame
  /** The calls that lead here. */
  readonly path: string
  readonly bindings: Map<Declaration, Binding>
}

/**
 * What a variable holds at one place: a number of some type, or a value that is known now. It is `'unknown'` where
 * ways meet on which those differ.
 */
export type Holding = Type | Exclude<Value, Term> | 'unknown'
export type State = Map<Variable, Holding>

export interface Label {
  readonly name: string
  /** What holds for all the jumps to it. */
  state?: State
}

/** A place where something can go wrong at run time. */
export interface Check {
  readonly node: Node
  /** The innermost function that it is in. */
  readonly owner: FunctionNode
  /** The array whose index is checked, or else the error's message. */
  readonly about: Memory | Aggregate | string
}

export interface Access {
  readonly memory: Memory
  readonly index: Term
  readonly length: Term
  /** Missing if checks are off, or the index is known to be in range. */
  readonly check?: Check
}

/** The least and the most that is added to a variable. */
export type Drift = readonly [down: number, up: number]

export interface Branch {
  readonly kind: 'if'
  readonly test: Term
  readonly yes: Statement[]
  readonly no: Statement[]
  /** If the group votes on the test: the check that fails when its work-items disagree. */
  vote?: Check
}

export interface Loop {
  readonly kind: 'loop'
  /** What computes the test, at the start of each turn. */
  readonly head: Statement[]
  readonly test: Term
  readonly body: Statement[]
  readonly update: Statement[]
  readonly next: Label
  readonly exit: Label
  /** How often it turns at most. */
  readonly turns: number
  /** How far all of its turns together move the variables that it assigns. */
  readonly drifts: ReadonlyMap<Variable, Drift>
  /** Whether it counts towards a limit that stays as it is. */
  readonly hasFixedEnd: boolean
  /** In a kernel with barriers: the way out for a work-item that has failed a check. */
  readonly escape?: Statement
  /** If the group votes on the test: the check that fails when its work-items disagree. */
  vote?: Check
}

export type Statement =
  | { readonly kind: 'assign'; readonly variable: Variable; readonly value: Term }
  | { readonly kind: 'store'; readonly access: Access; readonly value: Term }
  | {
      readonly kind: 'atomic'
      readonly op: string
      readonly access: Access
      readonly operands: readonly Term[]
      readonly result: Variable
      readonly type: Type
    }
  /** Makes a private or shared array of zeros or, with a `value`, fills a private one. */
  | { readonly kind: 'create'; readonly memory: Memory; readonly node: Node; readonly value?: Term }
  /** Fails unless `index` is a whole number from 0 to below `length`. */
  | { readonly kind: 'check'; readonly index: Term; readonly length: Term; readonly check: Check }
  | Branch
  | Loop
  | { readonly kind: 'jump'; readonly label: Label }
  | { readonly kind: 'label'; readonly label: Label }
  | { readonly kind: 'barrier'; readonly node: Node; readonly owner: FunctionNode }
  | { readonly kind: 'log'; readonly items: readonly (Term | string)[] }

export function isType(holding: Holding | undefined): holding is Type {
  return (
    typeof holding === 'object' && (holding.kind === 'whole' || holding.kind === 'real' || holding.kind === 'bigint')
  )
}

/** The type of a variable that a state need not have. */
export const baseTypeOf = (variable: Variable): Type | undefined => variable.input?.type ?? variable.type

/** The statements, and all that are inside them. */
export function allStatements(block: readonly Statement[], found: Statement[] = []): Statement[] {
  for (const statement of block) {
    found.push(statement)
    if (statement.kind === 'if') for (const part of [statement.yes, statement.no]) allStatements(part, found)
    if (statement.kind === 'loop')
      for (const part of [statement.head, statement.body, statement.update]) allStatements(part, found)
  }
  return found
}

/** Whether the term, or any that it is computed from, passes `test`. */
export function hasPart(term: Term, test: (part: Term) => boolean): boolean {
  return test(term) || term.args.some((arg) => hasPart(arg, test))
}
