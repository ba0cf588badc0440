// A launch that is like the last one. Working out a signature and finding its variant would cost more than the launch.

import type { CLEvent, CLKernel, KernelArgument, LaunchRange } from '../../index'
import { type RangeParameter, sizeClassOf, typeOfNumber } from '../compiler/js/inputs'
import type { Parameter } from '../compiler/js/parameters'
import { type Type, USUAL_MOST } from '../compiler/js/types'
import { LAUNCH_KEYS } from '../core/extension'
import { type Facts, isLender, knownFacts, TO_BUFFER } from './arguments'
import type { Call } from './enqueue'
import { choosesGroups } from './groups'
import { type Range, readRange } from './range'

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
  ) {}

  /** There is none unless all arguments are numbers or device memory, and any range can go to the driver as it is. */
  static of(call: Call, args: readonly unknown[]): Repeat | undefined {
    const { name, variant, context, range, values } = call
    const { parameters, rangeParameters, logs } = variant.translation
    const kinds = args.map((arg) => (typeof arg === 'number' ? typeOfNumber(arg) : knownFacts(arg)))
    if (kinds.includes(undefined) || logs.length > 0 || range.isHuge || choosesGroups(call)) return undefined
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
    return new Repeat(
      name,
      kernel,
      range.local,
      range.sizeClasses,
      kinds as (Type | Facts)[],
      moves.filter(({ from }) => from >= 0),
      template,
      rangeParameters,
    )
  }

  fits(range: unknown, args: readonly unknown[]): boolean {
    const { kinds, local } = this
    if (args.length !== kinds.length) return false
    for (let index = 0; index < args.length; index++)
      if (!isAlike(args[index], kinds[index] as Type | Facts)) return false
    if (typeof range === 'number') return !local && sizeClassOf(range) === this.sizeClasses && range <= USUAL_MOST
    const { sizeClasses, local: own } = readRange(this.name, range, LAUNCH_KEYS)
    return (
      sizeClasses === this.sizeClasses && own?.[0] === local?.[0] && own?.[1] === local?.[1] && own?.[2] === local?.[2]
    )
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
      const whole = readRange(this.name, range, LAUNCH_KEYS)
      for (const { key, axis } of this.rangeParameters) own.push(whole[key][axis] as number)
    }
    return this.kernel.launch(range, ...own)
  }
}
