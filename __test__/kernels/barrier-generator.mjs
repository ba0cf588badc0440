// Seeded random kernels whose barriers stand among loops, conditions and jumps that the whole group reads from memory.

import { Random } from 'fast-check'
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus'

/** The body of `(t, x, out)`, for groups of 4. With 32 numbers from 0 to 3 in `x`, no index is out of range. */
export function randomBarrierKernel(seed) {
  const random = new Random(xoroshiro128plus(seed))
  const pick = (items) => items[random.nextInt(0, items.length - 1)]
  let count = 0
  const shared = (counter) => `x[t.group.x * 4 + ${counter ?? 0} + ${random.nextInt(0, 9)}]`
  const exchange = () => 'ring[t.local.x] = own; t.barrier(); own += ring[(t.local.x + 1) & 3]; t.barrier();'
  const block = (depth, counter) =>
    `{ ${Array.from({ length: random.nextInt(1, 3) }, () => statement(depth - 1, counter)).join('\n')} }`
  const statement = (depth, counter) => {
    const k = `k${count++}`
    const jump = counter ? pick(['break', 'continue', 'return']) : 'return'
    const simple = [
      exchange,
      exchange,
      () => `own = (own * 3 + x[t.x]) & 1023; out[t.x] = own;`,
      () => `for (let ${k} = 0; ${k} < x[t.x] * 2; ${k}++) own += x[${k}];`,
      () => `if (${shared(counter)} === 3) ${jump};`,
    ]
    const nested = [
      () => `for (let ${k} = 0; ${k} < ${shared()}; ${k}++) ${block(depth, k)}`,
      () => `for (let ${k} = 0; ; ${k}++) { if (${k} >= ${shared()}) break; ${block(depth, k)} }`,
      () => `if (${shared(counter)} > 1) ${block(depth, counter)} else ${pick(['{}', block(depth, counter)])}`,
    ]
    return pick(depth > 0 && random.nextInt(0, 2) > 0 ? nested : simple)()
  }
  return `const ring = t.shared(Int32Array, 4); let own = t.x;\n${block(3)}\n${exchange()} out[t.x] = own`
}
