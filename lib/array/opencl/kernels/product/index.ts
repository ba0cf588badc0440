// Chooses the kernel for a matrix product. The element-wise work that follows the product is that kernel's epilogue.

import { DOUBLE, type ElementType, HALF } from '../../../../compiler/element-types'
import { type Access, type AccessOptions, type AccessPattern, accessOf, reading } from '../../../access/access'
import { Indexing } from '../../../access/indexing'
import { isAlongDepth } from '../../../layout'
import type { Profile } from '../../../profile'
import { castTerm, type Term, type TermOf, termOf, type Write, withReplaced } from '../../../schedule/terms'
import { lengthOf } from '../../../shape'
import { LONGEST_SUM } from '../../../totals'
import { accessSource } from '../../access'
import type { Recorder, Template } from '../../recipe'
import { recordReduction } from '../reduce'
import { aligned } from './factors'
import { PLAIN_PRODUCT } from './plain'
import { SLICED_PRODUCT, slicingOf } from './sliced'
import { tensorSource } from './tensor-cores'
import { commonSource, cpuSource, portableSource, type Reading, type Variant } from './tile-kernels'
import { chooseTile, groupSizeOf, type Sizes, type TensorType, type Tile, tileCount } from './tiles'
import { totalSource } from './totals'

type Product = TermOf<'product'>

/** A product gets the sliced kernel if it has a thin side, or else if it has fewer multiplications and results than these. */
const THIN = 16
const MOST_SLICED_WORK = 2 ** 28
const MOST_SLICED_RESULTS = 2 ** 19
/** The smallest tile for tensor cores has this side, and doubles have narrower tiles without them. */
const TENSOR_SIDE = 64

const SOURCES = { portable: portableSource, tensor: tensorSource, cpu: cpuSource }

const TILED_PRODUCT: Template<{ variant: Variant; total: ElementType; accesses: AccessPattern[] }> = {
  name: 'product',
  groupSize: ({ variant }) => groupSizeOf(variant.tile),
  source: ({ variant, total, accesses }, profile) =>
    totalSource(profile, total) +
    accesses.map((access) => accessSource(access, profile)).join('') +
    commonSource(variant) +
    SOURCES[variant.tile.kernel](variant, total),
}

function readingFactor(factor: Term, options: AccessOptions): Access {
  return reading(factor, [factor.shape.length - 2, factor.shape.length - 1], options)
}

/**
 * Calls `launch` with the access that takes the totals of a product whose depth is cut into `pieces`. With several
 * pieces, a reduction adds them up afterwards, and has the epilogue.
 */
function withOutput(
  recorder: Recorder,
  product: Product,
  writes: readonly Write[],
  { pieces, ...options }: { pieces: number } & AccessOptions,
  launch: (output: Access) => void,
): void {
  const { type, shape, params } = product
  const partials = pieces > 1 ? recorder.scratch(type, [pieces, ...shape]) : undefined
  const own = partials?.shape ?? shape
  const total = termOf('total', options.blocked ? 'totals[#]' : 'total', [], type, own)
  const indexing = new Indexing(own, [params.rowAxis + (partials ? 1 : 0), own.length - 1])
  indexing.write('WRITE', partials ? [{ target: partials, value: total }] : withReplaced(writes, product, total))
  launch(
    accessOf(indexing, { ...options, totals: [options.blocked ? `const ${type.name} *totals` : `${type.name} total`] }),
  )
  if (!partials) return
  const sum = termOf('reduce', { reducer: 'add', first: 0, end: 1 }, [partials], type, shape)
  recordReduction(recorder, sum, withReplaced(writes, product, sum))
}

function recordSliced(recorder: Recorder, product: Product, writes: readonly Write[], sizes: Sizes): void {
  const { count, rows, columns, depth } = sizes
  const total = product.type
  // The depth of a vector's product grows in attention. One kernel then serves all depths.
  const hasTail = rows === 1 || depth % 4 !== 0
  const [a, b] = product.inputs.map((factor, side) => {
    const alongDepth = isAlongDepth(factor)
    const isRagged = (rows === 1 && side === 0) || (factor.shape.at(alongDepth ? -1 : -2) as number) % 4 !== 0
    return readingFactor(castTerm(factor, total), {
      prefix: side ? 'B_' : 'A_',
      blocked: [alongDepth ? 2 : 1],
      isRagged,
      isScalar: isRagged,
    })
  }) as [Access, Access]
  const { ownRows, downBits, acrossBits, pieceLength, groups } = slicingOf(
    recorder.profile,
    sizes,
    b.pattern.blocked?.[0] === 2,
  )
  withOutput(recorder, product, writes, { pieces: Math.ceil(depth / pieceLength) }, (output) => {
    const parameters = { total, ownRows, hasTail, a: a.pattern, b: b.pattern, output: output.pattern }
    const numbers = [count, rows, columns, depth, pieceLength, downBits, acrossBits]
    recorder.launch(SLICED_PRODUCT, parameters, groups, [...numbers, ...a.args, ...b.args, ...output.args])
  })
}

function recordPlain(recorder: Recorder, product: Product, writes: readonly Write[], sizes: Sizes): void {
  const { count, rows, columns, depth } = sizes
  const total = product.type
  const [a, b] = product.inputs.map((factor, side) =>
    readingFactor(castTerm(factor, total), { prefix: side ? 'B_' : 'A_' }),
  ) as [Access, Access]
  const pieces = Math.ceil(depth / LONGEST_SUM)
  withOutput(recorder, product, writes, { pieces }, (output) => {
    const parameters = { total, accesses: [a.pattern, b.pattern, output.pattern] }
    const args = [count, rows, columns, depth, LONGEST_SUM, ...a.args, ...b.args, ...output.args]
    recorder.launchEach(PLAIN_PRODUCT, parameters, pieces * product.length, args, Math.min(depth, LONGEST_SUM))
  })
}

function readingForTile(
  recorder: Recorder,
  prefix: string,
  factor: Term,
  total: ElementType,
  { kernel }: Tile,
): [Access, Reading] {
  const hasAddress = kernel === 'tensor'
  const term = hasAddress ? aligned(recorder, factor) : castTerm(factor, total)
  const alongDepth = kernel === 'cpu' || isAlongDepth(term)
  const hasBlocks = kernel === 'portable' && (term.shape.at(alongDepth ? -1 : -2) as number) % 4 === 0
  const blocked = hasBlocks ? [alongDepth ? 2 : 1] : []
  return [readingFactor(term, { prefix, blocked, hasAddress }), { isAlongDepth: alongDepth, hasBlocks }]
}

function recordTiled(
  recorder: Recorder,
  product: Product,
  writes: readonly Write[],
  sizes: Sizes,
  tensor?: TensorType,
): void {
  const { count, rows, columns, depth } = sizes
  const total = product.type
  const { tile, pieceLength } = chooseTile(recorder.profile, total, sizes, tensor)
  const [a, readingA] = readingForTile(recorder, 'A_', product.inputs[0] as Term, total, tile)
  const [b, readingB] = readingForTile(recorder, 'B_', product.inputs[1] as Term, total, tile)
  const isCpu = tile.kernel === 'cpu'
  const isMostlyEmpty = (size: number, side: number): boolean => ((size - 1) % side) + 1 <= side / 2
  const variant: Variant = {
    tile,
    a: readingA,
    b: readingB,
    isRagged: !isCpu && (isMostlyEmpty(rows, tile.rows) || isMostlyEmpty(columns, tile.columns)),
    isShallow: !isCpu && depth < tile.step,
  }
  const pieces = Math.ceil(depth / pieceLength)
  withOutput(recorder, product, writes, { pieces, blocked: [2], isRagged: isCpu || columns % 4 !== 0 }, (output) => {
    const parameters = { variant, total, accesses: [a.pattern, b.pattern, output.pattern] }
    const args = [count, rows, columns, depth, pieceLength, ...a.args, ...b.args, ...output.args]
    recorder.launch(TILED_PRODUCT, parameters, tileCount(tile, sizes) * pieces, args)
  })
}

function tensorTypeOf(
  profile: Profile,
  { inputs, params }: Product,
  { rows, columns, depth }: Sizes,
): TensorType | undefined {
  const { type } = inputs[0] as Term
  if (!profile.hasTensorCores || rows === 1) return undefined
  // Aligning the factors for tensor cores would take longer than a shallow product does.
  if (type === HALF) return depth > THIN || profile.tile ? 'half' : undefined
  if (type !== DOUBLE) return params.allowsTf32 ? 'tf32' : undefined
  return profile.hasDoubleTensorCores && Math.min(rows, columns) > TENSOR_SIDE / 2 ? 'double' : undefined
}

function prefersSlices(profile: Profile, { count, rows, columns, depth }: Sizes, tensor?: TensorType): boolean {
  if (profile.isSerial || tensor === 'tf32' || (profile.tile !== undefined && rows > 1)) return false
  const results = count * rows * columns
  const isSmall = results < MOST_SLICED_RESULTS && results * depth < MOST_SLICED_WORK / (tensor ? 8 : 1)
  return isSmall || Math.min(rows, columns) <= THIN
}

/** The product's type is that of its totals, and `writes` are its epilogue. */
export function recordProduct(recorder: Recorder, product: Product, writes: readonly Write[]): void {
  const { shape } = product.inputs[0] as Term
  const [rows, depth] = shape.slice(-2) as [number, number]
  const sizes = { count: lengthOf(shape.slice(0, -2)), rows, columns: product.shape.at(-1) as number, depth }
  const tensor = tensorTypeOf(recorder.profile, product, sizes)
  if (recorder.profile.isSerial && !recorder.profile.hasLargeStack) recordPlain(recorder, product, writes, sizes)
  else if (prefersSlices(recorder.profile, sizes, tensor)) recordSliced(recorder, product, writes, sizes)
  else recordTiled(recorder, product, writes, sizes, tensor)
}
