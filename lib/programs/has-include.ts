// `__has_include` in conditions. The driver cannot see our files, so we write the answer in its place.

import { identifiersOf } from './directives'
import { type HeaderName, parseHeaderName } from './units'

const OPERATORS = ['__has_include', '__has_include_next']
const WITH_NAME = /\b__has_include(_next)?\s*\(\s*("[^"]*"|<[^<>]*>)\s*\)/g
const DEFINED = /\bdefined\b\s*(?:\(\s*(\w+)\s*\)|(\w+))/g

/** Outside a condition these operators are errors, so a question makes plain names of them first. */
export const FORGET_OPERATORS = OPERATORS.map((name) => `#undef ${name}\n`).join('')

/** Writes 1 or 0 for each use that has a header's name. `has` gives `undefined` to leave one to the driver. */
export function answerUses(
  condition: string,
  has: (header: HeaderName, isNext: boolean) => boolean | undefined,
): string {
  return condition.replace(WITH_NAME, (use, next: string | undefined, name: string) => {
    const answer = has(parseHeaderName(name) as HeaderName, next !== undefined)
    return answer === undefined ? use : ` ${Number(answer)} `
  })
}

/** Hides the operands of `defined`, which a condition does not expand but a question would. */
export function hideDefined(condition: string): string {
  return condition.replace(DEFINED, (_, inBrackets, bare) => ` OPENCL_NAPI_DEFINED_${inBrackets ?? bare} `)
}

export function restoreDefined(condition: string): string {
  return condition.replace(/\bOPENCL_NAPI_DEFINED_(\w+)/g, 'defined($1)')
}

/** The macros that may expand to `__has_include`, by any of their definitions so far. */
export class ProbingMacros {
  private readonly names = new Set(OPERATORS)
  /** For each other name, the macros whose bodies have it. */
  private readonly users = new Map<string, string[]>()

  define(definition: string): void {
    const [macro = '', ...body] = identifiersOf(definition)
    for (const name of body) {
      if (this.names.has(name)) this.add(macro)
      else if (this.users.get(name)?.push(macro) === undefined) this.users.set(name, [macro])
    }
  }

  /** Whether a condition may look for a header whose name only the driver's preprocessor can tell. */
  appearIn(condition: string): boolean {
    return identifiersOf(condition.replace(WITH_NAME, ' ').replace(DEFINED, ' ')).some((name) => this.names.has(name))
  }

  private add(macro: string): void {
    const waiting = [macro]
    for (const name of waiting) {
      this.names.add(name)
      for (const user of this.users.get(name) ?? []) waiting.push(user)
      this.users.delete(name)
    }
  }
}
