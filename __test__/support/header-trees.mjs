// Generated trees of headers, and what a real C preprocessor makes of them.

import { spawnSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import fc from 'fast-check'
import { answerIn } from '../../dist/programs/questions.js'
import { prepare } from '../../dist/programs/source.js'

/** `n.h` is in three folders, so that the wrong order of searching shows. */
const FILES = ['a.h', 'n.h', 'lib/b.h', 'lib/n.h', 'other é/n.h', 'other é/c.h']
const INCLUDE_DIRS = ['other é', 'lib']

const quoted = fc.constantFrom('"a.h"', '"n.h"', '"b.h"', '"c.h"', '"lib/b.h"', '"./n.h"', '<n.h>', '<b.h>')
const perhapsMissing = fc.oneof(quoted, fc.constantFrom('"none.h"', '"../a.h"', '"lib/n.h"'))
const macro = fc.constantFrom('X', 'Y', 'GUARD0', 'GUARD1', 'GUARD2')
const include = fc.constantFrom(
  '#include ',
  '#include ',
  '#include',
  ' /* a\n b */ # /**/ include /**/ ',
  '%:include ',
  '??=include ',
  '#inc\\\nlude \\\n',
  '\f#\tinclude ',
)
const condition = fc.oneof(
  macro.map((name) => `defined(${name})`),
  macro.map((name) => `!defined ${name}`),
  perhapsMissing.map((name) => `__has_include(${name})`),
  fc.constantFrom('0', '1', 'HAS("c.h") && !defined(X)', 'HAS("none.h")', '__has_include(NAME)'),
)

/** Every line that is not a directive adds its line number to a sum. */
const line = (depth) =>
  fc.oneof(
    { weight: 3, arbitrary: fc.tuple(include, quoted).map((parts) => parts.join('')) },
    { weight: 3, arbitrary: fc.constantFrom('+ __LINE__', '+ \\\n 7 + __LINE__', '+ sizeof("/*") /* " */') },
    macro.chain((name) => fc.constantFrom(`#define ${name}`, `#undef ${name}`)),
    quoted.map((name) => `#undef NAME\n#define NAME ${name}`),
    fc.constantFrom(
      '#include NAME',
      '#include STRING(n.h)',
      '// #include "none.h"',
      '// \\\n#include "none.h"',
      '/*\n#include "none.h"\n*/',
      '#if __has_include_next(<n.h>) && __INCLUDE_LEVEL__ < 0\n#include "none.h"\n#endif',
      '',
    ),
    ...(depth > 0
      ? [
          {
            weight: 3,
            arbitrary: fc
              .tuple(condition, block(depth - 1), condition, block(depth - 1), block(depth - 1))
              .map(([a, yes, b, maybe, no]) => `#if ${a}\n${yes}\n#elif ${b}\n${maybe}\n#else\n${no}\n#endif`),
          },
        ]
      : []),
  )
const block = (depth) => fc.array(line(depth), { maxLength: 3 }).map((lines) => lines.join('\n'))

const GUARDS = [
  (name, body) => `#ifndef ${name}\n#define ${name}\n${body}\n#endif`,
  (name, body) => `// licence\n+ 1\n#if !defined(${name})\n#define ${name} 1\n${body}\n#endif /* ${name} */\n+ 2\n`,
  (name, body) => `#ifdef ${name}\n+ 3\n#else\n#define ${name}\n${body}\n#endif\n`,
  (_, body) => `#pragma once\n${body}`,
  (_, body) => `#ifdef X\n#pragma once\n#endif\n#if __INCLUDE_LEVEL__ < 3\n${body}\n#endif\n`,
]
const header = fc.tuple(fc.constantFrom(...GUARDS), block(1))
const PROLOGUE = '#define HAS(name) __has_include(name)\n#define STRING(name) #name\n#define NAME "n.h"\n'

/** The text of each file by its path. `main.cl` includes the others. */
export const trees = fc
  .tuple(block(2), block(0), fc.tuple(...FILES.map(() => header)))
  .map(([first, last, headers]) => {
    // GCC takes files with the same bytes for one file, so each has its name in it.
    const texts = headers.map(
      ([guard, body], index) => `/* ${FILES[index]} */\n${guard(`GUARD${index}`, `+ ${1000 * index}\n${body}`)}`,
    )
    return {
      ...Object.fromEntries(FILES.map((name, index) => [name, texts[index]])),
      'main.cl': `${PROLOGUE}${first}\n${last}\n`,
    }
  })

/** Saves a tree, and gives the arguments that build its `main.cl`. */
export function plant(folder, tree) {
  for (const [name, text] of Object.entries(tree)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), text)
  }
  return [{ file: join(folder, 'main.cl') }, { includeDirs: INCLUDE_DIRS.map((name) => join(folder, name)) }]
}

function cpp(args, options) {
  const { status, stdout, stderr } = spawnSync('cpp', ['-P', '-w', '-trigraphs', '-nostdinc', ...args], {
    encoding: 'utf8',
    timeout: 10_000,
    ...options,
  })
  return { code: status === 0 ? stdout.replace(/#pragma.*/g, '').replace(/\s+/g, '') : undefined, log: stderr }
}

/** What `cpp` makes of the files themselves, without spaces; `undefined` if it refuses them. */
export function byPreprocessor({ file }, { includeDirs }) {
  return cpp(['-fmax-include-depth=40', ...includeDirs.flatMap((folder) => ['-I', folder]), file]).code
}

/** The same through our includes, with `cpp` in the place of the driver and no file within its reach. */
export function byExpansion(source, options) {
  const prepared = prepare('build', source, options)
  for (;;) {
    const { text, questions } = prepared.expand()
    const { code, log } = cpp(['-'], { input: text, cwd: '/' })
    const answer = answerIn(log)
    if (!answer) return code
    questions[answer.number](answer.text)
  }
}
