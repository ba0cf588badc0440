// The caches between a graph and its commands: a plan for each structure, and a recipe for each step and its sizes.

import { effortOf } from '../graph/effort'
import { kindOf } from '../graph/kinds'
import type { Parameters } from '../graph/operations'
import type { Value } from '../graph/value'
import { NumberMap, type Numbers } from '../number-map'
import { type Profile, withoutGroups } from '../profile'
import { planOf, type Step } from '../schedule/plan'
import type { Survey } from '../schedule/survey'
import { mayMove, writesOf } from '../schedule/terms'
import type { View } from '../view'
import { recordOneByOne } from './kernels/elementwise'
import { recordStep } from './lower'
import { type Recipe, Recorder } from './recipe'
import { Sources } from './sources'

const MAX_PLANS = 256
const MAX_PATTERNS = 1024
const MAX_RECIPES = 256
/** Kernels are chosen by whether an offset is a multiple of up to so many elements. */
const ALIGNMENT = 8

/** What steps of one pattern share. */
interface Shared {
  readonly recipes: NumberMap<Recipe>
  /** How often such a step has been run. */
  runs: number
}

/** A step of a cached plan, with the recipe of its last run. */
export interface CachedStep {
  readonly step: Step
  readonly shared: Shared
  /** The positions of the step's inputs and members. */
  readonly positions: readonly number[]
  /** For each of those, the object that had its sizes in the last run. Replayed calls use the same objects again. */
  readonly geometries: unknown[]
  /** For each member, whether its offset is an argument of each run, unless that is 0. */
  readonly movable: readonly boolean[]
  recipe: Recipe | undefined
}

/** All calls of `sizesOf` write into this. A step's weight is limited, and so is the count of its sizes. */
const sizes: number[] = []

/** All numbers that a step's recipe depends on, beside the step's pattern. The next call overwrites them. */
function sizesOf({ step, positions, movable }: CachedStep, values: readonly Value[]): Numbers {
  let count = 0
  for (let index = 0; index < positions.length; index++) {
    const { op, params, shape, type } = values[positions[index] as number] as Value
    const member = index - step.inputs.length
    // A formula has the shape of its inputs.
    if (member < 0) sizes[count++] = kindOf(type)
    else if (op === 'formula') continue
    sizes[count++] = shape.length
    for (let axis = 0; axis < shape.length; axis++) sizes[count++] = shape[axis] as number
    if (member < 0 || (op !== 'view' && op !== 'update')) continue
    const { offset, strides } = op === 'view' ? (params as View) : (params as Parameters['update']).part
    sizes[count++] = movable[member] && offset !== 0 ? -1 - (offset % ALIGNMENT) : offset
    for (let axis = 0; axis < strides.length; axis++) sizes[count++] = strides[axis] as number
  }
  return { items: sizes, count }
}

/** Notes the objects that have the step's sizes now, and says whether all are those of its last run. */
function keepsGeometries({ positions, geometries }: CachedStep, values: readonly Value[]): boolean {
  let areKept = true
  for (let index = 0; index < positions.length; index++) {
    const { op, params, shape } = values[positions[index] as number] as Value
    const geometry = op === 'view' || op === 'update' ? params : shape
    if (geometry === geometries[index]) continue
    geometries[index] = geometry
    areKept = false
  }
  return areKept
}

function effortOfStep({ members }: Step, values: readonly Value[]): number {
  let effort = 0
  for (let index = 0; index < members.length; index++) effort += effortOf(values[members[index] as number] as Value)
  return effort
}

export class Recipes {
  private readonly plans = new NumberMap<CachedStep[]>(MAX_PLANS)
  private readonly byPattern = new Map<string, Shared>()
  private readonly sources: Sources
  private readonly serialSources: Sources
  private readonly substitutes = new WeakMap<Recipe, () => Recipe>()

  constructor(private readonly profile: Profile) {
    this.sources = new Sources(profile)
    this.serialSources = new Sources(withoutGroups(profile))
  }

  planFor(survey: Survey): readonly CachedStep[] {
    const known = this.plans.get(survey.structure)
    if (known) return known
    const steps = planOf(survey.outline())
    const cache = (step: Step): CachedStep => {
      const positions = [...step.inputs, ...step.members]
      const movable = step.members.map((position) => mayMove(step, survey.values[position] as Value, survey.values))
      return { step, shared: this.sharedBy(step.pattern), positions, movable, geometries: [], recipe: undefined }
    }
    return this.plans.add(survey.structure, steps.map(cache))
  }

  /** `values` are those of the survey. */
  recipeFor(cached: CachedStep, values: readonly Value[]): Recipe {
    if (keepsGeometries(cached, values) && cached.recipe) return cached.recipe
    const { step, shared } = cached
    const key = sizesOf(cached, values)
    // Recording may throw, and the old recipe does not fit the new sizes.
    cached.recipe = undefined
    cached.recipe = shared.recipes.get(key) ?? shared.recipes.add(key, this.record(step, values, recordStep))
    return cached.recipe
  }

  /** A recipe for element-wise work with a kernel for each operation. There are few such kernels, however varied the work. */
  stepwiseRecipeFor(step: Step, values: readonly Value[]): Recipe {
    return this.record(step, values, (recorder, _, writes) => recordOneByOne(recorder, writes))
  }

  /**
   * Gives a function for the step's recipe without work-groups, in case the driver allows one of its kernels only smaller
   * groups than the device has. `recipe` is the usual one, and `values` are not kept.
   */
  substituteFor(recipe: Recipe, step: Step, values: readonly Value[]): () => Recipe {
    const known = this.substitutes.get(recipe)
    if (known) return known
    const writes = writesOf(step, values)
    const effort = effortOfStep(step, values)
    let substitute: Recipe | undefined
    const record = (): Recipe => {
      const { profile } = this.serialSources
      const recorder = new Recorder(profile, this.serialSources, step.inputs.length + step.outputs.length, effort)
      recordStep(recorder, step.op, writes)
      return recorder.finish()
    }
    const get = (): Recipe => {
      substitute ??= record()
      return substitute
    }
    this.substitutes.set(recipe, get)
    return get
  }

  private record(step: Step, values: readonly Value[], record: typeof recordStep): Recipe {
    const slotCount = step.inputs.length + step.outputs.length
    const recorder = new Recorder(this.profile, this.sources, slotCount, effortOfStep(step, values))
    record(recorder, step.op, writesOf(step, values))
    return recorder.finish()
  }

  private sharedBy(pattern: string): Shared {
    if (this.byPattern.size >= MAX_PATTERNS) this.byPattern.clear()
    const shared = this.byPattern.get(pattern) ?? { recipes: new NumberMap(MAX_RECIPES), runs: 0 }
    this.byPattern.set(pattern, shared)
    return shared
  }
}
