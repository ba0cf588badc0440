// Matrices in plain JavaScript, as the oracle for the solvers. All are complex, in doubles, with the parts side by side.

import assert from 'node:assert/strict'
import { Complex64, Complex128, DeviceArray } from 'opencl-napi/array'

export const isComplex = (Type) => Type === Complex64 || Type === Complex128
const isWide = (Type) => Type === Float64Array || Type === Complex128
export const epsilonOf = (Type) => (isWide(Type) ? 2 ** -52 : 2 ** -23)
/** The exponent of the largest power of two. */
const topOf = (Type) => (isWide(Type) ? 1023 : 127)

/** Repeatable numbers from 0 up to 1. */
export function generator(seed) {
  let state = Math.imul(seed, 0x9e3779b9) | 1
  const word = () => {
    state ^= state << 13
    state ^= state >>> 17
    state ^= state << 5
    return state >>> 0
  }
  return () => ((word() >>> 11) + word() / 2 ** 32) / 2 ** 21
}

export class Matrix {
  /** `element(i, j)` gives a number, or the two parts of one. */
  constructor(rows, columns, element) {
    Object.assign(this, { rows, columns, data: new Float64Array(2 * rows * columns) })
    for (let at = 0; element && at < rows * columns; at++) {
      const value = element(Math.floor(at / columns), at % columns)
      this.data.set(Array.isArray(value) ? value : [value], 2 * at)
    }
  }

  static diagonal = (rows, columns, element) => new Matrix(rows, columns, (i, j) => (i === j ? element(i) : 0))
  static identity = (side) => Matrix.diagonal(side, side, () => 1)

  at(i, j) {
    const at = 2 * (i * this.columns + j)
    return [this.data[at], this.data[at + 1]]
  }

  map(change) {
    return new Matrix(this.rows, this.columns, (i, j) => change(this.at(i, j), i, j))
  }

  /** The conjugate transpose. */
  get H() {
    return new Matrix(this.columns, this.rows, (i, j) => [this.at(j, i)[0], -this.at(j, i)[1]])
  }

  /** The real parts. */
  get reals() {
    return Array.from(this.data).filter((_, at) => at % 2 === 0)
  }

  get greatest() {
    return this.data.reduce((most, it) => Math.max(most, Math.abs(it)), 0)
  }

  get norm() {
    const scale = this.greatest || 1
    return scale * Math.sqrt(this.data.reduce((sum, it) => sum + (it / scale) ** 2, 0))
  }

  scaled(factor) {
    return this.map(([re, im]) => [re * factor, im * factor])
  }

  minus(other) {
    assert.deepEqual([this.rows, this.columns], [other.rows, other.columns])
    return this.map(([re, im], i, j) => [re - other.at(i, j)[0], im - other.at(i, j)[1]])
  }

  times(other) {
    assert.equal(this.columns, other.rows)
    const product = new Matrix(this.rows, other.columns)
    const [out, right, width] = [product.data, other.data, 2 * other.columns]
    for (let i = 0; i < this.rows; i++) {
      for (let k = 0; k < this.columns; k++) {
        const [re, im] = this.at(i, k)
        for (let j = 0, to = i * width, from = k * width; j < width; j += 2) {
          out[to + j] += re * right[from + j] - im * right[from + j + 1]
          out[to + j + 1] += re * right[from + j + 1] + im * right[from + j]
        }
      }
    }
    return product
  }

  roundedTo(Type) {
    return isWide(Type) ? this : this.map((parts) => parts.map(Math.fround))
  }
}

/** Matrices of one size as an array with a batch, or one matrix as it is. */
export function upload(context, Type, matrices) {
  const list = [matrices].flat()
  const numbers = list.flatMap((matrix) => (isComplex(Type) ? Array.from(matrix.data) : matrix.reals))
  const shape = [...(Array.isArray(matrices) ? [list.length] : []), list[0].rows, list[0].columns]
  return DeviceArray.from(context, (isWide(Type) ? Float64Array : Float32Array).from(numbers), { type: Type, shape })
}

/** The `count` matrices of an array. One whose items have a single axis gives rows. */
export async function download(array, count, axes = 2) {
  const [rows, columns] = [1, 1, ...array.shape.slice(array.ndim - axes)].slice(-2)
  const data = await array.toArray()
  const elementAt = (at) => (isComplex(array.arrayType) ? [data[2 * at], data[2 * at + 1]] : data[at])
  assert.equal(array.length, count * rows * columns)
  return Array.from(
    { length: count },
    (_, n) => new Matrix(rows, columns, (i, j) => elementAt((n * rows + i) * columns + j)),
  )
}

/** The makers of test matrices of one type. */
export function makersFor(Type, seed) {
  const random = generator(seed)
  const epsilon = epsilonOf(Type)
  const noise = (rows, columns) =>
    new Matrix(rows, columns, () => [random() - 0.5, isComplex(Type) ? random() - 0.5 : 0])
  /** Reflects the columns of a matrix at a few random planes, which keeps its singular values. */
  const stirred = (matrix, planes) =>
    planes.reduce((it, v) => it.minus(v.times(v.H.times(it)).scaled(2 / v.norm ** 2)), matrix)
  const planesFor = (side) => Array.from({ length: Math.min(side, 6) }, () => noise(side, 1))
  const withValues = (rows, columns, values, isHermitian) => {
    const left = planesFor(rows)
    const half = stirred(
      Matrix.diagonal(rows, columns, (k) => values[k]),
      left,
    )
    return stirred(half.H, isHermitian ? left : planesFor(columns)).H
  }
  /** Each gives the value at a place from 0 to 1. */
  const spectra = {
    'a condition of 100': (place) => 1 - 0.99 * place,
    'equal values': () => 1,
    'graded down to epsilon': (place) => epsilon ** place,
    'one value of epsilon': (place) => (place < 1 ? 1 : epsilon),
    'all values but one of epsilon': (place) => (place > 0 ? epsilon : 1),
    'three repeated values': (place) => 2 ** -Math.floor(2.9 * place),
    'a tight cluster': (place) => 1 - 30 * epsilon * place,
    'half the rank': (place) => (place < 0.5 ? 1 - place : 0),
  }
  const extreme = (matrix, exponent) => matrix.scaled(1 / (matrix.norm || 1)).scaled(2 ** exponent)

  /** Named matrices, some with their known `values`. With `signs`, they are Hermitian, and those multiply the values in turn. */
  function samples(rows, columns, signs) {
    const steps = Math.min(rows, columns)
    const chosen = Object.entries(spectra).map(([name, spectrum]) => {
      const valueAt = (_, k) => spectrum(k / Math.max(steps - 1, 1)) * (signs?.[k % signs.length] ?? 1)
      const values = Array.from({ length: steps }, valueAt)
      return { name, values, matrix: withValues(rows, columns, values, Boolean(signs)) }
    })
    const general = signs ? chosen[0].matrix : noise(rows, columns)
    const others = {
      dense: signs?.includes(-1) ? noise(rows, columns) : general,
      'near overflow': extreme(general, topOf(Type)),
      'near underflow': extreme(general, 16 - topOf(Type)),
      'a first pivot of 0': general.map((it, i, j) => (i + j === 0 ? 0 : it)),
      ones: new Matrix(rows, columns, () => 1),
      zeros: new Matrix(rows, columns),
      'a graded diagonal': Matrix.diagonal(rows, columns, (k) => 2 ** -((7 * k) % 31)),
      'second differences': new Matrix(rows, columns, (i, j) => [2, -1][Math.abs(i - j)] ?? 0),
      "Wilkinson's close pairs": new Matrix(
        rows,
        columns,
        (i, j) => [Math.abs(i - (steps - 1) / 2), 1][Math.abs(i - j)] ?? 0,
      ),
      'a vanishing chain': new Matrix(rows, columns, (i, j) =>
        i + j === 0 ? 1 : Math.abs(i - j) === 1 ? 2 ** (-0.7 * topOf(Type)) : 0,
      ),
      'a reversal': new Matrix(rows, columns, (i, j) => Number(i + j === steps - 1)),
    }
    const all = [...chosen, ...Object.entries(others).map(([name, matrix]) => ({ name, matrix }))]
    const hermitian = (a) => a.map((it, i, j) => (i > j ? it : i === j ? it[0] : [a.at(j, i)[0], -a.at(j, i)[1]]))
    return all.map((it) => ({ ...it, matrix: (signs ? hermitian(it.matrix) : it.matrix).roundedTo(Type) }))
  }
  return { noise: (rows, columns) => noise(rows, columns).roundedTo(Type), samples }
}
