// The product of a sparse matrix and a dense one. sparse-layout.ts describes the first. Totals are kept in doubles.

import { inChunks } from '../../host/chunks'
import type { Work } from '../../host/queue'
import { castTerm, type Stored, type Term, type TermOf } from '../schedule/terms'
import { STRETCH } from '../sparse-layout'
import { inMemory } from './sweep'
import type { Workbench } from './workbench'

type Numbers = Float64Array

interface Factors {
  readonly columns: Numbers
  readonly values: Numbers
  readonly dense: Numbers
  /** One row of the result, with the two parts of a complex number side by side. */
  readonly totals: Numbers
}

function addRealProducts({ columns, values, dense, totals }: Factors, start: number, end: number): void {
  const width = totals.length
  for (let column = 0; column < width; column++) {
    let total = totals[column] as number
    for (let entry = start; entry < end; entry++)
      total += (values[entry] as number) * (dense[(columns[entry] as number) * width + column] as number)
    totals[column] = total
  }
}

function addComplexProducts({ columns, values, dense, totals }: Factors, start: number, end: number): void {
  const width = totals.length
  for (let entry = start; entry < end; entry++) {
    const re = values[2 * entry] as number
    const im = values[2 * entry + 1] as number
    for (let at = 0, from = (columns[entry] as number) * width; at < width; at += 2, from += 2) {
      const otherRe = dense[from] as number
      const otherIm = dense[from + 1] as number
      totals[at] = (totals[at] as number) + re * otherRe - im * otherIm
      totals[at + 1] = (totals[at + 1] as number) + re * otherIm + im * otherRe
    }
  }
}

export function* sparseProduct(bench: Workbench, { inputs }: TermOf<'sparseProduct'>, out: Stored): Work {
  const arrays: Numbers[] = []
  for (const [number, input] of inputs.entries()) {
    const term: Term = number === 2 && out.type.part ? castTerm(input, out.type) : input
    arrays.push(bench.elements(yield* inMemory(bench, term)) as Numbers)
  }
  const [starts, columns, values, milestones, dense] = arrays as [Numbers, Numbers, Numbers, Numbers, Numbers]
  const rows = out.shape[0] as number
  const results = bench.elements(out) as Numbers
  const totals = new Float64Array(results.length / rows)
  const factors = { columns, values, dense, totals }
  const addProducts = out.type.part ? addComplexProducts : addRealProducts
  yield* inChunks(milestones.length - 1, STRETCH * totals.length, (first, end) => {
    const endRow = milestones[end] as number
    let row = milestones[first] as number
    let entry = first * STRETCH - row
    for (; row < endRow; row++) {
      const stop = starts[row + 1] as number
      addProducts(factors, entry, stop)
      for (let at = 0; at < totals.length; at++) {
        results[row * totals.length + at] = totals[at] as number
        totals[at] = 0
      }
      entry = stop
    }
    if (row < rows) addProducts(factors, entry, end * STRETCH - row)
  })
}
