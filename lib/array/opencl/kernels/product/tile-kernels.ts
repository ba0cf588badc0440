// The matrix products that are plain OpenCL C, and the part that all of them share.
//
// `A_AT(batch, row, k)` and `B_AT(batch, column, k)` read the factors. `WRITE_BLOCK` takes four totals.

import type { ElementType } from '../../../../compiler/element-types'
import type { Tile } from './tiles'

/** How a group reads one factor. */
export interface Reading {
  /** Whether neighbouring work-items read neighbours along the depth, rather than along the lines. */
  readonly isAlongDepth: boolean
  /** Whether `AT_BLOCK` gives four of those neighbours at once, which needs an extent that is a multiple of 4. */
  readonly hasBlocks: boolean
}

export interface Variant {
  readonly tile: Tile
  readonly a: Reading
  readonly b: Reading
  /** Whether some tiles lie mostly outside the result. */
  readonly isRagged: boolean
  /** Whether the whole depth is less than one step. */
  readonly isShallow: boolean
}

/** The sizes, `FIND_TILE`, and `EMIT`, which stores the results for four neighbouring totals of a row. */
export function commonSource({ tile, isRagged, isShallow }: Variant): string {
  return `
    #define TILE_ROWS ${tile.rows}
    #define TILE_COLUMNS ${tile.columns}
    #define STEP ${tile.step}
    #define OWN_ROWS ${tile.ownRows}
    #define OWN_COLUMNS ${tile.ownColumns}
    #define IS_RAGGED ${Number(isRagged)}
    // The last step, which may be short, is taken first, so that the loop over the others needs no tests. What that loop
    // reads ahead after the last of them is never used, and comes from the start.
    #define LAST (start + (end - 1 - start) / STEP * STEP)
    #define AHEAD(first) ((first) < LAST ? (first) : 0)
    #define IS_SHALLOW ${Number(isShallow)}
    #define PARAMETERS uint count, uint rows, uint columns, uint depth, uint run A_INPUTS B_INPUTS INPUTS
    // A plane is one matrix of the result, or one matrix of totals over a piece of the depth.
    // The partial tiles of its last column come after all others, so that their short work fills the device at the end.
    #define FIND_TILE \\
      const uint across = (columns - 1) / TILE_COLUMNS + 1, down = (rows - 1) / TILE_ROWS + 1, group = GROUP_ID; \\
      const uint wholeAcross = columns / TILE_COLUMNS, place = group % (across * down); \\
      const bool isWhole = place < wholeAcross * down; \\
      const uint left = (isWhole ? place % wholeAcross : wholeAcross) * TILE_COLUMNS; \\
      const uint top = (isWhole ? place / wholeAcross : place - wholeAcross * down) * TILE_ROWS; \\
      const uint plane = group / across / down, batch = plane % count; \\
      const uint start = plane / count * run, end = min(start + run, depth)

    #define EMIT(row, column, four) \\
      if ((row) < rows && (column) < columns) WRITE_BLOCK(four, plane, row, column, min(columns - (uint)(column), 4u))
  `
}

/**
 * `fetchA` reads a work-item's share of one step of the factor `A` into registers, and `stashA` puts that into local
 * memory as [depth][line]. Past the last line it repeats a line, whose totals are never stored; past the depth it has 0.
 */
function readingSource(name: 'A' | 'B', lines: number, { isAlongDepth, hasBlocks }: Reading): string {
  // Four neighbours along the depth share one address even if they are no vector, which spares a tenth of the time.
  const width = hasBlocks || isAlongDepth ? 4 : 1
  const [lineWidth, depthWidth] = isAlongDepth ? [1, width] : [width, 1]
  const eachShare = `
      UNROLLED for (uint turn = 0; turn < ${name}_TURNS; turn++) {
        const uint share = (uint)get_local_id(0) + turn * GROUP;
        if (${name}_SHARES % GROUP != 0 && share >= ${name}_SHARES) continue;
        const uint line = ${isAlongDepth ? `share / (STEP / ${width})` : `share % ${lines / width} * ${width}`};
        const uint k = ${isAlongDepth ? `share % (STEP / ${width}) * ${width}` : `share / ${lines / width}`};
        W *own = held + turn * ${width};`
  return `
    #define ${name}_SHARES (${lines} * STEP / ${width})
    #define ${name}_TURNS ((${name}_SHARES - 1) / GROUP + 1)
    #define ${name}_HELD (${name}_TURNS * ${width})
    // The vectors in a row of local memory. The extra one spreads a column over the memory's banks.
    #define ${name}_PITCH ${lines / 4 + 1}

    INLINE void fetch${name}(W *held, uint batch, uint firstLine, uint lines, uint end, uint firstK, bool isTested ${name}_PASSED) {
      ${eachShare}
        const uint there = min(firstLine + line, lines - ${lineWidth});
        UNROLLED for (uint i = 0; i < ${width}; i++) own[i] = 0;
    #if ${Number(hasBlocks)}
        if (!isTested || firstK + k < end) ${name}_AT_BLOCK(batch, there, firstK + k, 4, own);
    #else
        UNROLLED for (int i = 0; i < ${width}; i++) {
          if (!isTested || firstK + k + i < end) own[i] = ${name}_AT(batch, there, (int)(firstK + k) + i);
        }
    #endif
      }
    }

    INLINE void stash${name}(local W4 *tile, W *held) {
      ${eachShare}
    #if ${lineWidth} == 4
        tile[k * ${name}_PITCH + line / 4] = (W4)(own[0], own[1], own[2], own[3]);
    #else
        UNROLLED for (uint i = 0; i < ${depthWidth}; i++) ((local W *)tile)[(k + i) * 4 * ${name}_PITCH + line] = own[i];
    #endif
      }
    }`
}

/** The portable kernel's loop along the depth. */
const STEPS = `
      for (uint next = start, side = 0; next < end; next += STEP, side ^= 1) {
        STASH(side);
        BARRIER;
        FETCH(AHEAD(next), IS_SHALLOW);
        if (hasWork) {
          UNROLLED for (uint k = 0; k < STEP; k++) {
            W a[OWN_ROWS], b[OWN_COLUMNS];
            TAKE(a, b, k);
            addProducts(totals, a, b);
          }
        }
      }`

/**
 * With so many totals in each work-item, a compute unit has too few work-items to hide the wait for local memory after a
 * barrier. This loop then reads each set of factors while the previous one is multiplied. Smaller tiles lose by it.
 */
const LEAST_TO_READ_AHEAD = 128
const STEPS_READING_AHEAD = `
      W a[2][OWN_ROWS], b[2][OWN_COLUMNS];
      uint side = 0;
      STASH(side);
      BARRIER;
      if (hasWork) { TAKE(a[0], b[0], 0); }
      for (uint next = start; next < end; next += STEP) {
        FETCH(AHEAD(next), IS_SHALLOW);
        UNROLLED for (uint k = 0; k < STEP; k++) {
          if (k == STEP - 1) {
            side ^= 1;
            STASH(side);
            BARRIER;
          }
          if (hasWork) { TAKE(a[(k + 1) % 2], b[(k + 1) % 2], (k + 1) % STEP); }
          if (hasWork) addProducts(totals, a[k % 2], b[k % 2]);
        }
      }`

/**
 * For any GPU. A team of 32 work-items covers a block of the tile, in squares of 4 by 4, so that it reads few and
 * neighbouring vectors of local memory. Two copies of the tiles take turns, which needs only one barrier a step, and
 * the next step's loads are under way during this step's arithmetic.
 */
export function portableSource({ tile, a, b }: Variant, total: ElementType): string {
  const teamColumns = Math.min(Math.max(8, 32 / (tile.rows / tile.ownRows)), tile.columns / tile.ownColumns)
  return `
    #define W4 ${total.name}4
    #define TEAM_COLUMNS ${teamColumns}
    #define TEAM_ROWS (32 / TEAM_COLUMNS)
    #define TEAMS_ACROSS (TILE_COLUMNS / OWN_COLUMNS / TEAM_COLUMNS)
    ${readingSource('A', tile.rows, a)}
    ${readingSource('B', tile.columns, b)}

    INLINE void spread(W *four, W4 vector) {
      four[0] = vector.x, four[1] = vector.y, four[2] = vector.z, four[3] = vector.w;
    }

    INLINE void addProducts(W totals[OWN_ROWS][OWN_COLUMNS], const W *a, const W *b) {
      UNROLLED for (uint i = 0; i < OWN_ROWS; i++) {
        // Each row begins where the last one ended, so that a GPU can reuse that factor without reading its register.
        UNROLLED for (uint turn = 0; turn < OWN_COLUMNS; turn++) {
          const uint j = i % 2 ? OWN_COLUMNS - 1 - turn : turn;
          totals[i][j] = MULTIPLY_ADD(a[i], b[j], totals[i][j]);
        }
      }
    }

    #define FETCH(first, isTested) \\
      fetchA(heldA, batch, top, rows, end, first, isTested A_ARGUMENTS), fetchB(heldB, batch, left, columns, end, first, isTested B_ARGUMENTS)
    #define STASH(side) stashA(tileA[side], heldA), stashB(tileB[side], heldB)
    #define TAKE(a, b, k) \\
      UNROLLED for (uint i = 0; i < OWN_ROWS / 4; i++) spread(a + 4 * i, tileA[side][(k) * A_PITCH + y + i * TEAM_ROWS]); \\
      UNROLLED for (uint j = 0; j < OWN_COLUMNS / 4; j++) spread(b + 4 * j, tileB[side][(k) * B_PITCH + x + j * TEAM_COLUMNS])

    KERNEL product(PARAMETERS) {
      local W4 tileA[2][STEP * A_PITCH], tileB[2][STEP * B_PITCH];
      FIND_TILE;
      const uint team = (uint)get_local_id(0) / 32, member = (uint)get_local_id(0) % 32;
      const uint teamTop = team / TEAMS_ACROSS * TEAM_ROWS * OWN_ROWS, teamLeft = team % TEAMS_ACROSS * TEAM_COLUMNS * OWN_COLUMNS;
      // The work-item's first square, counted in squares.
      const uint y = teamTop / 4 + member / TEAM_COLUMNS, x = teamLeft / 4 + member % TEAM_COLUMNS;
      const bool hasWork = !IS_RAGGED || (top + teamTop < rows && left + teamLeft < columns);

      W totals[OWN_ROWS][OWN_COLUMNS], heldA[A_HELD], heldB[B_HELD];
      UNROLLED for (uint i = 0; i < OWN_ROWS; i++) UNROLLED for (uint j = 0; j < OWN_COLUMNS; j++) totals[i][j] = 0;
      FETCH(LAST, true);
      ${tile.ownRows * tile.ownColumns >= LEAST_TO_READ_AHEAD ? STEPS_READING_AHEAD : STEPS}
      // Without this product, NVIDIA keeps the totals in the registers of their vector stores, whose banks clash with
      // those of the factors. That costs up to a fifth of the speed.
      const W one = min(run, 1u);
      UNROLLED for (uint i = 0; i < OWN_ROWS; i++) UNROLLED for (uint j = 0; j < OWN_COLUMNS; j++) totals[i][j] *= one;
      UNROLLED for (uint i = 0; i < OWN_ROWS; i++) {
        UNROLLED for (uint j = 0; j < OWN_COLUMNS / 4; j++) {
          EMIT(top + 4 * (y + i / 4 * TEAM_ROWS) + i % 4, left + 4 * (x + j * TEAM_COLUMNS), totals[i] + 4 * j);
        }
      }
    }`
}

/**
 * For a CPU. A work-item copies one step of both factors, so that they are contiguous whatever their strides, and then
 * keeps a few rows of one vector of totals in registers while it goes along the depth.
 */
export function cpuSource(_: Variant, total: ElementType): string {
  const lanes = 64 / total.bytes
  return `
    #define LANES ${lanes}
    #define V ${total.name}${lanes}
    #define PANELS (TILE_COLUMNS / LANES)
    typedef union { V all; W lanes[LANES]; } Vector;

    INLINE void addProducts(Vector *totals, const W *a, const Vector *b, long length) {
      // The compiler then fuses each product with its addition where the processor can, and is never slower.
      #pragma OPENCL FP_CONTRACT ON
      // Each step is summed by itself, so that a long sum does not round each product to the size of its total.
      V sums[OWN_ROWS];
      UNROLLED for (long i = 0; i < OWN_ROWS; i++) sums[i] = 0;
      for (long k = 0; k < length; k++) {
        UNROLLED for (long i = 0; i < OWN_ROWS; i++) sums[i] = a[i * STEP + k] * b[k].all + sums[i];
      }
      UNROLLED for (long i = 0; i < OWN_ROWS; i++) totals[i].all += sums[i];
    }

    KERNEL product(PARAMETERS) {
      FIND_TILE;
      const long height = min(rows - top, (uint)TILE_ROWS), width = min(columns - left, (uint)TILE_COLUMNS);
      const long paddedHeight = (height + OWN_ROWS - 1) / OWN_ROWS * OWN_ROWS, panels = (width + LANES - 1) / LANES;
      Vector totals[PANELS][TILE_ROWS], b[PANELS][STEP];
      W a[TILE_ROWS * STEP];
      for (long panel = 0; panel < panels; panel++) for (long i = 0; i < paddedHeight; i++) totals[panel][i].all = 0;
      for (long first = start; first < end; first += STEP) {
        const long length = min(end - first, (long)STEP);
        for (long i = 0; i < paddedHeight; i++) {
          for (long k = 0; k < length; k++) a[i * STEP + k] = A_AT(batch, top + min(i, height - 1), first + k);
        }
        for (long k = 0; k < length; k++) {
          for (long panel = 0; panel < width / LANES; panel++) {
            UNROLLED for (long j = 0; j < LANES; j++) b[panel][k].lanes[j] = B_AT(batch, left + panel * LANES + j, first + k);
          }
          if (width % LANES != 0) b[panels - 1][k].all = 0;
          for (long j = width - width % LANES; j < width; j++) b[panels - 1][k].lanes[j % LANES] = B_AT(batch, left + j, first + k);
        }
        for (long panel = 0; panel < panels; panel++) {
          for (long i = 0; i < height; i += OWN_ROWS) addProducts(totals[panel] + i, a + i * STEP, b[panel], length);
        }
      }
      for (long i = 0; i < height; i++) {
        for (long j = 0; j < width; j += 4) EMIT(top + i, left + j, totals[j / LANES][i].lanes + j % LANES);
      }
    }`
}
