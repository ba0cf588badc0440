// How the factors of a matrix product lie in memory, which decides the order in which they are best read.

import { type Shape, stridesOf } from './shape'
import { compose, type View, wholeView } from './view'

/** A value or a term. Scalars among its inputs have no shape, or none with any axes. */
interface Node {
  readonly op: string
  readonly params: unknown
  readonly inputs: readonly object[]
  readonly shape: Shape
}

/** The view that exchanges the last two axes. */
export function swappedView(shape: Shape, strides: readonly number[] = stridesOf(shape)): View {
  const swapped = (numbers: readonly number[]): number[] => [...numbers.slice(0, -2), ...numbers.slice(-2).reverse()]
  return { shape: swapped(shape), strides: swapped(strides), offset: 0 }
}

/** Where the node's elements lie in the first stored array that it reads, as far as strides can say. */
export function layoutOf({ op, params, inputs, shape }: Node): View {
  if (op === 'view') return compose(params as View, layoutOf(inputs[0] as Node)) ?? (params as View)
  const source = op === 'formula' && (inputs as Partial<Node>[]).find((input) => input.shape?.length === shape.length)
  return source ? layoutOf(source as Node) : wholeView(shape)
}

/** Whether neighbours along the last axis are closer in memory than those along the one before. */
export function isAlongDepth(factor: Node): boolean {
  const distanceAlong = (axis: number, { shape, strides }: View): number =>
    (shape.at(axis) !== 1 && Math.abs(strides.at(axis) as number)) || Infinity
  const layout = layoutOf(factor)
  return distanceAlong(-1, layout) <= distanceAlong(-2, layout)
}
