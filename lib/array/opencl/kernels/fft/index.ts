// Chooses the kernels for a Fourier transform.

import { smallFactors } from '../../../fourier'
import type { Recorder } from '../../recipe'
import type { Stored, TermOf } from '../../terms'
import { transformDirectly } from './direct'
import { transformInPasses } from './pass'

export function recordTransform(recorder: Recorder, transform: TermOf<'transform'>, out: Stored): void {
  const record = smallFactors(out.shape[transform.params.axis] as number) ? transformInPasses : transformDirectly
  record(recorder, transform, out)
}
