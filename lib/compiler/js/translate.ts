// Translates a function, for the types of its arguments, into the parts of a function in OpenCL C.

import { DOUBLE, type ElementType, INT, storageOf } from '../element-types'
import { SCRIPT_MARK } from '../flags'
import { type HostScript, scriptForHost } from '../host/script'
import type { Expr } from '../ir'
import { type FunctionNode, type Node, refusal } from '../parse-js'
import { SOFT_DOUBLE_STEPS } from '../soft'
import { storable, typeOfElement } from './arrays/memory'
import { Demands } from './bounds/demands'
import { hoistChecks } from './bounds/proofs'
import { makeRoom } from './bounds/rooms'
import { casesOf } from './choices'
import { Identifiers } from './identifiers'
import { MAX_VALUES, type RangeParameter, rangeParametersIn } from './inputs'
import { aliasesOf, type Parameter, parametersOf } from './parameters'
import { type LogItem, Printer } from './print'
import { literal } from './representation'
import { constant, knownValue, truth } from './terms'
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
import { describe, isUndefined } from './values'
import { walk } from './walk'
import type { Names, Walker } from './walker'

export interface Translation {
  readonly settings: Settings
  readonly parameters: readonly Parameter[]
  /** These follow `parameters`. */
  readonly rangeParameters: readonly RangeParameter[]
  /** The statements. They need `long first_failure[3]` of zeros if there are checks, and `global ulong *log_words` for logs. */
  readonly body: string
  /** The variable that has the result after the body, if there is one. */
  readonly result?: string
  readonly checks: readonly Check[]
  readonly logs: readonly (readonly LogItem[])[]
  /** The sizes of its shared arrays, of a work-item's own arrays, and of the variables that a driver may have to save. */
  readonly bytes: { readonly local: number; readonly private: number; readonly variables: number }
  /** What it computes in doubles: nothing, only numbers that may have a fraction, or whole numbers too. */
  readonly doubles: 'none' | 'reals' | 'wholes'
  /** About how many simple operations it takes, unless it has loops. */
  readonly steps: number | undefined
  /** Whether its results depend on the size of a group. */
  readonly usesGroups: boolean
  /** Whether it has atomic operations on 64 bits, which need an extension. */
  readonly hasWideAtomics: boolean
  /** The arrays of `t.shared`, in the order in which it makes them. */
  readonly shared: readonly Memory[]
  readonly calls: Walker['calls']
  /** What it needs of a launch, if anything. */
  readonly demands?: Demands
  /** Whether it depends on which of its arguments are the same object. */
  readonly comparesArguments: boolean
  /** For the host: the function in JavaScript. The parameters and the logs are then that function's. */
  readonly script?: HostScript
}

/** What a function's result is for: nothing, a condition, or an element of an array. */
export type Purpose = 'effect' | 'test' | ElementType

/** OpenCL promises 64 KiB of constants, and a compiler adds some of its own. */
const MAX_CONSTANT_BYTES = 60 * 1024

const STEPS_IN_STATEMENT = 3

const RESULT = 'own_result'

const idAlong = (axis: number): string => `((uint)get_global_id(${axis}) - range_offset_${axis})`
/** A work-item's number within the whole range. */
const FLAT_GLOBAL_ID = `(${idAlong(2)} * range_global_1 + ${idAlong(1)}) * range_global_0 + ${idAlong(0)}`

const lengthOf = ({ room, data, scratchIndex }: Memory): number =>
  scratchIndex === undefined ? (room ?? data?.length ?? 0) : 0
const bytesIn = (memories: readonly Memory[], space: Memory['space']): number =>
  memories.reduce((sum, it) => sum + (it.space === space ? lengthOf(it) * it.element.bytes : 0), 0)

/** Whether the function's result is anything but `undefined` on any way through it. */
function givesValue(names: Names, node: FunctionNode, inputs: readonly Binding[], settings: Settings): boolean {
  try {
    const [, value] = walk(names, node, inputs, settings, 'value')
    // `mode === 'on' && store()` gives false for the arguments that turn it off.
    return !isUndefined(value) && !(value.kind === 'term' && knownValue(value) === false)
  } catch {
    // The function has been translated for its effects, so only a result that is sometimes missing can be refused now.
    return true
  }
}

function hasEffect(statement: Statement): boolean {
  const isWrite = statement.kind === 'store' || (statement.kind === 'atomic' && statement.op !== 'load')
  return statement.kind === 'log' || (isWrite && statement.access.memory.space === 'global')
}

function refuseLostResult(node: FunctionNode): never {
  const last = node.body.type === 'BlockStatement' ? node.body.body.at(-1) : undefined
  const advice = 'take an array for the results as an argument, and store to it, as in out[t.x] = value'
  throw refusal(
    last ?? node.body,
    `this kernel returns a value and writes nothing, but what a kernel returns is lost; ${advice}`,
  )
}

function resultOf(walker: Walker, value: Value, element: ElementType, node: FunctionNode): Term {
  const own = { name: 'the result', className: element.array.name, type: typeOfElement(element), length: constant(1) }
  if (value.kind === 'term')
    return storable(walker, { kind: 'memory', space: 'private', element, ...own }, value, node.body)
  const advice = casesOf(value).some((it) => isUndefined(it.value))
    ? 'return a number on every way through it'
    : 'return one number'
  throw refusal(node.body, `this function gives ${describe(value)}; ${advice}`)
}

function resultForHost(
  walker: Walker,
  value: Value,
  purpose: Purpose,
  node: FunctionNode,
): { term: Term; type: ElementType } | undefined {
  if (purpose === 'effect') return undefined
  return purpose === 'test'
    ? { term: truth(value as Term), type: INT }
    : { term: resultOf(walker, value, purpose, node), type: purpose }
}

function checkSizes(
  node: FunctionNode,
  memories: readonly Memory[],
  tables: readonly Memory[],
  parameters: readonly Parameter[],
): void {
  if (
    bytesIn(
      memories.filter((it) => !tables.includes(it)),
      'constant',
    ) > MAX_CONSTANT_BYTES
  ) {
    throw refusal(
      node,
      `the constant arrays of a kernel may have ${MAX_CONSTANT_BYTES} bytes in all; pass a large one as an argument`,
    )
  }
  if (parameters.length <= MAX_VALUES) return
  const own = parameters.filter(({ scratch }) => scratch?.part === 'buffer').length
  const limit = `a kernel may use ${MAX_VALUES} numbers and arrays as arguments`
  if (own === 0) throw refusal(node, `${limit}; pass many numbers as a typed array`)
  throw refusal(
    node,
    `${limit}, and each of the ${own} long arrays that it makes counts as three; use one array for several jobs`,
  )
}

/** What comes before the body: the ids, the constant tables, and the shared memory, which the group clears together. */
function prologueOf(printer: Printer, purpose: Purpose, tables: readonly Memory[]): string[] {
  const lines = printer.slots.all().flatMap((slot) => {
    const from = slot.variable.input?.from
    return typeof from === 'string' ? [`const ${slot.type.name} ${printer.slots.nameOf(slot)} = ${from};`] : []
  })
  for (const [memory, name] of printer.memories) {
    const { space, element, data, scratchIndex, isCarried } = memory
    if (space === 'global' || tables.includes(memory)) continue
    const declaration = `${storageOf(element)} ${name}[${Math.max(lengthOf(memory), 1)}]`
    if (scratchIndex !== undefined) lines.push(`${name} += (${FLAT_GLOBAL_ID}) * scratch_apart_${scratchIndex};`)
    else if (isCarried) lines.push(`${declaration};`)
    else if (space === 'local') {
      lines.push(
        `local ${declaration};`,
        `for (uint zero_at = FLAT_LOCAL_ID; zero_at < ${lengthOf(memory)}; zero_at += FLAT_GROUP_SIZE) ${name}[zero_at] = 0;`,
      )
    } else if (data) {
      // Only a kernel's own function may declare constant memory.
      const items = Array.from(data, (item) => printer.code(literal(item, element))).join(', ')
      lines.push(`${purpose === 'effect' ? 'constant' : 'const'} ${declaration} = {${items || 0}};`)
    }
  }
  if (printer.sharesFailures) {
    lines.push(
      'volatile local uint group_state[3];',
      'int group_verdict;',
      'if (FLAT_LOCAL_ID == 0) group_state[1] = group_state[2] = 0;',
    )
  }
  if (printer.sharesFailures || bytesIn([...printer.memories.keys()], 'local') > 0)
    lines.push('barrier(CLK_LOCAL_MEM_FENCE);')
  if (purpose !== 'effect') lines.push(`${purpose === 'test' ? 'int' : purpose.name} ${RESULT} = 0;`)
  return lines
}

/** What comes behind the body on a device that cuts long loops short. Some helpers have loops too. */
function loopLimitCheck(printer: Printer, node: FunctionNode, body: string): string {
  if (!/\bfor \(|_to_(global|local)_|(power|raise)_?\w*\(/.test(body)) return ''
  const reason = "Mesa's llvmpipe has cut a loop short, since it allows a work-item only 65,535 turns in all"
  const about = `${reason}; spread the work over more work-items, or use another driver such as PoCL`
  return `\n  check_loop_limit(first_failure, ${printer.numberOf({ node: node as Node, owner: node, about })});`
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
  const [walker, value] = walk(names, node, inputs, settings, typeof purpose === 'object' ? 'value' : purpose)
  const { flow, calls, stopped } = walker
  const demands = new Demands()
  makeRoom(flow.block, settings, purpose === 'effect', demands)
  if (settings.hoistsChecks) hoistChecks(flow.block, demands)
  checkGroupWork(flow.block, settings.checks || walker.checkCount > 0)
  const statements = allStatements(flow.block)
  if (purpose === 'effect' && !statements.some(hasEffect) && givesValue(names, node, inputs, settings))
    refuseLostResult(node)
  const identifiers = new Identifiers()
  for (const name of taken) identifiers.fresh(name)
  const printer = new Printer(settings, identifiers, flow.block, stopped)
  const { lowering, slots } = printer
  const result = (): Expr =>
    typeof purpose === 'object'
      ? lowering.stored(resultOf(walker, value, purpose, node), purpose)
      : lowering.as(truth(value as Term), INT)
  const body = printer.print(() => (purpose === 'effect' ? '' : `${RESULT} = ${printer.code(result())};`))
  const memories = [...printer.memories.keys()]
  // Tables of doubles that constant memory has no room for are passed as buffers.
  const isCrowded = purpose === 'effect' && bytesIn(memories, 'constant') > MAX_CONSTANT_BYTES
  const tables = memories.filter(({ data, element }) => isCrowded && data && element === DOUBLE)
  const ownLines = prologueOf(printer, purpose, tables)
  const parameters = parametersOf(printer, settings, purpose === 'effect', tables)
  const prologue = [...aliasesOf(parameters), ...ownLines].map((line) => `  ${line}\n`).join('')
  // PoCL aborts on a jump out of a loop with barriers, unless the ways meet again at a barrier.
  const reunion = printer.sharesFailures ? '\n  barrier(CLK_LOCAL_MEM_FENCE);' : ''
  const epilogue = reunion + (settings.limitsLoops ? loopLimitCheck(printer, node, prologue + body) : '')
  checkSizes(node, memories, tables, parameters)
  // A driver for CPUs saves the variables of all work-items at a barrier, and may put one into any loop.
  const savesVariables = statements.some(({ kind }) => kind === 'barrier' || kind === 'loop')
  const variables = savesVariables ? slots.all().reduce((sum, { type }) => sum + type.bytes, 0) : 0
  const hasDoubles = printer.hasDoubles || parameters.some(({ type }) => type === DOUBLE)
  const stepsEach = STEPS_IN_STATEMENT * (hasDoubles && !settings.hasDouble ? SOFT_DOUBLE_STEPS : 1)
  // The host gets the OpenCL C too, so that it refuses whatever a device would.
  const script = settings.isHost
    ? scriptForHost(settings, flow.block, printer, resultForHost(walker, value, purpose, node))
    : undefined
  return {
    settings,
    script,
    parameters: script?.parameters ?? parameters,
    rangeParameters: rangeParametersIn(prologue),
    body: `  ${SCRIPT_MARK}\n${prologue}${body}${epilogue}`,
    result: purpose === 'effect' ? undefined : RESULT,
    checks: printer.checks,
    logs: script?.logs ?? [...printer.logs.values()],
    bytes: {
      local: bytesIn(memories, 'local') + (printer.sharesFailures ? 12 : 0),
      private: bytesIn(memories, 'private'),
      variables,
    },
    doubles: lowering.hasWholeDoubles ? 'wholes' : hasDoubles ? 'reals' : 'none',
    steps: statements.some(({ kind }) => kind === 'loop') ? undefined : stepsEach * (statements.length + 1),
    usesGroups: /get_local|get_group|FLAT_LOCAL_ID/.test(prologue) || statements.some((it) => it.kind === 'barrier'),
    hasWideAtomics: statements.some((it) => it.kind === 'atomic' && it.access.memory.element.bytes === 8),
    shared: statements.flatMap((it) => (it.kind === 'create' && it.memory.space === 'local' ? [it.memory] : [])),
    calls,
    demands: demands.isEmpty ? undefined : demands,
    comparesArguments: walker.comparesArguments,
  }
}
