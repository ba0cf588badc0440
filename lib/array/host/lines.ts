// Goes along the lines of an array with running values, as reductions and scans do. Elements are read in the order of memory.

import type { ElementType } from '../../compiler/element-types'
import type { Expr } from '../../compiler/ir'
import type { Work } from '../../host/queue'
import { Indexing } from '../access/indexing'
import type { Lines } from '../graph/operations'
import type { Stored, Term } from '../schedule/terms'
import { around, type Shape } from '../shape'
import { type Sweep, sweep } from './sweep'
import type { Body, SweepWriter } from './sweep-source'
import type { Workbench } from './workbench'

/** A running value, which the code knows by its `name`. `start` is the code of its value before a line's first element. */
export interface Running {
  readonly name: string
  readonly type: ElementType
  readonly start: string
}

export interface Accumulator extends Omit<Sweep, 'write'> {
  readonly running: readonly Running[]
  /** The statements that take in an `element`, which has the number `place` in its line. */
  step(writer: SweepWriter, element: Expr): string
}

const [OUTER, LINE, INNER] = [0, 1, 2]

/** Gives the arrays that get each line's last running values, in `shape`, and the work that fills them. */
export function accumulate(
  bench: Workbench,
  source: Term,
  { first, end }: Lines,
  shape: Shape,
  { running, step, key, constants, steps }: Accumulator,
): [results: Stored[], work: Work] {
  const [, length, inner] = around(source.shape, first, end)
  const results = running.map(({ type }) => bench.scratch(type, shape))
  const arrays = Object.fromEntries(results.map((result, number) => [`results${number}`, bench.elements(result)]))
  // Along a row that lies within one line, the running values stay in variables.
  const isRowInLine = inner === 1 && length > 1
  const loads = (line: string, isFirst: string): string =>
    running
      .map(({ name, start }, number) => `let ${name} = ${isFirst} ? ${start} : results${number}[${line}];`)
      .join('\n')
  const stores = (line: string): string =>
    running.map(({ name }, number) => `results${number}[${line}] = ${name};`).join('\n')
  const write = (writer: SweepWriter): Body => {
    const positions = `const firstLine = ${writer.positionAtRow([OUTER, INNER])}, firstPlace = ${writer.positionAtRow([LINE])};`
    const own = step(writer, writer.read('element'))
    const taking = `${writer.takeElementCode()}\n${own}`
    if (isRowInLine) {
      return {
        beforeRow: `${positions}\n${loads('firstLine', 'firstPlace + first === 0')}`,
        each: `const place = firstPlace + along;\n${taking}`,
        afterRow: stores('firstLine'),
      }
    }
    return {
      beforeRow: positions,
      each: `const line = (firstLine + along) | 0, place = firstPlace;\n${loads('line', 'place === 0')}\n${taking}\n${stores('line')}`,
    }
  }
  const indexing = new Indexing(source.shape, [first, end]).read('element', source)
  return [
    results,
    sweep(bench, indexing, { key: [key, isRowInLine], constants: { ...arrays, ...constants }, steps, write }),
  ]
}
