// Inputs for the parsers that we wrote, and what must hold for any input. scripts/fuzz.mjs runs these for longer.

import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import fc from 'fast-check'
import { DeviceArray } from '../../dist/array/index.js'
import { parseDiagnostics, relocate } from '../../dist/programs/diagnostics.js'
import { answerIn } from '../../dist/programs/questions.js'
import { pack, unpack } from '../../dist/programs/saved.js'
import { prepare } from '../../dist/programs/source.js'
import { context } from './index.mjs'

/** Runs `parse`, which may refuse its input only with one of the `expected` errors. */
function tolerate(parse, expected) {
  try {
    return parse()
  } catch (error) {
    if (!expected.test(`${error.name}: ${error.message}`)) throw error
  }
}

const bytes = (text) => Buffer.from(text, 'latin1')
const sealed = (body) => Buffer.concat([body, createHash('sha256').update(body).digest(), bytes('OCLNAPI\0')])
const array = DeviceArray.zeros(context, Float32Array, 1)

/** Each parser has the `pieces` that its inputs are made of, and `run`, which throws if a rule is broken. */
export const PARSERS = {
  includes: {
    pieces:
      `#|%:|??=|??/|include|_next|if|ifdef|ifndef|elif|else|endif|define|undef|pragma once|line 5|A| |\t|"|'|\\|\n|\n|\r|/*|*/|//|<|>|(|)|é|\uD800|defined|__has_include|"h"|<h>|\n#include "h"\n|\n#if A\n|\n#endif\n|\n#ifndef A\n#define A\n|-I`.split(
        '|',
      ),
    run(text) {
      const options = { headers: { h: text }, flags: text }
      const expanded = tolerate(() => prepare('build', text, options).expand(), /^RangeError: .*(may nest|at most)/)
      tolerate(
        () => prepare('build', '', { defines: { A: text } }),
        /^(TypeError: build: defines|RangeError: .*at most)/,
      )
      if (/include|once|\uD800|\r|\\|\?\?\//.test(text)) return
      assert.ok(expanded.text.includes(text), 'a source with nothing to write in was changed')
    },
  },
  diagnostics: {
    pieces:
      `error|warning|note|fatal |: |:|:1|:1:1|9|a.cl|input.cl|<kernel>| <Spelling=|>| |\n|\r|\u2028|#line 1 "|"|\\|OPENCL_NAPI_QUESTION 1 (|) OPENCL_NAPI_END|<U+|10FFFF|<C3>|é`.split(
        '|',
      ),
    run(text) {
      answerIn(text)
      for (const { line, column, file } of parseDiagnostics(relocate(text, text.slice(0, 2000), 'Oclgrind'))) {
        assert.ok(Number.isSafeInteger(line) && Number.isSafeInteger(column) && typeof file === 'string')
      }
    },
  },
  'saved binaries': {
    pieces:
      `OCLNAPI\0|\x01\0\0\0|\x02\0\0\0|\xff\xff\xff\xff|\0|{|}|[|]|:|,|null|1|"platform"|"device"|"log"|"signatures"|""|{"platform":"","device":"","log":"","signatures":[]}`.split(
        '|',
      ),
    run(text) {
      const length = Buffer.alloc(4)
      length.writeUInt32LE(text.length)
      // A right checksum lets the input reach what lies behind it.
      const heads = [bytes('OCLNAPI\0'), Buffer.concat([bytes('OCLNAPI\0\x02\0\0\0'), length])]
      for (const input of [bytes(text), ...heads.map((head) => sealed(Buffer.concat([head, bytes(text)])))]) {
        const { binary, notes } = tolerate(() => unpack(input), /^CLError: the saved binary/) ?? {}
        if (notes) assert.deepEqual(unpack(pack(binary, notes)), { binary, notes, version: 2 })
      }
    },
  },
  'array expressions': {
    pieces:
      `x|k|i|1|0x|1.5|e|f|u|l|.|+|-|*|/|%|<<|>|=|&|^|~|!|?|:|(|)|,| |sin(|pow(|floor(|(int)|(float)|M_PI|;|"|/*|\\|é|\n|[|]`.split(
        '|',
      ),
    run(text) {
      tolerate(() => array.map(text, { k: 2 }).release(), /^(TypeError|SyntaxError|RangeError|CLError): map/)
    },
  },
}

export const inputsOf = ({ pieces }, maxLength = 40) =>
  fc.string({ unit: fc.constantFrom(...pieces), maxLength, size: 'max' })

/** A short text, repeated between two others: the shape on which a parser that looks ahead or back is slowest. */
export const repetitionsOf = (parser) =>
  fc.tuple(inputsOf(parser, 3), inputsOf(parser, 3).filter(Boolean), inputsOf(parser, 3))

export const repeated = ([start, unit, end], size) => start + unit.repeat(Math.ceil(size / unit.length)) + end
