// The functions in OpenCL C that generated code calls by name. A program gets only those that it needs.

import { ARITHMETIC } from '../soft/arithmetic'
import { mathFunctions } from '../soft/math'
import { TWINS } from '../soft/twins'
import { WIDE } from '../soft/wide'
import { BIGINTS } from './bigints'
import { CHECKS } from './checks'
import { ELEMENTS } from './elements'
import { FIXED_POINT } from './fixed-point'
import { NUMBERS } from './numbers'
import { PAIRS } from './pairs'

/** `CALLED` leaves inlining to the compiler, since a long function that is inlined in many places builds slowly. */
export const HELPER_MACROS = '#define INLINE static inline __attribute__((always_inline))\n#define CALLED static'

/** The name of a helper has an underscore. It stands before a function's parameters, a table's size or a type's end. */
const OWN_NAME = /\b[a-z][a-z\d]*_\w+(?=[([;])/
const ANY_NAME = /\b[a-z][a-z\d]*_\w+/g

const definitions = new Map<string, string>()

function register(sources: readonly string[]): void {
  for (const source of sources) {
    const indent = /\n( *)}$/.exec(source)?.[1] ?? ''
    definitions.set(OWN_NAME.exec(source)?.[0] as string, source.replaceAll(`\n${indent}`, '\n'))
  }
}

function definitionOf(name: string): string | undefined {
  if (definitions.size === 0)
    register([...ELEMENTS, ...NUMBERS, ...BIGINTS, ...CHECKS, ...PAIRS, ...FIXED_POINT].map((it) => `INLINE ${it}`))
  if (name.startsWith('soft_') && !definitions.has('soft_add'))
    register([...ARITHMETIC, ...TWINS, ...WIDE, ...mathFunctions()])
  return definitions.get(name)
}

/** The first function of OpenCL C that `source` calls on doubles in software, but that has no such form. */
export function missingInSoftware(source: string): string | undefined {
  const names = source.match(/\bsoft_\w+(?=\()/g) ?? []
  return names.find((name) => !definitionOf(name))?.slice('soft_'.length)
}

/**
 * The definitions of the helpers that `source` names, each after those that it needs itself. The program must have
 * `HELPER_MACROS` before them, and may define `HAS_PTX`.
 */
export function helpersOf(source: string): string {
  const seen = new Set<string>()
  const found: string[] = []
  const addNamedIn = (code: string): void => {
    for (const [name] of code.matchAll(ANY_NAME)) {
      const definition = definitionOf(name)
      if (!definition || seen.has(name)) continue
      seen.add(name)
      addNamedIn(definition)
      found.push(`${definition}\n`)
    }
  }
  addNamedIn(source)
  return found.join('')
}
