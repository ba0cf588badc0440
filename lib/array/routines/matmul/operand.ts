// The factors of a matrix product. Both are seen as [batch, line, depth]: a line is a row of the left factor or a column
// of the right one, and the depth is the axis that is summed over.

import { viewOf } from '../../graph/defer'
import { copyOf, store } from '../../graph/store'
import { inOrder, Value } from '../../graph/value'
import { roundUp } from '../../runtime/pool'
import { axesOf } from '../../shape'
import { compose, narrowed, transposed, type View, wholeView } from '../../view'
import { boundaryOf, pad } from '../arrange'

/** Views and conversions that a product reads through. A longer chain is stored first. */
const MAX_STEPS = 4

/** A product reads each element of a factor many times, so only what is next to free is computed on the way. */
export function storeIfCostly(value: Value): Value {
  const waiting = [...inOrder([value])].flatMap(({ operation }) => operation ?? [])
  const isCheap = waiting.every(
    (it) =>
      it.kind === 'view' ||
      (it.kind === 'formula' &&
        it.formula.callCount === 0 &&
        it.inputs.slice(1).every((input) => !(input instanceof Value))),
  )
  if (isCheap && waiting.length <= MAX_STEPS) return value
  // Storing the source of a view keeps a broadcast small, and lets its other views use the same memory.
  const source = value.operation?.kind === 'view' ? (value.operation.inputs[0] as Value) : value
  store(source.operation && (source.length <= value.length || source.followsRoutine) ? source : value)
  return value
}

/** The value with its last two axes exchanged. */
export function swapped(value: Value): Value {
  const order = axesOf(value.shape)
  return viewOf(value, transposed(value.shape, [...order.slice(0, -2), ...order.slice(-2).reverse()]))
}

/** Where its elements lie in the first stored array that it reads, as far as strides can say. */
function layoutOf({ operation, shape }: Value): View {
  const source = operation?.inputs.find((input) => input instanceof Value)
  if (source && operation?.kind === 'formula') return layoutOf(source)
  if (source && operation?.kind === 'view') return compose(operation.view, layoutOf(source)) ?? operation.view
  return wholeView(shape)
}

/** Whether neighbours along the depth are closer in memory than those of two lines. */
export function isAlongDepth(value: Value): boolean {
  const [line, depth] = layoutOf(value)
    .strides.slice(-2)
    .map((stride) => Math.abs(stride) || Infinity)
  return (depth as number) <= (line as number)
}

/** The same elements in memory whose rows begin at multiples of 16 bytes, as tensor cores' copies need: a copy if need be. */
export function aligned(value: Value): Value {
  const [{ operation, type }, isPlain] = [value, isAlongDepth(value)]
  const [{ offset, strides }, step] = [layoutOf(value), 16 / type.bytes]
  const inner = strides.length - (isPlain ? 1 : 2)
  const isInMemory = !operation || (operation.kind === 'view' && !(operation.inputs[0] as Value).operation)
  const fits = (stride: number, axis: number): boolean =>
    axis === inner ? stride === 1 : stride % step === 0 || value.shape[axis] === 1
  if (isInMemory && offset % step === 0 && strides.every(fits)) return value
  const rows = isPlain ? value : swapped(value)
  const [last, width] = [rows.shape.length - 1, rows.shape.at(-1) as number]
  const widths = rows.shape.map((_, axis): [number, number] => [0, axis === last ? roundUp(width, step) - width : 0])
  const copy = copyOf(pad(rows, widths, boundaryOf('matmul', 'mode', type, 'edge')))
  const cropped = viewOf(copy, narrowed(copy.shape, last, 0, width))
  return isPlain ? cropped : swapped(cropped)
}
