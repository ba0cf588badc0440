// The class of sparse matrices: what the user sees of one, and its lifetime.

import { type ArrayType, type CLContext, CLError } from '../../../index'
import { ANY_TYPE, arrayFor, checkCount, withBackend } from '../../array/api/call'
import { arrayOf, operandOf } from '../../array/api/handle'
import type { DeviceArray } from '../../array/device-array'
import type { Value } from '../../array/graph/value'
import type { Elements } from '../../array/types'
import { joinCurrentScope } from '../../core/extension'
import type { FloatsOf, SolvedAs } from '../types'
import { load } from './loading'
import { fromCsr, fromEntries, partsOf } from './making'
import { arraysIn, denseOf, diagonalOfRows, productWith, type Rows, transposedRows } from './rows'
import type { CompressedRows, Entries, LoadOptions, MadeFrom, Values } from './types'

/** Node's `inspect.custom`. Importing it would make the typings depend on `@types/node`. */
const INSPECT = Symbol.for('nodejs.util.inspect.custom')

/** Computes the arrays of a matrix, and holds them. */
function kept(rows: Rows): Rows {
  const arrays = arraysIn(rows).map((value) => value.retain())
  try {
    rows.values.backend.store(arrays)
  } catch (error) {
    for (const value of arrays) value.release()
    throw error
  }
  return rows
}

/** A matrix, and its transpose once that has been needed. They are freed with the last `SparseMatrix` of either. */
class Storage {
  private transpose: Rows | undefined
  private holders = 0

  constructor(readonly own: Rows) {
    kept(own)
  }

  rowsOf(isTransposed: boolean): Rows {
    if (!isTransposed) return this.own
    this.transpose ??= kept(transposedRows(this.own))
    return this.transpose
  }

  retain(): this {
    this.holders++
    return this
  }

  release(): void {
    if (--this.holders > 0) return
    for (const rows of [this.own, this.transpose]) for (const value of rows ? arraysIn(rows) : []) value.release()
  }
}

/** A matrix of which only the entries that are not 0 are stored. Like a `DeviceArray`, it never changes, and a `scope` releases it. */
export class SparseMatrix<T extends Elements = Elements> {
  /** The number of rows and of columns. */
  readonly shape: readonly [rows: number, columns: number]
  /** The type of the values: `Float32Array`, `Float64Array`, `Complex64` or `Complex128`. */
  readonly arrayType: ArrayType<T>
  readonly #isTransposed: boolean
  #storage: Storage | undefined

  private constructor(storage: object, isTransposed = false) {
    if (!(storage instanceof Storage))
      throw new TypeError('A SparseMatrix is made by SparseMatrix.fromEntries, fromCsr or load')
    const { size, values } = storage.own
    this.shape = Object.freeze(isTransposed ? [size[1], size[0]] : [size[0], size[1]])
    this.arrayType = values.type.array as ArrayType<T>
    this.#isTransposed = isTransposed
    this.#storage = storage.retain()
    joinCurrentScope(this)
  }

  static #of = (rows: Rows): SparseMatrix => new SparseMatrix(new Storage(rows))

  /** A matrix from the row, column and value of each entry. */
  static fromEntries<V extends Values>(entries: Entries<V>): SparseMatrix<MadeFrom<V>>
  /** The same in a context. */
  static fromEntries<V extends Values>(context: CLContext | undefined, entries: Entries<V>): SparseMatrix<MadeFrom<V>>
  static fromEntries(...args: unknown[]): unknown {
    return fromEntries('fromEntries', partsOf('fromEntries', 'rows', args), SparseMatrix.#of)
  }

  /** A matrix from compressed rows, which needs no sorting. */
  static fromCsr<V extends Values>(rows: CompressedRows<V>): SparseMatrix<MadeFrom<V>>
  /** The same in a context. */
  static fromCsr<V extends Values>(context: CLContext | undefined, rows: CompressedRows<V>): SparseMatrix<MadeFrom<V>>
  static fromCsr(...args: unknown[]): unknown {
    return fromCsr('fromCsr', partsOf('fromCsr', 'starts', args), SparseMatrix.#of)
  }

  /** Reads a Matrix Market file or SciPy's `.npz`, from a path or from bytes. */
  static load<T extends Elements = Elements>(
    source: string | { href: string } | ArrayBufferView | ArrayBuffer,
    options?: LoadOptions<T>,
  ): Promise<SparseMatrix<FloatsOf<T>>>
  /** The same in a context. */
  static load<T extends Elements = Elements>(
    context: CLContext | undefined,
    source: string | { href: string } | ArrayBufferView | ArrayBuffer,
    options?: LoadOptions<T>,
  ): Promise<SparseMatrix<FloatsOf<T>>>
  static async load(...args: unknown[]): Promise<unknown> {
    const [backend, [source, options]] = withBackend('load', 2, args)
    return load(backend, source, options as LoadOptions, SparseMatrix.#of)
  }

  /** The transpose. Its rows are sorted once, at its first use, and then serve every `T` of this matrix. */
  get T(): SparseMatrix<T> {
    return new SparseMatrix(this.#liveStorage('T'), !this.#isTransposed)
  }

  /** Whether the matrix has been released. */
  get released(): boolean {
    return !this.#storage || this.#storage.own.values.backend.context?.released === true
  }

  /** The product with a dense vector, or with dense matrices in the last two axes. */
  matmul<U extends Elements>(dense: DeviceArray<U>): DeviceArray<SolvedAs<T, U>>
  matmul(...args: unknown[]): unknown {
    checkCount('matmul', ANY_TYPE.one, args)
    const rows = this.#rowsFor('matmul')
    return arrayOf(
      'matmul',
      productWith(rows, operandOf('matmul', rows.values.backend, arrayFor('matmul', args[0])) as Value),
    )
  }

  /** The elements of the main diagonal. */
  diagonal(): DeviceArray<T>
  diagonal(...args: unknown[]): unknown {
    checkCount('diagonal', ANY_TYPE.none, args)
    return arrayOf('diagonal', diagonalOfRows(this.#liveStorage('diagonal').own))
  }

  /** The same matrix with all of its zeros. */
  toDense(): DeviceArray<T>
  toDense(...args: unknown[]): unknown {
    checkCount('toDense', ANY_TYPE.none, args)
    return arrayOf('toDense', denseOf(this.#rowsFor('toDense')))
  }

  /** Gives the matrix's memory back, once its transposes are released too. Products that were made from it keep their values. */
  release(): void {
    this.#storage?.release()
    this.#storage = undefined
  }

  /** The same as `release()`, for `using`. */
  [Symbol.dispose](): void {
    this.release()
  }

  protected [INSPECT](): string {
    if (!(#storage in this)) return 'SparseMatrix.prototype'
    return `SparseMatrix<${this.arrayType.name}>(${this.shape.join(', ')})${this.released ? ' released' : ''}`
  }

  #liveStorage(method: string): Storage {
    if (!this.#storage) throw new CLError(`${method}: the SparseMatrix is released`, 'ERR_CL_RELEASED')
    this.#storage.own.values.backend.check(method)
    return this.#storage
  }

  #rowsFor(method: string): Rows {
    return this.#liveStorage(method).rowsOf(this.#isTransposed)
  }
}
