// Turns a value and all the operations behind it into code that any kernel can read elements from.

import { createHash } from 'node:crypto'
import type { CLBuffer, KernelArgument } from '../../../index'
import { INT, LONG } from '../../compiler/element-types'
import { note } from '../runtime/fault'
import type { Program, ProgramOptions } from '../runtime/programs'
import { type Arrangement, writeAccess } from './access'
import { type Plan, planOf } from './plan'
import { type Input, Value } from './value'

/** How a kernel goes through the elements. */
export interface Walk<A extends Arrangement = Arrangement> {
  /** Together with the value, this must decide the arrangement. */
  readonly name: string
  /** The axes at which the plan's second and later parts begin. */
  readonly boundaries?: readonly number[]
  arrange(plan: Plan): A
}

/** By one index, in row-major order. */
export const FLAT: Walk = { name: 'flat', arrange: ({ parts }) => ({ parts, blocked: [] }) }
export const FLAT_IN_FOURS: Walk = { name: 'flat in fours', arrange: ({ parts }) => ({ parts, blocked: [0] }) }

interface Access<A> {
  readonly arrangement: A
  readonly source: string
  /** A digest of the source, which is the same for many shapes and for all memory and scalars. */
  readonly key: string
  readonly numbers: readonly number[]
}

export interface Fused<A> extends Access<A> {
  /** The arguments for `INPUTS`. */
  readonly args: readonly KernelArgument[]
  /** The program of a routine that reads the value. `name` must decide `body`. */
  program(name: string, body: () => string, options?: ProgramOptions): Program
}

const MAX_KEPT = 2048
/** Planning takes far longer than a launch, so it is done once for each structure of operations and shapes. */
const kept = new Map<string, Access<Arrangement>>()

/**
 * The `roots` have one shape, which is not empty. access.ts says what the source defines. Any routine behind them is
 * run first, except that of `own`, which is the one that the kernel is for.
 */
export function fuse<A extends Arrangement>(roots: readonly Value[], walk: Walk<A>, own?: Value): Fused<A> {
  const { engine, shape } = roots[0] as Value
  const [numbers, sources, args] = [new Map<Input, number>(), [] as Input[], [] as KernelArgument[]]
  let structure = `${walk.name} ${engine.isSerial} ${shape};`
  const visit = (input: Input): number => {
    const known = numbers.get(input)
    if (known !== undefined) return known
    const isValue = input instanceof Value
    if (isValue && input.operation?.kind === 'routine' && input !== own) {
      const { run } = input.operation
      input.settle(() => engine.pool.produce(input.bytes, (block) => run(block, input, input)))
    }
    if (isValue && input.operation) {
      const operands = input === own ? [] : input.operation.inputs.map(visit)
      structure += `${input.operation.signature}(${operands})`
    } else {
      structure += isValue ? `${input.type.array.name};` : `${input.type.array.name},`
      sources.push(input)
      args.push(isValue ? (input.memory as CLBuffer) : input.value)
    }
    if (isValue) note(input.fault)
    numbers.set(input, numbers.size)
    return numbers.size - 1
  }
  const rootNumbers = roots.map(visit)
  structure += rootNumbers

  let access = kept.get(structure) as Access<A> | undefined
  if (!access) {
    const plan = planOf(roots, new Map(sources.map((source, slot) => [source, slot])), walk.boundaries ?? [])
    const slots = sources.map((source) => ({ type: source.type, isArray: source instanceof Value }))
    const arrangement = walk.arrange(plan)
    // A CPU's compiler vectorizes a loop only if its indices are as wide as addresses.
    const written = writeAccess(plan, arrangement, slots, engine.isSerial ? LONG : INT)
    access = { ...written, arrangement, key: createHash('sha256').update(written.source).digest('base64') }
    if (kept.size >= MAX_KEPT) kept.clear()
    kept.set(structure, access)
  }
  const { arrangement, source, key } = access
  for (const number of access.numbers) args.push(number)
  const program: Fused<A>['program'] = (name, body, options) =>
    engine.program(`${name} ${key}`, () => source + body(), options)
  return { arrangement, source, key, numbers: access.numbers, args, program }
}
