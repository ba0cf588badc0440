import assert from 'node:assert/strict'
import { existsSync, readFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { test } from 'node:test'
import ts from 'typescript'
import { root } from '../support/index.mjs'

const typings = join(root, 'index.d.ts').replaceAll('\\', '/')
const skip = !existsSync(join(root, 'src')) && 'an installed package has no sources'

/** Where an editor goes from a name in index.d.ts: the file, and the text from there to the end of the line. */
function createFollower() {
  const service = ts.createLanguageService({
    ...ts.sys,
    useCaseSensitiveFileNames: () => true,
    getCompilationSettings: () => ({ types: [] }),
    getScriptFileNames: () => [typings],
    getScriptVersion: () => '1',
    getScriptSnapshot: (path) => ts.ScriptSnapshot.fromString(readFileSync(path, 'utf8')),
    getDefaultLibFileName: ts.getDefaultLibFilePath,
  })
  const follow = (name) => {
    const place = service.getSourceMapper().tryGetSourcePosition({ fileName: typings, pos: name.getStart() })
    const [line] = readFileSync(place.fileName, 'utf8').slice(place.pos).split(/\r?\n/)
    return { file: relative(root, place.fileName).replaceAll('\\', '/'), line }
  }
  return { follow, statements: service.getProgram().getSourceFile(typings).statements }
}

test('"go to definition" leads from every export and member to its source', { skip }, () => {
  const { follow, statements } = createFollower()
  const letters = (text) => text.replace(/[^a-z\d]/gi, '').toLowerCase()
  const [files, strays] = [new Map(), []]
  for (const statement of statements) {
    const owner = statement.name ?? statement.declarationList.declarations[0].name
    for (const name of [owner, ...(statement.members ?? []).flatMap((member) => member.name ?? [])]) {
      const { file, line } = follow(name)
      const fullName = name === owner ? owner.text : `${owner.text}.${name.getText()}`
      files.set(fullName, file)
      // Rust has `as` and `clone` under other names.
      const inRust = { 'CLBuffer.as': 'view', 'CLSvmBuffer.as': 'view', 'CLKernel.clone': 'duplicate' }[fullName]
      if (!letters(line.split(/[(:]/)[0]).includes(letters(inRust ?? name.getText())))
        strays.push(`${fullName}: ${line}`)
    }
  }
  assert.deepEqual(strays, [])
  assert.deepEqual(
    ['CLKernel.run', 'CLBuffer.read', 'CLDevice.name', 'CLWrapper.release', 'QueueOptions.size', 'scope'].map((it) =>
      files.get(it),
    ),
    [
      'lib/classes/kernel.ts',
      'src/node/classes/buffer.rs',
      'src/cl/info/devices.rs',
      'lib/core/wrapper.ts',
      'src/node/classes/queue.rs',
      'lib/core/scope.ts',
    ],
  )
})
