// Runs the steps of a plan: gives each its memory and scalars, adds its commands to the queue, and stores its outputs.

import type { Scalar } from '../../compiler/element-types'
import type { BatchArgument } from '../../core/extension'
import { Failure } from '../graph/failure'
import type { Value } from '../graph/value'
import { mayRefuseGroups, type Profile } from '../profile'
import type { Step } from '../schedule/plan'
import { windowOf } from '../schedule/terms'
import { type Filling, filled, type Supplies, substituteOf } from './commands'
import type { Block, Pool } from './pool'
import type { Queue } from './queue'
import { argumentOf, type Command, type Recipe, type Table } from './recipe'
import type { Recipes } from './recipes'

/** The parts of the back end that a run uses. */
export interface Machine extends Supplies {
  readonly profile: Profile
  readonly pool: Pool
  readonly queue: Queue
  readonly recipes: Recipes
  allocate(bytes: number): Block
  /** The stored value of a recipe's table. `beforeUpload` is called if that has to be made. */
  tableFor(table: Table, beforeUpload: () => void): Value
}

/** The device starts on so many commands while the host prepares the next. */
const COMMANDS_IN_BATCH = 24
const NO_OFFSETS: readonly number[] = []

export class Run {
  /** The values that have been stored by commands which are not sent yet. */
  private unsent: Value[] = []
  /** The failure of the commands sent so far. The step that is being added may have some of those. */
  private sentFailure: Failure | undefined

  /** `values` are those of the plan's survey. The run removes each after its last use, so that it can be collected. */
  constructor(
    private readonly machine: Machine,
    private readonly values: (Value | undefined)[],
  ) {}

  add(step: Step, recipe: Recipe): void {
    const { values, machine } = this
    const blocks: (Block | undefined)[] = []
    const scalars: BatchArgument[] = []
    let failure: Failure | undefined
    for (let index = 0; index < step.inputs.length; index++) {
      const input = values[step.inputs[index] as number] as Value
      if (!input.memory) throw new Error('a value was read after its memory was released')
      blocks.push(input.memory as Block)
      if (input.failure?.isClear) input.failure = undefined
      if (input.failure) failure = Failure.join(failure, input.failure)
    }
    for (let index = 0; index < step.members.length; index++) {
      const member = values[step.members[index] as number] as Value
      if (member.failure) failure = Failure.join(failure, member.failure)
    }
    for (let index = 0; index < step.scalars.length; index++) {
      const { member, operand } = step.scalars[index] as Step['scalars'][number]
      scalars.push(argumentOf(machine.profile, (values[member] as Value).inputs[operand] as Scalar))
    }
    try {
      const target = step.op === 'update' ? this.reusableTarget(step) : undefined
      for (let index = 0; index < step.outputs.length; index++) {
        blocks.push(target ?? this.take((values[step.outputs[index] as number] as Value).bytes))
      }
      if (recipe.tables.length > 0) failure = Failure.join(failure, this.takeTables(recipe, blocks))
      // The first command of an update copies the target.
      const first = target ? 1 : 0
      const slotCount = step.inputs.length + step.outputs.length
      const isUnsure = mayRefuseGroups(machine.profile) && !machine.programs.acceptsAll(recipe)
      const offsets = recipe.hasOffsets || isUnsure ? this.offsetsOf(step) : NO_OFFSETS
      const recipeOf = isUnsure && machine.recipes.substituteFor(recipe, step, values as Value[])
      const substitute = recipeOf ? substituteOf(machine, recipeOf, { scalars, offsets, slotCount }, first) : undefined
      const filling = { blocks, scalars, offsets, substitute, slotCount }
      for (let index = first; index < recipe.commands.length; index++) {
        this.addCommand(recipe.commands[index] as Command, recipe, filling)
      }
    } catch (error) {
      for (const block of blocks.slice(step.inputs.length)) block?.release()
      throw error
    }
    if (recipe.tables.length > 0) for (const table of recipe.tables) blocks[table.slot.params]?.release()
    this.settle(step, blocks, Failure.join(failure, this.sentFailure))
    if (machine.queue.unsentCount >= COMMANDS_IN_BATCH) this.send()
  }

  /** Sends the commands so far. If that fails, so does every read of what they should have computed. */
  send(isAwaited = false): void {
    let failure: Failure | undefined
    try {
      failure = this.machine.queue.send(isAwaited)
    } catch (error) {
      failure = Failure.of(error)
      throw error
    } finally {
      if (failure) {
        for (const value of this.unsent) value.failure = Failure.join(value.failure, failure)
        this.sentFailure = Failure.join(this.sentFailure, failure)
      }
      this.unsent = []
    }
  }

  /** Puts the blocks of the recipe's tables into their slots, and gives the tables' failure. */
  private takeTables({ tables }: Recipe, blocks: (Block | undefined)[]): Failure | undefined {
    let failure: Failure | undefined
    for (const table of tables) {
      const value = this.machine.tableFor(table, () => this.send())
      blocks[table.slot.params] = (value.memory as Block).share()
      failure = Failure.join(failure, value.failure)
    }
    return failure
  }

  /** The block of an update's target, if the update may write into it. */
  private reusableTarget({ members }: Step): Block | undefined {
    const update = this.values[members.at(-1) as number] as Value
    const target = update.inputs[0] as Value
    const block = target.memory as Block
    const isLastReader = target.holders === 1 && block.users === 1 && !block.isExposed && block.isLeftAlone
    return isLastReader || update.paramsOf('update')?.isAppend ? block.share() : undefined
  }

  private take(bytes: number): Block {
    const { machine } = this
    let block = machine.pool.reuse(bytes)
    if (!block) {
      // An allocation may have to free blocks and collect garbage, which commands that are not sent would prevent.
      this.send()
      block = machine.allocate(bytes)
    }
    machine.queue.add({ kind: 'reset', block })
    return block
  }

  private addCommand(command: Command, { bytes }: Recipe, filling: Filling): void {
    const { blocks } = filling
    for (let index = 0; index < command.takes.length; index++) {
      const slot = command.takes[index] as number
      blocks[slot] = this.take(bytes[slot] as number)
    }
    this.machine.queue.add(filled(command, filling, this.machine.programs))
    for (let index = 0; index < command.frees.length; index++) {
      const slot = command.frees[index] as number
      blocks[slot]?.release()
      blocks[slot] = undefined
    }
  }

  private offsetsOf({ members }: Step): number[] {
    const offsets: number[] = []
    for (let index = 0; index < members.length; index++)
      offsets.push(windowOf(this.values[members[index] as number] as Value)?.offset ?? 0)
    return offsets
  }

  private settle(step: Step, blocks: readonly (Block | undefined)[], failure: Failure | undefined): void {
    const { values } = this
    for (let index = 0; index < step.members.length; index++) {
      const member = values[step.members[index] as number] as Value
      member.wasComputed = true
    }
    for (let number = 0; number < step.outputs.length; number++) {
      const output = values[step.outputs[number] as number] as Value
      output.settle(blocks[step.inputs.length + number] as Block, failure)
      this.unsent.push(output)
    }
    for (let index = 0; index < step.lastUses.length; index++) values[step.lastUses[index] as number] = undefined
  }
}
