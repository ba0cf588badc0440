// A function after its types have been inferred. All calls are inlined, and all objects are taken apart into variables.
//
// Terms have JavaScript's meaning, and no effects. lower.ts turns them into the IR, and print.ts writes the statements.

import type { ElementType } from '../element-types'
import type { ClassNode, FunctionNode, Node } from '../parse-js'
import type { Target } from '../target'
import type { Place } from './places'
import type { Type } from './types'

export interface Settings extends Target {
  /** The type of a number that may have a fraction. */
  readonly real: ElementType
  readonly checks: boolean
  /** Whether the user's own function will be called, in which `console.log` takes anything. */
  readonly runsAsWritten?: boolean
  /** Whether checks are left out where a test before the launch can stand in for them. */
  readonly hoistsChecks?: boolean
  /** Whether the arrays whose lengths depend on the arguments are in scratch memory, and not in private memory. */
  readonly usesScratch?: boolean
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
  /** What it is assigned, if that is computed only from variables that keep their values. */
  definition?: Term
  /** Whether the user declares it, and so may leave it undefined for a while. */
  readonly isDeclared?: boolean
  /** For a field: its object. A state that has the object but not this variable stands for a missing field. */
  readonly owner?: Aggregate
  /** Whether it only records a fact in the states, and has no value at run time. */
  readonly isMarker?: boolean
  /** Whether it belongs to a helper's scratch object, and is in a state only if it has been written on every way there. */
  readonly isScratch?: boolean
  /** While it is `Mixed`: the variables that have the id of its option, and its number. */
  parts?: { readonly tag: Variable; readonly number: Variable }
  /** For one of those parts: the variable that it belongs to. */
  readonly partOf?: Variable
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
  /** The name of its class in JavaScript, which `element` does not always show. */
  readonly className: string
  /** The type of an element that has been read. */
  readonly type: Type
  readonly length: Variable | Term
  /** For an argument: its position among the values. */
  readonly slot?: number
  /** For an argument: a number that two of them share if they are the same object. */
  readonly identity?: number
  readonly shape?: Aggregate
  readonly data?: ArrayLike<number | bigint | boolean>
  /** For an array that the function makes: its place in the order in which objects, arrays and functions are made. */
  readonly serial?: number
  /** For an array that the user's code makes: the place that makes it. */
  readonly madeAt?: Place
  /** The pool that it is a part of. */
  pool?: Pool
  /** Whether it has all rows of an array, one behind the other. */
  readonly isBlock?: boolean
  /** Whether its length changes with `push`, `pop` and their kin. Outside a pool, `length` is then a variable. */
  readonly isGrowing?: boolean
  /** For a typed array from a helper's closure, which the helper may use as scratch: the array itself. */
  readonly original?: object
  /** Whether the original of an array from outside may have a property of this name that has not been copied. */
  readonly hides?: (name: string) => boolean
  /** Whether it is one of Node's `Buffer`s, some of whose methods differ. */
  readonly isBuffer?: boolean
  /** Whether it is from outside, and has a class or methods of the user's. */
  readonly isCustomized?: boolean
  /** For a helper's scratch array: a marker for each element. */
  readonly markers?: readonly Variable[]
  /** Whether it keeps an array from one turn of a loop for the next. */
  readonly isCarried?: boolean
  /** For a private or a shared array: how many elements are set aside for it. bounds/rooms.ts decides that. */
  room?: number
  /** For one that is in scratch memory instead: its position among those. */
  scratchIndex?: number
}

/**
 * An object or a plain array, as a variable for each of its fields. Three more forms keep their elements in a `Memory`;
 * arrays/stored.ts has their fields.
 */
export interface Aggregate {
  readonly kind: 'aggregate'
  name: string
  isNamed?: boolean
  readonly form: 'object' | 'list' | 'view' | 'numbers' | 'rows'
  readonly fields: Map<string, Binding | Accessor>
  /** Rises with each one that is made. Those from outside the function have 0. */
  readonly serial: number
  /** For one that the function makes: a marker that is in the states in which it exists. A list's has its length. */
  readonly presence?: Variable
  readonly prototype?: Aggregate | Outer
  /** For a list or an object that could be kept in memory instead: the place that makes it. */
  madeAt?: Place
  /** For a handle: the pool that has its elements or its fields. The handle itself has its `slot` there. */
  pool?: Pool
  /** For the static members of a class or a function: that class or function. */
  callable?: Closure | Class
  /** For an argument: a number that two of them share if they are the same object. */
  readonly identity?: number
  /** For one from a closure: the object itself. It has two aggregates if it also serves as a prototype. */
  readonly original?: object
  /** For an object from a helper's closure, which the helper may use as scratch: the fields that have been written. */
  readonly changes?: Map<string, Variable>
  /** For one from outside: whether the original may have a property of this name that has not been copied. */
  readonly hides?: (name: string) => boolean
  /** For an object from outside that has getters: whether this field differs from one read to the next. */
  readonly varies?: (key: string) => boolean
  /** For such an object from a closure: whether this field may follow from other objects. */
  readonly isComputed?: (key: string) => boolean
  /** Whether it is a list from outside that has a class or methods of the user's. */
  readonly isCustomized?: boolean
  /** Whether it is a function's `arguments`, which is a list but no array. */
  readonly isArguments?: boolean
  /** For a prototype from outside: the keys that cannot be assigned on the objects that inherit them. */
  readonly locked?: ReadonlySet<string>
  /** Whether it is a list from outside that has holes. */
  readonly isSparse?: boolean
  /** For the work-item: its position and the two words of the seed, from which its random numbers follow. */
  readonly stream?: readonly Binding[]
}

/** Some values, and if any of them are no numbers, a mark for each that says what it is. */
export interface Column {
  readonly memory: Memory
  readonly filled?: Memory
}

/** The memory for all arrays or objects from one place; see pools/pool.ts. */
export interface Pool {
  readonly place: Place
  /** How many slots are taken, and how many elements. */
  readonly counts: Memory
  /** What has a value for each slot: the fields of objects, or the start, length and capacity of arrays. */
  readonly columns: ReadonlyMap<string, Column>
  /** For arrays: the elements of all of them. */
  readonly elements?: Column
  /** For objects of a class: its prototype, once one of them has been made. */
  prototype?: Aggregate
}

export interface Accessor {
  readonly kind: 'accessor'
  readonly get?: Binding
  readonly set?: Binding
}

export interface Closure {
  readonly kind: 'closure'
  readonly node: FunctionNode
  readonly frame?: Frame
  /** The closure's place in the order in which objects, arrays and functions are made. One from outside has 0. */
  readonly serial: number
  /** For a method: the object that it is defined in, which gives `super` and private names their meaning. */
  home?: Aggregate
  /** For a function from outside: its own properties. */
  readonly statics?: Aggregate
}

export interface Class {
  readonly kind: 'class'
  readonly node: ClassNode
  readonly frame?: Frame
  readonly serial: number
  readonly statics: Aggregate
}

export interface Builtin {
  readonly kind: 'builtin'
  readonly name: string
}

/** A value that the compiler can compare, but that has no form on the device. */
export interface Literal {
  readonly kind: 'literal'
  readonly value: string | undefined | null
  /** Whether it is a string among the arguments. Reading its `value` ties the translation to that string. */
  readonly isArgument?: boolean
  /** For the key that a private name stands for: the method or accessor, if it names one. */
  readonly member?: Closure | Accessor
}

/** A value from outside the function that has not been looked at yet. Most members of a library never are. */
export interface Outer {
  readonly kind: 'outer'
  readonly given: unknown
  readonly name: string
  readonly isPrototype?: boolean
}

/** Anything but a number. It is known when the function is compiled. */
export type Referent = Memory | Aggregate | Closure | Class | Builtin | Literal

export interface Case {
  readonly when: Term
  readonly value: Term | Referent
}

/** A value that is one of several things. At run time, exactly one of its conditions holds. At most one case is a number. */
export interface Choice {
  readonly kind: 'choice'
  readonly cases: readonly Case[]
}

export type Value = Term | Referent | Choice

export type Binding = Value | Variable | Outer

export interface Declaration {
  readonly name: string
  isReassigned: boolean
  /** The keyword that declares it, if it is a variable and no parameter. */
  readonly keyword?: string
}

/** What a function that is no arrow function has of its own. */
export interface Receiver {
  readonly self: Binding
  readonly home?: Aggregate
  readonly args?: Binding
}

/** One inlined call. */
export interface Frame {
  readonly node: FunctionNode | ClassNode
  /** The frame in which the function was defined. */
  readonly outer?: Frame
  readonly caller?: Frame
  /** The calls that lead here. */
  readonly path: string
  readonly bindings: Map<Declaration, Binding>
  receiver?: Receiver
}

/** What a variable may be, by the id that its tag then has. An option with no referent is a number. */
export interface Mixed {
  readonly kind: 'mixed'
  readonly options: ReadonlyMap<number, Referent | undefined>
}

/** What a variable holds at one place. It is `'unknown'` where ways meet whose holdings have not been brought together. */
export type Holding = Type | Referent | Mixed | 'unknown'
export type State = Map<Variable, Holding>

export interface Label {
  readonly name: string
  /** The latest serial number from before the first jump to it. */
  readonly since: number
  isJumpedTo?: boolean
}

/** A place where something can go wrong at run time. */
export interface Check {
  readonly node: Node
  /** The innermost function that it is in. */
  readonly owner: Frame['node']
  /** The array whose index is checked, or else the error's message. */
  readonly about: Memory | Aggregate | string
}

export interface Access {
  readonly memory: Memory
  readonly index: Term
  readonly length: Term
  /** For a part of an array: where that begins. `index` and `length` are the part's own. */
  readonly start?: Term
  /** Missing if checks are off, or the index is known to be in range. */
  check?: Check
  /** Whether its check has been replaced by a test before the launch. */
  isProven?: boolean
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
  /** The test, or those of its parts, that compare a variable with a limit towards which each turn moves it. */
  readonly comparisons: readonly Term[]
  /** How often it turns at most. */
  readonly turns: number
  /** How far all of its turns together move the variables that it assigns. */
  readonly drifts: ReadonlyMap<Variable, Drift>
  /** Whether it counts towards a limit that stays as it is. */
  readonly hasFixedEnd: boolean
  /** In a kernel with barriers: the way out for a work-item that has failed a check. */
  escape?: Statement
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
  /** Makes a private or shared array of zeros, or a private one that is a copy `from` another, or makes one longer. */
  | {
      readonly kind: 'create'
      readonly memory: Memory
      readonly length: Term
      readonly node: Node
      readonly from?: Memory
      /** For the result of a method such as `map`: it is no longer than the one of these that it is made from. */
      readonly like?: readonly Memory[]
      /** For an array that grows: the elements before this position stay as they are. */
      readonly start?: Term
      /** Whether it grows by one element. */
      readonly isAppend?: boolean
      /** For an array in a pool: where it begins in `memory`, and where in `from`. All positions count from there. */
      readonly offset?: Term
      readonly fromOffset?: Term
      /** For one that is made or grows there: its handle, which shows whether two statements mean the same array. */
      readonly handle?: Aggregate
    }
  /** Fails unless `index` is a whole number from 0 to below `length`. */
  | { readonly kind: 'check'; readonly index: Term; readonly length: Term; readonly check: Check; isProven?: boolean }
  | Branch
  | Loop
  | { readonly kind: 'jump'; readonly label: Label }
  | { readonly kind: 'label'; readonly label: Label }
  | { readonly kind: 'barrier'; readonly node: Node; readonly owner: Frame['node'] }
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
