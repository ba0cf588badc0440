// The caches between a graph and its commands: a plan for each structure, and a recipe for each step and its sizes.

import { kindOf } from '../graph/kinds'
import type { Value } from '../graph/value'
import type { Profile } from '../profile'
import { NumberMap, type Numbers } from '../schedule/number-map'
import { planOf, type Step } from '../schedule/plan'
import type { Survey } from '../schedule/survey'
import { recordOneByOne } from './kernels/elementwise'
import { recordStep } from './lower'
import { type Recipe, Recorder } from './recipe'
import { Sources } from './sources'
import { isMoving, windowOf, writesOf } from './terms'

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
  recipe: Recipe | undefined
}

/** All numbers that a step's recipe depends on, beside the step's pattern. */
function sizesOf(step: Step, values: readonly Value[]): Numbers {
  const { inputs, members } = step
  const sizes: number[] = []
  for (let index = 0; index < inputs.length; index++) {
    const { type, shape } = values[inputs[index] as number] as Value
    sizes.push(kindOf(type), shape.length, ...shape)
  }
  for (let index = 0; index < members.length; index++) {
    const value = values[members[index] as number] as Value
    // A formula has the shape of its inputs.
    if (value.op === 'formula') continue
    sizes.push(value.shape.length, ...value.shape)
    const view = windowOf(value)
    if (view) sizes.push(isMoving(step, value, values) ? -1 - (view.offset % ALIGNMENT) : view.offset, ...view.strides)
  }
  return { items: sizes, count: sizes.length }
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

export class Recipes {
  private readonly plans = new NumberMap<CachedStep[]>(MAX_PLANS)
  private readonly byPattern = new Map<string, Shared>()
  private readonly sources: Sources

  constructor(private readonly profile: Profile) {
    this.sources = new Sources(profile)
  }

  planFor(survey: Survey): readonly CachedStep[] {
    const known = this.plans.get(survey.structure)
    if (known) return known
    const steps = planOf(survey.outline())
    const cache = (step: Step): CachedStep => {
      const positions = [...step.inputs, ...step.members]
      return { step, shared: this.sharedBy(step.pattern), positions, geometries: [], recipe: undefined }
    }
    return this.plans.add(survey.structure, steps.map(cache))
  }

  /** `values` are those of the survey. */
  recipeFor(cached: CachedStep, values: readonly Value[]): Recipe {
    if (keepsGeometries(cached, values) && cached.recipe) return cached.recipe
    const { step, shared } = cached
    const sizes = sizesOf(step, values)
    // Recording may throw, and the old recipe does not fit the new sizes.
    cached.recipe = undefined
    cached.recipe = shared.recipes.get(sizes) ?? shared.recipes.add(sizes, this.record(step, values, recordStep))
    return cached.recipe
  }

  /** A recipe for element-wise work with a kernel for each operation. There are few such kernels, however varied the work. */
  stepwiseRecipeFor(step: Step, values: readonly Value[]): Recipe {
    return this.record(step, values, (recorder, _, writes) => recordOneByOne(recorder, writes))
  }

  private record(step: Step, values: readonly Value[], record: typeof recordStep): Recipe {
    const recorder = new Recorder(this.profile, this.sources, step.inputs.length + step.outputs.length)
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
