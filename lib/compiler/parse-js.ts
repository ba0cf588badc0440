// Parses the text of a user's function, and points to places in it.

import { type AnyNode, type Function as FunctionNode, parse } from 'acorn'

export type { FunctionNode }
export type Node = AnyNode
export type NodeOf<Type extends Node['type']> = Extract<Node, { type: Type }>
export type ClassNode = NodeOf<'ClassExpression' | 'ClassDeclaration'>
export type AnyFunction = (...args: never[]) => unknown

/** One function or class of the user's, with all the functions inside it. */
export interface Script {
  /** What messages call it. */
  readonly name: string
  /** The function's text, inside the wrapper that makes it a whole program. */
  readonly text: string
  /** Where its own text begins and ends. */
  readonly start: number
  readonly end: number
  readonly node: FunctionNode | ClassNode
}

/** A minified function is one long line, of which a message shows so many characters on each side of the caret. */
const EXCERPT = 60
const LINE_BREAK = /\r\n?|[\n\u2028\u2029]/

/** An arrow or a `function` is an expression, while a method needs a class around it. */
const WRAPPERS = [
  ['(', '\n)'],
  ['(class {', '\n})'],
] as const

export const textOf = (fn: AnyFunction): string => Function.prototype.toString.call(fn)
export const isNative = (fn: AnyFunction): boolean => /\{\s*\[native code\]\s*\}\s*$/.test(textOf(fn))

export function parseFunction(fn: AnyFunction, name: string): Script {
  if (isNative(fn)) {
    throw new TypeError(
      `${name} is a bound or built-in function, which has no text to compile; write an arrow function that calls it`,
    )
  }
  const [own, problems] = [textOf(fn), [] as string[]]
  for (const [before, after] of WRAPPERS) {
    const script = { name, text: before + own + after, start: before.length, end: before.length + own.length }
    let root: Node
    try {
      // Acorn gives each node this object, by which a message finds the node's text.
      // A method's private names are declared in its class, whose text is not here.
      const options = { ecmaVersion: 'latest', directSourceFile: script as never, checkPrivateFields: false } as const
      const [statement] = parse(script.text, options).body
      root = (statement as NodeOf<'ExpressionStatement'>).expression
    } catch (error) {
      problems.push((error as Error).message)
      continue
    }
    const isMethod = before.includes('class')
    const node = isMethod
      ? ((root as NodeOf<'ClassExpression'>).body.body[0] as NodeOf<'MethodDefinition'>).value
      : root
    return Object.assign(script, { node: node as FunctionNode })
  }
  const advice = 'A kernel cannot use import.meta or new.target.'
  throw new TypeError(
    `${name} cannot be read apart from the code around it: ${problems.join('; as a method: ')}. ${advice}`,
  )
}

export const scriptOf = (node: Node | FunctionNode): Script => (node as unknown as { sourceFile: Script }).sourceFile

/** The lines from `start` up to the node, the last of them cut where the node begins. */
export function linesBefore(node: Node | FunctionNode, start = scriptOf(node).start): string[] {
  return scriptOf(node).text.slice(start, node.start).split(LINE_BREAK)
}

/** The node's line, with its number and a caret. */
export function placeOf(node: Node | FunctionNode): string {
  const [{ name, text, end }, lines] = [scriptOf(node), linesBefore(node)]
  const before = (lines.at(-1) as string).trimStart()
  const after = text.slice(node.start, end).split(LINE_BREAK, 1)[0] as string
  const left = before.length > EXCERPT ? `...${before.slice(-EXCERPT)}` : before
  const right = after.length > EXCERPT ? `${after.slice(0, EXCERPT)}...` : after
  return `\n  at line ${lines.length} of ${name}:\n    ${left}${right}\n    ${left.replace(/[^\t]/gu, ' ')}^`
}

export interface Refused {
  readonly node: Node | FunctionNode
  readonly reason: string
}

const refusals = new WeakMap<object, Refused>()

/** The error for code that would not give on a device what it gives in JavaScript. `reason` says what to write instead. */
export function refusal(node: Node | FunctionNode, reason: string): TypeError {
  const error = new TypeError(`${reason}${placeOf(node)}`)
  refusals.set(error, { node, reason })
  return error
}

/** The same refusal, with one more of the calls that have led to it. */
export function calledFrom(error: TypeError, call: Node): TypeError {
  const { name, text } = scriptOf(call)
  const [first = ''] = text.slice(call.start, call.end).split(LINE_BREAK, 1)
  const line = `\n  called from line ${linesBefore(call).length} of ${name}: ${first.slice(0, EXCERPT)}${first.length > EXCERPT ? '...' : ''}`
  if (error.message.endsWith(line)) return error
  const longer = new TypeError(error.message + line)
  refusals.set(longer, refusals.get(error) as Refused)
  return longer
}

/** What an error has refused, if it comes from `refusal`. */
export const refusedIn = (error: unknown): Refused | undefined => refusals.get(error as object)

export function childrenOf(node: Node): Node[] {
  const children: Node[] = []
  for (const value of Object.values(node)) {
    if (Array.isArray(value)) children.push(...value.filter(Boolean))
    else if (typeof value?.type === 'string') children.push(value)
  }
  return children
}

export function isFunction(node: Node | null | undefined): node is Node & FunctionNode {
  return /^(ArrowFunctionExpression|FunctionExpression|FunctionDeclaration)$/.test(node?.type ?? '')
}

/** The name in `a.name`, `a['name']` or `{ name: 1 }`, if it is written out. */
export function writtenKey(key: Node, isComputed: boolean): string | undefined {
  if (key.type === 'Literal') return String(key.value)
  return key.type === 'Identifier' && !isComputed ? key.name : undefined
}

export const isClass = (node: Node | FunctionNode): node is ClassNode =>
  /^Class(Expression|Declaration)$/.test(node.type)

export const hasFunction = (node: Node): boolean =>
  isFunction(node) || isClass(node) || childrenOf(node).some(hasFunction)
