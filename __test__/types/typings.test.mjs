import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { test } from 'node:test'
import ts from 'typescript'
import { root } from '../support/index.mjs'

const cl = createRequire(import.meta.url)('../../index.js')
const path = join(root, 'index.d.ts')
const options = { strict: true, target: ts.ScriptTarget.ES2022, module: ts.ModuleKind.Node16, types: ['node'] }
const program = ts.createProgram([join(root, '__test__/types/usage.mts')], options)
const [checker, file] = [program.getTypeChecker(), program.getSourceFile(path.replaceAll('\\', '/'))]
const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(file))

test('the compiler knows element types, and refuses misuse', () => {
  const sources = [file, ...program.getRootFileNames().map((name) => program.getSourceFile(name.replaceAll('\\', '/')))]
  const messages = sources.flatMap((source) => program.getSemanticDiagnostics(source))
  const line = (it) => it.file.getLineAndCharacterOfPosition(it.start).line + 1
  assert.deepEqual(
    messages.map((it) => `${line(it)}: ${ts.flattenDiagnosticMessageText(it.messageText, '\n')}`),
    [],
  )
})

test('the typings have exactly the exports and members that exist', () => {
  const values = exported.filter((symbol) => symbol.flags & ts.SymbolFlags.Value)
  assert.deepEqual(values.map((symbol) => symbol.name).sort(), Object.keys(cl).sort())
  const classes = values.filter(({ name }) => cl[name].prototype instanceof cl.CLWrapper)
  assert.ok(classes.length > 10, `only ${classes.length} classes extend CLWrapper`)
  for (const symbol of classes) {
    const real = new Set()
    for (let at = cl[symbol.name].prototype; at !== Object.prototype; at = Object.getPrototypeOf(at)) {
      for (const name of Object.getOwnPropertyNames(at)) real.add(name)
    }
    real.delete('constructor')
    const declared = checker
      .getDeclaredTypeOfSymbol(symbol)
      .getProperties()
      .map((member) => member.name)
    assert.deepEqual(declared.filter((name) => !name.startsWith('__@')).sort(), [...real].sort(), symbol.name)
  }
})

test('every export and member has a doc line, and nothing is any', () => {
  const members = (symbol) =>
    [...(symbol.members?.values() ?? [])].filter(
      (it) => !(it.flags & ts.SymbolFlags.TypeParameter) && !it.name.startsWith('__'),
    )
  const bare = exported
    .flatMap((symbol) => [symbol, ...members(symbol)])
    .filter((it) => it.getDocumentationComment(checker).length === 0)
  assert.deepEqual(
    bare.map((symbol) => symbol.name),
    [],
  )
  assert.doesNotMatch(readFileSync(path, 'utf8').replace(/\/\*\*[\s\S]*?\*\//g, ''), /\bany\b/)
})
