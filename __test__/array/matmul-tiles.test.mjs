import { test } from 'node:test'
import { Half } from 'opencl-napi/array'
import { TILES } from '../../dist/array/opencl/kernels/product/tiles.js'
import { context, driver, needs } from '../support/index.mjs'
import { check } from './products.mjs'
import { contextWith, isSimulated, profileOf } from './support.mjs'

const profile = profileOf(context)
/** PoCL takes several seconds to build a kernel with barriers, so it gets fewer of them than other drivers. */
const isSlowToBuild = driver === 'pocl' || driver === 'apple'

/** Checks each tile of a table at its sizes, one less and one more, in a context whose profile names that tile. */
async function checkTiles(name, settings) {
  for (const [index, tile] of (isSlowToBuild ? TILES[name].slice(0, 1) : TILES[name]).entries()) {
    const own = contextWith({ tile: tile.name, isSerial: tile.kernel === 'cpu' })
    for (const offset of [0, -1, 1]) {
      const sizes = [tile.rows, 2 * tile.step, tile.columns].map((size) => size + offset)
      const layouts = tile.kernel === 'tensor' && index === 0 && offset < 1 ? [0, 1, 2, 3] : [(index + offset + 1) % 4]
      for (const layout of layouts) await check(own, sizes, { layout, ...settings })
    }
  }
}

test('each portable tile is right at its size, one less and one more, in any layout', () => checkTiles('narrow'))

test(
  "a CPU's tile is right at its size, one less and one more",
  needs(profile.hasLargeStack && !isSimulated, 'a large stack'),
  () => checkTiles('cpu'),
)

test(
  "NVIDIA's large tiles are right at their sizes, one less and one more",
  needs(
    profile.hasDouble && profile.localBytes >= 48 * 1024 && !isSlowToBuild,
    '48 KiB of local memory and a quick compiler',
  ),
  async () => {
    await checkTiles('largeNarrow')
    await checkTiles('largeWide', { type: Float64Array })
  },
)

test(
  'the tiles of tensor cores are right at their sizes, one less and one more',
  needs(profile.hasTensorCores, 'tensor cores'),
  async () => {
    await checkTiles('half', { type: Half })
    await checkTiles('tf32', { options: { precision: 'tf32' } })
    if (profile.hasDoubleTensorCores) await checkTiles('double', { type: Float64Array })
  },
)
