// One kernel for several reductions of the same rows and the work that uses them, as in a softmax or a layer norm.
// The kernel goes along a row once for each reduction, and once more to store. The row stays in the cache meanwhile.

import type { ElementType } from '../../../compiler/element-types'
import { type AccessPattern, accessOf, LEAST_SPECIALIZED } from '../../access/access'
import { Indexing } from '../../access/indexing'
import type { Reducer } from '../../graph/operations'
import { GROUP, type Profile } from '../../profile'
import { replaced, type Term, type TermOf, termOf, viewed, type Write } from '../../schedule/terms'
import { around, ceilToPower, stridesOf } from '../../shape'
import { accessSource } from '../access'
import { type Recorder, runLength, type Template } from '../recipe'
import { quickTermsOf } from './quick-sums'
import { serialLoop } from './reduce-kernels'
import { MAX_ACCUMULATOR_BYTES, reducerSource } from './reducers'
import { sharingSource } from './sharing'

/** Where rows are plenty, a work-item takes about so many elements. Fewer would leave it mostly combining totals. */
const ELEMENTS_PER_ITEM = 24
const ITEMS_PER_UNIT = 1024

interface Parameters {
  /** Stage n reads `TERM<n>`, or first `QUICK<n>` if the access has that, and leaves its result in the variable `total<n>`. */
  readonly stages: readonly { reducer: Reducer; type: ElementType; result: ElementType }[]
  /** The access also has `WRITE` for the results with an element's shape, and `WRITE_ROW` for those with a row's. */
  readonly access: AccessPattern
  /** How many turns of the loop along a row are unrolled, so that their loads overlap. */
  readonly unrolled: number
}

function groupedSource({ stages, access, unrolled }: Parameters, totals: string, profile: Profile): string {
  const has = (name: string): boolean => access.routines.some((routine) => routine.name === name)
  const step = access.blocked ? 4 : 1
  const eachStep = (times: number): string => `
      _Pragma("unroll ${times}") for (uint turn = 0, i = ${step} * member; turn < turns; turn++, i += ${step} * team)`
  const adding = (n: number, terms: string, combine: string, times: number): string => `
      total = IDENTITY${n};
      ${eachStep(times)} {
        ${terms}_T v[${step}];
        ${step === 4 ? `${terms}_BLOCK(${totals}, row, i, 4, v)` : `v[0] = ${terms}(${totals}, row, i)`};
        UNROLLED for (uint k = 0; k < ${step}; k++) total = ${combine}(total, lift${n}(v[k], i + k));
      }`
  const attempting = (n: number): string => `
      ${adding(n, `QUICK${n}`, 'pair_quick_add', unrolled)}
      if (!pair_quick_holds(total)) { ${adding(n, `TERM${n}`, `combine${n}`, 1)} }`
  const stageCode = (_: unknown, n: number): string => `{
      A${n} total;
      ${has(`QUICK${n}`) ? attempting(n) : adding(n, `TERM${n}`, `combine${n}`, unrolled)}
      total${n} = resultOf${n}(share${n}(total, team, room));
    }`
  const write = step === 4 ? `WRITE_BLOCK(${totals}, row, i, 4)` : `WRITE(${totals}, row, i)`
  return `
    ${stages.map((_, n) => sharingSource(profile, n)).join('')}

    KERNEL rows(uint count, uint length, uint team INPUTS) {
      local uint4 room[${profile.hasWarps ? 'GROUP / 32' : 'GROUP'} * ${MAX_ACCUMULATOR_BYTES / 16}];
      const uint teamBits = 31 - clz(team), member = get_local_id(0) & (team - 1);
      const uint own = GROUP_ID * (GROUP >> teamBits) + ((uint)get_local_id(0) >> teamBits);
      // A team past the last row has no elements, but still meets the others at each barrier.
      const uint row = min(own, count - 1), turns = own < count ? (length / ${step} + team - 1 - member) >> teamBits : 0;
      ${stages.map(({ result }, n) => `${result.name} total${n} = 0;`).join(' ')}
      ${stages.map(stageCode).join(' ')}
      ${has('WRITE') ? `${eachStep(unrolled)} ${write};` : ''}
      ${has('WRITE_ROW') ? `if (member == 0 && own < count) WRITE_ROW(${totals}, row, 0);` : ''}
    }`
}

function serialSource({ stages, access }: Parameters, totals: string): string {
  const has = (name: string): boolean => access.routines.some((routine) => routine.name === name)
  const stageCode = (_: unknown, n: number): string => `{
      A${n} total = IDENTITY${n};
      long i = 0;
      ${serialLoop((index) => `TERM${n}(${totals}, row, ${index})`, String(n))}
      total${n} = resultOf${n}(total);
    }`
  return `
    KERNEL rows(uint n, uint length, uint run INPUTS) {
      const long end = length;
      for (long row = RUN_START, last = RUN_END; row < last; row++) {
        ${stages.map(({ result }, n) => `${result.name} total${n} = 0;`).join(' ')}
        ${stages.map(stageCode).join(' ')}
        ${has('WRITE') ? `for (long i = 0; i < end; i++) WRITE(${totals}, row, i);` : ''}
        ${has('WRITE_ROW') ? `WRITE_ROW(${totals}, row, 0);` : ''}
      }
    }`
}

const ROWS: Template<Parameters> = {
  name: 'rows',
  source(parameters, profile) {
    const { stages, access } = parameters
    const totals = stages.map((_, n) => `total${n}`).join(', ')
    return `
      ${stages.map(({ reducer, type }, n) => reducerSource(reducer, type, profile, String(n))).join('')}
      ${accessSource(access, profile)}
      ${profile.isSerial ? serialSource(parameters, totals) : groupedSource(parameters, totals, profile)}`
  },
}

/** The work-items that share a row. */
function teamFor({ computeUnits }: Profile, rows: number, length: number, step: number): number {
  const toFill = Math.min((computeUnits * ITEMS_PER_UNIT) / rows, Math.ceil(length / step))
  // Fewer work-items than this would read only parts of a cache line's sectors.
  const toCoalesce = Math.min(length / step, 8 / step)
  const wanted = Math.max(length / ELEMENTS_PER_ITEM, toFill, toCoalesce, 1)
  return Math.min(ceilToPower(wanted), GROUP)
}

/** `reductions` are all those behind `writes`, each after the ones that it needs. */
export function recordRows(
  recorder: Recorder,
  reductions: readonly TermOf<'reduce'>[],
  writes: readonly Write[],
): void {
  const { profile } = recorder
  const { params, inputs } = reductions[0] as TermOf<'reduce'>
  const { shape, length: elements } = inputs[0] as Term
  const [rows, length] = around(shape, params.first, shape.length)
  const totals = new Map<Term, Term>(
    reductions.map((it, n) => [it, termOf('total', `total${n}`, [], it.type, it.shape)]),
  )
  const isLarge = elements >= LEAST_SPECIALIZED && !profile.isSerial
  const indexing = new Indexing(shape, [params.first], !isLarge)
  for (let n = 0; n < reductions.length; n++) {
    const reduction = reductions[n] as TermOf<'reduce'>
    const terms = replaced(reduction.inputs[0] as Term, totals)
    const quick = isLarge && quickTermsOf(reduction, terms)
    indexing.read(`TERM${n}`, terms)
    if (quick) indexing.read(`QUICK${n}`, quick)
  }

  const own = writes.map(({ target, value }) => ({ target, value: replaced(value, totals) }))
  const ofElements = own.filter(({ value }) => value.length === elements)
  const rowStrides = stridesOf(shape.slice(0, params.first))
  const spread = { shape, strides: shape.map((_, axis) => rowStrides[axis] ?? 0), offset: 0 }
  const ofRows = own
    .filter(({ value }) => value.length < elements)
    .map(({ target, value }) => ({ target, value: viewed(value, spread), place: spread }))
  if (ofElements.length > 0) indexing.write('WRITE', ofElements)
  if (ofRows.length > 0) indexing.write('WRITE_ROW', ofRows)

  const step = isLarge && length % 4 === 0 ? 4 : 1
  const { pattern, args } = accessOf(indexing, {
    totals: reductions.map(({ type }, n) => `${type.name} total${n}`),
    blocked: step === 4 ? [1] : undefined,
  })
  const stages = reductions.map(({ params, inputs, type }) => ({
    reducer: params.reducer,
    type: (inputs[0] as Term).type,
    result: type,
  }))
  // On a serial device, the third argument is the number of rows of a work-item.
  const share = profile.isSerial
    ? Math.ceil(runLength(profile, elements) / length)
    : teamFor(profile, rows, length, step)
  const groups = Math.ceil(profile.isSerial ? rows / share : (rows * share) / GROUP)
  const unrolled = !isLarge ? 1 : step === 4 ? 2 : 4
  recorder.launch(ROWS, { stages, access: pattern, unrolled }, groups, [rows, length, share, ...args])
}
