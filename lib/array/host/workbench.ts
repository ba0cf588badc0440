// The memory and the scalars of one step, as the primitive operations on the host see them.

import type { TypedArray } from '../../../index'
import type { ElementType, Scalar } from '../../compiler/element-types'
import { Block } from '../../host/memory'
import { type ScalarTerm, type Stored, termOf } from '../schedule/terms'
import { lengthOf, type Shape } from '../shape'

export class Workbench {
  private readonly ownFrom: number

  /** `blocks` are those of the step's inputs and outputs. */
  constructor(
    private readonly blocks: Block[],
    private readonly scalars: readonly Scalar[],
  ) {
    this.ownFrom = blocks.length
  }

  blockOf({ params }: Stored): Block {
    return this.blocks[params] as Block
  }

  elements(stored: Stored): TypedArray {
    return this.blockOf(stored).elements(stored.type)
  }

  scalarOf(term: ScalarTerm): Scalar['value'] {
    return term.op === 'fixed' ? term.params : (this.scalars[term.params] as Scalar).value
  }

  /** Memory with unspecified elements, which lasts until the step ends. */
  scratch(type: ElementType, shape: Shape): Stored {
    return termOf('stored', this.blocks.push(new Block(lengthOf(shape) * type.bytes)) - 1, [], type, shape)
  }

  freeScratch(): void {
    for (const block of this.blocks.splice(this.ownFrom)) block.freeNow()
  }
}
