// Draws the README's chart: node benchmark/chart.mjs results.json linear.json > docs/performance.svg

import { readFileSync } from 'node:fs'

/** @typedef {{ title: string, bars: [name: string, value: number][] }} Panel Our own bar comes first. */

const [core, linear] = process.argv.slice(2).map((path) => JSON.parse(readFileSync(path, 'utf8')))
const [WIDTH, HEIGHT, LABEL, BAR] = [270, 150, 88, 130]

/** @type {(row: string, title: string) => Panel} */
const corePanel = (row, title) => ({
  title,
  bars: ['opencl-napi', 'C', 'PyOpenCL'].map((name) => [name, core.rows[row][name].median]),
})

/** @type {(row: string, title: string) => Panel} */
const linearPanel = (row, title) => ({
  title,
  bars: ['DeviceArray', 'CuPy', 'CLBlast']
    .filter((name) => name in linear.rows[row])
    .map((name) => [name, Math.round(linear.rows[row][name].median)]),
})

/**
 * @param {number} x
 * @param {number} y
 * @param {string | number} content
 */
function text(x, y, content, attributes = '') {
  return `<text x="${x}" y="${y}" ${attributes}>${String(content).replace(/[&<]/g, (it) => `&#${it.charCodeAt(0)};`)}</text>`
}

/**
 * Draws panels side by side, above their caption.
 * @param {number} top
 * @param {string} caption
 * @param {Panel[]} panels
 */
function band(top, caption, panels) {
  const shapes = panels.flatMap(({ title, bars }, column) => {
    const [left, longest] = [16 + column * WIDTH, Math.max(...bars.map(([, value]) => value))]
    const lines = bars.flatMap(([name, value], index) => {
      const [y, length] = [top + 42 + index * 26, Math.round((value / longest) * BAR)]
      const bar = `<rect x="${left + LABEL}" y="${y}" width="${length}" height="18" fill="${index ? '#9aa5b1' : '#1f6feb'}"/>`
      return [text(left, y + 14, name), bar, text(left + LABEL + length + 6, y + 14, value)]
    })
    return [text(left, top + 28, title, 'font-weight="bold"'), ...lines]
  })
  return [...shapes, text(16, top + 138, caption, 'fill="#59636e" font-size="12"')].join('\n')
}

const transfers = band(0, `${core.hardware.device}; medians, with ordinary host memory`, [
  corePanel('write', '256 MiB write, GB/s'),
  corePanel('read', '256 MiB read, GB/s'),
  corePanel('launch', 'Launch, µs (less is better)'),
])
const arrays = band(HEIGHT, `${linear.device}; medians in single precision, less is better`, [
  linearPanel('product', 'Matrix product, 4096³, µs'),
  linearPanel('fftLong', 'FFT of 16.8 million points, µs'),
  linearPanel('correlation', '7 × 7 filter on 8192², µs'),
])

console.log(`<svg xmlns="http://www.w3.org/2000/svg" width="826" height="${2 * HEIGHT}" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="826" height="${2 * HEIGHT}" rx="6" fill="#fff"/>
${transfers}
${arrays}
</svg>`)
