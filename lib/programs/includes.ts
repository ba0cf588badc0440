// Writes included files into the source. Drivers cannot read an asar archive or, in PoCL's case, a folder with a
// space in its name; and the result is all that a cache key needs to cover.
//
// No condition is evaluated here and no macro expanded. A file is written in at its `#include`, under the conditions
// that stand around it. Where that cannot be done, or would most likely be wasted, a question stands instead
// (questions.ts), and the source is written again if the driver answers it. So a wrong expectation, for example
// about an include guard, costs one more try and never changes the program.

import { continuesCondition, type Directive, identifiersOf, opensCondition } from './directives'
import { answerUses, FORGET_OPERATORS, hideDefined, ProbingMacros, restoreDefined } from './has-include'
import { type Place, QUESTION_MACROS, question } from './questions'
import { checkSize, type Finder, type Found, parseHeaderName, type Unit } from './units'

const MAX_DEPTH = 64
const MAX_INCLUDES = 10_000
/** Past either of these, a file is written in again only where the preprocessor is known to get. */
const EAGER_INCLUDES = 2000
const EAGER_SIZE = 2 ** 20
/** The index of the `Place` for the condition that stands for a file's `#pragma once`. */
const ONCE = -1

export interface Inputs {
  defines: Unit
  roots: readonly Unit[]
  finder: Finder
  /** Where the answers are recorded. */
  top: Place
  /** What `#line` calls a unit. */
  labelOf(unit: Unit): string
}

export interface Expanded {
  text: string
  /** False if the driver may read a file of its own, which a cache key cannot follow. */
  isComplete: boolean
  /** For each question in the text, a function that records its answer for the next expansion. */
  questions: ((answer: string) => void)[]
}

/** A branch of a condition, in the text that is being written. */
interface Branch {
  place: Place
  outer?: Branch
  /** The innermost branch around this one, or this one, that is not an include guard's. */
  unguarded?: Branch
  isOpen: boolean
}

/** One inclusion of a unit, while it is being written. */
interface Inclusion extends Found {
  place: Place
  /** The branch that its `#include` stands in. */
  branch: Branch
  /** Whether the preprocessor cannot get here without having passed an earlier inclusion of the unit. */
  isSurelyRepeated: boolean
  /** How far its text is written. */
  offset: number
  /** Whether anything was inserted, so that a skipped branch may have taken a `#line` with it. */
  hasInsertions: boolean
  /** What `#line` calls it, and what that adds to its line numbers. */
  label: string
  lineShift: number
}

const isOnce = ({ word, rest }: Directive): boolean => word === 'pragma' && /^once\b/.test(rest)
const isInclude = ({ word }: Directive): boolean => word === 'include' || word === 'include_next'

/** A string literal of OpenCL C. */
function quote(text: string): string {
  return `"${text.replace(/[\\"?]/g, '\\$&').replace(/\p{Cc}/gu, ' ')}"`
}

interface Guarding {
  hasOnce: boolean
  /** Whether it has a guard, and no include outside one. Writing such a unit again is cheap. */
  isGuarded: boolean
}

function guardingOf({ directives }: Unit): Guarding {
  let [hasGuard, hasOpenInclude] = [false, false]
  for (let index = 0; index < directives.length; index++) {
    const directive = directives[index] as Directive
    hasOpenInclude ||= isInclude(directive)
    if (directive.guard === undefined || directive.branchEnd === undefined) continue
    hasGuard = true
    index = directive.branchEnd - 1
  }
  const hasOnce = directives.some(isOnce)
  return { hasOnce, isGuarded: hasOnce || (hasGuard && !hasOpenInclude) }
}

class Expansion {
  readonly parts: string[] = []
  readonly questions: Expanded['questions'] = []
  readonly probingMacros = new ProbingMacros()
  isComplete = true
  private branch: Branch
  private readonly open: Inclusion[] = []
  /** For each unit that has been written, by id: its number, and the outermost branch that is still open and has it. */
  private readonly written = new Map<string, Guarding & { number: number; branch: Branch }>()
  private readonly undefinedMacros = new Set<string>()
  private size = 0
  private includeCount = 0
  private repeatedSize = 0
  private definesIncludeLevel = false

  constructor(private readonly inputs: Inputs) {
    inputs.top.isReached = true
    this.branch = { place: inputs.top, isOpen: true }
  }

  emit(text: string): void {
    this.size += text.length
    checkSize(this.size)
    this.parts.push(text)
  }

  writeUnit(found: Found, place: Place): void {
    const { unit } = found
    const earlier = this.written.get(unit.id)
    const isSurelyRepeated = earlier?.branch.isOpen === true
    const record = earlier ?? { ...guardingOf(unit), number: this.written.size, branch: this.branch }
    if (!isSurelyRepeated) record.branch = this.branch.unguarded ?? this.branch
    this.written.set(unit.id, record)
    if (!(isSurelyRepeated && record.isGuarded)) {
      if (earlier) this.repeatedSize += unit.text.length
      this.includeCount++
    }
    if (this.open.length >= MAX_DEPTH || this.includeCount > MAX_INCLUDES) {
      throw new RangeError(`includes may nest ${MAX_DEPTH} deep and number ${MAX_INCLUDES}; ${unit.name} passes that`)
    }
    const [label, lineShift] = [quote(this.inputs.labelOf(unit)), (unit.firstLine ?? 1) - 1]
    const start = { offset: 0, hasInsertions: false, label, lineShift }
    const inclusion = { ...found, ...start, place, branch: this.branch, isSurelyRepeated }
    this.open.push(inclusion)
    if (record.hasOnce) {
      this.emit(`#ifndef OPENCL_NAPI_ONCE_${record.number}\n`)
      this.enter(place.at(ONCE), true)
      if (isSurelyRepeated && !this.branch.place.isReached) this.ask()
      else this.writeBody(inclusion)
      this.leave()
      this.emit('#endif\n')
    } else {
      this.writeBody(inclusion)
    }
    this.open.pop()
  }

  private writeBody(inclusion: Inclusion): void {
    const { directives, text, endsInCode } = inclusion.unit
    this.definesIncludeLevel ||= !inclusion.isSurelyRepeated && text.includes('__INCLUDE_LEVEL__')
    this.mark(inclusion, 1)
    for (let index = 0; index < directives.length; ) {
      const directive = directives[index] as Directive
      if (inclusion.isSurelyRepeated && !directive.followsCode && inclusion.offset < directive.start) {
        // A licence above a guard need not be written again for each include.
        inclusion.offset = directive.start
        this.mark(inclusion, directive.line)
      }
      this.copy(inclusion, directive.start)
      index = this.writeDirective(inclusion, index)
    }
    if (endsInCode || !inclusion.isSurelyRepeated) this.copy(inclusion, text.length)
    this.emit('\n\n')
  }

  /** Gives the index of the directive to go on with. */
  private writeDirective(inclusion: Inclusion, index: number): number {
    const directive = inclusion.unit.directives[index] as Directive
    const { word, rest } = directive
    if (opensCondition(word) || continuesCondition(word)) return this.writeBranch(inclusion, index)
    if (isInclude(directive)) {
      this.replace(inclusion, directive, () => this.writeInclude(inclusion, directive, inclusion.place.at(index)))
    } else if (isOnce(directive)) {
      const number = this.written.get(inclusion.unit.id)?.number
      this.replace(inclusion, directive, () => this.emit(`#define OPENCL_NAPI_ONCE_${number}\n`))
    } else if (word === 'flaw') {
      const message = 'this line has text that is not valid UTF-8; save the file as UTF-8'
      this.replace(inclusion, directive, () => this.emit(`#error ${quote(message)}\n`))
    } else {
      this.copy(inclusion, directive.end)
      if (word === 'endif') this.endBranch(inclusion, directive)
      else if (word === 'define') this.probingMacros.define(rest)
      else if (word === 'undef') this.undefinedMacros.add(identifiersOf(rest)[0] ?? '')
      else if (word === 'import' || word === 'embed') this.isComplete = false
      else if (word === 'line') this.followLine(inclusion, directive)
    }
    return index + 1
  }

  private endBranch(inclusion: Inclusion, { end, nextLine }: Directive): void {
    this.leave()
    if (inclusion.hasInsertions && end < inclusion.unit.text.length) this.mark(inclusion, nextLine)
  }

  /** Writes the directive that begins a branch. Gives the index of the directive to go on with. */
  private writeBranch(inclusion: Inclusion, index: number): number {
    const [{ directives }, place] = [inclusion.unit, inclusion.place.at(index)]
    const directive = directives[index] as Directive
    const { word, rest, guard, branchEnd } = directive
    if (!opensCondition(word)) this.leave()
    const condition = word === 'if' || word === 'elif' ? this.conditionOf(inclusion, rest, place) : rest
    if (condition === undefined) {
      // The preprocessor takes this branch exactly if it would have to evaluate the condition.
      this.emit(`#${word} 1\n${FORGET_OPERATORS}`)
      this.ask(hideDefined(this.answerUses(inclusion, rest)), place)
    } else if (condition !== rest) {
      this.emit(`#${word} ${condition}\n`)
    } else {
      this.copy(inclusion, directive.end)
    }
    inclusion.offset = directive.end
    inclusion.hasInsertions ||= condition !== rest
    const isGuard = guard !== undefined && !this.undefinedMacros.has(guard)
    this.enter(place, isGuard)
    const isLeftOut = condition === undefined || (isGuard && inclusion.isSurelyRepeated && !place.isReached)
    if (isLeftOut && branchEnd !== undefined) {
      const { start, line } = directives[branchEnd] as Directive
      if (condition !== undefined) this.ask()
      Object.assign(inclusion, { offset: start, hasInsertions: true })
      this.mark(inclusion, line)
      return branchEnd
    }
    if (condition !== rest || (inclusion.hasInsertions && !opensCondition(word)))
      this.mark(inclusion, directive.nextLine)
    return index + 1
  }

  /** The condition with each `__has_include` answered, or `undefined` if its macros have to be expanded first. */
  private conditionOf(inclusion: Inclusion, condition: string, place: Place): string | undefined {
    if (place.expansion !== undefined) return this.answerUses(inclusion, restoreDefined(place.expansion))
    return this.probingMacros.appearIn(condition) ? undefined : this.answerUses(inclusion, condition)
  }

  private answerUses(inclusion: Inclusion, condition: string): string {
    return answerUses(condition, (header, isNext) => {
      const isFound = this.inputs.finder.has(header, inclusion, isNext)
      if (isFound || header.isQuoted) return isFound
      // The file may be one of the compiler's own headers.
      this.isComplete = false
      return undefined
    })
  }

  private writeInclude(from: Inclusion, { word, rest }: Directive, place: Place): void {
    const [isReached, isNext] = [this.branch.place.isReached, word === 'include_next']
    const header = parseHeaderName(place.expansion ?? rest)
    if (!header) {
      if (place.expansion === undefined) this.ask(rest, place)
      else this.emit(`#error ${quote(`#${word} needs the name of a file, got '${place.expansion}'`)}\n`)
      return
    }
    let found: Found | undefined
    try {
      found = this.inputs.finder.find(header, from, isNext)
    } catch (error) {
      // A file that cannot be read matters only where it is reached.
      if (isReached) throw error
      this.ask()
      return
    }
    if (!found && header.isQuoted) {
      this.emit(`#error ${quote(`'${header.name}' file not found; see includeDirs and headers`)}\n`)
    } else if (!isReached && (!found || this.isTooMuch(found.unit))) {
      this.ask()
    } else if (found) {
      this.writeHeader(found, place)
    } else {
      // The file may be one of the compiler's own headers.
      this.isComplete = false
      this.emit(`#include <${header.name}>\n`)
    }
  }

  private writeHeader(found: Found, place: Place): void {
    const { id, name, fault } = found.unit
    if (fault) {
      // Written in, the file would swallow what follows it.
      this.emit(`#line ${fault.line} ${quote(name)}\n#error ${quote(fault.message)}\n`)
    } else if (this.open.some(({ unit, branch }) => unit.id === id && branch === this.branch)) {
      this.emit(`#error ${quote(`#include cycle: ${name} includes itself, and has no include guard`)}\n`)
    } else {
      this.writeUnit(found, place)
    }
  }

  /** Whether a unit is better left out until the preprocessor is known to reach its include. */
  private isTooMuch({ id }: Unit): boolean {
    const earlier = this.written.get(id)
    if (this.open.length >= MAX_DEPTH) return true
    if (!earlier || (earlier.branch.isOpen && earlier.isGuarded)) return false
    return this.includeCount > EAGER_INCLUDES || this.repeatedSize > EAGER_SIZE
  }

  /** Asks whether the current branch is reached and, for the directive at `place`, what `text` expands to. */
  private ask(text = '', place?: Place): void {
    const innermost = this.branch
    this.emit(question(this.questions.length, text))
    this.questions.push((answer) => {
      if (place) place.expansion = answer
      for (let branch: Branch | undefined = innermost; branch; branch = branch.outer) branch.place.isReached = true
    })
  }

  private enter(place: Place, isGuard: boolean): void {
    const outer = this.branch
    this.branch = { place, outer, unguarded: isGuard ? (outer.unguarded ?? outer) : undefined, isOpen: true }
  }

  private leave(): void {
    // A source with a stray `#endif` is the compiler's to report.
    if (!this.branch.outer) return
    this.branch.isOpen = false
    this.branch = this.branch.outer
  }

  private copy(inclusion: Inclusion, end: number): void {
    if (end > inclusion.offset) this.emit(inclusion.unit.text.slice(inclusion.offset, end))
    inclusion.offset = end
  }

  /** Has `write` put something in the place of a directive. */
  private replace(inclusion: Inclusion, { end, nextLine }: Directive, write: () => void): void {
    write()
    Object.assign(inclusion, { offset: end, hasInsertions: true })
    this.mark(inclusion, nextLine)
  }

  /** Tells the compiler which line of which unit comes next. */
  private mark({ label, lineShift }: Inclusion, line: number): void {
    if (this.parts.at(-1)?.endsWith('\n') === false) this.emit('\n\n')
    if (this.definesIncludeLevel) {
      this.emit('#pragma clang diagnostic ignored "-Wbuiltin-macro-redefined"\n#undef __INCLUDE_LEVEL__\n')
      this.emit(`#define __INCLUDE_LEVEL__ ${this.open.length - 1}\n`)
    }
    this.emit(`#line ${line + lineShift} ${label}\n`)
  }

  /** Keeps the numbering of a unit's own `#line` across includes, unless that stands under a condition. */
  private followLine(inclusion: Inclusion, { rest, nextLine }: Directive): void {
    const [, line, label = inclusion.label] = /^(\d{1,9})\s*(".*")?$/.exec(rest) ?? []
    const isCertain = (this.branch.unguarded ?? this.branch) === (inclusion.branch.unguarded ?? inclusion.branch)
    if (line && isCertain) Object.assign(inclusion, { label, lineShift: Number(line) - nextLine })
  }
}

/** One text from the defines and the roots, as far as the answers so far allow. */
export function expand(inputs: Inputs): Expanded {
  const { defines, roots, top } = inputs
  const expansion = new Expansion(inputs)
  expansion.emit(`#line 1 ${quote(defines.name)}\n${defines.text}`)
  for (const { rest } of defines.directives) expansion.probingMacros.define(rest)
  for (const [index, unit] of roots.entries()) expansion.writeUnit({ unit, nextFolder: 0 }, top.at(index))
  const { parts, questions, isComplete } = expansion
  return { text: (questions.length > 0 ? QUESTION_MACROS : '') + parts.join(''), isComplete, questions }
}
