// Draws the README's chart: node benchmark/chart.mjs results.json > docs/performance.svg

import { readFileSync } from 'node:fs'

const { hardware, rows } = JSON.parse(readFileSync(process.argv[2], 'utf8'))
const PANELS = [
  ['write', '256 MiB write, GB/s'],
  ['read', '256 MiB read, GB/s'],
  ['launch', 'Launch, µs (less is better)'],
]
const NAMES = ['opencl-napi', 'C', 'PyOpenCL']
const [WIDTH, LABEL, BAR] = [270, 88, 130]

/**
 * @param {number} x
 * @param {number} y
 * @param {string | number} content
 */
function text(x, y, content, attributes = '') {
  return `<text x="${x}" y="${y}" ${attributes}>${String(content).replace(/[&<]/g, (it) => `&#${it.charCodeAt(0)};`)}</text>`
}

const panels = PANELS.flatMap(([row, title], column) => {
  const [left, longest] = [16 + column * WIDTH, Math.max(...NAMES.map((name) => rows[row][name].median))]
  const bars = NAMES.flatMap((name, index) => {
    const [{ median }, top] = [rows[row][name], 42 + index * 26]
    const length = Math.round((median / longest) * BAR)
    const bar = `<rect x="${left + LABEL}" y="${top}" width="${length}" height="18" fill="${index ? '#9aa5b1' : '#1f6feb'}"/>`
    return [text(left, top + 14, name), bar, text(left + LABEL + length + 6, top + 14, median)]
  })
  return [text(left, 28, title, 'font-weight="bold"'), ...bars]
})

console.log(`<svg xmlns="http://www.w3.org/2000/svg" width="826" height="150" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="826" height="150" rx="6" fill="#fff"/>
${panels.join('\n')}
${text(16, 138, `${hardware.device}; medians, with ordinary host memory`, 'fill="#59636e" font-size="12"')}
</svg>`)
