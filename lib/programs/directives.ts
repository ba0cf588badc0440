// Finds the directives in a text as a C preprocessor does, through comments, continued lines, trigraphs and digraphs.

export interface Directive {
  /** Such as `include`. It is `flaw`, with no text of its own, before a line that cannot reach the compiler as it is. */
  word: string
  /** What follows the word, without comments. */
  rest: string
  /** Where its first line starts, and where the line after it starts. */
  start: number
  end: number
  /** The numbers of those two lines. */
  line: number
  nextLine: number
  /** Whether there is more than comments and spaces between the directive before and this one. */
  followsCode: boolean
  /** If it begins a branch of a condition: the index of the directive that ends the branch. */
  branchEnd?: number
  /** If it begins a branch that defines the macro that its condition tests, as an include guard does: that macro. */
  guard?: string
}

export interface Outline {
  directives: Directive[]
  /** Whether there is more than comments and spaces after the last directive. */
  endsInCode: boolean
  /** A comment or condition that is left open, or one that is closed but was never opened. */
  fault?: { line: number; message: string }
}

/** The lines that continuations and comments join into one. */
interface LogicalLine {
  /** The directive's text, with a space for each comment. */
  code: string
  /** Where the next one starts. */
  end: number
  endsInComment: boolean
}

const TRIGRAPHS: Record<string, string> = {
  '=': '#',
  '/': '\\',
  "'": '^',
  '(': '[',
  ')': ']',
  '!': '|',
  '<': '{',
  '>': '}',
  '-': '~',
}
const DIRECTIVE = /^\s*(?:#|%:)\s*(\w*)(.*)$/s
const BEFORE_HEADER_NAME = /^\s*(?:#|%:)\s*(?:include|include_next|import)\s*$/
const ONCE_OPERATOR = /^\s*_Pragma\s*\(\s*"once"\s*\)\s*$/

export const opensCondition = (word: string): boolean => word === 'if' || word === 'ifdef' || word === 'ifndef'
export const continuesCondition = (word: string): boolean => /^(?:else|elif|elifdef|elifndef)$/.test(word)
export const identifiersOf = (code: string): string[] => code.match(/[\w$]+/g) ?? []

/** Replaces trigraphs and joins continued lines. `cuts` tells how many characters went missing at which place. */
function joinLines(text: string): { joined: string; cuts: { at: number; removed: number }[] } {
  const cuts: { at: number; removed: number }[] = []
  let removed = 0
  const pattern = /(?:\\|\?\?\/)[ \t\f\v]*\n|\?\?([=/'()!<>-])/g
  const joined = text.replace(pattern, (all, trigraph: string | undefined, index: number) => {
    const replacement = trigraph ? (TRIGRAPHS[trigraph] as string) : ''
    cuts.push({ at: index - removed, removed: all.length - replacement.length })
    removed += all.length - replacement.length
    return replacement
  })
  return { joined, cuts }
}

/** Where a string, a character or a header's name ends. One that is not closed takes the rest of its line. */
function endOfLiteral(text: string, start: number, closer: string): number {
  for (let index = start + 1; index < text.length; index++) {
    if (text[index] === '\n') return index
    if (text[index] === closer) return index + 1
    if (text[index] === '\\' && closer !== '>' && text[index + 1] !== '\n') index++
  }
  return text.length
}

function readLine(text: string, start: number): LogicalLine {
  const stops = /\/[*/]|["'<\n]|$/g
  let [code, position, isFirstStop] = ['', start, true]
  for (;;) {
    stops.lastIndex = position
    const { 0: stop, index } = stops.exec(text) as RegExpExecArray
    code += text.slice(position, index)
    if (stop === '\n' || stop === '') return { code, end: index + stop.length, endsInComment: false }
    if (stop === '//') {
      const lineEnd = text.indexOf('\n', index)
      position = lineEnd < 0 ? text.length : lineEnd
    } else if (stop === '/*') {
      position = text.indexOf('*/', index + 2) + 2
      if (position === 1) return { code, end: text.length, endsInComment: true }
      code += ' '
    } else {
      const isLiteral = stop !== '<' || (isFirstStop && BEFORE_HEADER_NAME.test(code))
      position = isLiteral ? endOfLiteral(text, index, stop === '<' ? '>' : stop) : index + 1
      code += text.slice(index, position)
      isFirstStop = false
    }
  }
}

function countLines(text: string, start: number, end: number): number {
  let count = 0
  for (let index = start; index < end; index++) if (text[index] === '\n') count++
  return count
}

/** Fills in `branchEnd` and `guard`, and gives the fault of conditions that do not match. */
function matchConditions(directives: Directive[]): Outline['fault'] {
  const open: { branch: Directive; tested: Set<string> }[] = []
  for (const [index, directive] of directives.entries()) {
    const { word, rest, line } = directive
    const innermost = open.at(-1)
    if (opensCondition(word)) {
      open.push({ branch: directive, tested: new Set(identifiersOf(rest)) })
    } else if (continuesCondition(word) || word === 'endif') {
      if (!innermost) return { line, message: `#${word} without #if` }
      innermost.branch.branchEnd = index
      innermost.branch = directive
      if (word === 'endif') open.pop()
    } else if (word === 'define' && innermost) {
      const [macro = ''] = identifiersOf(rest)
      if (innermost.tested.has(macro)) innermost.branch.guard ??= macro
    }
  }
  return open[0] && { line: open[0].branch.line, message: 'unterminated conditional directive' }
}

/** `flaws` matches the characters that may stand only in comments. */
export function outlineOf(text: string, flaws: RegExp): Outline {
  const { joined, cuts } = joinLines(text)
  const directives: Directive[] = []
  let [position, start, line, removed, nextCut, followsCode] = [0, 0, 1, 0, 0, false]
  let fault: Outline['fault']
  while (position < joined.length) {
    const { code, end: joinedEnd, endsInComment } = readLine(joined, position)
    for (let cut = cuts[nextCut]; cut && cut.at < joinedEnd; cut = cuts[++nextCut]) removed += cut.removed
    const end = joinedEnd === joined.length ? text.length : joinedEnd + removed
    const nextLine = line + countLines(text, start, end)
    if (flaws.test(code)) {
      directives.push({ word: 'flaw', rest: '', start, end: start, line, nextLine: line, followsCode })
      followsCode = false
    }
    const [, word, rest = ''] = ONCE_OPERATOR.test(code) ? ['', 'pragma', 'once'] : (DIRECTIVE.exec(code) ?? [])
    if (word === undefined) {
      followsCode ||= code.trim() !== ''
    } else {
      directives.push({ word: word === 'flaw' ? '' : word, rest: rest.trim(), start, end, line, nextLine, followsCode })
      followsCode = false
    }
    if (endsInComment) fault = { line, message: 'unterminated /* comment' }
    position = joinedEnd
    start = end
    line = nextLine
  }
  const mismatch = matchConditions(directives)
  return { directives, endsInCode: followsCode, fault: fault ?? mismatch }
}
