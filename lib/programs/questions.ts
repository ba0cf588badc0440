// How we ask the driver's preprocessor whether it reaches a place, and what a macro stands for there.
//
// A question is an `#include` of a file that cannot exist, whose name holds the question's number and the expanded
// macro. A preprocessor that reaches it stops and quotes that name in its log, which is the answer. One that skips
// it builds the program as if the question were not there.

export const QUESTION_MACROS = `#define OPENCL_NAPI_QUOTE(text) #text
#define OPENCL_NAPI_ASK(number, text) OPENCL_NAPI_QUOTE(OPENCL_NAPI_QUESTION number text OPENCL_NAPI_END)
`

export interface Answer {
  /** Questions are numbered in the order of the source. */
  number: number
  /** What was asked about, with its macros expanded. */
  text: string
}

/** What the answers so far tell about one directive, in one inclusion of its file. */
export class Place {
  /** For a directive that begins a branch: whether the preprocessor is known to enter the branch. */
  isReached = false
  /** The directive's operand with its macros expanded, once that has been asked. */
  expansion: string | undefined
  private inner: Map<number, Place> | undefined

  /** The place of a directive in the file that this one includes, by its index there. */
  at(index: number): Place {
    this.inner ??= new Map()
    const place = this.inner.get(index) ?? new Place()
    this.inner.set(index, place)
    return place
  }
}

export function question(number: number, text: string): string {
  return `#include OPENCL_NAPI_ASK(${number}, (${text}))\n`
}

/** Some compilers write what is not ASCII as `<U+00E9>` or as bytes, `<C3><A9>`. */
function restoreCharacters(text: string): string {
  return text
    .replace(/<U\+(10[\dA-F]{4}|[\dA-F]{4,5})>/g, (_, code) => String.fromCodePoint(Number.parseInt(code, 16)))
    .replace(/(?:<[89A-F][\dA-F]>){2,1024}/g, (bytes) => Buffer.from(bytes.replace(/[<>]/g, ''), 'hex').toString())
}

export function answerIn(log: string): Answer | undefined {
  const start = /OPENCL_NAPI_QUESTION (\d+) \(/.exec(log)
  const end = start ? log.indexOf(') OPENCL_NAPI_END', start.index) : -1
  if (!start || end < 0) return undefined
  const quoted = log.slice(start.index + start[0].length, end)
  return { number: Number(start[1]), text: restoreCharacters(quoted.replace(/\\(["\\])/g, '$1')).trim() }
}

/** The answer to go on with when several devices were asked. The others have skipped the earliest question. */
export function earliest(answers: readonly Answer[]): Answer {
  const first = answers.reduce((a, b) => (b.number < a.number ? b : a))
  const other = answers.find((it) => it.number === first.number && it.text !== first.text)
  if (!other) return first
  throw new TypeError(
    `an include's macro is ${first.text} on one device of the context and ${other.text} on another; ` +
      'put plain includes under #if, or give each device a context',
  )
}
