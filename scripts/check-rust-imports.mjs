// Fails if the files in src/ import each other in a circle, or against the order of the layers.
// cargo-modules looks for circles between items, and so refuses any type that has a method; no tool does it for files.

import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { root, stop } from './support.mjs'

/** A module may use only the layers before its own. */
const LAYERS = [
  'cl',
  'usage',
  'compute',
  'node::runtime',
  'node::convert',
  'node::resources',
  'node::kernel',
  'node::classes',
  'node::functions',
]

const folder = process.argv[2] ?? join(root, 'src')
const files = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.rs'))
/** The code of each module, such as `cl::exec::queue`, without its comments and its tests. */
const modules = new Map(
  files.map((name) => [
    name.replace(/([\\/]mod)?\.rs$/, '').replace(/[\\/]/g, '::'),
    readFileSync(join(folder, name), 'utf8').replace(/\/\/.*|#\[cfg\(test\)\]\s+mod [\s\S]*/g, ''),
  ]),
)

/**
 * The paths that a `use` tree such as `a::{b, c::{d, e}}` stands for.
 * @param {string} tree
 * @returns {string[]}
 */
function flatten(tree) {
  const expanded = tree.replace(/([\w:]+::)\{([^{}]*)\}/, (_, prefix, items) =>
    items.replace(/[\w:*]+/g, `${prefix}$&`),
  )
  return expanded === tree ? (tree.match(/[\w:]+/g) ?? []) : flatten(expanded)
}

/**
 * @param {string} name
 * @returns {string[]}
 */
function importsOf(name) {
  const code = modules.get(name) ?? ''
  const trees = code.match(/\b(?:crate|super)::(?:[\w:]*\{[^;]*|[\w:]+)/g) ?? []
  const found = trees.flatMap(flatten).map((path) => {
    const parts = path.startsWith('crate') ? [] : name.split('::')
    for (const part of path.split('::')) {
      if (part === 'super') parts.pop()
      else if (part !== 'crate') parts.push(part)
    }
    while (parts.length > 0 && !modules.has(parts.join('::'))) parts.pop()
    return parts.join('::')
  })
  return [...new Set(found)].filter((other) => other && other !== name)
}

/** @param {string} name */
const layerOf = (name) => LAYERS.findIndex((layer) => `${name}::`.startsWith(`${layer}::`))

/** @type {Set<string>} */
const [faults, checked] = [new Set(), new Set()]

/**
 * @param {string} name
 * @param {string[]} importers
 */
function visit(name, importers) {
  if (importers.includes(name))
    faults.add(`a circle: ${[...importers.slice(importers.indexOf(name)), name].join(' -> ')}`)
  if (checked.has(name)) return
  checked.add(name)
  for (const other of importsOf(name)) {
    if (layerOf(name) >= 0 && layerOf(other) > layerOf(name)) faults.add(`${name} uses a later layer: ${other}`)
    visit(other, [...importers, name])
  }
}

for (const [name, code] of modules) {
  visit(name, [])
  if (layerOf(name) === 0 && /\bnapi(_derive)?::/.test(code)) faults.add(`${name} is in the core, but uses napi-rs`)
  // Callers of such a method would depend on this file without importing it.
  for (const [, type] of code.matchAll(/^impl(?:<[^>]*>)? (\w+)(?:<[^>]*>)? \{/gm)) {
    const isOwn = new RegExp(`\\b(struct|enum|type) ${type}\\b`).test(code)
    if (!isOwn) faults.add(`${name} adds methods to ${type}, which another file defines`)
  }
}
if (faults.size > 0) stop([...faults].join('\n'))
