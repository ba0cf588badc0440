// The rows of array.mjs that have shapes. `args` are the host's copies, and `plain` is the same work in a loop.

/** @typedef {import('opencl-napi/array').DeviceArray} DeviceArray */

const [CENTRES, DIMENSIONS, TOP, ROWS, SMALL] = [64, 16, 10, 64, 1024]

/**
 * Gives the result of `last` for an array that is then needed no longer.
 * @param {DeviceArray} array
 * @param {(array: DeviceArray) => DeviceArray} last
 */
function using(array, last) {
  const result = last(array)
  array.release()
  return result
}

/**
 * Sums `x`, as rows of `width`, along an axis.
 * @param {0 | 1} axis
 * @returns {(x: Float32Array, width: number) => Float64Array}
 */
const plainSum = (axis) => (x, width) => {
  const out = new Float64Array(axis === 0 ? width : x.length / width)
  for (let row = 0, i = 0; i < x.length; row++) {
    let total = 0
    if (axis === 0) for (let column = 0; column < width; column++) out[column] += x[i++]
    else for (let column = 0; column < width; column++) total += x[i++]
    if (axis === 1) out[row] = total
  }
  return out
}

/**
 * @param {DeviceArray} flat Uniform floats, of a length that is a square.
 * @param {Float32Array} host The same on the host.
 * @param {Float32Array} out Room for a result of that length.
 */
export async function shapeRows(flat, host, out) {
  const side = Math.sqrt(flat.length)
  const part = (/** @type {number[]} */ ...shape) =>
    flat
      .slice(
        0,
        shape.reduce((a, b) => a * b),
      )
      .reshape(shape)
      .ready()
  const count = flat.length / 64
  const [x, thin, rows] = [await part(side, side), await part(flat.length / 4, 4), await part(ROWS, flat.length / ROWS)]
  const [v, points, centres] = [await part(side), await part(count, DIMENSIONS), await part(CENTRES, DIMENSIONS)]
  const [u, w] = [await part(SMALL), await part(SMALL)]
  return {
    transpose: {
      label: 'transpose',
      ours: () => x.T,
      args: [host, side],
      plain(x, side) {
        for (let row = 0; row < x.length / side; row++)
          for (let i = 0; i < side; i++) out[i * side + row] = x[row * side + i]
        return out
      },
    },
    broadcast: {
      label: 'x * v + v[:, None]',
      ours: () => x.mul(v).add(v.pick([], null)),
      args: [host, side],
      plain(x, side) {
        for (let row = 0; row < x.length / side; row++)
          for (let i = 0; i < side; i++) out[row * side + i] = x[row * side + i] * x[i] + x[row]
        return out
      },
    },
    down: { label: 'sum along axis 0', ours: () => x.sum({ axis: 0 }), args: [host, side], plain: plainSum(0) },
    across: { label: 'sum along axis 1', ours: () => x.sum({ axis: 1 }), args: [host, side], plain: plainSum(1) },
    thinDown: {
      label: 'n x 4: sum along axis 0',
      ours: () => thin.sum({ axis: 0 }),
      args: [host, 4],
      plain: plainSum(0),
    },
    thinAcross: {
      label: 'n x 4: sum along axis 1',
      ours: () => thin.sum({ axis: 1 }),
      args: [host, 4],
      plain: plainSum(1),
    },
    softmax: {
      label: 'softmax of rows',
      ours() {
        const powers = x.sub(x.max({ axis: 1, keepDims: true })).exp()
        return powers.div(powers.sum({ axis: 1, keepDims: true }))
      },
      args: [host, side],
      plain(x, side) {
        for (let start = 0; start < x.length; start += side) {
          let [most, total] = [-Infinity, 0]
          for (let i = start; i < start + side; i++) most = Math.max(most, x[i])
          for (let i = start; i < start + side; i++) total += out[i] = Math.exp(x[i] - most)
          for (let i = start; i < start + side; i++) out[i] /= total
        }
        return out
      },
    },
    nearest: {
      label: `nearest of ${CENTRES} centres`,
      ours: () =>
        using(points.pick([], null).sub(centres).map('x * x').sum({ axis: 2 }), (it) => it.argMin({ axis: 1 })),
      // Rounding decides between two centres that are all but equally near.
      mayDiffer: 1e-4,
      args: [host.subarray(0, count * DIMENSIONS)],
      plain(x) {
        const nearest = new Uint32Array(x.length / DIMENSIONS)
        for (let point = 0; point < nearest.length; point++) {
          for (let centre = 0, least = Infinity; centre < CENTRES; centre++) {
            let distance = 0
            for (let i = 0; i < DIMENSIONS; i++) {
              const step = x[point * DIMENSIONS + i] - x[centre * DIMENSIONS + i]
              distance += step * step
            }
            if (distance < least) nearest[point] = centre
            least = Math.min(least, distance)
          }
        }
        return nearest
      },
    },
    top: {
      label: `top ${TOP} of ${ROWS} rows`,
      ours: () => rows.topK(TOP, { axis: 1 }).values,
      args: [host, flat.length / ROWS],
      plain(x, width) {
        const best = new Float32Array(Math.ceil(x.length / width) * TOP).fill(-Infinity)
        for (let first = 0, i = 0; i < x.length; first += TOP) {
          for (const end = Math.min(i + width, x.length); i < end; i++) {
            let place = first + TOP - 1
            if (x[i] <= best[place]) continue
            for (; place > first && best[place - 1] < x[i]; place--) best[place] = best[place - 1]
            best[place] = x[i]
          }
        }
        return best
      },
    },
    small: {
      label: `u * 2 + w, ${SMALL} elements`,
      ours: () => u.mul(2).add(w),
      args: [host.subarray(0, SMALL), out.subarray(0, SMALL)],
      plain(u, out) {
        for (let i = 0; i < u.length; i++) out[i] = u[i] * 2 + u[i]
        return out
      },
    },
  }
}
