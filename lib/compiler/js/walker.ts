// What the parts of type inference share. They walk a function as an interpreter would, but with types for values.

import type { TypedArray } from '../../../index'
import type { AnyFunction, ClassNode, FunctionNode, Node, Refused } from '../parse-js'
import type { Decisions } from './decisions'
import type { Flow } from './flow'
import type { Copies } from './objects/copies'
import type { Place, Places } from './places'
import type {
  Aggregate,
  Declaration,
  Drift,
  Frame,
  Label,
  Memory,
  Outer,
  Pool,
  Settings,
  State,
  Statement,
  Value,
  Variable,
} from './tree'
import type { Type } from './types'

/** What is wanted of an expression: its value, only whether it is true, or only its effects. */
export type Usage = 'value' | 'test' | 'effect'

/** An object from outside as it was when the kernel was made. Its properties have the original values. */
export interface Snapshot {
  readonly properties: ReadonlyMap<string, PropertyDescriptor>
  readonly prototype: object | undefined
  readonly data?: TypedArray
  /** Whether the object has a property of this name that `properties` lacks, if it may have any. */
  readonly hides?: (name: string) => boolean
  /** Whether a field differs from one read to the next, if getters have been read for `properties`. */
  readonly varies?: (key: string) => boolean
  /** For the same objects: whether a field may follow from other objects. */
  readonly isComputed?: (key: string) => boolean
  /** Whether it is an array that has a class or methods of the user's. */
  readonly isCustomized: boolean
  /** Whether the user can see it, so that a change to a work-item's own copy would be a lost result. */
  isVisible: boolean
}

/** A name or a dotted path that comes from outside, with its value. */
export interface OuterName {
  readonly path: readonly string[]
  readonly value: unknown
}

/** What the names in the user's functions mean. names.ts finds that out. */
export interface Names {
  readonly declarations: ReadonlyMap<Node, Declaration>
  /** The `var` declarations of each function. */
  readonly hoisted: ReadonlyMap<FunctionNode, readonly Declaration[]>
  /** The functions that read `arguments`. */
  readonly withArguments: ReadonlySet<FunctionNode>
  readonly outer: ReadonlyMap<Node, OuterName>
  /** What tools have added, each with the user's own expression inside it, if there is one. */
  readonly leftovers: ReadonlyMap<Node, Node | undefined>
  /** The parts of helpers that are refused if they can be reached. */
  readonly refused: ReadonlyMap<Node | FunctionNode, Refused>
  /** Parses and checks a function or a class from outside. */
  helper(fn: AnyFunction, name: string): FunctionNode | ClassNode
  /** The same for one of the built-in functions that are written in JavaScript. */
  builtin(fn: AnyFunction, name: string): FunctionNode
  isBuiltin(node: Node | FunctionNode): boolean
  snapshotOf(original: object, name: string, isPrototype?: boolean): Snapshot
}

/** One use of a helper's scratch object; see objects/scratch.ts. */
export interface ScratchUse {
  readonly owner: Aggregate | Memory
  readonly key: string
  readonly kind: 'write' | 'read' | 'early read' | 'computed read'
  readonly node: Node
}

/** A statement that `break` or `continue` can mean. */
export interface Target {
  readonly names: readonly string[]
  readonly exit: Label
  readonly next?: Label
  /** Whether only a `break` with a label can mean it. */
  readonly needsName?: boolean
}

/** The call that is being inlined. */
export interface Call {
  frame: Frame
  readonly usage: Usage
  readonly targets: Target[]
  readonly result: Variable
  readonly end: Label
  /** In a built-in function: the user's call of it, which errors point to. */
  readonly userCall?: { readonly node: Node; readonly owner: Frame['node'] }
  /** The state at one of its `throw` statements. */
  thrown?: State
}

export interface Walker {
  readonly names: Names
  readonly settings: Settings
  readonly decisions: Decisions
  readonly places: Places
  readonly flow: Flow
  readonly copies: Copies
  call: Call
  /** The statement that is being walked. */
  site: Node
  /** For each loop around it, the latest serial number from before that loop. */
  readonly loops: number[]
  /** How many checks have been written. */
  checkCount: number
  /** The end of the whole function, for a work-item that has failed a check. */
  readonly stopped: Label
  /** How many calls have been inlined. */
  callCount: number
  /** How many indices have been met that would be far cheaper as constants. Loops are unrolled for those. */
  costlyIndexCount: number
  /** For each loop and variable, the type that an earlier visit settled on. Nested loops would else take exponential time. */
  readonly settled: Map<string, Type | 'unknown'>
  /** The same for the sums that are bounded by the number of turns: how far they move. */
  readonly drifts: Map<string, Drift>
  /** The constant arrays so far, by their data. */
  readonly tables: Map<unknown, Memory>
  readonly pools: Map<Place, Pool>
  /** The numbers that stand for referents in tags. */
  readonly ids: Map<unknown, number>
  /** The refusals that stand unless the loop around them is walked again; see doubts.ts. */
  readonly doubts: TypeError[]
  readonly scratchUses: ScratchUse[]
  /** What has to run before the function. */
  readonly prologue: Statement[]
  /** The state of `Math.random`. */
  random?: Value
  /** Whether the function has asked if two of its arguments are the same object. */
  comparesArguments: boolean
  /** Each call, with the function that it is in and what it calls: a function, or the barrier. */
  readonly calls: { node: Node; owner: Frame['node']; callee: Frame['node'] | 'barrier' }[]
  // Expressions, statements, calls and objects contain each other, so each file reaches the others through these.
  evaluate(node: Node, usage?: Usage): Value
  execute(node: Node): void
  declare(pattern: Node, value: Value): void
  invoke(callee: Value, self: Value, args: readonly Value[], node: Node, usage: Usage): Value
  builtinNamed(name: string, node: Node): Value
  valueOfOuter(outer: Outer, node: Node): Value
}
