// The frame of the kernels for small matrices. A team of work-items copies its matrix into local memory and works on it
// there, and a group has as many teams as that memory has room for. On a CPU, a team is one work-item.

import { type ElementType, FLOAT } from '../../../../compiler/element-types'
import { type AccessPattern, reading } from '../../../access/access'
import { GROUP, type Profile } from '../../../profile'
import type { Term } from '../../../schedule/terms'
import { ceilToPower, floorToPower } from '../../../shape'
import { accessSource } from '../../access'
import type { Argument, Recorder, Template } from '../../recipe'
import { numbersSource } from './numbers'

/** Every GPU has so much local memory. A little of it is left for the kernel's other variables. */
const LOCAL_BYTES = 32 * 1024
const RESERVED_BYTES = 1024
const ITEMS_PER_UNIT = 1024
const MOST_ACROSS = 32
/** Neighbouring work-items should load and store neighbours, also of the smallest matrices. */
const LEAST_ACROSS = 4
/** A team that is larger only for the sake of its memory would be idle, so the group shrinks instead. */
const BUSY_TEAM = 32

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

    // Does \`target = source\` for each row i and column j. A GPU reads four before it stores any, so that the waits overlap.
    #if GROUP == 1
    #define LOAD(rows, columns, target, source) EACH_ELEMENT(rows, columns) target = source
    #else
    #define EACH_OF_FOUR(rows) UNROLLED for (uint turn = 0, i = firstOfFour; turn < 4; turn++, i += down) if (i < (rows))
    #define LOAD(rows, columns, target, source) \\
      for (uint j = x; j < (columns); j += across) for (uint firstOfFour = y; firstOfFour < (rows); firstOfFour += 4 * down) { \\
        T four[4]; \\
        EACH_OF_FOUR(rows) four[turn] = source; \\
        EACH_OF_FOUR(rows) target = four[turn]; \\
      }
    #endif
    // A work-item keeps a strip of a row or a column in registers.
    #define STRIP (sizeof(T) > 8 ? 4 : 8)
    #define EACH_IN_STRIP(k) UNROLLED for (uint k = 0; k < STRIP; k++)`

/** The inputs are read as `A_AT(matrix, row, column)` and `B_AT`. */
export type TeamTemplate = Template<{ type: ElementType; inputs: AccessPattern[]; group: number }>

/** A kernel whose parameters begin with `TEAM_PARAMETERS` and end with its inputs, and whose body begins with `FIND_TEAM`. */
export function teamTemplate(name: string, text: string): TeamTemplate {
  return {
    name,
    groupSize: ({ group }) => group,
    // A kernel may store its results where its inputs were.
    source: ({ type, inputs }, profile) => `
      ${inputs.map((input) => accessSource(input, profile).replaceAll('*restrict', '*')).join('')}
      ${numbersSource(type, profile)}
      #define ROOM ${roomOf(profile, type)}
      #define INPUT_COUNT ${inputs.length}
      ${TEAMS}
      ${text}`,
  }
}

/** What the teams of a launch have to do. */
export interface Tasks {
  readonly inputs: readonly Term[]
  readonly count: number
  /** The elements of local memory that each needs. */
  readonly share: number
  /** How many work-items each can keep busy, along the rows and along the columns. */
  readonly rows: number
  readonly columns: number
  /** How often each goes through its elements. */
  readonly passes: number
}

/** The work-items in a team, and in a group. */
function sizesFor(
  profile: Profile,
  type: ElementType,
  { count, share, rows, columns }: Tasks,
): [team: number, group: number] {
  if (profile.isSerial) return [1, 1]
  const seats = Math.floor(roomOf(profile, type) / share)
  // With few tasks, larger teams shorten the wait for each.
  const useful = Math.min(floorToPower((profile.computeUnits * ITEMS_PER_UNIT) / count), ceilToPower(rows * columns))
  const least = Math.max(Math.min(ceilToPower(GROUP / seats), BUSY_TEAM), Math.min(ceilToPower(columns), LEAST_ACROSS))
  const team = Math.min(Math.max(least, useful), GROUP)
  return [team, Math.min(seats * team, GROUP)]
}

export function launchTeams(recorder: Recorder, template: TeamTemplate, tasks: Tasks, args: Argument[]): void {
  const { inputs, count, share, columns, passes } = tasks
  const { type } = inputs[0] as Term
  const [team, group] = sizesFor(recorder.profile, type, tasks)
  const across = Math.min(team, ceilToPower(columns), MOST_ACROSS)
  const numbers = [count, Math.log2(team / across), Math.log2(across), share]
  const accesses = inputs.map((input, number) => reading(input, [1, 2], { prefix: number === 0 ? 'A_' : 'B_' }))
  const parameters = { type, group, inputs: accesses.map(({ pattern }) => pattern) }
  const all = [...numbers, ...args, ...accesses.flatMap((access) => access.args)]
  recorder.withEffort(count * share * passes).launch(template, parameters, Math.ceil((count * team) / group), all)
}
