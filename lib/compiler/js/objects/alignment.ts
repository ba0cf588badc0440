// Brings the objects of several ways together where those ways meet.
//
// Each object that the function makes is a set of variables. One that exists on only some of the ways, or that a loop's
// next turn would make again, is moved to a home: a set of variables that belongs to the variable or field that refers
// to it. A variable that may still be one of several things then gets a tag.

import type { Node } from '../../parse-js'
import { lengthKeyOf } from '../arrays/lengths'
import { ABSENT, casesOf, casesWhen, idOf, partsOf, tagged, valueIn, valueOfCases } from '../choices'
import { isMixed, merged, type Way } from '../flow'
import { decideThat, type Place } from '../places'
import { isHandle, poolOf } from '../pools/pool'
import { and, knownValue, not, or, someValueOf } from '../terms'
import {
  type Aggregate,
  type Binding,
  baseTypeOf,
  type Case,
  type Holding,
  isType,
  type Memory,
  type Referent,
  type Term,
  type Value,
  type Variable,
} from '../tree'
import { isBoolean, join, type Type, typeOfConstant } from '../types'
import { isUndefined, read } from '../values'
import type { Walker } from '../walker'
import { emptyAggregate, fieldOf, isPeculiar, keysIn, lengthIn } from './aggregates'
import { Moves } from './moves'

export interface Meeting {
  /** What has a higher serial number was made after the ways had parted. */
  readonly since: number
  readonly site: Node
  /** For the start of a loop: its homes, by their variables and shapes. They stay the same while it is walked. */
  readonly homes?: Map<Variable, Map<string, Aggregate | Memory>>
}

/**
 * The ways to the start of a loop are its entry, the end of a turn, and what the start has held so far. Nothing runs on
 * the last of these.
 */
export type Role = 'once' | 'repeated' | 'imagined'

/** What a variable is to hold on each way. No cases mean that the way lacks the variable, and `undefined` that its value there is unknown. */
type Sources = (readonly Case[] | undefined)[]

/** Objects within objects are followed so deep. */
const MAX_DEPTH = 6
/** Objects from one place count as a chain once so many links lead from one of them to the next. */
const MAX_LINKS = 2
/** A larger object that exists on all ways is referred to, and not copied. */
const MAX_COPIED_FIELDS = 32
const STAYS = 'stays'

class Alignment {
  readonly moves: Moves[]
  /** For each way and object, the homes that it has been moved to, with the conditions. */
  private readonly placed: Map<Referent, Case[]>[]
  private readonly homes: NonNullable<Meeting['homes']>
  private readonly isLoop: boolean
  /** A function that was made on one way may name anything there, so nothing can then be moved. */
  private isPinned = false

  constructor(
    private readonly walker: Walker,
    private readonly ways: readonly Way[],
    private readonly meeting: Meeting,
    private readonly roles: readonly Role[],
  ) {
    this.moves = ways.map((way) => new Moves(way, meeting.site))
    this.placed = ways.map(() => new Map())
    this.homes = meeting.homes ?? new Map()
    this.isLoop = meeting.homes !== undefined
  }

  run(): void {
    const all = new Set<Variable>()
    for (const { state } of this.ways)
      for (const variable of state.keys()) if (this.differs(variable)) all.add(variable)
    const roots = [...all].filter((variable) => this.isOld(variable) && this.needsWork(variable))
    const seen = new Set<Referent>()
    this.isPinned =
      !this.isLoop &&
      roots.some((root) => this.sourcesOf(root).some((cases, way) => this.reachesFunction(cases, way, seen)))
    for (const root of roots) this.fill(root, this.sourcesOf(root), 0)
    if (this.isPinned)
      for (const variable of all) if (!this.isOld(variable) && !variable.isScratch) this.retain(variable)
  }

  /** Whether `joinStates` alone would lose the variable. */
  private differs(variable: Variable): boolean {
    const first = this.ways[0]?.state.get(variable)
    if (!first) return !variable.partOf
    const isNumber = isType(first)
    for (let way = 1; way < this.ways.length; way++) {
      const holding = this.ways[way]?.state.get(variable)
      if (holding !== first && !(isNumber && isType(holding))) return !variable.partOf
    }
    return false
  }

  /** Whether a variable is in scope behind the meeting. */
  private isOld(variable: Variable): boolean {
    const marker = variable.owner?.presence ?? variable
    return this.ways.every(({ state }) => state.has(marker))
  }

  private needsWork(variable: Variable): boolean {
    const holdings = this.ways.map(({ state }) => state.get(variable) ?? ABSENT)
    // Most variables that begin as undefined are never read so, and need no tag.
    const isLazy = variable.isDeclared && !this.walker.decisions.maybeUndefined.has(variable.name)
    if (isLazy && holdings.some((it) => it === 'unknown' || (it.kind === 'literal' && isUndefined(it)))) return false
    const hasYoung = (it: Holding): boolean =>
      isMixed(it) && [...it.options.values()].some((own) => own && this.isYoung(own))
    const number = variable.parts?.number
    const losesNumber =
      number !== undefined &&
      holdings.some(isMixed) &&
      !this.isOld(number) &&
      this.ways.some(({ state }) => state.has(number))
    return losesNumber || holdings.some(hasYoung) || holdings.reduce((a, b) => merged(a, b)) === 'unknown'
  }

  private isYoung(value: Term | Referent): boolean {
    if (!('serial' in value) || (value.serial ?? 0) <= this.meeting.since) return false
    const marker = value.kind === 'aggregate' && !this.isLoop ? value.presence : undefined
    return !marker || !this.isOld(marker)
  }

  private sourcesOf(variable: Variable): Sources {
    return this.ways.map(({ state }) => {
      const isOwnerThere = variable.owner !== undefined && state.has(variable.owner.presence as Variable)
      if (!state.has(variable)) return isOwnerThere ? casesOf(ABSENT) : []
      const value = valueIn(state, variable)
      return value && casesOf(value)
    })
  }

  private valueOn(way: number, binding: Binding): Value | undefined {
    return binding.kind === 'variable'
      ? valueIn(this.ways[way]?.state, binding)
      : read(this.walker, binding, this.meeting.site)
  }

  /** Whether an object has parts that cannot be moved: accessors, or a class of its own way. */
  private isBound({ fields, prototype, callable }: Aggregate): boolean {
    const hasAccessor = [...fields.values()].some(({ kind }) => kind === 'accessor')
    return hasAccessor || callable !== undefined || (prototype?.kind === 'aggregate' && this.isYoung(prototype))
  }

  private reachesFunction(cases: readonly Case[] | undefined, way: number, seen: Set<Referent>): boolean {
    return (cases ?? []).some(({ value }) => {
      if (value.kind === 'term' || value.kind === 'memory' || !this.isYoung(value)) return false
      if (value.kind !== 'aggregate' || this.isBound(value)) return true
      if (seen.has(value)) return false
      seen.add(value)
      const reaches = keysIn(this.ways[way]?.state, value).some((key) => {
        const field = this.valueOn(way, value.fields.get(key) as Binding)
        return this.reachesFunction(field && casesOf(field), way, seen)
      })
      seen.delete(value)
      return reaches
    })
  }

  /** Keeps a variable that only some ways have. A constant is never assigned on the other ways, since it may have its value from before they parted. */
  private retain(variable: Variable): void {
    const holding = this.ways.map(({ state }) => state.get(variable)).find(Boolean) as Holding
    if (baseTypeOf(variable)) return
    if (variable.isReassigned || !isType(holding)) this.fill(variable, this.sourcesOf(variable), 0)
    else
      for (const [way, { state }] of this.ways.entries())
        if (!state.has(variable)) this.moves[way]?.hold(variable, holding)
  }

  /** A text that is the same for objects that can share a home. There is none for one that can neither stay nor move. */
  private shapeOf(value: Term | Referent, way: number, depth: number): string | undefined {
    const isYoung = this.isYoung(value)
    if (value.kind === 'memory' && isYoung && this.isLoop) {
      const { space, className, element, type, isGrowing, isBuffer, isBlock, madeAt } = value
      const kind = [
        className,
        element.name,
        type.kind,
        isBoolean(type),
        this.idOfPlace(madeAt?.items),
        madeAt?.isTakenForEmpty === true,
        madeAt?.isFilledOnDemand === true,
      ]
      return space === 'private'
        ? [...kind, isGrowing === true, isBuffer === true, isBlock, lengthKeyOf(value)].join()
        : undefined
    }
    if (value.kind !== 'aggregate' || this.isPinned || isPeculiar(value))
      return isYoung && this.isLoop ? undefined : STAYS
    const { state } = this.ways[way] as Way
    const { form, prototype, changes, fields } = value
    const isCopyable =
      this.isOnlySlot(value, way) || (fields.size <= MAX_COPIED_FIELDS && !changes?.size && !this.isExact())
    if (!isYoung && !isCopyable) return STAYS
    const length = form === 'list' ? lengthIn(state, value) : 0
    if (length === undefined && isYoung) decideThat(value.madeAt, 'isGrowing')
    if (depth > MAX_DEPTH || length === undefined || this.isBound(value)) return isYoung ? undefined : STAYS
    const kin = prototype && idOf(this.walker, read(this.walker, prototype, this.meeting.site) as Aggregate)
    const keys = keysIn(state, value).sort()
    return JSON.stringify([
      form,
      kin,
      this.idOfPlace(value.pool?.place),
      length,
      keys,
      keys.includes('filled') && this.shapesOfMemories(value, way, depth),
    ])
  }

  private idOfPlace(place: Place | undefined): number | undefined {
    return place && idOf(this.walker, poolOf(this.walker, place, this.meeting.site).counts)
  }

  /** Arrays with marks get a home for each memory. In a shared one, code would be written for any numbers with any marks. */
  private shapesOfMemories({ fields }: Aggregate, way: number, depth: number): unknown[] {
    const memories = this.valueOn(way, fields.get('array') as Binding)
    const all = (memories ? casesOf(memories) : []).map(({ value }) => {
      const shape = this.shapeOf(value, way, depth + 1)
      return shape === STAYS ? idOf(this.walker, value) : shape
    })
    return [...new Set(all)].sort()
  }

  /** A handle that has nothing but its slot never changes, so any copy of it is as good. */
  private isOnlySlot(object: Aggregate | Memory, way: number): boolean {
    return isHandle(object) && keysIn(this.ways[way]?.state, object).length === 1
  }

  private isExact(): boolean {
    return this.walker.decisions.exact.has(this.meeting.site)
  }

  /** A loop that links objects from one place to each other, as in a list or a tree, would need ever more homes. */
  private poolIfChained(variable: Variable, place: Place | undefined): void {
    const holderOf = (home: Aggregate): Variable | undefined =>
      [...this.homes].find(([, homes]) => [...homes.values()].includes(home))?.[0]
    let links = 0
    for (let owner = variable.owner; owner; owner = holderOf(owner)?.owner) if (owner.madeAt === place) links++
    if (links >= MAX_LINKS) decideThat(place, 'isPooled')
  }

  private homeOf(variable: Variable, shape: string, model: Aggregate | Memory): Aggregate | Memory {
    const homes = this.homes.get(variable) ?? new Map<string, Aggregate | Memory>()
    this.homes.set(variable, homes)
    if (!homes.has(shape)) {
      if (this.isLoop && model.kind === 'aggregate') this.poolIfChained(variable, model.madeAt)
      const naming = {
        name: variable.isNamed || variable.owner ? variable.name : model.name,
        isNamed: variable.isNamed,
      }
      if (model.kind === 'aggregate')
        homes.set(
          shape,
          Object.assign(emptyAggregate(this.walker, model.form, model.prototype), naming, {
            madeAt: model.madeAt,
            pool: model.pool,
          }),
        )
      else {
        const own: Variable = { kind: 'variable', name: `${variable.name}.length`, isReassigned: true }
        const length = model.length.kind === 'term' ? model.length : own
        homes.set(shape, { ...model, ...naming, length, serial: ++this.walker.flow.serial, isCarried: true })
      }
    }
    return homes.get(shape) as Aggregate | Memory
  }

  /** Sends an object to `home`, unless it has another already. Gives the cases of what refers to it, with that one last. */
  private place({ when, value }: Case, home: Aggregate | Memory, way: number): Case[] {
    const object = value as Aggregate | Memory
    if (this.isOnlySlot(object, way)) return [{ when, value: home }]
    const placed = this.placed[way] as Map<Referent, Case[]>
    const earlier = placed.get(object) ?? []
    const others = earlier.filter((it) => it.value !== home)
    const isShared = object.kind === 'memory' || this.isExact()
    const same = isShared && others.find((it) => it.when === when || knownValue(it.when) === true)
    if (same) return [{ when, value: same.value }]
    const aliases = isShared ? others.map((it) => ({ when: and(when, it.when), value: it.value })) : []
    const own = {
      when: aliases.length > 0 ? and(when, not(others.map((it) => it.when).reduce(or))) : when,
      value: home,
    }
    placed.set(object, [...earlier, own])
    if (object.kind === 'aggregate' && this.roles[way] !== 'imagined')
      this.noteKinship(object, home as Aggregate, isShared ? [] : others, way)
    return [...aliases, own]
  }

  private noteKinship(object: Aggregate, home: Aggregate, others: readonly Case[], way: number): void {
    const { copies, loops } = this.walker
    const { site } = this.meeting
    if (this.isYoung(object)) copies.noteMove(object, home)
    else {
      const isUsedAgain = this.roles[way] === 'repeated' || object.serial <= (loops.at(-1) ?? 0)
      copies.noteCopy(site, this.meeting, object, home, isUsedAgain)
    }
    for (const other of others) copies.noteTwins(site, home, other.value as Aggregate)
  }

  /** The sources with homes in place of the objects that are moved or copied. There are none if that is impossible. */
  private relocated(variable: Variable, sources: (readonly Case[])[], depth: number): Case[][] | undefined {
    const shapes = sources.map((cases, way) => cases.map(({ value }) => this.shapeOf(value, way, depth)))
    const objects = new Map<string | undefined, Set<unknown>>()
    for (const [way, cases] of sources.entries())
      for (const [index, { value }] of cases.entries()) {
        const shape = shapes[way]?.[index]
        objects.set(shape, (objects.get(shape) ?? new Set()).add(value))
        if (value.kind === 'memory' && value.length.kind === 'variable' && !this.isLoop && this.isYoung(value))
          if (!this.isOld(value.length)) this.fill(value.length, this.sourcesOf(value.length), 0)
      }
    if (objects.has(undefined)) {
      // Copies of objects that refer to each other never end, where references do.
      if (depth > MAX_DEPTH && !this.isExact()) this.walker.copies.refuseCopiesAt(this.meeting.site)
      return undefined
    }
    const arrivals = new Map<Aggregate | Memory, Case[][]>()
    const result = sources.map((cases, way) =>
      cases.flatMap((it, index) => {
        const shape = shapes[way]?.[index] as string
        if (shape === STAYS || (!this.isYoung(it.value) && objects.get(shape)?.size === 1)) return it
        const home = this.homeOf(variable, shape, it.value as Aggregate | Memory)
        const placed = this.place(it, home, way)
        const own = placed.at(-1) as Case
        if (own.value !== home) return placed
        if (!arrivals.has(home))
          arrivals.set(
            home,
            sources.map(() => []),
          )
        arrivals.get(home)?.[way]?.push({ when: own.when, value: it.value })
        return placed
      }),
    )
    for (const [home, arrived] of arrivals) {
      if (home.kind === 'memory') this.fillArray(home, arrived)
      else this.fillObject(home, arrived, depth + 1)
    }
    return result
  }

  private partsOn(arrived: readonly (readonly Case[])[], partOf: (object: Referent) => Binding): Sources {
    return arrived.map((cases, way) => {
      const values = cases.map(({ value }) => this.valueOn(way, partOf(value as Referent)))
      return values.includes(undefined)
        ? undefined
        : cases.flatMap(({ when }, at) => casesWhen(when, values[at] as Value))
    })
  }

  private fillObject(home: Aggregate, arrived: Case[][], depth: number): void {
    const way = arrived.findIndex((cases) => cases.length > 0)
    const [model, state] = [arrived[way]?.[0]?.value as Aggregate, this.ways[way]?.state]
    const length = typeOfConstant(home.form === 'list' ? (lengthIn(state, model) as number) : 0)
    for (const moves of this.moves) moves.hold(home.presence as Variable, length)
    for (const key of keysIn(state, model)) {
      const sources = this.partsOn(arrived, (object) => (object as Aggregate).fields.get(key) as Binding)
      this.fill(fieldOf(this.walker, home, key, this.meeting.site), sources, depth)
    }
  }

  private fillArray(home: Memory, arrived: Case[][]): void {
    for (const [way, cases] of arrived.entries())
      for (const { when, value } of cases) {
        const from = value as Memory
        if (from !== home) this.moves[way]?.copy(when, from, home, this.valueOn(way, from.length) as Term)
      }
    if (home.length.kind === 'variable')
      this.fill(
        home.length,
        this.partsOn(arrived, (it) => (it as Memory).length),
        0,
      )
  }

  /** Gives a variable a number on each way. Where a way has none, any will do, since nothing reads it there. */
  private fillNumber(variable: Variable, numbers: readonly (Term | undefined)[]): boolean {
    const types = numbers.flatMap((it) => it?.type ?? [])
    const type = types.reduce<Type | undefined>((all, it) => all && join(all, it), types[0])
    if (type) for (const [way, moves] of this.moves.entries()) moves.assign(variable, numbers[way] ?? someValueOf(type))
    return type !== undefined || types.length === 0
  }

  private fill(variable: Variable, sources: Sources, depth: number): void {
    const moved = sources.includes(undefined) ? undefined : this.relocated(variable, sources as Case[][], depth)
    const values = moved?.map((cases) => (cases.length > 0 ? (valueOfCases(cases) ?? 'unknown') : undefined))
    if (!values || values.includes('unknown') || !this.hold(variable, values as (Value | undefined)[]))
      for (const moves of this.moves) moves.hold(variable, 'unknown')
  }

  /** Has a variable hold a value on each way, and says whether it can. */
  private hold(variable: Variable, values: readonly (Value | undefined)[]): boolean {
    const { walker } = this
    const options = values.flatMap((value) => (value ? casesOf(value).map((it) => it.value) : []))
    const ids = new Set(options.map((it) => idOf(walker, it)))
    const [first] = options as [Term | Referent]
    if (ids.size === 1 && first.kind === 'term') return this.fillNumber(variable, values as Term[])
    if (ids.size === 1) {
      for (const moves of this.moves) moves.hold(variable, first as Referent)
      return true
    }
    const parts = partsOf(variable)
    const all = values.map((value) => value && tagged(walker, value))
    for (const [way, moves] of this.moves.entries()) {
      const { holding, tag } = all[way] ?? tagged(walker, first)
      moves.assignTag(parts.tag, tag)
      moves.hold(variable, holding)
    }
    return this.fillNumber(
      parts.number,
      all.map((it) => it?.number),
    )
  }
}

/** Adds to each way what it has to do, and gives it a state that `joinStates` can join with the others'. */
export function align(walker: Walker, ways: readonly Way[], meeting: Meeting, roles: readonly Role[] = []): void {
  const alignment = new Alignment(walker, ways, meeting, roles)
  alignment.run()
  for (const moves of alignment.moves) moves.finish()
}
