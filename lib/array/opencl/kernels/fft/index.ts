// Chooses the kernels for a Fourier transform.

import { smallFactors } from '../../../fourier'
import type { Stored, Term, TermOf } from '../../../schedule/terms'
import type { Recorder } from '../../recipe'
import { transformDirectly } from './direct'
import { transformInPasses } from './pass'

export function recordTransform(recorder: Recorder, transform: TermOf<'transform'>, out: Stored): void {
  const [source, chirp] = transform.inputs as [Term, Term?]
  const record =
    chirp || smallFactors(source.shape[transform.params.axis] as number) ? transformInPasses : transformDirectly
  record(recorder, transform, out)
}
