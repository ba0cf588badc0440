// Turns a value and all the operations behind it into code that any kernel can read elements from.

import { createHash } from 'node:crypto'
import type { CLBuffer, KernelArgument } from '../../../index'
import { TokenMap } from '../../core/extension'
import type { Engine } from '../runtime/engine'
import { note } from '../runtime/fault'
import type { Program, ProgramOptions } from '../runtime/programs'
import { type Arrangement, writeAccess } from './access'
import { type Plan, planOf } from './plan'
import { type Input, type Routine, Value } from './value'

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
  /** A digest of the source and the first root's type. It is the same for many shapes, and for all memory and scalars. */
  readonly key: string
  readonly numbers: readonly number[]
}

interface KeptAccess<A> extends Access<A> {
  /** The last program that was asked for, and its key. A key that was joined anew would have to be hashed anew. */
  last?: { name: string; key: string }
}

export interface Fused<A> extends Access<A> {
  /** The arguments for `INPUTS`. */
  readonly args: readonly KernelArgument[]
  /** The program of a routine that reads the value. `name` must decide `body`. */
  program(name: string, body: () => string, options?: ProgramOptions): Program
}

const MAX_KEPT = 2048
/** Planning takes far longer than a launch, so it is done once for each structure of operations and shapes. */
const kept = new TokenMap<KeptAccess<Arrangement>>(MAX_KEPT)

/** What a walk through the operations behind some values has found. */
class Survey {
  /** Tokens that decide the plan. Each operation is followed by the positions of its inputs in `visited`. */
  readonly structure: unknown[]
  /** The stored values and the scalars, and the kernel's argument for each. */
  readonly sources: Input[] = []
  readonly args: KernelArgument[] = []
  /** A kernel has so few operations that searching a list is quicker than making a map. */
  private readonly visited: Input[] = []
  private readonly engine: Engine

  constructor(
    roots: readonly Value[],
    walk: Walk,
    private readonly own: Value | undefined,
  ) {
    const { engine, type, shape } = roots[0] as Value
    this.engine = engine
    this.structure = [walk.name, engine.isSerial, engine.target, engine.hasDouble, type, shape.length]
    for (const size of shape) this.structure.push(size)
    for (const root of roots) this.visit(root)
    this.addOperation('roots', roots)
  }

  private visit(input: Input): void {
    if (this.visited.includes(input)) return
    if (input instanceof Value) {
      if (input.operation?.kind === 'routine' && input !== this.own) runRoutine(input, input.operation)
      if (input.operation) {
        const inputs = input === this.own ? [] : input.operation.inputs
        for (const operand of inputs) this.visit(operand)
        this.addOperation(input.operation.signature, inputs)
      } else {
        this.addSource('array', input, input.memory as CLBuffer)
      }
      note(input.fault)
    } else {
      this.addSource('scalar', input, this.engine.argumentOf(input))
    }
    this.visited.push(input)
  }

  private addOperation(signature: unknown, inputs: readonly Input[]): void {
    this.structure.push(signature)
    for (const input of inputs) this.structure.push(this.visited.indexOf(input))
  }

  private addSource(kind: 'array' | 'scalar', source: Input, argument: KernelArgument): void {
    this.structure.push(kind, source.type)
    this.sources.push(source)
    this.args.push(argument)
  }
}

function runRoutine(value: Value, { run }: Routine): void {
  value.settle(() => value.engine.pool.produce(value.bytes, (block) => run(block, value, value)))
}

function planAccess<A extends Arrangement>(roots: readonly Value[], walk: Walk<A>, sources: Input[]): Access<A> {
  const { engine, type } = roots[0] as Value
  const plan = planOf(roots, new Map(sources.map((source, slot) => [source, slot])), walk.boundaries ?? [])
  const slots = sources.map((source) => ({ type: source.type, isArray: source instanceof Value }))
  const arrangement = walk.arrange(plan)
  const written = writeAccess(plan, arrangement, slots, engine)
  const hash = createHash('sha256').update(type.array.name).update(written.source)
  return { ...written, arrangement, key: hash.digest('base64') }
}

/**
 * The `roots` have one shape, which is not empty. access.ts says what the source defines. Any routine behind them is
 * run first, except that of `own`, which is the one that the kernel is for.
 */
export function fuse<A extends Arrangement>(roots: readonly Value[], walk: Walk<A>, own?: Value): Fused<A> {
  const { engine } = roots[0] as Value
  const { structure, sources, args } = new Survey(roots, walk, own)
  const access: KeptAccess<A> =
    (kept.get(structure) as KeptAccess<A> | undefined) ?? kept.add(structure, planAccess(roots, walk, sources))
  const { arrangement, source, key, numbers } = access
  for (const number of numbers) args.push(number)
  const program: Fused<A>['program'] = (name, body, options) => {
    if (access.last?.name !== name) access.last = { name, key: `${name} ${key}` }
    return engine.program(access.last.key, () => source + body(), options)
  }
  return { arrangement, source, key, numbers, args, program }
}
