// Turns generated JavaScript into a function. No text of a user's is ever part of that source.

import { interpret } from './interpreter'
import { RUNTIME } from './runtime'

/** Each refusal may be reported as a violation of the page's policy, so there is only one. */
let mayGenerateCode = true

/** `source` is a function expression. Its other names are those of the runtime and of `bindings`. */
export function instantiate<F>(source: string, bindings: Readonly<Record<string, unknown>> = {}): F {
  const constants = { ...RUNTIME, ...bindings }
  try {
    if (mayGenerateCode)
      return new Function(...Object.keys(constants), `'use strict'; return ${source}`)(...Object.values(constants))
  } catch (error) {
    if ((error as Error).name !== 'EvalError') throw error
    mayGenerateCode = false
  }
  return interpret(source, constants) as F
}
