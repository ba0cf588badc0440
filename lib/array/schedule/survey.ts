// Lists the lazy values behind some roots, and describes their graph by numbers that leave out all sizes and scalars.

import type { Formula } from '../graph/formula'
import type { Operation } from '../graph/operations'
import { Value } from '../graph/value'
import type { Numbers } from '../number-map'

/** What the scheduler may know about a value. All of it follows from the survey's `structure`. */
export interface Entry {
  readonly op: Operation
  readonly kind: number
  /** The positions of the inputs that are arrays. */
  readonly inputs: readonly number[]
  /** The same with `SCALAR` in the place of each scalar. */
  readonly operands: readonly number[]
  /** A measure of the code and the arguments that the operation adds to a kernel. */
  readonly weight: number
  readonly hasCalls: boolean
  /** Whether the value is a formula of one array whose elements are wider than its own, as when a total is rounded. */
  readonly isNarrowing: boolean
  /** Whether the value is a root, and so must be stored. */
  readonly isWanted: boolean
  /** Whether a kernel outside this graph has computed the value, or will read it. */
  readonly isShared: boolean
  readonly isVirtual: boolean
  readonly extent: Value['extent']
  readonly rowAxes: number
}

/** The entries of a graph, each after its own inputs. */
export type Outline = readonly Entry[]

export const SCALAR = -1
const END_OF_INPUTS = -2

const WANTED = 1
const SHARED = 2
const VIRTUAL = 4
const EXTENTS: readonly Value['extent'][] = [undefined, 'reshapes', 'shrinks', 'expands', 'rereads']
const CALL_WEIGHT = 2

let lastSurveyId = 0
/** All surveys write into this, since growing a new list each time would be most of their cost. */
let numbers = new Int32Array(4096)

function makeRoom(length: number): void {
  if (length <= numbers.length) return
  const larger = new Int32Array(2 * length)
  larger.set(numbers)
  numbers = larger
}

export class Survey {
  /** The lazy values and the stored ones that they read, each after its own inputs. */
  readonly values: Value[] = []
  /**
   * For each value: its kind, the positions of its operands, and an end mark. Then come the traits of the lazy values.
   * The next survey overwrites these numbers.
   */
  readonly structure: Numbers
  private end = 0
  private readonly id = ++lastSurveyId

  constructor(roots: readonly Value[]) {
    const { values } = this
    for (let index = 0; index < roots.length; index++) {
      const root = roots[index] as Value
      if (root.surveyId !== this.id) this.visit(root)
      root.traits |= WANTED
    }
    makeRoom(this.end + values.length)
    for (let position = 0; position < values.length; position++) {
      const value = values[position] as Value
      if (value.op === 'stored') continue
      if (value.readers > value.readersFound) value.traits |= SHARED
      const extent = value.extent === undefined ? 0 : EXTENTS.indexOf(value.extent)
      numbers[this.end++] = value.traits | (extent << 3) | (value.rowAxes << 6)
    }
    this.structure = { items: numbers, count: this.end }
  }

  /** This reads what the survey has left in the values, so it must be called before the next survey. */
  outline(): Outline {
    return this.values.map((value) => {
      const flags = value.isLazy ? value.traits : 0
      const operands = value.inputs.map((input) => (input instanceof Value ? input.position : SCALAR))
      return {
        op: value.op,
        kind: value.kind,
        inputs: operands.filter((operand) => operand !== SCALAR),
        operands,
        weight: weightOf(value),
        hasCalls: (value.paramsOf('formula')?.callCount ?? 0) > 0,
        isNarrowing: isNarrowing(value),
        isWanted: (flags & WANTED) !== 0,
        isShared: (flags & SHARED) !== 0,
        isVirtual: (flags & VIRTUAL) !== 0,
        extent: value.extent,
        rowAxes: value.rowAxes,
      }
    })
  }

  private visit(value: Value): void {
    const { id } = this
    const { inputs } = value
    for (let index = 0; index < inputs.length; index++) {
      const input = inputs[index]
      if (input instanceof Value && input.surveyId !== id) this.visit(input)
    }
    let { end } = this
    if (end + inputs.length + 2 > numbers.length) makeRoom(end + inputs.length + 2)
    numbers[end++] = value.kind
    for (let index = 0; index < inputs.length; index++) {
      const input = inputs[index]
      if (!(input instanceof Value)) {
        numbers[end++] = SCALAR
        continue
      }
      numbers[end++] = input.position
      if (value.op !== 'view') input.readersFound++
      // New work on a value that has been computed before is the sign of a loop that would recompute its history.
      if (input.wasComputed && !value.wasComputed) input.traits |= SHARED
    }
    numbers[end++] = END_OF_INPUTS
    this.end = end
    value.surveyId = id
    value.position = this.values.push(value) - 1
    value.readersFound = 0
    value.traits = value.isVirtual ? VIRTUAL : 0
  }
}

function isNarrowing({ op, inputs, type }: Value): boolean {
  const [only, another] = inputs.filter((input) => input instanceof Value)
  return op === 'formula' && !another && (only as Value).type.bytes > type.bytes
}

/** No argument of a kernel has more than about five bytes for each unit of weight. */
function weightOf({ op, params, inputs, shape }: Value): number {
  if (op === 'view') return 1 + shape.length
  if (op !== 'formula') return 2
  let weight = 1 + CALL_WEIGHT * (params as Formula).callCount
  for (const input of inputs) if (!(input instanceof Value)) weight += Math.ceil(input.type.bytes / 4)
  return weight
}

/** `values` are those of a survey, and so each comes after its own inputs. */
export function measureDepths(values: readonly Value[]): void {
  for (let position = 0; position < values.length; position++) {
    const value = values[position] as Value
    if (value.isLazy && value.holders > 0) value.measureDepth()
  }
}
