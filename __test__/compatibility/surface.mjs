// What a program can see of the package, as plain data. To record a release's, run this with the path of its built
// checkout: node __test__/compatibility/surface.mjs <checkout> > __test__/compatibility/<commit>.json
// For entry points that no release has yet, give their names: ... surface.mjs . linalg > __test__/compatibility/added.json

import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { inspect } from 'node:util'

const SOURCE = 'kernel void k(global float *y, float a) { y[get_global_id(0)] = a; }'

/** The entry points in package.json's `exports`, each with its `name` and the paths of its `code` and `types`. */
export function entryPointsOf(checkout) {
  const { exports } = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'))
  return Object.entries(exports)
    .filter(([subpath]) => subpath !== './package.json')
    .map(([subpath, files]) => ({
      name: subpath === '.' ? 'main' : subpath.slice('./'.length),
      code: join(checkout, files.default),
      types: join(checkout, files.types).replaceAll('\\', '/'),
    }))
}

/** The members of a class and of its bases, with `()` after each method. */
function membersOf(Class) {
  const members = new Set()
  for (let at = Class.prototype; at && !Object.hasOwn(at, 'hasOwnProperty'); at = Object.getPrototypeOf(at)) {
    for (const key of Reflect.ownKeys(at)) {
      const { value, enumerable } = Object.getOwnPropertyDescriptor(at, key)
      // Other symbols are the package's own.
      if (typeof key === 'symbol' && !Symbol.keyFor(key) && !key.description.startsWith('Symbol.')) continue
      const name = typeof key === 'symbol' ? `[${key.description.replace('nodejs.', 'Symbol.')}]` : key
      if (!enumerable) members.add(`${name}${typeof value === 'function' ? '()' : ''}`)
    }
  }
  return [...members].sort().join(' ')
}

export function valuesOf(entryPoints) {
  const entries = entryPoints.flatMap(({ name: entry, code }) =>
    Object.entries(createRequire(import.meta.url)(code)).map(([name, value]) => {
      const statics = Object.getOwnPropertyNames(value).filter(
        (key) => !/^(arguments|caller|length|name|prototype)$/.test(key),
      )
      const members = /^[A-Z]/.test(name) ? membersOf(value) : ''
      return [`${entry} ${name}`, [typeof value, ...statics.map((key) => `.${key}`), members].join(' ').trim()]
    }),
  )
  return Object.fromEntries(entries)
}

/** Every exported type, with the members of those that are interfaces. */
export async function typesOf(entryPoints) {
  const { default: ts } = await import('typescript')
  const paths = entryPoints.map(({ types }) => types)
  const program = ts.createProgram(paths, { target: ts.ScriptTarget.ES2023, module: ts.ModuleKind.Node16, types: [] })
  const checker = program.getTypeChecker()
  const entries = entryPoints.flatMap(({ name: entry, types }) =>
    checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(types))).map((symbol) => {
      const isInterface = symbol.flags === ts.SymbolFlags.Interface
      const members = isInterface ? checker.getDeclaredTypeOfSymbol(symbol).getProperties() : []
      const names = members.map(({ name }) => name.replace(/^__@(\w+)@\d+$/, '[$1]'))
      return [`${entry} ${symbol.name}`, ['type', ...names.sort()].join(' ')]
    }),
  )
  return Object.fromEntries(entries)
}

/** How a call ends: the class and fields of its error, and whether that was thrown or came by a promise. */
async function outcomeOf(cl, call) {
  const describe = (error) => {
    const classes = [cl.CLBuildError, cl.CLError, TypeError, RangeError].filter((Class) => error instanceof Class)
    return [error.name, ...classes.map((Class) => Class.name), error.code, error.status, error.call].join(' ').trim()
  }
  try {
    return await Promise.resolve(call()).then(
      () => 'succeeds',
      (error) => `rejects ${describe(error)}`,
    )
  } catch (error) {
    return `throws ${describe(error)}`
  }
}

/** Errors and printed forms that are the same on every driver. */
export async function behaviourOf(checkout) {
  const cl = createRequire(import.meta.url)(join(checkout, 'index.js'))
  const context = new cl.CLContext(undefined, { memoryLimit: 1 << 20 })
  const [buffer, gone, program] = [
    context.createBuffer(Float32Array, 4),
    context.createBuffer(4),
    await context.buildProgram(SOURCE),
  ]
  const [gate, failed, marker] = [context.createUserEvent(), context.createUserEvent(), context.queue.marker()]
  const kernel = program.kernels.k
  gone.release()
  failed.fail(-5)
  await marker.wait()
  const calls = {
    noDevice: () => cl.selectDevice({ name: 'no such device' }),
    nullTarget: () => new cl.CLContext(null),
    withoutNew: () => cl.CLContext(),
    abstractClass: () => new cl.CLWrapper(),
    nullOptions: () => buffer.readSync(null),
    unknownOption: () => buffer.read({ ofset: 1 }),
    pastTheEnd: () => buffer.write(new Float32Array(5)),
    wrongElements: () => buffer.writeSync(new Float64Array(1)),
    fraction: () => context.createBuffer(1.5),
    limit: () => context.createBuffer(2 << 20),
    releasedReceiver: () => gone.length,
    releasedArgument: () => buffer.copyTo(gone),
    wrongReceiver: () => cl.CLBuffer.prototype.read.call(context),
    baseMethod: () => cl.CLEvent.prototype.wait.call(failed),
    unknownQuery: () => context.device.getInfo(0x7777),
    setTwice: () => failed.complete(),
    endlessWait: () => gate.waitSync(),
    noProfile: () => marker.profile,
    syntax: () => context.buildProgram('kernel void k( {'),
    unknownKernel: () => program.createKernel('other'),
    missingArgument: () => kernel.launch(4, buffer),
    wrongArgument: () => kernel.run(4, buffer, 'one'),
    badRange: () => kernel.runSync({ global: 4, local: 3 }, buffer, 1),
    run: () => kernel.run(4, buffer, 1),
  }
  const behaviour = {}
  for (const [name, call] of Object.entries(calls)) behaviour[name] = await outcomeOf(cl, call)
  const { device, platform, queue } = context
  const objects = { platform, device, context, queue, marker, gate, buffer, gone, program, kernel }
  for (const [name, object] of Object.entries(objects)) {
    const printed = inspect(object, { breakLength: Number.POSITIVE_INFINITY }).replaceAll(device.name, 'its name')
    // The values of these two are the machine's.
    const shown = object === device || object === platform ? printed.replace(/: ('[^']*'|\d+)/g, '') : printed
    behaviour[name] = `${object.constructor.name}, a CLWrapper: ${object instanceof cl.CLWrapper}, ${shown}`
  }
  context.release()
  return behaviour
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [checkout, names] = [resolve(process.argv[2]), process.argv.slice(3)]
  const isWhole = names.length === 0
  const entryPoints = entryPointsOf(checkout).filter(({ name }) => isWhole || names.includes(name))
  const behaviour = isWhole ? await behaviourOf(checkout) : undefined
  const surface = { values: valuesOf(entryPoints), types: await typesOf(entryPoints), behaviour }
  console.log(JSON.stringify(surface, null, 2))
}
