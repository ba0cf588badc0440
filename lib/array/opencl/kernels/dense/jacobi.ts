// Eigenvalues and vectors of small Hermitian matrices, by Jacobi's rotations. In each round the indices pair up as the
// players of a tournament do, so all rotations of a round can be applied at once.

import type { ElementType } from '../../../../compiler/element-types'
import type { Profile } from '../../../profile'
import type { Term } from '../../../schedule/terms'
import type { Recorder } from '../../recipe'
import type { Matrices } from './matrices'
import { launchTeams, pitchOf, roomOf, teamTemplate } from './teams'

/** Beyond this side, going by way of a tridiagonal matrix takes far fewer operations. */
const LARGEST_SIDE = 32
/** Matrices of that side need about ten sweeps, and this only bounds the loop. */
const MOST_SWEEPS = 64
const USUAL_SWEEPS = 10

const JACOBI = teamTemplate(
  'jacobi',
  `// Sets p and q to the indices of a pair. With an odd side, the first pair's q lies beyond the matrix.
    #define FIND_PAIR(pair) \\
      const uint ahead = round + (pair), behind = round + rounds - (pair); \\
      const uint p = ahead < rounds ? ahead : ahead - rounds, q = (pair) == 0 ? rounds : behind < rounds ? behind : behind - rounds

    // The versine is 1 - cosine. A cosine near 1 would be rounded the same way again and again, and stretch the vectors.
    INLINE void turn(local T *first, local T *second, R versine, T sine) {
      const T held = *first, other = *second;
      *first = held - (times(conjugated(sine), other) + held * versine);
      *second = other + (times(sine, held) - other * versine);
    }

    KERNEL jacobi(TEAM_PARAMETERS, uint side, MATRICES(values), MATRICES(vectors) A_INPUTS) {
      FIND_TEAM;
      local uint busySweeps;
      const uint matrix = task, pitch = side | 1, pairs = (side + 1) / 2, rounds = 2 * pairs - 1;
      // The diagonal is kept apart, where each rotation changes it by a single addition.
      local T *basis = own + side * pitch, *diagonal = basis + side * pitch, *versines = diagonal + side, *sines = versines + pairs;
      EACH_ELEMENT(side, side) {
        own[i * pitch + j] = A_AT(matrix, i, j), basis[i * pitch + j] = ofReal(i == j);
        if (i == j) diagonal[i] = own[i * pitch + j];
      }
      if (ME == 0) busySweeps = 0;
      for (uint sweep = 0; sweep < ${MOST_SWEEPS}; sweep++) {
        bool isBusy = false;
        for (uint round = 0; round < rounds; round++) {
          SYNC;
          EACH_OF(pair, 0, pairs) {
            FIND_PAIR(pair);
            sines[pair] = ofReal(0);
            if (q == side) continue;
            const T coupling = own[p * pitch + q];
            const R first = realOf(diagonal[p]), second = realOf(diagonal[q]), square = squared(coupling);
            if (!(square > TINY && square > EPSILON * EPSILON / 16 * fabs(first * second))) continue;
            const R size = imaginaryOf(coupling) == 0 ? sizeOf(coupling) : sqrt(square), slope = (second - first) / (2 * size);
            const R tangent = copysign((R)1, slope) / (fabs(slope) + sqrt(slope * slope + 1));
            const R cosine = 1 / sqrt(tangent * tangent + 1), sine = tangent * cosine;
            versines[pair] = ofReal(sine * sine / (1 + cosine)), sines[pair] = coupling / size * sine;
            diagonal[p] = ofReal(first - tangent * size), diagonal[q] = ofReal(second + tangent * size);
            isBusy = true;
          }
          SYNC;
          EACH_ELEMENT(pairs, side) {
            FIND_PAIR(i);
            if (sizeOf(sines[i]) == 0) continue;
            turn(own + j * pitch + p, own + j * pitch + q, realOf(versines[i]), sines[i]);
            turn(basis + j * pitch + p, basis + j * pitch + q, realOf(versines[i]), sines[i]);
          }
          SYNC;
          EACH_ELEMENT(pairs, side) {
            FIND_PAIR(i);
            if (sizeOf(sines[i]) == 0) continue;
            if (j == p || j == q) own[p * pitch + j] = own[q * pitch + j] = ofReal(0);
            else turn(own + p * pitch + j, own + q * pitch + j, realOf(versines[i]), conjugated(sines[i]));
          }
        }
        if (isBusy) atomic_max(&busySweeps, sweep + 1);
        SYNC_ALL;
        if (busySweeps <= sweep) break;
      }
      if (!isSpare) EACH_OF(j, 0, side) {
        const R value = realOf(diagonal[j]);
        uint rank = 0;
        for (uint k = 0; k < side; k++) rank += realOf(diagonal[k]) < value || (realOf(diagonal[k]) == value && k < j);
        AT(values, 0, rank) = ofReal(value);
        for (uint i = 0; i < side; i++) AT(vectors, i, rank) = basis[i * pitch + j];
      }
    }`,
)

const shareOf = (side: number): number => 2 * side * pitchOf(side) + 2 * side + 1

/** The largest side that `diagonalize` takes. */
export function jacobiSideOf(profile: Profile, type: ElementType): number {
  let side = LARGEST_SIDE
  while (shareOf(side) > roomOf(profile, type)) side--
  return side
}

/** Eigenvalues as one ascending row for each matrix, and the vectors in the same order. */
export interface Eigensystem {
  readonly values: Matrices
  readonly vectors: Matrices
}

/** The vectors may take the place of the `source`. */
export function diagonalize(recorder: Recorder, source: Term, { values, vectors }: Eigensystem): void {
  const { count, rows: side } = vectors
  const tasks = {
    inputs: [source],
    count,
    share: shareOf(side),
    rows: Math.ceil(side / 2),
    columns: side,
    passes: USUAL_SWEEPS * side,
  }
  launchTeams(recorder, JACOBI, tasks, [side, ...values.args, ...vectors.args])
}
