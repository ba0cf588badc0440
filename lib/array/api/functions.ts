// JavaScript functions as expressions. This file is loaded when the first one is used, since it brings the parser.
//
// A function of numbers alone becomes a call in the IR, and fuses like any other operation. One that indexes arrays or
// logs gets a kernel of its own, which runs at once if it has something to report.

import {
  BOOL,
  computedAs,
  DOUBLE,
  type ElementType,
  FLOAT,
  INT,
  type Scalar,
  storageOf,
  typeOfData,
  UINT,
} from '../../compiler/element-types'
import { call, cast, type Expr, elementAt, infix, input, substitute, text } from '../../compiler/ir'
import { typeOfElement } from '../../compiler/js/arrays/memory'
import { type ArrayFacts, Signature } from '../../compiler/js/inputs'
import { errorIn, LOG_BYTES, messageOf, printLog, RECORD_BYTES } from '../../compiler/js/messages'
import { NameTable } from '../../compiler/js/names'
import { declarationOf, type Parameter } from '../../compiler/js/parameters'
import { digestOf, functionSource, reportingParameters } from '../../compiler/js/sources'
import { type Purpose, type Translation, translate } from '../../compiler/js/translate'
import { between, INT_MOST, type Type, USUAL_MOST } from '../../compiler/js/types'
import { Variants } from '../../compiler/js/variants'
import { type AnyFunction, type FunctionNode, type Node, refusal, scriptOf, textOf } from '../../compiler/parse-js'
import { renderInline, storeCode } from '../../compiler/render'
import { adapted } from '../../compiler/target'
import { isRecord, mismatch } from '../../core/extension'
import type { Form } from '../graph/forms'
import { LOOPING } from '../graph/formula'
import { compute, node as graphNode, indices } from '../graph/nodes'
import { type Backend, type Input, Value } from '../graph/value'
import type { Profile } from '../profile'
import { type Shape, stridesOf } from '../shape'
import { type Accumulation, runningTypeOf, typeForForm } from './accumulation'
import { refuseComplex, uint } from './operands'
import { startOfSum } from './precise'
import { scriptOf as kernelScriptOf, type Report, withReports } from './reports'
import { elementOf } from './scalars'
import { upload } from './transfer'

interface Compiled extends Translation {
  readonly name: string
  readonly definition: string
  /** On the host: the function itself. */
  readonly implementation?: unknown
}

interface Parsed {
  readonly names: NameTable
  readonly node: FunctionNode
  readonly variants: Variants<Compiled>
}

/** An argument that differs for each element: the element itself, or a digit of its flat index. */
type PerElement = 'element' | { stride?: number; size?: number }

/** A call of the user's, with their function and what came with it. */
export interface Callback {
  readonly method: string
  readonly fn: AnyFunction
  readonly variables?: unknown
  /** Gives the value of an array of the same context, and anything else as it is. */
  readonly unwrap: (given: unknown) => unknown
  readonly precision: unknown
}

const MAX_PARSED = 256
/** More parameters than this would leave a fused kernel too few of its own. */
const MAX_FUSED_PARAMETERS = 32
const [USUAL_INDEX, ANY_INDEX] = [between(0, USUAL_MOST - 1), between(0, INT_MOST)]

/** By their text, since a function that is written in a call is a new object each time. */
const parsed = new Map<string, Parsed>()
let hostScriptCount = 0
const elementTypes = new Map<ElementType, Type>()

function elementTypeOf(element: ElementType): Type {
  if (!elementTypes.has(element)) elementTypes.set(element, typeOfElement(element))
  return elementTypes.get(element) as Type
}

/** Whether a function computes in single precision. `isSingle` is the default. */
function choosesSingle({ method, precision }: Callback, isSingle: boolean): boolean {
  if (precision === undefined) return isSingle
  if (precision === 'single' || precision === 'double') return precision === 'single'
  throw new TypeError(`${method}: precision needs 'single' or 'double', got ${String(precision)}`)
}

/** In JavaScript, the function of `reduce` also gets the index and the array. Here it would get other values for those. */
function refuseIndexParameter(method: string, { declarations }: NameTable, node: FunctionNode): void {
  const isUsed = (parameter: Node): boolean =>
    parameter.type !== 'Identifier' ||
    [...declarations].some(([use, it]) => use !== parameter && it === declarations.get(parameter))
  const used = node.params.slice(2).find(isUsed)
  if (used)
    throw refusal(
      used,
      `the function of ${method} gets only its two operands; call map first, whose function gets the index`,
    )
}

function parsedOf({ method, fn }: Callback): Parsed {
  const key = `${method} ${textOf(fn)}`
  if (!parsed.has(key)) {
    const takesVariables = method !== 'reduce' && method !== 'scan'
    const names = new NameTable(new Map(), ([name]) =>
      takesVariables
        ? `pass it among the variables and write variables.${name}, or define it inside`
        : 'define it inside',
    )
    const node = names.kernel(fn, `the function of ${method}`)
    if (!takesVariables) refuseIndexParameter(method, names, node)
    if (parsed.size >= MAX_PARSED) parsed.clear()
    parsed.set(key, { names, node, variants: new Variants() })
  }
  return parsed.get(key) as Parsed
}

function compiledFrom(method: string, node: FunctionNode, translation: Translation, purpose: Purpose): Compiled {
  const written = translation.parameters.find(({ array }) => array?.isWritten)
  if (written) {
    const reason = `the function of ${method} cannot write to ${written.name}, since arrays are values`
    throw refusal(node, `${reason}; use createKernel`)
  }
  const { script } = translation
  if (script) {
    // The name is part of the source, since a function's tables are not.
    const name = `script${++hostScriptCount}`
    return { ...translation, name, definition: `// ${name}\n${script.source}`, implementation: script.instantiate() }
  }
  const result = typeof purpose === 'object' ? purpose.name : 'int'
  const name = `script_${digestOf(functionSource(result, translation, 0))}`
  const definition = `#ifndef HAS_${name}\n#define HAS_${name}\n${functionSource(`INLINE ${result} ${name}`, translation, 0)}#endif`
  return { ...translation, name, definition }
}

function compile(
  callback: Callback,
  profile: Profile,
  signature: Signature,
  purpose: Purpose,
  isSingle: boolean,
): Compiled {
  const { names, node, variants } = parsedOf(callback)
  const real = isSingle ? FLOAT : DOUBLE
  const count = signature.tokens.length
  signature.tokens.push(purpose, real, profile)
  const known = variants.find(signature)
  if (known) return known
  const settings = { ...profile, real, checks: true }
  return variants.add(
    signature,
    count,
    (inputs) => translate(names, node, inputs, settings, purpose, ['a', 'b', 'n', 'run']),
    (translation) => compiledFrom(callback.method, node, translation, purpose),
  )
}

function addVariables({ method, variables, unwrap }: Callback, first: [Type, PerElement][]): Signature {
  if (variables !== undefined && (!isRecord(variables) || unwrap(variables) instanceof Value)) {
    throw mismatch(`${method}: variables`, 'a plain object, as in { table }', variables)
  }
  if (typeof variables?.type === 'function')
    throw new TypeError(`${method}: the type is an option, and options come after the variables`)
  const factsOf = (given: object): ArrayFacts | undefined => {
    const value = unwrap(given)
    refuseComplex(`${method}: a variable`, value instanceof Value ? value : undefined)
    if (value instanceof Value) return { element: value.type, length: value.length, shape: value.shape }
    if (!ArrayBuffer.isView(given)) return undefined
    const element = typeOfData(`${method}: a variable`, given)
    return { element, length: given.byteLength / element.bytes }
  }
  const signature = new Signature(factsOf, () => `${method}: a variable`)
  for (const [type, value] of first) signature.addType(type, value)
  signature.add(variables ?? {}, 0)
  return signature
}

/** The scalars that a call needs, and its arguments in terms of the element, the flat index, those scalars and its arrays. */
function argumentsOf({ parameters }: Compiled, values: readonly unknown[], perElement: number) {
  type Write = (element: Expr, index: Expr, terms: readonly Expr[], arrays: readonly Expr[]) => Expr
  const scalars: Scalar[] = []
  const add = (scalar: Scalar): number => scalars.push(scalar) - 1
  let arrayCount = 0
  const writers = parameters.map(({ slot, type, array }): Write => {
    if (array) {
      const number = arrayCount++
      return (_, __, ___, arrays) => arrays[number] as Expr
    }
    if (slot >= perElement) {
      const number = add({
        type,
        value: type === FLOAT ? Math.fround(values[slot] as number) : (values[slot] as number),
      })
      return (_, __, terms) => terms[number] as Expr
    }
    const own = values[slot] as PerElement
    if (own === 'element') return (element) => cast(element, type)
    const [stride, size] = [own.stride, own.size].map((it) => (it === undefined ? undefined : add(uint(it))))
    return (_, index, terms) => {
      const quotient = stride === undefined ? index : infix(index, '/', terms[stride] as Expr)
      return cast(size === undefined ? quotient : infix(quotient, '%', terms[size] as Expr), type)
    }
  })
  return { scalars, write: (...operands: Parameters<Write>) => writers.map((it) => it(...operands)) }
}

/** These are made apart from the call, so that a callback that waits keeps no array alive. */
function reportsOf(method: string, { logs, checks }: Compiled): Report[] {
  const raise = (record: ArrayBuffer): void => {
    const messages = checks.map((check) => messageOf(method, check))
    const error = errorIn(record, messages)
    if (error) throw error
  }
  const log = { bytes: LOG_BYTES, hasSlot: false, inspect: (words: ArrayBuffer) => printLog(words, logs) }
  const record = { bytes: RECORD_BYTES, hasSlot: true, inspect: raise }
  return [...(logs.length > 0 ? [log] : []), ...(checks.length > 0 ? [record] : [])]
}

/** `args` end with those for the function's `reportingParameters`. */
function callOf({ name, definition, implementation }: Compiled, args: readonly Expr[], type: ElementType): Expr {
  return { ...call(name, args, type), definition, implementation }
}

/** The names that a kernel with the function's `reportingParameters` has for those. */
const reportingNames = (compiled: Compiled): Expr[] =>
  reportingParameters(compiled).map((it) => text(it.split(/[ *]/).at(-1) as string, UINT))

/** A term for each of `nodes`, which stands for it as an input from `first` on. */
const inputsFor = (nodes: readonly Expr[], first: number): Expr[] =>
  nodes.map(({ type }, at) => input(first + at, type))

function applied(
  callback: Callback,
  self: Value,
  hasElements: boolean,
  first: [Type, PerElement][],
  wanted: Purpose,
): Value {
  const { method, unwrap } = callback
  const { backend, shape } = self
  const type = typeof wanted === 'object' ? wanted : UINT
  const purpose = wanted === BOOL ? 'test' : wanted
  const signature = addVariables(callback, first)
  const hasDoubles = type === DOUBLE || signature.arrays.some(({ element }) => element === DOUBLE)
  const isSingle = choosesSingle(callback, computedAs(self.type) === FLOAT && !hasDoubles)
  const compiled = compile(callback, backend.profile, signature, purpose, isSingle)
  const { name, definition, parameters } = compiled
  const { scalars, write } = argumentsOf(compiled, signature.values, first.length)
  const callWith = (args: Expr[]): Expr => cast(callOf(compiled, args, purpose === 'test' ? INT : type), type)
  const [arrays, reporting] = [parameters.filter((it) => it.array), reportingParameters(compiled)]
  if (arrays.length + reporting.length === 0 && parameters.length <= MAX_FUSED_PARAMETERS) {
    // An index that is not used would keep the axes of a broadcast or a view from being joined.
    const needsIndex = hasElements && parameters.some(({ slot }) => slot === 1)
    const inputs = [self, needsIndex ? indices(backend, shape) : self, ...scalars]
    return compute(
      method,
      inputs,
      ([element, index, ...terms]) => callWith(write(element, index, terms, [])),
      `${name} ${type.array.name} ${parameters.map((it) => it.slot)} ${first.length}`,
    )
  }
  const own = [
    ...(hasElements ? [`global const ${storageOf(self.type)} *own_elements`] : []),
    ...arrays.map(declarationOf),
    ...scalars.map((it, number) => `${it.type.name} scalar_${number}`),
  ]
  const names = [
    text('(uint)own_index', UINT),
    ...(hasElements ? [text('own_elements', self.type)] : []),
    ...arrays.map((it) => text(it.name, it.type)),
    ...scalars.map((it, number) => text(`scalar_${number}`, it.type)),
    ...reportingNames(compiled),
  ]
  const [index, ...rest] = inputsFor(names, 0) as [Expr, ...Expr[]]
  const element = hasElements ? elementAt(rest.shift() as Expr, index) : index
  const arrayInputs = rest.splice(0, arrays.length)
  const term = callWith([...write(element, index, rest.splice(0, scalars.length), arrayInputs), ...rest])
  const result = adapted([substitute(term, names)], backend.profile)
    .map(renderInline)
    .join('')
  const kernel = `
    KERNEL apply(uint n, uint run, ${[`global ${storageOf(type)} *own_results`, ...own, ...reporting].join(', ')}) {
      EACH_INDEX(own_index) ${storeCode(type, 'own_results', 'own_index', result)};
    }`
  const sourceOf = ({ slot, type: element }: Parameter): Value => {
    const given = unwrap(signature.values[slot])
    return given instanceof Value ? given : upload(backend, element, given as Uint8Array)
  }
  const sources = [...(hasElements ? [self] : []), ...arrays.map(sourceOf)]
  const script = kernelScriptOf(`${definition}\n${kernel}`, term)
  const make = (reports: Input[]): Value =>
    graphNode(backend, 'apply', script, [...sources, ...scalars, ...reports], type, shape)
  return withReports(backend, reportsOf(method, compiled), make)
}

const indexTypeOf = (count: number): Type => (count <= USUAL_MOST ? USUAL_INDEX : ANY_INDEX)

/** `fn(x, i, variables)` of each element: for `map` as `purpose`, and for `filter` as 1 or 0. */
export function applyToElements(callback: Callback, self: Value, purpose: Purpose): Value {
  const { method } = callback
  if (typeof purpose === 'object' && purpose.part)
    throw new TypeError(`${method}: a function cannot give complex numbers; join two arrays with DeviceArray.complex`)
  const first: [Type, PerElement][] = [
    [elementTypeOf(self.type), 'element'],
    [indexTypeOf(self.length), {}],
  ]
  return applied(callback, self, true, first, purpose)
}

/** `fn(i, j, ..., variables)` at each position. */
export function generate(callback: Callback, backend: Backend, type: ElementType, shape: Shape): Value {
  if (type.part) throw new TypeError('generate makes no complex numbers; join two arrays with DeviceArray.complex')
  const strides = stridesOf(shape)
  const first = shape.map((size, axis): [Type, PerElement] => [
    indexTypeOf(size),
    { stride: axis === shape.length - 1 ? undefined : strides[axis], size: axis === 0 ? undefined : size },
  ])
  return applied(callback, indices(backend, shape), false, first, type)
}

/** The form of a function that is just one associative operation on its two parameters. */
function formOf({ params, body }: FunctionNode): Form | undefined {
  const [only, another] = body.type === 'BlockStatement' ? body.body : []
  const result = only?.type === 'ReturnStatement' && !another ? only.argument : body
  const namesOf = (nodes: readonly Node[]): string =>
    String(nodes.map((node) => (node.type === 'Identifier' ? node.name : '?')).sort())
  const own = namesOf(params)
  if (params.length !== 2 || own.includes('?')) return undefined
  if (result?.type === 'BinaryExpression' && /^[+*&|^]$/.test(result.operator)) {
    return namesOf([result.left, result.right]) === own ? (result.operator as Form) : undefined
  }
  if (result?.type !== 'CallExpression' || namesOf(result.arguments) !== own) return undefined
  const callee = scriptOf(result).text.slice(result.callee.start, result.callee.end)
  return callee === 'Math.min' || callee === 'Math.max' ? callee : undefined
}

/** `fn(a, b)` as the operation of `reduce` or `scan`. */
export function accumulationOf(
  callback: Callback,
  { backend, type }: Value,
  given: unknown,
  isAwaited: boolean,
): Accumulation {
  const { method } = callback
  const place = `${method}: the starting value`
  // A long sum in floats loses its later terms, so here a Float32Array gets doubles too.
  const isSingle = choosesSingle(callback, false)
  const running = runningTypeOf(type, isSingle)
  const signature = addVariables(callback, [
    [elementTypeOf(running), 'element'],
    [elementTypeOf(running), 'element'],
  ])
  const compiled = compile(callback, backend.profile, signature, running, isSingle)
  const form = formOf(parsedOf(callback).node)
  const formType = form && typeForForm(form, type, running, given, isAwaited)
  const isSumOfFloats = form === '+' && formType && type.kind === 'float' && callback.precision === undefined
  if (isSumOfFloats) return { start: startOfSum(backend.profile, type, given as number), form }
  if (form && formType) return { start: elementOf(place, formType, given), form }
  const names = [text('(a)', running), text('(b)', running), ...reportingNames(compiled)]
  const [a, b, ...reporting] = inputsFor(names, 0) as [Expr, Expr, ...Expr[]]
  const args = compiled.parameters.map((it) => cast(it.slot === 0 ? a : b, it.type))
  const term = callOf(compiled, [...args, ...reporting], running)
  const source = `${compiled.definition}\n#define combine(a, b) ${adapted([substitute(term, names)], backend.profile).map(renderInline)}`
  const reports = reportsOf(method, compiled)
  const hasOwnLoop = /\bfor \(/.test(compiled.body)
  const combiner = {
    script: kernelScriptOf(source, term, reportingParameters(compiled)),
    mayLoop: LOOPING.test(compiled.body),
    allowsGuesses: !hasOwnLoop && reports.length === 0,
  }
  return { start: elementOf(place, running, given), combiner, reports }
}
