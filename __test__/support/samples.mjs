// The code samples of a Markdown page, as programs.
// A `js` block with an import starts a program, and the blocks after it go on with that program.
// A `c` block whose first line is `// name.cl` is a file for them.

import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { root } from './index.mjs'

function blocksOf(page, language) {
  const text = readFileSync(join(root, page), 'utf8').replaceAll('\r\n', '\n')
  const blocks = [...text.matchAll(/^```(\w*)\n(.*?)^```$/gms)].filter((match) => match[1] === language)
  return blocks.map((match) => ({ code: match[2], line: text.slice(0, match.index).split('\n').length }))
}

/** `{ code, line }` for each program. A later block is nested, so that it may declare a name again. */
export function samplesOf(page) {
  const programs = []
  for (const { code, line } of blocksOf(page, 'js')) {
    if (/^import /m.test(code) || programs.length === 0) programs.push({ line, blocks: [] })
    programs.at(-1).blocks.push(code)
  }
  return programs.map(({ line, blocks }) => ({ line, code: blocks.join('{\n') + '}\n'.repeat(blocks.length - 1) }))
}

export function filesOf(page) {
  const files = blocksOf(page, 'c').map(({ code }) => [/^\/\/ (\S+\.cl)\n/.exec(code)?.[1], code])
  return Object.fromEntries(files.filter(([name]) => name))
}
