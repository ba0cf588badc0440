// Draws the cases of the sweep from a seed. A case is plain data, which operations.mjs and sweep_rows.py both run.

import { fraction } from '../noise.mjs'

/**
 * @typedef {object} Operand
 * @property {number[]} shape
 * @property {'float32' | 'float64' | 'float16' | 'complex64' | 'int32'} type
 * @property {number} [limit] For `int32`: the elements are indices below this.
 */
/**
 * @typedef {object} Work
 * @property {string} operation A key of `OPERATIONS`.
 * @property {Operand[]} operands
 * @property {{ axis?: number, length?: number, row?: number }} options
 */
/** @typedef {Work & { name: string, isFixed: boolean }} Case */
/** @typedef {'small' | 'thin' | 'odd' | 'large'} Form */

/** The most elements in a drawn operand on a GPU, and the size that the fixed cases are stated for. */
export const FULL_SIZE = 2 ** 24

/** @type {Form[]} */
const FORMS = ['small', 'thin', 'odd', 'large']

/** Draws the sizes of one case. */
class Sizes {
  #counter

  /**
   * @param {number} seed
   * @param {Form} form
   * @param {number} elements The most that a large operand has.
   */
  constructor(seed, form, elements) {
    this.#counter = Math.floor(fraction(seed) * 2 ** 31)
    this.form = form
    this.elements = elements
    this.side = Math.sqrt(elements)
  }

  /** @param {number} count */
  below(count) {
    return Math.floor(fraction(this.#counter++) * count)
  }

  /**
   * A whole number whose logarithm is uniform, so that every magnitude is as likely as any other.
   * @param {number} least
   * @param {number} most
   */
  between(least, most) {
    return Math.max(1, Math.round(least * (most / least) ** fraction(this.#counter++)))
  }

  /**
   * Makes a size odd in an odd case, and a round number in a large one.
   * @param {number} size
   */
  fit(size) {
    const step = size < 256 ? 8 : 64
    if (this.form === 'large') return Math.max(step, size - (size % step))
    return this.form === 'odd' ? size | 1 : size
  }

  /** The rows and columns of a matrix. A thin one is as often tall as wide. */
  matrix() {
    if (this.form === 'small') return [this.between(4, 128), this.between(4, 128)]
    if (this.form === 'thin') {
      const short = this.between(2, 16)
      const long = Math.ceil(this.between(this.elements / 16, this.elements / 2) / short)
      return this.below(2) ? [long, short] : [short, long]
    }
    const most = this.form === 'odd' ? this.elements / 4 : this.elements
    const total = this.between(this.form === 'odd' ? most / 16 : most / 2, most)
    const rows = this.between(Math.sqrt(total) / 4, Math.sqrt(total) * 4)
    return [this.fit(rows), this.fit(Math.ceil(total / rows))]
  }

  /** The length of a vector. */
  length() {
    const [rows, columns] = this.matrix()
    return rows * columns
  }

  /** A matrix whose longer axis is split in two. */
  block() {
    const [rows, columns] = this.matrix()
    const middle = this.fit(this.between(2, Math.max(rows, columns) / 2))
    const rest = (/** @type {number} */ size) => this.fit(Math.ceil(size / middle))
    return rows > columns ? [rest(rows), middle, columns] : [rows, middle, rest(columns)]
  }

  /**
   * The rows, depth and columns of a product. A large one is square.
   * @param {number} side The most that one of them is.
   */
  product(side = this.side) {
    if (this.form === 'large') return Array(3).fill(this.fit(this.between(side / 4, side)))
    const [least, most] = { small: [4, Math.min(side, 128)], thin: [side / 4, side], odd: [side / 16, side / 2] }[
      this.form
    ]
    const sizes = [0, 1, 2].map(() => this.fit(this.between(least, most)))
    return this.form === 'thin' ? sizes.with(this.below(3), this.between(2, 16)) : sizes
  }

  /** The number of bins for a count or a scatter. */
  bins() {
    const most = { small: 256, thin: 16 }[this.form]
    return this.fit(most ? this.between(2, most) : this.between(64, this.elements / 16))
  }
}

/** @type {(shape: number[], type?: Operand['type']) => Operand} */
const values = (shape, type = 'float32') => ({ shape, type })

/** @type {(length: number, limit: number) => Operand} */
const places = (length, limit) => ({ shape: [length], type: 'int32', limit })

/** @type {(operation: string, operands: Operand[], options?: Work['options']) => Work} */
const work = (operation, operands, options = {}) => ({ operation, operands, options })

/** @type {(operation: string, shape: number[], axis?: number) => Work} */
const unary = (operation, shape, axis) => work(operation, [values(shape)], { axis })

/** @type {(sizes: number[], type?: Operand['type'], batch?: number[]) => Work} */
const product = ([rows, depth, columns], type, batch = []) =>
  work('matmul', [values([...batch, rows, depth], type), values([...batch, depth, columns], type)])

/** @type {(shape: number[]) => Work} */
const layerNorm = (shape) => work('layerNorm', [values(shape), values([shape[1]]), values([shape[1]])])

/** @type {(length: number, bins: number) => Work} */
const scatterAdd = (length, bins) => work('scatterAdd', [values([bins]), places(length, bins), values([length])])

/** @type {(length: number, bins: number) => Work} */
const weightedCount = (length, bins) => work('bincount', [places(length, bins), values([length])], { length: bins })

/** @type {(shape: number[], row: number) => Work} */
const setRow = (shape, row) => work('setRow', [values(shape), values([shape[1]])], { row })

/** @type {Record<string, (sizes: Sizes) => Work>} */
const KINDS = {
  'x * row + column'(sizes) {
    const [rows, columns] = sizes.matrix()
    return work('multiplyAdd', [values([rows, columns]), values([columns]), values([rows, 1])])
  },
  'x.T + y'(sizes) {
    const shape = sizes.matrix()
    return work('addTransposed', [values(shape), values(shape.toReversed())])
  },
  'sum of all': (sizes) => unary('sum', sizes.matrix()),
  'sum of columns': (sizes) => unary('sum', sizes.matrix(), 0),
  'sum of rows': (sizes) => unary('sum', sizes.matrix(), 1),
  'max of a middle axis': (sizes) => unary('max', sizes.block(), 1),
  softmax: (sizes) => unary('softmax', sizes.matrix()),
  'layer norm': (sizes) => layerNorm(sizes.matrix()),
  cumsum: (sizes) => unary('cumsum', sizes.matrix(), sizes.below(2)),
  'sort flat': (sizes) => unary('sort', [sizes.length()], 0),
  'sort rows': (sizes) => unary('sort', sizes.matrix(), 1),
  'argSort flat': (sizes) => unary('argSort', [sizes.length()], 0),
  'argSort rows': (sizes) => unary('argSort', sizes.matrix(), 1),
  gather(sizes) {
    const shape = sizes.matrix()
    const axis = sizes.below(2)
    return work('gather', [values(shape), places(sizes.between(shape[axis] / 4, shape[axis]), shape[axis])], { axis })
  },
  'scatter-add': (sizes) => scatterAdd(sizes.length(), sizes.bins()),
  bincount(sizes) {
    const length = sizes.bins()
    return work('bincount', [places(sizes.length(), length)], { length })
  },
  'weighted bincount': (sizes) => weightedCount(sizes.length(), sizes.bins()),
  'with a row'(sizes) {
    const shape = sizes.matrix()
    return setRow(shape, sizes.below(shape[0]))
  },
  concat(sizes) {
    const shape = sizes.matrix()
    const axis = sizes.below(2)
    return work('concat', [values(shape), values(shape.with(axis, sizes.between(1, shape[axis])))], { axis })
  },
  'matmul float32': (sizes) => product(sizes.product()),
  'matmul float64': (sizes) => product(sizes.product(), 'float64'),
  'matmul Half': (sizes) => product(sizes.product(), 'float16'),
  'matmul with a vector'(sizes) {
    const shape = sizes.matrix()
    return work('matmul', sizes.below(2) ? [values(shape), values([shape[1]])] : [values([shape[0]]), values(shape)])
  },
  'matmul batched': (sizes) => product(sizes.product(sizes.side / 8), 'float32', [sizes.between(4, 64)]),
  fft: (sizes) => work('fft', [values(sizes.matrix(), 'complex64')]),
  rfft: (sizes) => unary('rfft', sizes.matrix()),
  convolve(sizes) {
    if (sizes.form === 'thin') return work('convolve', [values([sizes.length()]), values([sizes.between(3, 127) | 1])])
    const shape = sizes.matrix()
    return work('convolve', [values(shape), values(shape.map((size) => sizes.between(3, Math.min(size - 1, 9)) | 1))])
  },
}

/**
 * Shapes that are common in practice and hard to do well, which every seed shares.
 * @param {number} elements Below `FULL_SIZE`, the shapes shrink in proportion.
 * @returns {[string, Work][]}
 */
function fixedWork(elements) {
  const shrink = (/** @type {number[]} */ ...sizes) =>
    sizes.map((it) => Math.ceil(it * Math.sqrt(elements / FULL_SIZE)))
  const square = shrink(4096, 4096)
  const bins = Math.ceil(elements / 256)
  return [
    ['scatter-add', scatterAdd(elements, bins)],
    ['weighted bincount', weightedCount(elements, bins)],
    ['cumsum', unary('cumsum', square, 1)],
    ['with a row', setRow(square, 1)],
    ['matmul float64', product(shrink(2048, 2048, 2048), 'float64')],
    ['sort rows', unary('sort', square, 1)],
    ['matmul float32', product(shrink(8, 4096, 4096))],
    ['matmul float32', product(shrink(512, 512, 512))],
    ['matmul float32', product(shrink(1, 768, 50_257))],
    ['softmax', unary('softmax', shrink(196_608, 128))],
    ['layer norm', layerNorm(shrink(32_768, 768))],
    ['rfft', unary('rfft', [elements])],
  ]
}

/**
 * @param {string} kind
 * @param {Form | 'fixed'} form
 * @param {Work} drawn
 * @returns {Case}
 */
function toCase(kind, form, drawn) {
  const shapes = new Set(drawn.operands.map(({ shape }) => shape.join('x')))
  const options = Object.entries(drawn.options).filter(([, value]) => value !== undefined)
  const details = [...shapes, ...options.map((option) => option.join(' '))]
  return { ...drawn, name: `${kind}, ${form}: ${details.join(', ')}`, isFixed: form === 'fixed' }
}

/**
 * The fixed cases, and then each kind of operation in each form.
 * @param {number} seed
 * @param {number} elements The most that a large operand has.
 * @returns {Case[]}
 */
export function drawCases(seed, elements) {
  const cases = fixedWork(elements).map(([kind, fixed]) => toCase(kind, 'fixed', fixed))
  for (const [kind, draw] of Object.entries(KINDS)) {
    for (const form of FORMS)
      cases.push(toCase(kind, form, draw(new Sizes(1000 * seed + cases.length, form, elements))))
  }
  return cases
}
