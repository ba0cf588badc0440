// Turns a recipe's commands into ones that the queue can send, by filling in the memory and the numbers of one run.

import type { BatchArgument } from '../../core/extension'
import type { Block } from './pool'
import type { Kernel, Programs } from './programs'
import type { Place, Recipe, Command as RecipeCommand } from './recipe'

/** A driver may allow a kernel only smaller groups than it needs, which shows only after its build. This replaces such a step. */
export interface Substitute {
  /** Whether the step's own commands are to be left out from now on. */
  isTaken: boolean
  /** The kernels of its commands. */
  kernels(): Kernel[]
  /** The commands that compute the whole step from `blocks`, its inputs and outputs. They hold `taken` until they are sent. */
  commandsFor(blocks: readonly (Block | undefined)[], taken: Block[]): Command[]
}

export type Command = { readonly substitute?: Substitute | undefined } & (
  | {
      readonly kind: 'launch'
      readonly kernel: Kernel
      readonly groups: number
      readonly steps: number
      readonly args: BatchArgument[]
      /** With a substitute: the blocks of the step's inputs and outputs. */
      readonly blocks: (Block | undefined)[] | undefined
    }
  /** Makes a block forget the failed launches of its last array. */
  | { readonly kind: 'reset'; readonly block: Block }
  | { readonly kind: 'fill'; readonly block: Block; readonly word: number; readonly bytes: number }
  | { readonly kind: 'copy'; from: Block; readonly start: number; readonly to: Block; readonly bytes: number }
)

/** What differs between the runs of a recipe. */
export interface Filling {
  /** The memory of each slot. */
  readonly blocks: (Block | undefined)[]
  readonly scalars: readonly BatchArgument[]
  /** For each member of the step, the offset of its view. Only a step with moving views has these. */
  readonly offsets: readonly number[]
  readonly substitute: Substitute | undefined
  /** How many of the slots are the step's inputs and outputs. */
  readonly slotCount: number
}

function fillPlaces(args: unknown[], places: readonly Place[], items: readonly unknown[]): void {
  for (let index = 0; index < places.length; index++) {
    const { place, item } = places[index] as Place
    args[place] = items[item]
  }
}

export function filled(command: RecipeCommand, filling: Filling, programs: Programs): Command {
  const { blocks, substitute } = filling
  if (command.kind === 'fill')
    return { kind: 'fill', block: blocks[command.slot] as Block, word: command.word, bytes: command.bytes, substitute }
  if (command.kind === 'copy') {
    const { start, bytes } = command
    return {
      kind: 'copy',
      from: blocks[command.from] as Block,
      start,
      to: blocks[command.to] as Block,
      bytes,
      substitute,
    }
  }
  const args = command.args.slice()
  fillPlaces(args, command.buffers, blocks)
  fillPlaces(args, command.scalars, filling.scalars)
  for (let index = 0; index < command.offsets.length; index++) {
    const { place, item } = command.offsets[index] as Place
    args[place] = ((args[place] as number) + (filling.offsets[item] as number)) | 0
  }
  const { groups, steps } = command
  const kernel = programs.kernelOf(command.kernel)
  return {
    kind: 'launch',
    kernel,
    groups,
    steps,
    args,
    substitute,
    blocks: substitute && blocks.slice(0, filling.slotCount),
  }
}

/** What a substitute needs of the back end, at the moment when its step goes to the device. */
export interface Supplies {
  readonly programs: Programs
  /** A block that may be written now, ahead of the commands that are still waiting. */
  takeAhead(bytes: number): Block
  /** A table's block, with one more user. */
  shareTable(table: Recipe['tables'][number]): Block
}

/** The substitute for one run of a step, from its recipe without groups. An update in place skips the `first` commands. */
export function substituteOf(
  supplies: Supplies,
  recipeOf: () => Recipe,
  { scalars, offsets, slotCount }: Omit<Filling, 'blocks' | 'substitute'>,
  first: number,
): Substitute {
  return {
    isTaken: false,
    kernels: () =>
      recipeOf().commands.flatMap((it) => (it.kind === 'launch' ? supplies.programs.kernelOf(it.kernel) : [])),
    commandsFor(own, taken) {
      const { commands, bytes, tables } = recipeOf()
      const filling = { blocks: own.slice(), scalars, offsets, slotCount, substitute: undefined }
      const keep = (slot: number, block: Block): void => {
        filling.blocks[slot] = block
        taken.push(block)
      }
      for (const table of tables) keep(table.slot.params, supplies.shareTable(table))
      return commands.slice(first).map((command) => {
        for (const slot of command.takes) keep(slot, supplies.takeAhead(bytes[slot] as number))
        return filled(command, filling, supplies.programs)
      })
    },
  }
}

/** `commands` with each step that has a refused kernel replaced. Its kernels must have been prepared. */
export function withSubstitutes(commands: readonly Command[], taken: Block[]): Command[] {
  return commands.flatMap((command) => {
    const { substitute } = command
    if (substitute?.isTaken) return []
    if (!substitute || command.kind !== 'launch' || !command.kernel.isRefused) return command
    substitute.isTaken = true
    return substitute.commandsFor(command.blocks ?? [], taken)
  })
}
