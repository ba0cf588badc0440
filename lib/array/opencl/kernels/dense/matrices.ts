// A batch of matrices somewhere in a step's memory. The blocked algorithms work in place, on parts of such batches.

import { conjugate } from '../../../../compiler/complex'
import { type ElementType, UINT } from '../../../../compiler/element-types'
import { pair, parts, prefix } from '../../../../compiler/ir'
import { arithmetic, convert, integer } from '../../../../compiler/operators'
import { castTerm, computed, type Stored, type Term, termOf, viewed } from '../../../schedule/terms'
import { lengthOf, roundUp } from '../../../shape'
import { type View, wholeView } from '../../../view'
import type { Argument, Recorder } from '../../recipe'
import { recordElementwise } from '../elementwise'
import { recordProduct } from '../product/index'

type Triple = readonly [number, number, number]

/** The positions from `start` up to `end`, by default to the end of the axis. */
export type Range = readonly [start?: number, end?: number]

/** Padding shorter columns would waste more memory than aligned loads are worth. */
const LEAST_PADDED = 32

export class Matrices {
  readonly type: ElementType
  readonly count: number
  readonly rows: number
  readonly columns: number

  /** `view` has the axes `[count, rows, columns]`. Only `term` looks at `isConjugated`. */
  constructor(
    readonly memory: Stored,
    readonly view: View,
    private readonly isConjugated = false,
  ) {
    this.type = memory.type
    ;[this.count, this.rows, this.columns] = view.shape as Triple
  }

  static over(memory: Stored): Matrices {
    return new Matrices(memory, wholeView(memory.shape))
  }

  /** Scratch memory in row-major order. */
  static inRows(recorder: Recorder, type: ElementType, count: number, rows: number, columns: number): Matrices {
    return Matrices.over(recorder.scratch(type, [count, rows, columns]))
  }

  /** Scratch memory in which each column is contiguous. */
  static inColumns(recorder: Recorder, type: ElementType, count: number, rows: number, columns: number): Matrices {
    const pitch = rows < LEAST_PADDED ? rows : roundUp(rows, 4)
    return Matrices.inRows(recorder, type, count, columns, pitch).T.part([0, rows], [])
  }

  get strides(): Triple {
    return this.view.strides as Triple
  }

  /** The arguments for the macro `MATRICES`. */
  get args(): Argument[] {
    return [this.memory, this.view.offset, ...this.strides]
  }

  get term(): Term {
    const elements = viewed(this.memory, this.view)
    return this.isConjugated && this.type.part ? computed('conj', [elements], ([it]) => conjugate(it)) : elements
  }

  get T(): Matrices {
    const [ofMatrix, ofRow, ofColumn] = this.strides
    return this.changed(this.columns, this.rows, [ofMatrix, ofColumn, ofRow])
  }

  /** The conjugate transposes. */
  get H(): Matrices {
    return new Matrices(this.memory, this.T.view, !this.isConjugated)
  }

  /** The same matrices with their rows in the opposite order. */
  get upsideDown(): Matrices {
    const [ofMatrix, ofRow, ofColumn] = this.strides
    return this.changed(this.rows, this.columns, [ofMatrix, -ofRow, ofColumn], (this.rows - 1) * ofRow)
  }

  /** The same matrices with their columns in the opposite order. */
  get mirrored(): Matrices {
    return this.T.upsideDown.T
  }

  /** The diagonal of each matrix, as one row. */
  get diagonal(): Matrices {
    const [ofMatrix, ofRow, ofColumn] = this.strides
    return this.changed(1, Math.min(this.rows, this.columns), [ofMatrix, 0, ofRow + ofColumn])
  }

  part([top = 0, bottom = this.rows]: Range, [left = 0, right = this.columns]: Range): Matrices {
    const [, ofRow, ofColumn] = this.strides
    return this.changed(bottom - top, right - left, this.strides, top * ofRow + left * ofColumn)
  }

  /** Every second column, from `first` on. */
  everyOtherColumn(first: number): Matrices {
    const [ofMatrix, ofRow, ofColumn] = this.strides
    const columns = Math.ceil((this.columns - first) / 2)
    return this.changed(this.rows, columns, [ofMatrix, ofRow, 2 * ofColumn], first * ofColumn)
  }

  /** Complex matrices with contiguous rows, as real ones with a column for each part. */
  get asReal(): Matrices {
    const { memory, view, count, rows, columns } = this
    const [ofMatrix, ofRow] = this.strides
    const parts = termOf('stored', memory.params, [], this.type.part as ElementType, [2 * memory.length])
    const strides = [2 * ofMatrix, 2 * ofRow, 1]
    return new Matrices(parts, { shape: [count, rows, 2 * columns], strides, offset: 2 * view.offset })
  }

  private changed(rows: number, columns: number, strides: Triple, shift = 0): Matrices {
    const view = { shape: [this.count, rows, columns], strides, offset: this.view.offset + shift }
    return new Matrices(this.memory, view, this.isConjugated)
  }
}

/** The sizes of a term with the axes `[count, rows, columns]`. */
export const sizesOf = ({ shape }: Term): Triple => shape as Triple

/** Stores `source`, which has the target's shape, and gives the target. */
export function assign(recorder: Recorder, target: Matrices, source: Term): Matrices {
  const write = { target: target.memory, value: castTerm(source, target.type), place: target.view }
  recordElementwise(recorder.withEffort(source.length), [write])
  return target
}

/** The term in which each element is the number of its row. */
export function rowNumbersOf({ rows, view }: Matrices): Term {
  return viewed(termOf('index', undefined, [], UINT, [rows]), { shape: view.shape, strides: [0, 1, 0], offset: 0 })
}

export function assignOnes(recorder: Recorder, target: Matrices): void {
  const ones = computed('one', [rowNumbersOf(target)], () => convert(integer(1), UINT))
  assign(recorder, target, ones)
}

/** Real factors whose product is that of `a` and `b`, with the parts of each result side by side. */
function realFactors(recorder: Recorder, a: Matrices, b: Matrices): [Matrices, Matrices] {
  const { type, count, rows: depth, columns } = b
  const left = assign(recorder, Matrices.inRows(recorder, type, count, a.rows, depth), a.term)
  // The real part of an element of `a` multiplies a row of `b`, and its imaginary part that row times i.
  const right = Matrices.inRows(recorder, type, count, 2 * depth, columns)
  const turned = computed('times i', [b.term], ([it]) => pair(prefix('-', parts(it)[1]), parts(it)[0], type))
  assign(recorder, right.T.everyOtherColumn(0).T, b.term)
  assign(recorder, right.T.everyOtherColumn(1).T, turned)
  return [left.asReal, right.asReal]
}

function storeProduct(recorder: Recorder, target: Matrices, a: Matrices, b: Matrices, isSubtracted: boolean): void {
  const { type, view, memory } = target
  if (lengthOf(view.shape) === 0) return
  // The kernels store neighbours along a row together.
  if (target.strides[2] !== 1) storeProduct(recorder, target.T, b.T, a.T, isSubtracted)
  else if (type.part) storeProduct(recorder, target.asReal, ...realFactors(recorder, a, b), isSubtracted)
  else {
    const product = termOf('product', { rowAxis: 1, allowsTf32: false }, [a.term, b.T.term], type, view.shape)
    const value = isSubtracted
      ? computed('-', [target.term, product], ([old, total]) => arithmetic('-', old, total, type))
      : product
    recordProduct(recorder.withEffort(product.length * a.columns), product, [{ target: memory, value, place: view }])
  }
}

/** Subtracts the product of `a` and `b` from `target`, whose rows or columns are contiguous and which overlaps neither. */
export function subtractProduct(recorder: Recorder, target: Matrices, a: Matrices, b: Matrices): void {
  storeProduct(recorder, target, a, b, true)
}

/** The product of `a` and `b`, in new scratch memory. */
export function productOf(recorder: Recorder, a: Matrices, b: Matrices): Matrices {
  const target = Matrices.inRows(recorder, a.type, a.count, a.rows, b.columns)
  storeProduct(recorder, target, a, b, false)
  return target
}

/** Where a recursive algorithm divides `length` rows or columns, so that its first part is a multiple of `unit`. */
export const halfOf = (length: number, unit: number): number => roundUp(Math.floor(length / 2), unit)
