// Reads the variables that a function sees around it. JavaScript itself has no way to, but V8's inspector has, and a
// session within the process opens no port and answers at once.

import type { Runtime, Session } from 'node:inspector'
import { runInThisContext } from 'node:vm'
import { type AnyFunction, textOf } from '../../parse-js'

/** A copy of the variables of each scope around a function, from the innermost out. The global object is not among them. */
export type Captured = readonly Readonly<Record<string, unknown>>[]

/** The inspector names objects by ids, so they go in and out through an object that it can find by this global key. */
const KEY = 'opencl-napi.closure'

interface Scope {
  /** For the scope of a function, this is `Closure (name)`. */
  readonly description: string
  readonly object: Record<string, unknown>
}

interface Exchange {
  readonly fn: AnyFunction
  scopes?: ArrayLike<Scope>
}

function ask<Answer>(session: Session, method: string, parameters: object): Answer {
  let answer: Answer | undefined
  session.post(method, parameters, (error, result) => {
    if (!error) answer = result as Answer
  })
  if (!answer) throw new Error(`the inspector did not answer ${method}`)
  return answer
}

/** A variable's value. One whose declaration has not run yet is `undefined` on Node 20, and throws on Node 24. */
export function peek(scope: Captured[number], name: string): unknown {
  try {
    return scope[name]
  } catch {
    return undefined
  }
}

/**
 * The inspector leaves out the name that a function expression has for itself. A variable of that name further out may
 * thus be hidden, as is common in minified code. It counts only if it holds a function that has `fn` in it.
 */
function forgetHidden(scopes: readonly Scope[], fn: AnyFunction): void {
  for (const [depth, { description }] of scopes.entries()) {
    const name = /^Closure \((.+)\)$/.exec(description)?.[1]
    if (name === undefined) continue
    for (const { object } of scopes.slice(depth + 1)) {
      const value = peek(object, name)
      if (typeof value === 'function' && textOf(value as AnyFunction).includes(textOf(fn))) break
      delete object[name]
    }
  }
}

function readScopes(session: Session, exchange: Exchange): Captured {
  const idOf = (path: string): string | undefined =>
    ask<Runtime.EvaluateReturnType>(session, 'Runtime.evaluate', {
      expression: `globalThis[Symbol.for('${KEY}')]${path}`,
    }).result.objectId
  const properties = ask<Runtime.GetPropertiesReturnType>(session, 'Runtime.getProperties', {
    objectId: idOf('.fn'),
    ownProperties: true,
  })
  const scopes = properties.internalProperties?.find(({ name }) => name === '[[Scopes]]')?.value
  ask(session, 'Runtime.callFunctionOn', {
    objectId: idOf(''),
    functionDeclaration: 'function (scopes) { this.scopes = scopes }',
    arguments: [{ objectId: scopes?.objectId }],
  })
  const all = Array.from(exchange.scopes as ArrayLike<Scope>).filter(({ description }) => description !== 'Global')
  forgetHidden(all, exchange.fn)
  return all.map(({ object }) => object)
}

/** There is no answer on a runtime that cannot show a closure, such as Bun, Deno or an Electron window. */
export function capturedBy(fn: AnyFunction): Captured | undefined {
  // A test runner's sandbox has a global object of its own, which is not the one that the inspector sees.
  const mainGlobal: Record<symbol, unknown> = runInThisContext('globalThis')
  const exchange: Exchange = { fn }
  let session: Session | undefined
  try {
    session = new (require('node:inspector') as typeof import('node:inspector')).Session()
    session.connect()
    mainGlobal[Symbol.for(KEY)] = exchange
    return readScopes(session, exchange)
  } catch {
    return undefined
  } finally {
    delete mainGlobal[Symbol.for(KEY)]
    session?.disconnect()
  }
}
