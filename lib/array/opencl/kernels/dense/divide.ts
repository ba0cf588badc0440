// Eigenvalues and vectors of tridiagonal matrices, by Cuppen's divide and conquer, with Gu and Eisenstat's stable vectors.
//
// A matrix is torn into small leaves, which Jacobi's method solves. Two solved halves with the vectors Q are then, in that
// basis, a diagonal matrix of `poles` plus rho z z^T. Its eigenvalues are the roots of 1 / rho + sum(z^2 / (pole - x)),
// one between each two poles, and a product with Q gives the vectors of the whole. The number of launches never depends
// on the elements, so nothing has to wait for the host.

import { type ElementType, UINT } from '../../../../compiler/element-types'
import { arithmetic } from '../../../../compiler/operators'
import { GROUP } from '../../../profile'
import { computed, type Stored, viewed } from '../../../schedule/terms'
import { wholeView } from '../../../view'
import type { Argument, Recorder, Template } from '../../recipe'
import { diagonalize, type Eigensystem, jacobiSideOf } from './jacobi'
import { assign, Matrices, productOf } from './matrices'
import { numbersSource, totalsSource } from './numbers'
import type { Tridiagonal } from './tridiagonal'

const LARGEST_LEAF = 16
const ROOT_TEAM = 32

function template(name: string, text: string): Template<ElementType> {
  return { name, source: (type, profile) => `${numbersSource(type, profile)}\n${text}` }
}

// An item is a matrix. It is scaled by a power of two so that its eigenvalues are below 1, and is padded with eigenvalues
// of 2, which therefore come last. Tearing takes the size of the element between two leaves from both of their corners.
const TEAR = template(
  'tear',
  `KERNEL tear(uint n, uint run, uint side, uint padded, uint leaf, global const R *restrict diagonals, global const R *restrict besides,
                global R *restrict leaves, global R *restrict links, global R *restrict scales) {
      EACH_INDEX(matrix) {
        global const R *diagonal = diagonals + matrix * side, *beside = besides + matrix * side;
        R bound = 0, before = 0, scale = 1;
        for (uint i = 0; i < side; before = beside[i++]) bound = fmax(bound, fabs(before) + fabs(diagonal[i]) + fabs(beside[i]));
        while (bound * scale >= 1) scale /= 2;
        scales[matrix] = scale;
        before = 0;
        for (uint i = 0, place = 0; i < padded; i++, place = place + 1 == leaf ? 0 : place + 1) {
          global R *corner = leaves + (matrix * padded + i) * leaf + place;
          const R after = i < side ? beside[i] * scale : 0;
          R element = i < side ? diagonal[i] * scale : 2;
          if (place == 0) element -= fabs(before);
          else corner[-1] = before;
          if (place == leaf - 1) element -= fabs(after);
          else corner[1] = after;
          *corner = element;
          links[matrix * padded + i] = before = after;
        }
      }
    }`,
)

// The kernels of a level see all its merges, of `side` poles each, end to end. A pole whose z is 0 is an eigenvalue as it is.
const MERGE_PARAMETERS = `uint n, uint run, uint side, global const R *restrict links, global R *restrict poles, global R *restrict z,
  global R *restrict cosines, global R *restrict sines, global uint *restrict sources`

// An item is a merge. It puts the poles in order, with the column of Q that each comes from, and sets to 0 each z that is
// negligible. Of two poles that are too close to have a root between them, a rotation moves the first one's z to the second.
const DEFLATE = template(
  'deflate',
  `KERNEL deflate(${MERGE_PARAMETERS}, global const R *restrict values, global const R *restrict vectors) {
      EACH_INDEX(merge) {
        const uint start = merge * side, part = side / 2;
        const R link = links[start + part - 1];
        global const R *lastRow = vectors + (start + part - 1) * part, *firstRow = lastRow + part;
        uint left = 0, right = part, kept = 0;
        R keptPole = 0, keptZ = 0;
        for (uint at = start; at < start + side; at++) {
          const bool isLeft = right == side || (left < part && values[start + left] <= values[start + right]);
          const uint source = isLeft ? left++ : right++;
          R pole = values[start + source], weight = isLeft ? lastRow[source] : firstRow[source - part] * sign(link);
          sources[at] = source, sines[at] = 0;
          if (fabs(link * weight) <= EPSILON) {
            poles[at] = pole, z[at] = 0;
            continue;
          }
          const R gap = pole - keptPole, squares = keptZ * keptZ + weight * weight;
          if (keptZ != 0 && fabs(gap * keptZ * weight) <= EPSILON * squares) {
            const R length = sqrt(squares), sine = keptZ / length, shift = gap * sine * sine;
            cosines[kept] = weight / length, sines[kept] = sine, poles[kept] = keptPole + shift, z[kept] = 0;
            pole -= shift, weight = length;
          }
          poles[at] = keptPole = pole, z[at] = keptZ = weight, kept = at;
        }
      }
    }`,
)

// A team takes a pole, and finds the root after it. The root is kept as an offset from the nearer pole, so that its
// distances from all poles are accurate. Halving the range of the offset's bits takes one step for each bit, whatever the
// function. A work-item of a CPU has a `run` of poles.
const FIND_ROOTS: Template<ElementType> = {
  name: 'findRoots',
  source: (type, profile) => `
    ${numbersSource(type, profile)}
    ${totalsSource(type, profile)}
    #define TEAM (GROUP == 1 ? 1 : ${ROOT_TEAM})
    #define SECULAR(origin, offset) TEAM_TOTAL(ownTerms(poles + start, z + start, isRoot ? side : 0, origin, offset), TEAM)

    INLINE R ownTerms(global const R *poles, global const R *z, uint side, R origin, R offset) {
      // Sums in separate lanes let a CPU's compiler use vectors.
      #define LANES (GROUP == 1 ? 8 : 1)
      #define TERM(k) (z[k] * z[k] / (z[k] == 0 ? 1 : (poles[k] - origin) - offset))
      R totals[LANES] = {0}, total = 0;
      size_t k = ME % TEAM;
      for (; k + LANES <= side; k += LANES * TEAM) UNROLLED for (size_t lane = 0; lane < LANES; lane++) totals[lane] += TERM(k + lane);
      for (; k < side; k += TEAM) total += TERM(k);
      UNROLLED for (uint lane = 0; lane < LANES; lane++) total += totals[lane];
      return total;
    }

    KERNEL findRoots(${MERGE_PARAMETERS}, global R *restrict origins, global R *restrict offsets) {
      ROOM_FOR_TOTALS;
      for (uint turn = 0; turn < (GROUP == 1 ? run : 1); turn++) {
        const uint wanted = GROUP_ID * run + ME / TEAM + turn, at = min(wanted, n - 1), start = at / side * side;
        const bool isRoot = z[at] != 0 && wanted < n;
        const R rho = fabs(links[start + side / 2 - 1]), level = -1 / rho;
        uint next = isRoot ? at + 1 : start + side;
        while (next < start + side && z[next] == 0) next++;
        const bool isLast = next == start + side;
        // The squares of z add up to 2, which bounds the last root.
        const R reach = isLast ? 4 * rho : (poles[next] - poles[at]) / 2;
        const bool isNearOwn = SECULAR(poles[at], reach) >= level || isLast;
        const R origin = poles[isNearOwn ? at : next], direction = isNearOwn ? 1 : -1;
        BITS low = BITS_OF(LEAST_NORMAL), high = max(BITS_OF(reach), low);
        for (uint bit = 1; bit < 8 * sizeof(BITS); bit++) {
          const BITS middle = high - (high - low) / 2;
          if ((SECULAR(origin, direction * OF_BITS(middle)) < level) == isNearOwn) low = middle;
          else high = middle;
        }
        if (wanted < n && ME % TEAM == 0) origins[at] = origin, offsets[at] = isRoot ? direction * OF_BITS(high) : 0;
      }
    }`,
}

const ROOT_PARAMETERS = 'global const R *restrict origins, global const R *restrict offsets, global R *restrict fitted'

// An item is a pole, and finds the z for which the computed roots are exact. Only that makes the vectors orthogonal.
const FIT_WEIGHTS = template(
  'fitWeights',
  `KERNEL fitWeights(${MERGE_PARAMETERS}, ${ROOT_PARAMETERS}) {
      EACH_INDEX(at) {
        const uint start = (uint)at / side * side;
        const R pole = poles[at];
        R product = 1;
        for (uint k = start; k < start + side; k++) {
          if (z[k] != 0 && k != at) product *= ((origins[k] - pole) + offsets[k]) / (poles[k] - pole);
        }
        fitted[at] = z[at] == 0 ? 0 : copysign(sqrt(fabs(product)) * sqrt(fabs((origins[at] - pole) + offsets[at])), z[at]);
      }
    }`,
)

// An item is an eigenvalue, and stores its vector in the basis Q, in the column that its rank gives. Going backwards undoes
// the rotations: each mixes an element with that of the next pole that was not negligible, which is therefore held back.
const BUILD_VECTORS = template(
  'buildVectors',
  `#define ELEMENT(k) (z[at] == 0 ? (k) == at : z[k] == 0 ? 0 : fitted[k] / ((poles[k] - origin) - offset))
    #define STORE(k, element) column[min(sources[k], side - 1) * side] = (element)

    KERNEL buildVectors(${MERGE_PARAMETERS}, ${ROOT_PARAMETERS}, global R *restrict values, global R *restrict vectors) {
      EACH_INDEX(at) {
        const uint start = (uint)at / side * side, end = start + side;
        const R origin = origins[at], offset = offsets[at], value = origin + offset;
        uint rank = 0;
        R squares = 0;
        for (uint k = start; k < end; k++) {
          const R other = origins[k] + offsets[k], element = ELEMENT(k);
          rank += other < value || (other == value && k < at);
          squares += element * element;
        }
        values[start + rank] = value;
        global R *column = vectors + start * side + rank;
        const R scale = 1 / sqrt(squares);
        uint holder = end;
        R held = 0;
        for (uint k = end; k-- > start;) {
          const R element = ELEMENT(k) * scale, sine = sines[k];
          if (sine != 0 && holder != end) {
            STORE(holder, cosines[k] * held - sine * element);
            held = cosines[k] * element + sine * held, holder = k;
          } else if (z[k] != 0) {
            if (holder != end) STORE(holder, held);
            held = element, holder = k;
          } else STORE(k, element);
        }
        if (holder != end) STORE(holder, held);
      }
    }`,
)

/** The same memory as matrices of another size. */
const regrouped = ({ memory }: Matrices, rows: number, columns: number): Matrices =>
  new Matrices(memory, wholeView([memory.length / (rows * columns), rows, columns]))

/** Merges each two neighbouring systems. */
function merged(recorder: Recorder, halves: Eigensystem, links: Stored): Eigensystem {
  const { type, length } = links
  const side = 2 * halves.vectors.rows
  const count = length / side
  const list = (): Stored => recorder.scratch(type, [length])
  const shared = [side, links, list(), list(), list(), list(), recorder.scratch(UINT, [length])]
  const launch = (kernel: Template<ElementType>, items: number, steps: number, args: Argument[]): void =>
    recorder.withEffort(items * steps).launchEach(kernel, type, items, [...shared, ...args], steps)
  const roots = [list(), list()]
  const fitted = list()
  const values = Matrices.inRows(recorder, type, count, 1, side)
  const mixes = Matrices.inRows(recorder, type, count, side, side)
  launch(DEFLATE, count, 16 * side, [halves.values.memory, halves.vectors.memory])
  const steps = 64 * type.bytes * side
  const run = recorder.profile.isSerial ? recorder.serialRun(length, steps) : GROUP / ROOT_TEAM
  recorder
    .withEffort(length * steps)
    .launch(FIND_ROOTS, type, Math.ceil(length / run), [length, run, ...shared, ...roots])
  launch(FIT_WEIGHTS, length, 8 * side, [...roots, fitted])
  launch(BUILD_VECTORS, length, 32 * side, [...roots, fitted, values.memory, mixes.memory])
  return {
    values,
    vectors: regrouped(productOf(recorder, halves.vectors, regrouped(mixes, side / 2, side)), side, side),
  }
}

export function eigensystemOf(recorder: Recorder, { diagonal, beside }: Tridiagonal): Eigensystem {
  const { type } = diagonal
  const [count, side] = diagonal.shape as [number, number]
  const largestLeaf = Math.min(LARGEST_LEAF, jacobiSideOf(recorder.profile, type))
  const leafCount = 2 ** Math.max(Math.ceil(Math.log2(side / largestLeaf)), 0)
  const leaf = Math.ceil(side / leafCount)
  const padded = leaf * leafCount
  const links = recorder.scratch(type, [count * padded])
  const scales = recorder.scratch(type, [count])
  let system: Eigensystem = {
    values: Matrices.inRows(recorder, type, count * leafCount, 1, leaf),
    vectors: Matrices.inRows(recorder, type, count * leafCount, leaf, leaf),
  }
  recorder.fill(system.vectors.memory, 0)
  const args = [side, padded, leaf, diagonal, beside, system.vectors.memory, links, scales]
  recorder.withEffort(16 * count * padded).launchEach(TEAR, type, count, args, 16 * padded)
  diagonalize(recorder, system.vectors.term, system)
  while (system.vectors.rows < padded) system = merged(recorder, system, links)
  const ownScales = viewed(scales, { shape: [count, 1, side], strides: [1, 0, 0], offset: 0 })
  const unscaled = computed('/', [system.values.part([], [0, side]).term, ownScales], ([a, b]) =>
    arithmetic('/', a, b, type),
  )
  return {
    values: assign(recorder, Matrices.inRows(recorder, type, count, 1, side), unscaled),
    vectors: system.vectors.part([0, side], [0, side]),
  }
}
