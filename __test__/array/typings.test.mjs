import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { node, root } from '../support/index.mjs'

const tsc = join(root, 'node_modules', 'typescript', 'bin', 'tsc')

test('the typings follow element types', { skip: !existsSync(tsc) && 'TypeScript is not installed' }, async () => {
  const flags = '--noEmit --strict --skipLibCheck --target es2023 --module node16'.split(' ')
  const { code, stdout } = await node([tsc, ...flags, '__test__/array/typings.mts'])
  assert.equal(code, 0, stdout)
})
