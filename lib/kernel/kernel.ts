// What `createKernel` gives: it chooses the variant and the context for a call, or else the host.

import { inspect } from 'node:util'
import { CLContext, type CLError, type CLEvent, defaultContext, getDevices, scope } from '../../index'
import { DOUBLE, FLOAT } from '../compiler/element-types'
import { type ArrayFacts, inputsOf, Signature, TokenMap, workItemOf } from '../compiler/js/inputs'
import { NameTable } from '../compiler/js/names'
import { readUses } from '../compiler/js/outer'
import { translate } from '../compiler/js/translate'
import { USUAL_MOST } from '../compiler/js/types'
import type { AnyFunction, FunctionNode } from '../compiler/parse-js'
import { checkOptions, flag, mismatch, text } from '../core/checks'
import { LAUNCH_KEYS, RUN_KEYS } from '../core/launch'
import { factsOf, onDevice } from './arguments'
import * as enqueue from './enqueue'
import { runOnHost } from './host'
import { type Range, readRange } from './range'
import type { KernelOptions } from './types'
import { checkLive, Programs, Variant } from './variant'

const OPTIONS = ['uses', 'context', 'precision', 'checks', 'fallback', 'name']

/** What a variant is for. A device without doubles gets other code for whole numbers. */
type Target = 'doubles' | 'no doubles' | 'host'

const targets = new WeakMap<CLContext, Target>()
let hasWarned = false

function targetOf(context: CLContext): Target {
  if (!targets.has(context))
    targets.set(context, context.devices.every((it) => it.doubleFpConfig.length > 0) ? 'doubles' : 'no doubles')
  return targets.get(context) as Target
}

export class ScriptKernel {
  readonly name: string
  readonly #fn: AnyFunction
  readonly #node: FunctionNode
  readonly #names: NameTable
  readonly #options: { context?: CLContext; precision?: string; checks: boolean; fallback: boolean }
  /** How many arguments it needs, and how many it takes. */
  readonly #counts: [least: number, most: number]
  readonly #programs = new Programs()
  #variants = new TokenMap<Variant>()
  /** The context of the first device argument of the call that is being prepared. */
  #found: CLContext | undefined

  constructor(fn: unknown, options: KernelOptions | undefined) {
    if (typeof fn !== 'function') throw mismatch('createKernel', 'a function', fn)
    const { uses, context, precision, checks, fallback, name } = checkOptions('createKernel', options, OPTIONS)
    if (context !== undefined && !(context instanceof CLContext))
      throw mismatch('createKernel: context', 'a CLContext', context)
    if (precision !== undefined && precision !== 'single' && precision !== 'double') {
      throw new TypeError(`createKernel: precision needs 'single' or 'double', got ${inspect(precision)}`)
    }
    this.name = text('createKernel: name', name ?? (fn.name || 'kernel'))
    this.#options = {
      context,
      precision,
      checks: flag('createKernel: checks', checks, true),
      fallback: flag('createKernel: fallback', fallback, true),
    }
    this.#names = new NameTable(
      readUses(uses),
      (outer) => `add it to the option uses, as in { uses: () => [${outer}] }, or pass it as an argument`,
    )
    this.#fn = fn as AnyFunction
    this.#node = this.#names.load(this.#fn, this.name)
    const parameters = this.#node.params.slice(1).map(({ type }) => type)
    const least = parameters.findLastIndex((type) => type !== 'AssignmentPattern' && type !== 'RestElement') + 1
    this.#counts = [least, parameters.includes('RestElement') ? Infinity : parameters.length]
    scope.adopt(this)
  }

  get released(): boolean {
    return this.#programs.isReleased
  }

  async run(range: unknown, ...args: unknown[]): Promise<void> {
    const [own, signature, found] = [readRange(this.name, range, RUN_KEYS), this.#signatureOf(args), this.#found]
    const context = this.#contextOrHost(own)
    if (!context) return this.#onHost(own, args, signature, 'doubles')
    const usesDevice = Boolean(found ?? own.given.queue ?? own.given.waitFor)
    return enqueue.run(this.#callOf(own, signature, context), usesDevice)
  }

  runSync(range: unknown, ...args: unknown[]): void {
    const [own, signature] = [readRange(this.name, range, RUN_KEYS), this.#signatureOf(args)]
    const context = this.#contextOrHost(own)
    if (context) enqueue.runSync(this.#callOf(own, signature, context))
    else this.#onHost(own, args, signature, 'doubles')
  }

  launch(range: unknown, ...args: unknown[]): CLEvent | undefined {
    const [own, signature] = [readRange(this.name, range, LAUNCH_KEYS), this.#signatureOf(args)]
    return enqueue.launch(this.#callOf(own, signature, this.#knownContext(own) ?? defaultContext()))
  }

  runOnHost(range: unknown, ...args: unknown[]): void {
    this.#onHost(readRange(this.name, range, RUN_KEYS), args, this.#signatureOf(args), 'host')
  }

  source(...args: unknown[]): string {
    const [signature, context] = [this.#signatureOf(args), this.#knownContext()]
    return this.#variantOf(signature, context ? targetOf(context) : 'doubles').source
  }

  release(): void {
    this.#programs.release()
    this.#variants = new TokenMap()
  }

  [Symbol.dispose](): void {
    this.release()
  }

  [inspect.custom](): string {
    return `Kernel ${this.name}${this.released ? ' <released>' : ''}`
  }

  readonly #placeOf = (position: number): string => {
    const parameter = this.#node.params[position + 1]
    return `${this.name}: argument ${position}${parameter?.type === 'Identifier' ? ` (${parameter.name})` : ''}`
  }

  readonly #factsOf = (value: object, place: () => string): ArrayFacts | undefined => {
    this.#found ??= onDevice(value)?.context
    return factsOf(value, place)
  }

  #signatureOf(args: readonly unknown[]): Signature {
    checkLive(this.name, this.#programs)
    const [least, most] = this.#counts
    if (args.length < least)
      throw new TypeError(
        `${this.#placeOf(args.length)} is missing: the kernel takes ${least} after the range, got ${args.length}`,
      )
    if (args.length > most)
      throw new TypeError(`${this.name} takes ${most} arguments after the range, got ${args.length}`)
    const signature = new Signature(this.#factsOf, this.#placeOf)
    this.#found = undefined
    for (let position = 0; position < args.length; position++) signature.add(args[position], position)
    return signature
  }

  #knownContext(range?: Range): CLContext | undefined {
    const found = this.#found
    this.#found = undefined
    return this.#options.context ?? found ?? range?.given.queue?.context
  }

  /** There is no context if the call is to run on the host instead. */
  #contextOrHost(range: Range): CLContext | undefined {
    try {
      return this.#knownContext(range) ?? defaultContext()
    } catch (error) {
      // If there are devices, then OPENCL_DEVICE names none of them, which the user should hear.
      if ((error as CLError).code !== 'ERR_CL_NO_DEVICE' || !this.#options.fallback || getDevices().length > 0)
        throw error
      const warning =
        'This machine has no OpenCL device, so kernels run in JavaScript, which is far slower. `npx opencl-napi doctor` says what to install.'
      if (!hasWarned) process.emitWarning(warning, { code: 'OPENCL_NAPI_NO_DEVICE' })
      hasWarned = true
      return undefined
    }
  }

  #variantOf({ tokens }: Signature, target: Target, range?: Range): Variant {
    const local = range?.local
    const isHuge = range?.global.some((size, axis) => size + (range.offset[axis] as number) > USUAL_MOST) ?? false
    const place = this.#variants.at([target, isHuge, ...(local ?? [undefined])]).at(tokens)
    if (!place.value) {
      const { precision = tokens.includes(DOUBLE) ? 'double' : 'single', checks } = this.#options
      const real = precision === 'double' ? DOUBLE : FLOAT
      const settings = {
        real,
        checks,
        hasDouble: target !== 'no doubles' || real === DOUBLE,
        isForHost: target === 'host',
      }
      const inputs = [workItemOf({ isHuge, local }), ...inputsOf(tokens)]
      place.value = new Variant(
        this.name,
        translate(this.#names, this.#node, inputs, settings, 'effect'),
        this.#programs,
      )
    }
    return place.value
  }

  #callOf(range: Range, signature: Signature, context: CLContext): enqueue.Call {
    return {
      name: this.name,
      variant: this.#variantOf(signature, targetOf(context), range),
      context,
      range,
      values: signature.values,
    }
  }

  /** It is translated all the same, so that a kernel that works here also works on a device. */
  #onHost(range: Range, args: readonly unknown[], signature: Signature, target: Target): void {
    this.#found = undefined
    const { translation } = this.#variantOf(signature, target, range)
    runOnHost({ name: this.name, fn: this.#fn, names: this.#names, translation, values: signature.values }, range, args)
  }
}
