// Translates a function, for the types of its arguments, into the parts of a function in OpenCL C.

import { type ElementType, FLOAT, INT, storageOf } from '../element-types'
import { SCRIPT_MARK } from '../flags'
import type { Expr } from '../ir'
import { type FunctionNode, type Node, refusal } from '../parse-js'
import { renderInline } from '../render'
import { inline } from './calls'
import { evaluate } from './expressions'
import { Flow } from './flow'
import { Identifiers } from './identifiers'
import { MAX_VALUES } from './inputs'
import { storable, typeOfElement } from './memory'
import { type LogItem, Printer } from './print'
import { literal } from './representation'
import { execute } from './statements'
import { constant, knownValue } from './terms'
import {
  allStatements,
  type Binding,
  type Check,
  type Memory,
  type Settings,
  type Statement,
  type Term,
  type Value,
} from './tree'
import { checkGroupWork } from './uniformity'
import { describe, isUndefined, read, truthOf } from './values'
import type { Call, Names, Walker } from './walker'

/** A value of the signature that the function uses. */
export interface Parameter {
  /** Its position among the signature's values. */
  readonly slot: number
  readonly name: string
  /** The type of a number, or of an array's elements. */
  readonly type: ElementType
  readonly array?: { readonly isWritten: boolean }
  /** Turns a number into the kernel's argument, if that is not the number itself. */
  readonly encode?: (value: number) => number | bigint
}

export interface Translation {
  readonly parameters: readonly Parameter[]
  /** It needs `long first_failure[3]` of zeros if it has checks, and `global ulong *log_words` if it has logs. */
  readonly body: string
  /** The variable that has the result after the body, if there is one. */
  readonly result?: string
  readonly checks: readonly Check[]
  readonly logs: readonly (readonly LogItem[])[]
  readonly bytes: { readonly local: number; readonly private: number }
  /** Whether its results depend on the size of a group. */
  readonly usesGroups: boolean
  /** Whether it has atomic operations on 64 bits, which need an extension. */
  readonly hasWideAtomics: boolean
  /** The arrays of `t.shared`, in the order in which it makes them. */
  readonly shared: readonly Memory[]
  readonly calls: Walker['calls']
}

/** What a function's result is for: nothing, a condition, or an element of an array. */
export type Purpose = 'effect' | 'test' | ElementType

/** A CPU's threads have the private arrays of a whole group on their stacks. */
const MAX_PRIVATE_BYTES = 16 * 1024
/** OpenCL promises 64 KiB of constants, and a compiler adds some of its own. */
const MAX_CONSTANT_BYTES = 60 * 1024

const RESULT = 'own_result'

const lengthOf = (memory: Memory): number => knownValue(memory.length as Term) as number
const bytesIn = (memories: readonly Memory[], space: Memory['space']): number =>
  memories.reduce((sum, it) => sum + (it.space === space ? lengthOf(it) * it.element.bytes : 0), 0)

export const declarationOf = ({ name, type, array }: Parameter): string =>
  array ? `global ${array.isWritten ? '' : 'const '}${storageOf(type)} *${name}` : `${type.name} ${name}`

function walk(
  names: Names,
  node: FunctionNode,
  inputs: readonly Binding[],
  settings: Settings,
  purpose: Purpose,
): [Walker, Value] {
  const walker: Walker = {
    names,
    settings,
    flow: new Flow(),
    call: undefined as unknown as Call,
    serial: 0,
    closureSerial: 0,
    checkCount: 0,
    stopped: { name: 'stopped' },
    callCount: 0,
    settled: new Map(),
    tables: new Map(),
    calls: [],
    evaluate: (child, usage) => evaluate(walker, child, usage),
    execute: (child) => execute(walker, child),
  }
  const args = inputs.map((input) => read(walker, input, node as Node))
  const usage = purpose === 'test' ? 'test' : purpose === 'effect' ? 'effect' : 'value'
  return [walker, inline(walker, { kind: 'closure', node }, args, node as Node, usage)]
}

function resultOf(value: Value, element: ElementType, node: FunctionNode): Term {
  const [name, type] = ['the result', typeOfElement(element)]
  if (value.kind === 'term')
    return storable({ kind: 'memory', name, space: 'private', element, type, length: constant(1) }, value, node.body)
  const advice = isUndefined(value) ? 'return a number on every way through it' : 'return one number'
  throw refusal(node.body, `this function gives ${describe(value)}; ${advice}`)
}

function checkSizes(
  node: FunctionNode,
  statements: readonly Statement[],
  memories: readonly Memory[],
  count: number,
): void {
  if (bytesIn(memories, 'private') > MAX_PRIVATE_BYTES) {
    const last = statements.findLast((it) => it.kind === 'create' && it.memory.space === 'private') as { node: Node }
    throw refusal(
      last.node,
      `a work-item's own arrays may have ${MAX_PRIVATE_BYTES} bytes in all; pass a larger one as an argument`,
    )
  }
  if (bytesIn(memories, 'constant') > MAX_CONSTANT_BYTES) {
    throw refusal(
      node,
      `the constant arrays of a kernel may have ${MAX_CONSTANT_BYTES} bytes in all; pass a large one as an argument`,
    )
  }
  if (count > MAX_VALUES)
    throw refusal(
      node,
      `a kernel may use ${MAX_VALUES} numbers and arrays as arguments; pass many numbers as a typed array`,
    )
}

/** What comes before the body: the ids, the constant tables, and the shared memory, which the group clears together. */
function prologueOf(printer: Printer, purpose: Purpose): string[] {
  const lines = printer.slots.all().flatMap((slot) => {
    const from = slot.variable.input?.from
    return typeof from === 'string' ? [`const ${slot.type.name} ${printer.slots.nameOf(slot)} = ${from};`] : []
  })
  for (const [memory, name] of printer.memories) {
    const { space, element, data } = memory
    if (space === 'global') continue
    const declaration = `${storageOf(element)} ${name}[${Math.max(lengthOf(memory), 1)}]`
    if (space === 'local') {
      lines.push(
        `local ${declaration};`,
        `for (uint zero_at = FLAT_LOCAL_ID; zero_at < ${lengthOf(memory)}; zero_at += FLAT_GROUP_SIZE) ${name}[zero_at] = 0;`,
      )
    } else if (data) {
      // Only a kernel's own function may declare constant memory.
      const items = Array.from(data, (item) => renderInline(literal(item, element))).join(', ')
      lines.push(`${purpose === 'effect' ? 'constant' : 'const'} ${declaration} = {${items || 0}};`)
    }
  }
  if (bytesIn([...printer.memories.keys()], 'local') > 0) lines.push('barrier(CLK_LOCAL_MEM_FENCE);')
  if (purpose !== 'effect') lines.push(`${purpose === 'test' ? 'int' : purpose.name} ${RESULT} = 0;`)
  return lines.map((line) => `  ${line}\n`)
}

/** `taken` are names that the code around the body has. */
export function translate(
  names: Names,
  node: FunctionNode,
  inputs: readonly Binding[],
  settings: Settings,
  purpose: Purpose,
  taken: readonly string[] = [],
): Translation {
  const [{ flow, calls, stopped }, value] = walk(names, node, inputs, settings, purpose)
  const [statements, identifiers] = [allStatements(flow.block), new Identifiers()]
  checkGroupWork(flow.block)
  for (const name of taken) identifiers.fresh(name)
  const printer = new Printer(settings, identifiers, flow.block)
  const { lowering, slots } = printer
  const result = (): Expr =>
    typeof purpose === 'object'
      ? lowering.stored(resultOf(value, purpose, node), purpose)
      : lowering.as(truthOf(value), INT)
  const body = printer.print(() => (purpose === 'effect' ? '' : `${RESULT} = ${renderInline(result())};`), stopped)
  const [prologue, memories] = [prologueOf(printer, purpose).join(''), [...printer.memories.keys()]]
  const parameters: Parameter[] = [
    ...slots.all().flatMap((slot) => {
      const from = slot.variable.input?.from
      const encode = slot.type === FLOAT ? Math.fround : undefined
      return typeof from === 'number' ? [{ slot: from, name: slots.nameOf(slot), type: slot.type, encode }] : []
    }),
    ...[...printer.memories].flatMap(([memory, name]) =>
      memory.slot === undefined
        ? []
        : [{ slot: memory.slot, name, type: memory.element, array: { isWritten: printer.written.has(memory) } }],
    ),
  ]
  checkSizes(node, statements, memories, parameters.length)
  return {
    parameters: parameters.sort((a, b) => a.slot - b.slot),
    body: `  ${SCRIPT_MARK}\n${prologue}${body}`,
    result: purpose === 'effect' ? undefined : RESULT,
    checks: printer.checks,
    logs: [...printer.logs.values()],
    bytes: { local: bytesIn(memories, 'local'), private: bytesIn(memories, 'private') },
    usesGroups: /get_local|get_group|FLAT_LOCAL_ID/.test(prologue) || statements.some((it) => it.kind === 'barrier'),
    hasWideAtomics: statements.some((it) => it.kind === 'atomic' && it.access.memory.element.bytes === 8),
    shared: statements.flatMap((it) => (it.kind === 'create' && it.memory.space === 'local' ? [it.memory] : [])),
    calls,
  }
}
