// Random numbers from Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). The seed is the key, and each 16 bytes of
// the array come from the counter (their index, 0, 0, 0), so no value depends on the device or on the array's length.

import { DOUBLE, type ElementType, ULONG } from '../../../compiler/element-types'
import { call, cast, type Expr, infix, text } from '../../../compiler/ir'
import { float } from '../../../compiler/operators'
import { render } from '../../../compiler/render'
import { adapted } from '../../../compiler/target'
import type { Profile } from '../../profile'
import type { ScalarTerm, Stored, TermOf } from '../../schedule/terms'
import type { Recorder, Template } from '../recipe'

export const PHILOX = `
  INLINE uint4 philox(uint4 counter, uint2 key) {
    uint a = counter.x, b = counter.y, c = counter.z, d = counter.w;
    #pragma unroll
    for (uint round = 0; round < 10; round++) {
      const ulong first = (ulong)0xD2511F53u * a, second = (ulong)0xCD9E8D57u * c;
      a = (uint)(second >> 32) ^ b ^ (key.x + round * 0x9E3779B9u);
      b = (uint)second;
      c = (uint)(first >> 32) ^ d ^ (key.y + round * 0xBB67AE85u);
      d = (uint)first;
    }
    return (uint4)(a, b, c, d);
  }`

const UNIFORM_FLOATS = 'const float4 u = convert_float4(bits >> 8) * 0x1p-24f;'

/** How 128 `bits` become `out[i]`. Normal values are by Box and Muller, where 1 - u is never 0. */
const CONVERSIONS = {
  bits: 'out[i] = bits;',
  uniform: `${UNIFORM_FLOATS} out[i] = u;`,
  normal: `${UNIFORM_FLOATS}
    const float2 radius = sqrt(-2 * log(1 - u.xz)), x = radius * cospi(2 * u.yw), y = radius * sinpi(2 * u.yw);
    out[i] = (float4)(x.s0, y.s0, x.s1, y.s1);`,
}

/** The same for doubles, by way of the IR, since they may be in software. There, no function takes half turns. */
function conversionToDoubles(profile: Profile, isNormal: boolean): string {
  const times = (factor: number, term: Expr): Expr => infix(float(factor, DOUBLE), '*', term)
  const [first, second] = ['upsample(bits.y, bits.x) >> 11', 'upsample(bits.w, bits.z) >> 11'].map((code) =>
    times(2 ** -53, cast(text(code, ULONG), DOUBLE)),
  ) as [Expr, Expr]
  const radius = call('sqrt', [times(-2, call('log', [infix(float(1, DOUBLE), '-', first)], DOUBLE))], DOUBLE)
  const along = (name: string): Expr =>
    profile.hasDouble ? call(`${name}pi`, [times(2, second)], DOUBLE) : call(name, [times(2 * Math.PI, second)], DOUBLE)
  const pair = isNormal ? ['cos', 'sin'].map((name) => infix(radius, '*', along(name))) : [first, second]
  const { statements, names } = render(adapted(pair, profile))
  return `${statements}\nout[i] = (double2)(${names.join(', ')});`
}

// The `type` is that of floats, and is missing for integers.
const GENERATE: Template<{ type: ElementType | undefined; isNormal: boolean }> = {
  name: 'generate',
  source: ({ type, isNormal }, profile) => `${PHILOX}

    KERNEL generate(uint n, uint run, ulong seed, global ${type === DOUBLE ? 'double2' : type ? 'float4' : 'uint4'} *restrict out) {
      EACH_INDEX(i) {
        const uint4 bits = philox((uint4)((uint)i, 0, 0, 0), (uint2)((uint)seed, (uint)(seed >> 32)));
        ${type === DOUBLE ? conversionToDoubles(profile, isNormal) : CONVERSIONS[!type ? 'bits' : isNormal ? 'normal' : 'uniform']}
      }
    }`,
}

export function recordRandom(recorder: Recorder, { params, inputs }: TermOf<'random'>, out: Stored): void {
  const { type, length } = out
  const parameters = { type: type.kind === 'float' ? type : undefined, isNormal: params.isNormal }
  recorder.launchEach(GENERATE, parameters, Math.ceil((length * type.bytes) / 16), [inputs[0] as ScalarTerm, out], 4)
}
