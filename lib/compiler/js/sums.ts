// Subtracts two formulas of whole numbers so that equal parts cancel, which their ranges alone cannot show.

/** How one step of a formula is made. */
export interface Parts<Formula> {
  readonly value?: number
  /** For a name: what it stands for, if that is known. */
  readonly definition?: Formula
  readonly op: string
  readonly args: readonly Formula[]
  /** The same for two formulas that are sure to be equal. */
  readonly identity: unknown
}

export interface Product<Formula> {
  readonly coefficient: number
  readonly factors: readonly Formula[]
}

/** Multiplying out a formula that is deeper than this is not worth it. */
const MAX_DEPTH = 8

function productsOf<Formula>(
  formula: Formula,
  partsOf: (it: Formula) => Parts<Formula>,
  depth = 0,
): Product<Formula>[] {
  const { value, definition, op, args } = partsOf(formula)
  if (value !== undefined) return [{ coefficient: Number(value), factors: [] }]
  if (depth < MAX_DEPTH && definition) return productsOf(definition, partsOf, depth + 1)
  if (depth >= MAX_DEPTH || !['+', '-', '*'].includes(op)) return [{ coefficient: 1, factors: [formula] }]
  const [a = [], b = []] = args.map((arg) => productsOf(arg, partsOf, depth + 2))
  if (op !== '*') return [...a, ...b.map((it) => (op === '-' ? { ...it, coefficient: -it.coefficient } : it))]
  return a.flatMap((x) =>
    b.map((y) => ({ coefficient: x.coefficient * y.coefficient, factors: [...x.factors, ...y.factors] })),
  )
}

/** `end - start` as a sum of products, of which no two have the same factors. */
export function differenceOf<Formula>(
  end: Formula,
  start: Formula,
  partsOf: (it: Formula) => Parts<Formula>,
): Product<Formula>[] {
  const numbers = new Map<unknown, number>()
  const numberOf = (factor: Formula): number => {
    const { identity } = partsOf(factor)
    return numbers.get(identity) ?? numbers.set(identity, numbers.size).size - 1
  }
  const sums = new Map<string, Product<Formula>>()
  for (const [sign, formula] of [
    [1, end],
    [-1, start],
  ] as const)
    for (const { coefficient, factors } of productsOf(formula, partsOf)) {
      const key = factors.map(numberOf).sort().join()
      sums.set(key, { coefficient: (sums.get(key)?.coefficient ?? 0) + sign * coefficient, factors })
    }
  return [...sums.values()].filter(({ coefficient }) => coefficient !== 0)
}
