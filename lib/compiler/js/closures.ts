// Reads the variables that a function sees around it. JavaScript itself has no way to, but V8's inspector has, and a
// session within the process opens no port and answers at once.

import type { Runtime, Session } from 'node:inspector'
import { runInThisContext } from 'node:vm'
import type { AnyFunction } from '../parse-js'

/** The variables of a closure that were asked for and that it has. */
export type Captured = ReadonlyMap<string, unknown>

/** The inspector names objects by ids, so they go in and out through an object that it can find by this global key. */
const KEY = 'opencl-napi.closure'

interface Exchange {
  readonly fn: AnyFunction
  values?: unknown[]
}

function ask<Answer>(session: Session, method: string, parameters: object): Answer {
  let answer: Answer | undefined
  session.post(method, parameters, (error, result) => {
    if (!error) answer = result as Answer
  })
  if (!answer) throw new Error(`the inspector did not answer ${method}`)
  return answer
}

function readScopes(session: Session, exchange: Exchange, names: readonly string[]): Captured {
  const propertiesOf = (object: Runtime.RemoteObject | undefined): Runtime.GetPropertiesReturnType =>
    ask(session, 'Runtime.getProperties', { objectId: object?.objectId, ownProperties: true })
  const expression = `globalThis[Symbol.for('${KEY}')]`
  const holder = ask<Runtime.EvaluateReturnType>(session, 'Runtime.evaluate', { expression }).result
  const fn = propertiesOf(holder).result.find(({ name }) => name === 'fn')?.value
  const scopes = propertiesOf(fn).internalProperties?.find(({ name }) => name === '[[Scopes]]')?.value
  const found = new Map<string, Runtime.RemoteObject>()
  // The scopes come from the innermost out, and end with the global object, which all functions share.
  for (const { value: scope } of propertiesOf(scopes).result) {
    if (!scope?.objectId || scope.description === 'Global' || found.size === names.length) continue
    for (const { name, value } of propertiesOf(scope).result)
      if (value && names.includes(name) && !found.has(name)) found.set(name, value)
  }
  ask(session, 'Runtime.callFunctionOn', {
    objectId: holder.objectId,
    functionDeclaration: 'function (...values) { this.values = values }',
    arguments: [...found.values()].map(({ objectId, value, unserializableValue }) => ({
      objectId,
      value,
      unserializableValue,
    })),
  })
  return new Map([...found.keys()].map((name, index) => [name, (exchange.values as unknown[])[index]]))
}

/** There is no answer on a runtime that cannot show a closure, such as Bun, Deno or an Electron window. */
export function capturedBy(fn: AnyFunction, names: readonly string[]): Captured | undefined {
  // A test runner's sandbox has a global object of its own, which is not the one that the inspector sees.
  const mainGlobal: Record<symbol, unknown> = runInThisContext('globalThis')
  const exchange: Exchange = { fn }
  let session: Session | undefined
  try {
    session = new (require('node:inspector') as typeof import('node:inspector')).Session()
    session.connect()
    mainGlobal[Symbol.for(KEY)] = exchange
    return readScopes(session, exchange, names)
  } catch {
    return undefined
  } finally {
    delete mainGlobal[Symbol.for(KEY)]
    session?.disconnect()
  }
}
