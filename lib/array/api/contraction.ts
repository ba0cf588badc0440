// Sums of products over labelled axes, as a series of matrix products. `einsum` and `tensordot` end here.

import { type ElementType, FLOAT, HALF, summedAs } from '../../compiler/element-types'
import { reshape, viewOf } from '../graph/nodes'
import type { Value } from '../graph/value'
import { checkLimits, lengthOf, stridesOf } from '../shape'
import { times } from './arithmetic'
import { matmul } from './matmul'
import { castTo, commonTypeOf } from './operands'
import { sum } from './reductions'

/** An array with a label for each axis. Axes with the same label share their index. */
export interface Factor {
  readonly value: Value
  readonly labels: readonly string[]
}

/** The length of the axes that have each label. */
export type Sizes = ReadonlyMap<string, number>

const shapeFor = (sizes: Sizes, labels: readonly string[]): number[] =>
  labels.map((label) => sizes.get(label) as number)
const lengthFor = (sizes: Sizes, labels: readonly string[]): number => lengthOf(shapeFor(sizes, labels))

/**
 * A view with one axis for each of `labels`. A label that the factor has twice gives a diagonal, and one that it lacks
 * gives an axis of length 1. Only axes of length 1 may be left out.
 */
function arranged({ value, labels: own }: Factor, labels: readonly string[]): Value {
  const steps = stridesOf(value.shape)
  const strideOf = (label: string): number =>
    own.reduce((total, it, axis) => total + (it === label ? (steps[axis] as number) : 0), 0)
  const shape = labels.map((label) => value.shape[own.indexOf(label)] ?? 1)
  const isUnchanged = own.length === labels.length && own.every((label, axis) => label === labels[axis])
  return isUnchanged ? value : viewOf(value, { shape, strides: labels.map(strideOf), offset: 0 })
}

/** The factor without repeated labels, and without the axes of length 1 along which it is broadcast. */
function simplified(factor: Factor, sizes: Sizes): Factor {
  const labels = [...new Set(factor.labels.filter((label, axis) => factor.value.shape[axis] === sizes.get(label)))]
  return { value: arranged(factor, labels), labels }
}

/** The factor, summed along the axes whose labels are not `needed`. */
function summedOut({ value, labels }: Factor, needed: ReadonlySet<string>): Factor {
  const axes = labels.flatMap((label, axis) => (needed.has(label) ? [] : axis))
  if (axes.length === 0) return { value, labels }
  const totals = castTo('sum', sum('sum', value, { axis: axes }) as Value, value.type)
  return { value: totals, labels: labels.filter((label) => needed.has(label)) }
}

/** The product of two factors, summed along the shared axes whose labels are not `needed`. */
function multiplied(method: string, a: Factor, b: Factor, needed: ReadonlySet<string>, sizes: Sizes): Factor {
  // The larger factor keeps the order of its axes, so that it is read as it lies.
  const shared = (a.value.length >= b.value.length ? a : b).labels.filter(
    (it) => a.labels.includes(it) && b.labels.includes(it),
  )
  const batch = shared.filter((label) => needed.has(label))
  const depth = shared.filter((label) => !needed.has(label))
  const rows = a.labels.filter((label) => !shared.includes(label))
  const columns = b.labels.filter((label) => !shared.includes(label))
  const labels = [...batch, ...rows, ...columns]
  const shape = checkLimits(method, shapeFor(sizes, labels))
  if (depth.length === 0) return { value: times(arranged(a, labels), arranged(b, labels)), labels }
  const matrices = (factor: Factor, ...sides: string[][]): Value =>
    reshape(arranged(factor, [...batch, ...sides.flat()]), [
      ...shapeFor(sizes, batch),
      ...sides.map((side) => lengthFor(sizes, side)),
    ])
  return { value: reshape(matmul(matrices(a, rows, depth), matrices(b, depth, columns), false), shape), labels }
}

/** The labels that the result or any of the `others` has. */
const labelsOf = (others: readonly Factor[], output: readonly string[]): Set<string> =>
  new Set([...output, ...others.flatMap(({ labels }) => labels)])

/**
 * The two factors to multiply next: those whose product leaves the fewest elements in all, and among equals those that
 * take the fewest multiplications. Factors that share no label come last, since their product only grows.
 */
function cheapestPair(factors: readonly Factor[], output: readonly string[], sizes: Sizes): [Factor, Factor] {
  const candidates = factors.flatMap((a, index) =>
    factors.slice(index + 1).map((b) => {
      const needed = labelsOf(
        factors.filter((it) => it !== a && it !== b),
        output,
      )
      const all = [...new Set([...a.labels, ...b.labels])]
      return {
        pair: [a, b] as [Factor, Factor],
        areApart: Number(all.length === a.labels.length + b.labels.length),
        growth:
          lengthFor(
            sizes,
            all.filter((label) => needed.has(label)),
          ) -
          a.value.length -
          b.value.length,
        work: lengthFor(sizes, all),
      }
    }),
  )
  return candidates.reduce((best, it) =>
    (it.areApart - best.areApart || it.growth - best.growth || it.work - best.work) < 0 ? it : best,
  ).pair
}

/** Only a single product of two `Half` arrays is left in that type. It adds in floats by itself, and tensor cores can do it. */
function workingTypeOf(result: ElementType, factors: readonly Factor[], output: readonly string[]): ElementType {
  if (result !== HALF) return result
  const isShared = (label: string): boolean => factors.every(({ labels }) => labels.includes(label))
  const isPlain = ({ value, labels }: Factor): boolean =>
    value.type === HALF && labels.every((it) => output.includes(it) || isShared(it))
  return factors.length === 2 && factors.every(isPlain) ? HALF : FLOAT
}

/** The product of all factors, summed along every label that `output` lacks. It has the type that `matmul` gives. */
export function contract(method: string, given: readonly Factor[], output: readonly string[], sizes: Sizes): Value {
  checkLimits(method, shapeFor(sizes, output))
  const result = summedAs(
    commonTypeOf(
      method,
      given.map(({ value }) => value),
    ),
  )
  const type = workingTypeOf(result, given, output)
  let factors = given
    .map(({ value, labels }) =>
      simplified({ value: castTo(method, value, value.type.part ? type : (type.part ?? type)), labels }, sizes),
    )
    .map((factor, index, all) => summedOut(factor, labelsOf(all.toSpliced(index, 1), output)))
  while (factors.length > 1) {
    const [a, b] = cheapestPair(factors, output, sizes)
    const others = factors.filter((factor) => factor !== a && factor !== b)
    factors = [...others, multiplied(method, a, b, labelsOf(others, output), sizes)]
  }
  return castTo(method, arranged(factors[0] as Factor, output), result)
}
