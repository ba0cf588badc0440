// Reads the programs that __test__/support/collect-kernels.cjs has saved, takes them apart into kernels, and joins
// kernels into new programs.

import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

/**
 * @typedef {object} Kernel
 * @property {string} template The name of the arrays' template, or `JAVASCRIPT`.
 * @property {string} name Its name in `text`.
 * @property {string} text A program that has only this kernel.
 * @property {string} key What it shares with its duplicates.
 * @property {string} file The saved program that it came from.
 * @property {string} testFile The test that generated it.
 */

export const JAVASCRIPT = 'JavaScript'

/** Each kernel in a program of the arrays begins with this line. What comes before the first is shared. */
const START_OF_KERNEL = /^(?= *#define GROUP \d+$)/m
const KERNEL_NAME = /^ *(?:KERNEL|kernel void) (\w+)\(/m
/** The names of functions, tables and types, and the names that a program of the arrays gives its kernels' own. */
const GLOBAL_NAME =
  /^ *(?:INLINE|CALLED|KERNEL|kernel|static|constant) [\w *]*?(\w+)[([]|\btypedef .*\b(\w+);|^\} (\w+);|\b(\w+Of\d+)\b/gm

/**
 * @param {string} file
 * @returns {Kernel[]}
 */
function kernelsIn(file) {
  const { name: programName, testFile, text } = JSON.parse(readFileSync(file, 'utf8'))
  const [start, ...parts] = text.split(START_OF_KERNEL)
  const [shared, bodies] = parts.length > 0 ? [start, parts] : ['', [text]]
  return bodies.map((/** @type {string} */ body) => {
    const name = KERNEL_NAME.exec(body)?.[1] ?? programName
    const template = programName === 'DeviceArray' ? name.replace(/_\d+$/, '') : JAVASCRIPT
    // These names depend only on the kernel's place in its program.
    const key = body
      .replaceAll(name, template)
      .replace(/Of\d+\b/g, '')
      .trim()
    return { template, name, text: shared + body, key, file, testFile }
  })
}

/**
 * All kernels in the folders, duplicates included. The files are named by a hash, so the order is as good as random,
 * but the same in every run.
 * @param {string[]} folders
 * @returns {Kernel[]}
 */
export function readKernels(folders) {
  const files = folders.flatMap((folder) => readdirSync(folder).map((name) => ({ name, path: join(folder, name) })))
  const finished = files.filter(({ name }) => name.endsWith('.json'))
  return finished.sort((a, b) => a.name.localeCompare(b.name)).flatMap(({ path }) => kernelsIn(path))
}

/**
 * The position in `joined`'s list of the kernel that has this name there.
 * @param {string} name
 * @returns {number}
 */
export const positionOf = (name) => Number(/_in(\d+)$/.exec(name)?.[1] ?? 0)

/**
 * One program that has all of `kernels`, since starting a compiler takes longer than most kernels do.
 * @param {Kernel[]} kernels
 * @returns {string}
 */
export function joined(kernels) {
  if (kernels.length === 1) return kernels[0].text
  const parts = kernels.map(({ text }, position) => {
    const globals = new Set(Array.from(text.matchAll(GLOBAL_NAME), (match) => match.slice(1).find(Boolean)))
    const renamed = text.replace(/\b[A-Za-z_]\w*/g, (word) => (globals.has(word) ? `${word}_in${position}` : word))
    const macros = Array.from(renamed.matchAll(/^\s*#define (\w+)/gm), ([, macro]) => `#undef ${macro}`)
    return [renamed, ...macros].join('\n')
  })
  return parts.join('\n')
}
