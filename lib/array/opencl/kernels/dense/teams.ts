// The frame of the kernels for small matrices. A team of work-items copies its matrix into local memory and works on it
// there, and a group has as many teams as that memory has room for. On a CPU, a team is one work-item.

import { type ElementType, FLOAT } from '../../../../compiler/element-types'
import { GROUP, type Profile } from '../../../profile'
import { ceilToPower, floorToPower } from '../../../shape'
import type { Argument, Recorder, Template } from '../../recipe'
import { numbersSource } from './numbers'

/** Every GPU has so much local memory. A little of it is left for the kernel's other variables. */
const LOCAL_BYTES = 32 * 1024
const RESERVED_BYTES = 1024
const ITEMS_PER_UNIT = 1024
const MOST_ACROSS = 32

/** The elements that fit into a group's local memory. */
export const roomOf = ({ localBytes }: Profile, { bytes }: ElementType): number =>
  Math.floor((Math.min(localBytes, LOCAL_BYTES) - RESERVED_BYTES) / bytes)

/** An odd distance between rows spreads a column over the banks of local memory. */
export const pitchOf = (columns: number): number => columns | 1

/** The side of the blocks on a large matrix's diagonal. One fits into local memory with half as many lines beside it. */
export const blockSideOf = (profile: Profile, type: ElementType): number =>
  floorToPower(Math.sqrt(roomOf(profile, type) / 1.5) - 1)

/** The columns that are factored together, before a product updates those to their right. */
export const blockWidthOf = (profile: Profile): number => 2 * blockSideOf(profile, FLOAT)

const TEAMS = `
    #define TEAM_PARAMETERS uint tasks, uint downBits, uint acrossBits, uint share
    // A team is \`down\` by \`across\` work-items, and has the local memory \`own\`. A spare team repeats the last task.
    #define FIND_TEAM \\
      local T room[ROOM]; \\
      const uint down = GROUP == 1 ? 1 : 1 << downBits, across = GROUP == 1 ? 1 : 1 << acrossBits, team = down * across; \\
      const uint member = ME & (team - 1), x = member & (across - 1), y = member >> acrossBits; \\
      const uint seat = ME >> (downBits + acrossBits), wanted = GROUP_ID * (GROUP / team) + seat, task = min(wanted, tasks - 1); \\
      const bool isSpare = wanted >= tasks; \\
      local T *own = room + seat * share
    #define EACH_OF(i, start, end) for (uint i = (start) + member; i < (end); i += team)
    #define EACH_ELEMENT(rows, columns) for (uint i = y; i < (rows); i += down) for (uint j = x; j < (columns); j += across)

    // Subtracts from each \`element\`, in row i and column j, the product of \`ofRow\` and \`ofColumn\`.
    #if GROUP == 1
    #define SUBTRACT_OUTER(element, top, bottom, left, right, ofRow, ofColumn) \\
      for (size_t i = top; i < bottom; i++) { \\
        const T factor = ofRow; \\
        for (size_t j = left; j < right; j++) element -= times(factor, ofColumn); \\
      }
    #else
    // Four rows are read before any is stored, so that their waits overlap.
    #define EACH_OF_FOUR(bottom) UNROLLED for (uint turn = 0, i = firstOfFour; turn < 4; turn++, i += down) if (i < bottom)
    #define SUBTRACT_OUTER(element, top, bottom, left, right, ofRow, ofColumn) \\
      for (uint j = left + x; j < right; j += across) { \\
        const T factor = ofColumn; \\
        for (uint firstOfFour = top + y; firstOfFour < bottom; firstOfFour += 4 * down) { \\
          T results[4]; \\
          EACH_OF_FOUR(bottom) results[turn] = element - times(ofRow, factor); \\
          EACH_OF_FOUR(bottom) element = results[turn]; \\
        } \\
      }
    #endif`

/** A kernel whose parameters begin with `TEAM_PARAMETERS`, and whose body begins with `FIND_TEAM`. */
export function teamTemplate(name: string, text: string): Template<ElementType> {
  return {
    name,
    source: (type, profile) => `${numbersSource(type)}\n#define ROOM ${roomOf(profile, type)}\n${TEAMS}\n${text}`,
  }
}

/** What the teams of a launch have to do. */
export interface Tasks {
  readonly type: ElementType
  readonly count: number
  /** The elements of local memory that each needs. */
  readonly share: number
  /** How many work-items each can keep busy, along the rows and along the columns. */
  readonly rows: number
  readonly columns: number
  /** How often each goes through its elements. */
  readonly passes: number
}

export function launchTeams(recorder: Recorder, template: Template<ElementType>, tasks: Tasks, args: Argument[]): void {
  const { profile } = recorder
  const { type, count, share, rows, columns, passes } = tasks
  const group = profile.isSerial ? 1 : GROUP
  const least = ceilToPower((group * share) / roomOf(profile, type))
  // With few tasks, larger teams shorten the wait for each.
  const useful = Math.min(floorToPower((profile.computeUnits * ITEMS_PER_UNIT) / count), ceilToPower(rows * columns))
  const team = Math.min(Math.max(least, useful), group)
  const across = Math.min(team, ceilToPower(columns), MOST_ACROSS)
  const numbers = [count, Math.log2(team / across), Math.log2(across), share]
  recorder
    .withEffort(count * share * passes)
    .launch(template, type, Math.ceil((count * team) / group), [...numbers, ...args])
}
