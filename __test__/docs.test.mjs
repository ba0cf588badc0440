// Runs the documentation's `js` samples. A comment after `console.log(...)` is what that line must print.

import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'
import { folderOf } from './support/files.mjs'
import { node, root } from './support/index.mjs'
import { filesOf, samplesOf } from './support/samples.mjs'

for (const page of [
  'README.md',
  ...[
    'guide',
    'kernels',
    'array',
    'numpy',
    'linalg',
    'programs',
    'memory',
    'devices',
    'long-work',
    'servers',
    'remote',
  ].map((name) => `docs/${name}.md`),
]) {
  const samples = samplesOf(page)
  test(`${page} has samples`, () => assert.notDeepEqual(samples, []))

  for (const { code, line } of samples) {
    test(`the sample at ${page}:${line} runs, and prints what it says`, async (t) => {
      // Inside the package's folder, its own name can be imported.
      const cwd = folderOf(t, { ...filesOf(page), 'sample.mjs': code }, join(root, '.cache'))
      const result = await node(['sample.mjs'], { cwd, env: { FORCE_COLOR: '0' } })
      assert.equal(result.code, 0, result.stderr)
      const printed = result.stdout.split('\n')
      for (const [, promised] of code.matchAll(/console\.log\(.*\) \/\/ (?!such as )(.*)/g)) {
        assert.ok(printed.includes(promised), `it did not print ${promised}, but:\n${result.stdout}`)
        printed.splice(0, printed.indexOf(promised) + 1)
      }
    })
  }
}
