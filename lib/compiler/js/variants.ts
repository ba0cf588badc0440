// The translations of one function, by the kinds of its arguments.

import { TokenMap } from '../../core/token-map'
import { inputsOf, type Signature } from './inputs'
import type { Translation } from './translate'
import type { Binding } from './tree'

/** Only arguments whose fields or strings differ in every call make more variants than this. */
const MAX_VARIANTS = 256

/** The variants for arguments that differ only in their strings. */
interface Family<Variant> {
  /** The positions of the strings that any translation has looked at. The others cannot matter. */
  readonly watched: number[]
  byStrings: TokenMap<Variant>
}

/** `isNarrow` says whether the inputs' types are as narrow as the signature knows them. */
export type Translate = (inputs: Binding[], isNarrow: boolean) => Translation

/**
 * Wide types let one program serve most calls. Narrow ones, such as "a size up to 4,096" or "a number that a float
 * holds", are used only where they spare doubles.
 */
function cheapest(translate: (isNarrow: boolean) => Translation): Translation {
  const wide = translate(false)
  if (wide.doubles === 'none') return wide
  const narrow = translate(true)
  return narrow.doubles === 'none' || (narrow.doubles === 'reals' && wide.doubles === 'wholes') ? narrow : wide
}

export class Variants<Variant> {
  private readonly families = new TokenMap<Family<Variant>>(MAX_VARIANTS)

  /** The signature's tokens must have all that the variant depends on. */
  find({ tokens, strings }: Signature): Variant | undefined {
    const family = this.families.get(tokens)
    return family?.byStrings.get(family.watched.map((position) => strings[position]))
  }

  /** `count` of the tokens stand for the arguments. */
  add(signature: Signature, count: number, translate: Translate, make: (translation: Translation) => Variant): Variant {
    const { tokens, strings, objects } = signature
    const read = new Set<number>()
    const stringAt = (position: number): string => {
      read.add(position)
      return strings[position] as string
    }
    const variant = make(
      cheapest((isNarrow) => translate(inputsOf(tokens.slice(0, count), objects, stringAt, isNarrow), isNarrow)),
    )
    const family: Family<Variant> =
      this.families.get(tokens) ?? this.families.add(tokens, { watched: [], byStrings: new TokenMap(MAX_VARIANTS) })
    const added = [...read].filter((position) => !family.watched.includes(position))
    if (added.length > 0) family.byStrings = new TokenMap(MAX_VARIANTS)
    family.watched.push(...added)
    return family.byStrings.add(
      family.watched.map((position) => strings[position]),
      variant,
    )
  }
}
