// Products, transforms, sorts and dense solvers, which the addon does many times faster than JavaScript can.

import { availableParallelism } from 'node:os'
import type { TypedArray } from '../../../index'
import { COMPLEX128, DOUBLE, HALF } from '../../compiler/element-types'
import { guarded, internal } from '../../core/extension'
import { finishTask, type Work } from '../../host/queue'
import { castTerm, type Stored, type Term, type TermOf } from '../schedule/terms'
import { around, lengthOf, stridesOf } from '../shape'
import { narrowed, type View, wholeView } from '../view'
import { inMemory, writeAll } from './sweep'
import type { Workbench } from './workbench'

const productTask = guarded('matmul', internal.productTask)
const transformTask = guarded('fft', internal.transformTask)
const sortTask = guarded('sort', internal.sortTask)
const solverTask = guarded('linalg', internal.solverTask)

/** Efforts count multiplications in a product. A task below the first takes less time than handing it to another thread. */
const LEAST_HANDED_OVER = 2 ** 23
/** Work is cut into tasks of about this effort where it can be, so that an abort or a terminated worker soon takes effect. */
const TASK_EFFORT = 2 ** 32
/** The effort of one element in one pass of a sort or a transform. */
const EFFORT_IN_PASS = 64
const EFFORT_IN_STORE = 64
/** The addon computes so many rows at once, so fewer take just as long. */
const TILE_ROWS = 16
const MOST_MATRICES_IN_TASK = 4096
/** Each task packs the whole right factor again, which so many rows make up for. */
const LEAST_ROWS_IN_TASK = 256

/** Runs `count` items of `effort` each, with a task for up to `most` of them at a time. */
function* inTasks(count: number, effort: number, most: number, taskFor: (start: number, end: number) => object): Work {
  for (let start = 0; start < count; start += most) {
    const end = Math.min(start + most, count)
    const task = taskFor(start, end)
    const isShort = (end - start) * effort < LEAST_HANDED_OVER
    if (isShort) finishTask(task)
    yield isShort ? undefined : task
  }
}

const itemsInTask = (effort: number): number => Math.ceil(TASK_EFFORT / effort)

/** The items from `start` up to `end`, of an array that has `count` of them. */
function partOf(array: TypedArray, count: number, start: number, end: number): TypedArray {
  return array.subarray((array.length / count) * start, (array.length / count) * end)
}

/** A factor is read where it lies if it is a view of an array of the product's type. */
function* factorIn(bench: Workbench, term: Term): Generator<object | undefined, [TypedArray, View], undefined> {
  const source = term.inputs[0] as Term
  const isStrided = term.op === 'view' && (source.op === 'stored' || source.length <= term.length)
  const stored = yield* inMemory(bench, isStrided ? source : term)
  return [bench.elements(stored), isStrided ? term.params : wholeView(term.shape)]
}

/** Where the matrices from `start` up to `end` lie, each from its line `first` on. */
function layoutOf(
  { shape, strides, offset }: View,
  start: number,
  end: number,
  first = 0,
  lines = shape.at(-2) as number,
) {
  const batch = shape.slice(0, -2)
  const steps = stridesOf(batch)
  const [lineStride, depthStride] = strides.slice(-2) as [number, number]
  const offsetOf = (matrix: number): number =>
    batch.reduce(
      (sum, size, axis) => sum + (Math.floor(matrix / (steps[axis] as number)) % size) * (strides[axis] as number),
      offset + first * lineStride,
    )
  return {
    offsets: Array.from({ length: end - start }, (_, number) => offsetOf(start + number)),
    lines,
    lineStride,
    depthStride,
  }
}

/** For floats and doubles. `out` has the product's type. */
export function* multiply(bench: Workbench, { inputs, type }: TermOf<'product'>, out: Stored): Work {
  const [left, a] = yield* factorIn(bench, castTerm(inputs[0] as Term, type))
  const [right, b] = yield* factorIn(bench, castTerm(inputs[1] as Term, type))
  const [rows, depth] = a.shape.slice(-2) as [number, number]
  const count = lengthOf(a.shape.slice(0, -2))
  const results = bench.elements(out)
  const rowEffort = (b.shape.at(-2) as number) * (depth + EFFORT_IN_STORE)
  const effort = Math.max(rows, TILE_ROWS) * rowEffort
  if (effort <= TASK_EFFORT) {
    yield* inTasks(count, effort, Math.min(itemsInTask(effort), MOST_MATRICES_IN_TASK), (start, end) =>
      productTask(
        left,
        layoutOf(a, start, end),
        right,
        layoutOf(b, start, end),
        depth,
        partOf(results, count, start, end),
      ),
    )
    return
  }
  for (let matrix = 0; matrix < count; matrix++) {
    const own = partOf(results, count, matrix, matrix + 1)
    const columns = layoutOf(b, matrix, matrix + 1)
    yield* inTasks(rows, rowEffort, Math.max(itemsInTask(rowEffort), LEAST_ROWS_IN_TASK), (start, end) =>
      productTask(
        left,
        layoutOf(a, matrix, matrix + 1, start, end - start),
        right,
        columns,
        depth,
        partOf(own, rows, start, end),
      ),
    )
  }
}

const effortOfPasses = (length: number): number => EFFORT_IN_PASS * length * Math.log2(2 * length)

export function* transform(bench: Workbench, { params, inputs }: TermOf<'transform'>, out: Stored): Work {
  const { axis, isInverse } = params
  const source = inputs[0] as Term
  const [outer, length, inner] = around(source.shape, axis)
  const data = bench.elements(yield* inMemory(bench, source))
  const results = bench.elements(out)
  const kept = out.shape[axis] as number
  const effort = inner * effortOfPasses(length)
  yield* inTasks(outer, effort, itemsInTask(effort), (start, end) =>
    transformTask(partOf(data, outer, start, end), length, inner, kept, isInverse, partOf(results, outer, start, end)),
  )
}

export function* sort(bench: Workbench, { params, inputs }: TermOf<'sort'>, out: Stored): Work {
  const source = inputs[0] as Term
  const [rows, width] = source.shape as [number, number]
  const data = bench.elements(yield* inMemory(bench, source))
  const results = bench.elements(out)
  const effort = effortOfPasses(width)
  yield* inTasks(rows, effort, itemsInTask(effort), (start, end) =>
    sortTask(
      partOf(data, rows, start, end),
      source.type === HALF,
      width,
      params.givesIndices,
      partOf(results, rows, start, end),
    ),
  )
}

type Solving = TermOf<'lu' | 'cholesky' | 'substitute' | 'qr' | 'eigh'>

/** A solver's loops are slower than a product's by about so much, and each matrix has a cost of its own. */
const EFFORT_IN_SOLVER = 64
const EFFORT_FOR_MATRIX = 2 ** 14

/** The addon computes in doubles, on one array that has the columns of all inputs. */
export function* solve(bench: Workbench, { op, params, inputs }: Solving, out: Stored): Work {
  const type = out.type.part ? COMPLEX128 : DOUBLE
  const [count, rows] = (inputs[0] as Term).shape as [number, number]
  const columns = inputs.reduce((total, { shape }) => total + (shape[2] as number), 0)
  const matrices = bench.scratch(type, [count, rows, columns])
  let left = 0
  for (const input of inputs) {
    const place = narrowed(matrices.shape, 2, left, input.shape[2] as number)
    yield* writeAll(bench, [{ target: matrices, value: castTerm(input, type), place }])
    left += input.shape[2] as number
  }
  const precise = out.type === type ? out : bench.scratch(type, out.shape)
  const [data, results] = [bench.elements(matrices), bench.elements(precise)]
  const request = { solver: op, option: Object.values(params ?? {})[0] === true, isComplex: type === COMPLEX128, rows }
  const effort = EFFORT_FOR_MATRIX + EFFORT_IN_SOLVER * rows * columns * Math.min(rows, columns)
  yield* inTasks(count, effort, Math.max(itemsInTask(effort), availableParallelism()), (start, end) =>
    solverTask({ ...request, count: end - start }, partOf(data, count, start, end), partOf(results, count, start, end)),
  )
  if (precise !== out) yield* writeAll(bench, [{ target: out, value: castTerm(precise, out.type) }])
}
