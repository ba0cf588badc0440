// The OpenCL C of each template for each set of parameters, written once.

import { GROUP, type Profile } from '../profile'

/** The OpenCL C of one kernel, for parameters that are plain data. The cache key is made of the name and the parameters. */
export interface Template<Parameters> {
  /** The name of the kernel. */
  readonly name: string
  /** Prelude.ts has the macros that every template may use. */
  source(parameters: Parameters, profile: Profile): string
  /** The work-items in each group, if not the usual number. */
  groupSize?(parameters: Parameters): number
}

export interface KernelSource {
  readonly name: string
  readonly text: string
  readonly groupSize: number
}

const MAX_SOURCES = 1024
const MAX_RECENT = 6

/** Compares plain data. An object with `toJSON`, such as a type or a formula, equals only itself. */
function areAlike(a: unknown, b: unknown): boolean {
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return false
  if (Array.isArray(a)) {
    if (!Array.isArray(b) || a.length !== b.length) return false
    for (let index = 0; index < a.length; index++)
      if (a[index] !== b[index] && !areAlike(a[index], b[index])) return false
    return true
  }
  if ('toJSON' in a) return false
  const first = a as Record<string, unknown>
  const second = b as Record<string, unknown>
  for (const key in first) if (first[key] !== second[key] && !areAlike(first[key], second[key])) return false
  for (const key in second) if (!(key in first)) return false
  return true
}

export class Sources {
  private readonly byKey = new Map<string, KernelSource>()
  /** Each template's latest uses. A length that grows asks for these again, and comparing is quicker than making a key. */
  private readonly recent = new Map<object, { parameters: unknown; source: KernelSource }[]>()

  constructor(readonly profile: Profile) {}

  get<Parameters>(template: Template<Parameters>, parameters: Parameters): KernelSource {
    const recent = this.recent.get(template) ?? []
    const known = recent.find((it) => areAlike(it.parameters, parameters))
    if (known) return known.source
    const key = `${template.name} ${JSON.stringify(parameters)}`
    const source = this.byKey.get(key) ?? this.write(key, template, parameters)
    this.recent.set(template, [{ parameters, source }, ...recent.slice(0, MAX_RECENT - 1)])
    return source
  }

  private write<Parameters>(key: string, template: Template<Parameters>, parameters: Parameters): KernelSource {
    const { profile, byKey } = this
    const groupSize = profile.isSerial ? 1 : (template.groupSize?.(parameters) ?? GROUP)
    const source = { name: template.name, text: template.source(parameters, profile), groupSize }
    if (byKey.size >= MAX_SOURCES) byKey.clear()
    byKey.set(key, source)
    return source
  }
}
