// What the parts of type inference share. They walk a function as an interpreter would, but with types for values.

import type { FunctionNode, Node } from '../parse-js'
import type { Flow } from './flow'
import type { Declaration, Drift, Frame, Label, Memory, Settings, Value, Variable } from './tree'
import type { Type } from './types'

/** What is wanted of an expression: its value, only one of its fields, only whether it is true, or only its effects. */
export type Usage = 'value' | 'base' | 'test' | 'effect'

/** What the names in the user's functions mean. names.ts finds that out. */
export interface Names {
  readonly declarations: ReadonlyMap<Node, Declaration>
  /** The `var` declarations of each function. */
  readonly hoisted: ReadonlyMap<FunctionNode, readonly Declaration[]>
  /** The names and dotted paths that come from `uses`, with their values. */
  readonly outer: ReadonlyMap<Node, { readonly path: readonly string[]; readonly value: unknown }>
  /** What tools have added, each with the user's own expression inside it, if there is one. */
  readonly leftovers: ReadonlyMap<Node, Node | undefined>
  /** Parses and checks a function of `uses`. */
  load(fn: (...args: never[]) => unknown, name: string): FunctionNode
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
  readonly frame: Frame
  readonly usage: Usage
  readonly targets: Target[]
  readonly result: Variable
  readonly end: Label
  /** The last aggregate that was made before it. */
  readonly since: number
}

export interface Walker {
  readonly names: Names
  readonly settings: Settings
  readonly flow: Flow
  /** Whether an earlier walk has found a barrier. */
  readonly hasBarriers: boolean
  call: Call
  /** The serial number of the latest aggregate. */
  serial: number
  /** The serial number that the latest closure took. */
  closureSerial: number
  /** How many checks have been written. */
  checkCount: number
  /** The end of the whole function, for a work-item that has failed a check. */
  readonly stopped: Label
  /** How many calls have been inlined. */
  callCount: number
  /** For each loop and variable, the type that an earlier visit settled on. Nested loops would else take exponential time. */
  readonly settled: Map<string, Type | 'unknown'>
  /** The same for the sums that are bounded by the number of turns: how far they move. */
  readonly drifts: Map<string, Drift>
  /** The constant arrays so far, by their data. */
  readonly tables: Map<unknown, Memory>
  /** Each call, with the function that it is in and what it calls: a function, or the barrier. */
  readonly calls: { node: Node; owner: FunctionNode; callee: FunctionNode | 'barrier' }[]
  // Expressions and statements contain each other, so each file reaches the other's function through these.
  evaluate(node: Node, usage?: Usage): Value
  execute(node: Node): void
}
