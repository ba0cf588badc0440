import assert from 'node:assert/strict'
import { createRequire } from 'node:module'
import { test } from 'node:test'
import { node } from '../support/index.mjs'

const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc')

test('the typings follow element types', async () => {
  const flags = '--noEmit --strict --skipLibCheck --target es2023 --module node16'.split(' ')
  const { code, stdout } = await node([tsc, ...flags, '__test__/array/typings.mts'])
  assert.equal(code, 0, stdout)
})
