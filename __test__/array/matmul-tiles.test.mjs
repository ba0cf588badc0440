import { test } from 'node:test'
import { Half } from 'opencl-napi/array'
import { TILES } from '../../dist/array/routines/matmul/tiles.js'
import { Engine } from '../../dist/array/runtime/engine.js'
import { context, driver, needs } from '../support/index.mjs'
import { check } from './products.mjs'
import { isSimulated, SHAPES } from './support.mjs'

const engine = Engine.of('test', context)
/** PoCL takes several seconds to build a kernel with barriers, so it gets fewer of them than other drivers. */
const isSlowToBuild = driver === 'pocl' || driver === 'apple'

/** Checks each tile of a table, with the others taken out, at its sizes, one less and one more. A large one stands in for the usual ones, so that any device gets it. */
async function checkTiles(own, name, settings) {
  const saved = { ...TILES }
  try {
    for (const [index, tile] of (isSlowToBuild ? saved[name].slice(0, 1) : saved[name]).entries()) {
      Object.assign(TILES, {
        narrow: [],
        wide: [],
        largeNarrow: [],
        largeWide: [],
        [name.replace(/^large(.*)/, (_, rest) => rest.toLowerCase())]: [tile],
      })
      for (const offset of [0, -1, 1]) {
        const sizes = [tile.rows, 2 * tile.step, tile.columns].map((size) => size + offset)
        const layouts =
          tile.kernel === 'tensor' && index === 0 && offset < 1 ? [0, 1, 2, 3] : [(index + offset + 1) % 4]
        for (const layout of layouts) await check(own, sizes, { layout, ...settings })
      }
    }
  } finally {
    Object.assign(TILES, saved)
  }
}

const grouped = engine.isSerial ? SHAPES[1].context : context

test('each portable tile is right at its size, one less and one more, in any layout', () =>
  checkTiles(grouped, 'narrow'))

test(
  "a CPU's tile is right at its size, one less and one more",
  needs(engine.hasLargeStack && !isSimulated, 'a large stack'),
  () => checkTiles(engine.isSerial ? context : SHAPES[1].context, 'cpu'),
)

test(
  "NVIDIA's large tiles are right at their sizes, one less and one more",
  needs(
    engine.hasDouble && engine.localBytes >= 48 * 1024 && !isSlowToBuild,
    '48 KiB of local memory and a quick compiler',
  ),
  async () => {
    await checkTiles(grouped, 'largeNarrow')
    await checkTiles(grouped, 'largeWide', { type: Float64Array })
  },
)

test(
  'the tiles of tensor cores are right at their sizes, one less and one more',
  needs(engine.hasTensorCores, 'tensor cores'),
  async () => {
    await checkTiles(context, 'half', { type: Half })
    await checkTiles(context, 'tf32', { options: { precision: 'tf32' } })
    if (engine.hasDoubleTensorCores) await checkTiles(context, 'double', { type: Float64Array })
  },
)
