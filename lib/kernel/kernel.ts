// What `createKernel` gives: it chooses the variant and the context for a call, or else the host.

import { inspect } from 'node:util'
import { CLContext, type CLEvent, defaultContext, type LaunchRange, scope } from '../../index'
import { DOUBLE, FLOAT } from '../compiler/element-types'
import { WITH_CHECKS, WITH_SCRATCH } from '../compiler/js/bounds/demands'
import { type Grid, packSizeClasses, Signature, workItemOf } from '../compiler/js/inputs'
import { NameTable } from '../compiler/js/names'
import { readUses } from '../compiler/js/outer/uses'
import { translate } from '../compiler/js/translate'
import { Variants } from '../compiler/js/variants'
import type { AnyFunction, FunctionNode } from '../compiler/parse-js'
import { HOST_TARGET, type Target, targetOf, USUAL_TARGET } from '../compiler/target'
import { checkFollowing, checkOptions, flag, inNextTurn, isRecord, mismatch, text } from '../core/extension'
import { contextOrHost, needsDevice } from '../host/fallback'
import { type Facts, factsOf, isLender, knownFacts } from './arguments'
import { runOnHost } from './debug/run'
import * as enqueue from './enqueue'
import * as onHost from './host'
import { KEYS, type Range, readRange } from './range'
import { Repeat } from './repeat'
import type { KernelOptions } from './types'
import { checkLive, Programs, Variant } from './variant'

const OPTIONS = ['uses', 'context', 'precision', 'checks', 'fallback', 'name']

/** A function that is only checked before it runs in JavaScript, where `console.log` takes anything. */
const AS_WRITTEN = { ...USUAL_TARGET, runsAsWritten: true }
/** `source` has no range, and shows the code for one of up to 2^20 work-items in each dimension. */
const USUAL_SIZE_CLASSES = packSizeClasses(2 ** 20, 2 ** 20, 2 ** 20)
/** `compile` without a range prepares for ranges of these sizes, which stand for their size classes. */
const USUAL_RANGES = [[1], [2 ** 20], [2 ** 21], [2 ** 20, 2 ** 20], [1, 2 ** 20]]

const targets = new WeakMap<CLContext, Target>()

const isOnDevice = ({ context }: Facts): boolean => context !== undefined

function targetIn(context: CLContext): Target {
  if (!targets.has(context)) targets.set(context, targetOf(context.devices))
  return targets.get(context) as Target
}

export class ScriptKernel {
  readonly name: string
  readonly #fn: AnyFunction
  readonly #node: FunctionNode
  readonly #names: NameTable
  readonly #options: { context?: CLContext; precision?: string; checks: boolean; fallback: boolean }
  /** How many arguments it needs, and how many it takes. */
  readonly #counts: { least: number; most: number }
  readonly #programs = new Programs()
  #variants = new Variants<Variant>()
  #repeats = new WeakMap<CLContext, Repeat | undefined>()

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
      (outer) =>
        `add ${outer.length > 1 ? 'them' : 'it'} to the option uses, as in { uses: () => [${outer.join(', ')}] }, or pass arguments`,
    )
    this.#fn = fn as AnyFunction
    this.#node = this.#names.kernel(this.#fn, this.name)
    const parameters = this.#node.params.slice(1).map(({ type }) => type)
    const least = parameters.findLastIndex((type) => type !== 'AssignmentPattern' && type !== 'RestElement') + 1
    this.#counts = { least, most: parameters.includes('RestElement') ? Infinity : parameters.length }
    scope.adopt(this)
  }

  get released(): boolean {
    return this.#programs.isReleased
  }

  async run(givenRange: unknown, ...args: unknown[]): Promise<void> {
    const range = readRange(this.name, givenRange, KEYS.run)
    checkFollowing(this.name, range.given)
    const signature = this.#signatureOf(args)
    const context = this.#contextOrHost(signature, range)
    if (!context) return onHost.run(this.#hostCallOf(range, signature))
    const usesDevice = signature.arrays.some(isOnDevice) || Boolean(range.given.queue ?? range.given.waitFor)
    return enqueue.run(this.#callOf(range, signature, context), usesDevice)
  }

  async compile(...given: unknown[]): Promise<void> {
    const [first, ...rest] = given
    const hasRange = isRecord(first) && 'global' in first && rest.length >= this.#counts.least
    const args = hasRange ? rest : given
    for (const sizes of hasRange ? [first] : USUAL_RANGES) {
      const range = readRange(this.name, sizes, KEYS.compile)
      const signature = this.#signatureOf(args)
      const context = this.#contextOrHost(signature, range)
      const target = context ? targetIn(context) : HOST_TARGET
      const { demands } = this.#variantOf(signature, target, range).translation
      // Other ranges and lengths may need the kernel with all of its checks, or with scratch memory.
      const possible = (demands?.indices.length ? WITH_CHECKS : 0) | (demands?.inPrivate.length ? WITH_SCRATCH : 0)
      for (const needs of new Set([0, possible & WITH_CHECKS, possible & WITH_SCRATCH, possible])) {
        const variant = this.#variantOf(signature, target, range, needs)
        // A translation takes some milliseconds, so the event loop gets a turn after each.
        await new Promise<void>(inNextTurn)
        if (context) await variant.build(context)
      }
    }
  }

  runSync(givenRange: unknown, ...args: unknown[]): void {
    const range = readRange(this.name, givenRange, KEYS.sync)
    const signature = this.#signatureOf(args)
    const context = this.#contextOrHost(signature, range)
    if (context) enqueue.runSync(this.#callOf(range, signature, context))
    else onHost.runSync(this.#hostCallOf(range, signature))
  }

  launch(givenRange: unknown, ...args: unknown[]): CLEvent | undefined {
    let home = this.#options.context
    for (let index = 0; !home && index < args.length; index++) {
      const arg = args[index]
      home = isLender(arg) ? (arg.onHost ? undefined : arg.context) : knownFacts(arg)?.context
    }
    const repeat = home && this.#repeats.get(home)
    if (repeat?.fits(givenRange, args)) return repeat.launch(givenRange as LaunchRange, args)
    const range = readRange(this.name, givenRange, KEYS.launch)
    const signature = this.#signatureOf(args)
    const context = this.#contextOrHost(signature, range)
    if (!context) return onHost.launch(this.#hostCallOf(range, signature))
    const call = this.#callOf(range, signature, context)
    const event = enqueue.launch(call)
    if (home) this.#repeats.set(home, Repeat.of(call, args))
    return event
  }

  /** The function is translated all the same, so that a kernel that works here also works on a device. */
  runOnHost(givenRange: unknown, ...args: unknown[]): void {
    const range = readRange(this.name, givenRange, KEYS.sync)
    const signature = this.#signatureOf(args)
    const { translation } = this.#variantOf(signature, AS_WRITTEN, range)
    runOnHost({ name: this.name, fn: this.#fn, names: this.#names, translation, values: signature.values }, range, args)
  }

  source(...args: unknown[]): string {
    const signature = this.#signatureOf(args)
    const context = this.#knownContext(signature)
    return this.#variantOf(signature, context ? targetIn(context) : USUAL_TARGET).source
  }

  release(): void {
    this.#programs.release()
    this.#variants = new Variants()
    this.#repeats = new WeakMap()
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

  #signatureOf(args: readonly unknown[]): Signature<Facts> {
    checkLive(this.name, this.#programs)
    const { least, most } = this.#counts
    if (args.length < least)
      throw new TypeError(
        `${this.#placeOf(args.length)} is missing: the kernel takes ${least} after the range, got ${args.length}`,
      )
    if (args.length > most)
      throw new TypeError(`${this.name} takes ${most} arguments after the range, got ${args.length}`)
    const signature = new Signature(factsOf, this.#placeOf)
    for (let position = 0; position < args.length; position++) signature.add(args[position], position)
    return signature
  }

  #knownContext({ arrays }: Signature<Facts>, range?: Range): CLContext | undefined {
    return this.#options.context ?? arrays.find(isOnDevice)?.context ?? range?.given.queue?.context
  }

  /** There is no context if the call is to run on the host instead. */
  #contextOrHost(signature: Signature<Facts>, range: Range): CLContext | undefined {
    const known = this.#knownContext(signature, range)
    const { fallback } = this.#options
    if (!signature.arrays.some(({ onHost }) => onHost)) return known ?? (fallback ? contextOrHost() : defaultContext())
    if (known)
      throw new TypeError(
        `${this.name} runs on a device, but got an array that is on the host; copy it through toArray and from`,
      )
    if (!fallback) throw needsDevice(`${this.name} has fallback: false, but got an array that is on the host`)
    return undefined
  }

  /** `needs` has `WITH_CHECKS` and `WITH_SCRATCH`. */
  #variantOf(signature: Signature, target: Target, range?: Range, needs = 0): Variant {
    const local = range?.local
    const sizeClasses = range?.sizeClasses ?? USUAL_SIZE_CLASSES
    const count = signature.tokens.length
    signature.tokens.push(target, sizeClasses, local?.[0], local?.[1], local?.[2], needs)
    const variant =
      this.#variants.find(signature) ?? this.#addVariant(signature, count, target, { sizeClasses, local }, needs)
    signature.tokens.length = count
    return variant
  }

  #addVariant(signature: Signature, count: number, target: Target, grid: Grid, needs: number): Variant {
    const { precision, checks } = this.#options
    // The host's engine checks each index anyway.
    const hoistsChecks = checks && !(needs & WITH_CHECKS) && !target.isHost && target !== AS_WRITTEN
    const settings = {
      ...target,
      real: precision === 'single' ? FLOAT : DOUBLE,
      checks,
      hoistsChecks,
      usesScratch: Boolean(needs & WITH_SCRATCH),
    }
    return this.#variants.add(
      signature,
      count,
      (inputs, isNarrow) =>
        translate(this.#names, this.#node, [workItemOf(grid, isNarrow), ...inputs], settings, 'effect'),
      (translation) => new Variant(this.name, translation, this.#programs),
    )
  }

  /** The fastest variant whose demands a launch meets. */
  #variantFor(signature: Signature, target: Target, range: Range): Variant {
    for (let needs = 0; ; ) {
      const variant = this.#variantOf(signature, target, range, needs)
      const unmet = variant.translation.demands?.unmetBy({ values: signature.values, range }) ?? 0
      if (unmet === 0) return variant
      needs |= unmet
    }
  }

  #callOf(range: Range, signature: Signature, context: CLContext): enqueue.Call {
    return {
      name: this.name,
      variant: this.#variantFor(signature, targetIn(context), range),
      context,
      range,
      values: signature.values,
    }
  }

  #hostCallOf(range: Range, signature: Signature): onHost.HostCall {
    return { name: this.name, variant: this.#variantOf(signature, HOST_TARGET, range), range, values: signature.values }
  }
}
