// A launch that is like the last one. Working out a signature and finding its variant would cost more than the launch.

import type { CLEvent, CLKernel, KernelArgument, LaunchRange } from '../../index'
import type { Demands } from '../compiler/js/bounds/demands'
import { type RangeParameter, sizeClassOf, typeOfNumber } from '../compiler/js/inputs'
import type { Parameter } from '../compiler/js/parameters'
import { type Type, USUAL_MOST } from '../compiler/js/types'
import { type Facts, isLender, knownFacts, TO_BUFFER } from './arguments'
import type { Call } from './enqueue'
import { choosesGroups } from './groups'
import { KEYS, type Range, rangeArgument, readRange } from './range'

/** Where one of the caller's arguments goes among the kernel's own. */
interface Move {
  readonly from: number
  readonly to: number
  readonly encode: Parameter['encode']
  /** For an array, what the kernel does with it. */
  readonly use: 'read' | 'write' | undefined
}

function isAlike(given: unknown, earlier: Type | Facts): boolean {
  if (typeof given === 'number') return typeOfNumber(given) === earlier
  const { arrayType, length, shape, context } = earlier as Facts
  // A loop passes a new `DeviceArray` in each turn, whose facts are not known yet.
  const own = isLender(given) ? given : knownFacts(given)
  if (own === earlier) return true
  if (!own || own.onHost || own.arrayType !== arrayType || own.length !== length || own.context !== context)
    return false
  const areFlat = shape?.length === 1 && 'ndim' in own && own.ndim === 1
  return areFlat || own.shape === shape || String(own.shape) === String(shape)
}

/** Tests a kernel's demands for each launch, unless it is just like the last one that met them. */
class Guard {
  private lastRange: number | undefined

  /** `values` are the signature's numbers, and `origins` their positions among the arguments. Only `watched` can matter. */
  constructor(
    private readonly demands: Demands,
    private readonly values: number[],
    private readonly origins: readonly number[],
    private readonly watched: readonly number[],
  ) {}

  allows(name: string, given: unknown, range: Range | undefined, args: readonly unknown[]): boolean {
    let isSame = this.lastRange !== undefined && given === this.lastRange
    for (const slot of this.watched) {
      const value = args[this.origins[slot] as number] as number
      isSame &&= value === this.values[slot]
      this.values[slot] = value
    }
    if (isSame) return true
    const isMet =
      this.demands.unmetBy({ values: this.values, range: range ?? readRange(name, given, KEYS.launch) }) === 0
    this.lastRange = isMet && typeof given === 'number' ? given : undefined
    return isMet
  }
}

/** A repeat holds none of the caller's buffers, so that those can be collected. */
export class Repeat {
  private constructor(
    private readonly name: string,
    private readonly kernel: CLKernel,
    private readonly local: Range['local'],
    private readonly sizeClasses: number,
    private readonly kinds: readonly (Type | Facts)[],
    private readonly moves: readonly Move[],
    /** The kernel's own arguments, with gaps for the moves. */
    private readonly template: readonly unknown[],
    private readonly rangeParameters: readonly RangeParameter[],
    private readonly guard: Guard | undefined,
  ) {}

  /** There is none unless all arguments are numbers or device memory, and any range can go to the driver as it is. */
  static of(call: Call, args: readonly unknown[]): Repeat | undefined {
    const { name, variant, context, range, values } = call
    const { parameters, rangeParameters, logs, demands, comparesArguments } = variant.translation
    const kinds = args.map((arg) => (typeof arg === 'number' ? typeOfNumber(arg) : knownFacts(arg)))
    if (kinds.includes(undefined) || logs.length > 0 || range.isHuge || choosesGroups(call)) return undefined
    if (comparesArguments || demands?.inScratch.length) return undefined
    // An array's length and shape follow it among the values.
    const origins = kinds.flatMap((kind, from) => [
      from,
      ...(kind && 'element' in kind ? [-1, ...(kind.shape ?? []).map(() => -1)] : []),
    ])
    const moves = parameters.map(
      ({ slot, encode, array }, to): Move => ({
        from: origins[slot] as number,
        to,
        encode,
        use: array && (array.isWritten ? 'write' : 'read'),
      }),
    )
    const template = parameters.map(({ slot, encode, table }) => {
      if (table) return variant.bufferOf(table, context)
      if (origins[slot] !== -1) return undefined
      return encode ? encode(values[slot] as number) : values[slot]
    }) as unknown[]
    const kernel = variant.kernelIn(context)
    const numbers = values.map((value) => (typeof value === 'number' ? value : 0))
    const watched = origins.flatMap((from, slot) =>
      typeof args[from] === 'number' && demands?.reads(slot) ? slot : [],
    )
    return new Repeat(
      name,
      kernel,
      range.local,
      range.sizeClasses,
      kinds as (Type | Facts)[],
      moves.filter(({ from }) => from >= 0),
      template,
      rangeParameters,
      demands && new Guard(demands, numbers, origins, watched),
    )
  }

  fits(range: unknown, args: readonly unknown[]): boolean {
    const { kinds, local } = this
    if (args.length !== kinds.length) return false
    for (let index = 0; index < args.length; index++)
      if (!isAlike(args[index], kinds[index] as Type | Facts)) return false
    const own = typeof range === 'number' ? undefined : readRange(this.name, range, KEYS.launch)
    const isSameKind = own
      ? own.sizeClasses === this.sizeClasses &&
        !('seed' in (range as object)) &&
        [0, 1, 2].every((axis) => own.local?.[axis] === local?.[axis])
      : !local && sizeClassOf(range as number) === this.sizeClasses && (range as number) <= USUAL_MOST
    return isSameKind && (!this.guard || this.guard.allows(this.name, range, own, args))
  }

  launch(range: LaunchRange, args: readonly unknown[]): CLEvent | undefined {
    const own = this.template.slice() as KernelArgument[]
    for (let index = 0; index < this.moves.length; index++) {
      const { from, to, encode, use } = this.moves[index] as Move
      const arg = args[from]
      // The addon would ask an array for its buffer too, but only on its slow path.
      if (use && isLender(arg)) own[to] = arg[TO_BUFFER](use)
      else own[to] = encode ? encode(arg as number) : (arg as KernelArgument)
    }
    if (this.rangeParameters.length > 0) {
      const whole = readRange(this.name, range, KEYS.launch)
      for (const parameter of this.rangeParameters) own.push(rangeArgument(whole, parameter))
    }
    return this.kernel.launch(range, ...own)
  }
}
