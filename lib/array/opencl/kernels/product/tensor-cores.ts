// The matrix product on NVIDIA's tensor cores, by inline PTX, for halves, for floats rounded to TF32, and for doubles.
//
// Counted in bytes the three are alike. A step is 64 bytes of each line, and a fragment is 16 lines by 32 bytes, of which
// each work-item of a warp holds four words: lines 0 to 7 and 8 to 15 of the first 16 bytes, then those of the second.
// With doubles, a work-item holds two: one of lines 0 to 7, and one of lines 8 to 15.

import type { Reading, Variant } from './tile-kernels'

/** `copyA` starts the copy of one step into local memory, and `fragmentA` reads a fragment from there. */
function readingSource(name: 'A' | 'B', lines: number, { isAlongDepth }: Reading, size: number): string {
  const perChunk = 16 / size
  const chunksInRow = isAlongDepth ? 4 : lines / perChunk
  // The eight rows that are read together must spread over all banks. With halves, each row has its chunks of 16 bytes in
  // another order. That leaves room for more stages than padding the rows does.
  const isShuffled = size === 2 && (isAlongDepth || chunksInRow % 8 === 0)
  const padding = isShuffled ? 0 : size === 8 ? 32 : isAlongDepth ? 16 : 8 * size
  const pitch = 16 * chunksInRow + padding
  const height = isAlongDepth ? lines : 64 / size
  const matrixLoad = (suffix: string, address: string): string => `
      asm volatile("ldmatrix.sync.aligned.m8n8.x4${suffix}.shared.b16 {%0, %1, %2, %3}, [%4];"
        : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3]) : "r"(${address}) : "memory");`
  const wordLoads = `
      UNROLLED for (uint i = 0; i < 4; i++) {
        const uint address = tile + (k + lane % 4 + i / 2 * 4) * ${pitch} + (line + lane / 4 + i % 2 * 8) * 4;
        asm volatile("ld.shared.u32 %0, [%1];" : "=r"(words[i]) : "r"(address) : "memory");
      }`
  const doubleLoads = `
      UNROLLED for (uint i = 0; i < 2; i++) {
        const uint own = line + lane / 4 + 8 * i, depth = k + lane % 4;
        const uint address = tile + ${isAlongDepth ? `own * ${pitch} + depth * 8` : `depth * ${pitch} + own * 8`};
        asm volatile("ld.shared.f64 %0, [%1];" : "=d"(words[i]) : "r"(address) : "memory");
      }`
  const transposingLoad =
    size === 2
      ? matrixLoad('.trans', `tile + (k + lane / 16 * 8) * ${pitch} + ${name}_CHUNK(lane % 8, line / 8 + lane / 8 % 2)`)
      : wordLoads
  return `
    #define ${name}_BYTES ${pitch * height}
    #define ${name}_CHUNK(row, place) ((row) * ${pitch} + ((place) ^ ${!isShuffled ? 0 : isAlongDepth ? '(row) / 2 % 4' : '(row) % 8'}) * 16)

    INLINE void copy${name}(uint tile, uint batch, uint firstLine, uint lines, uint end, uint firstK, bool isTested ${name}_PASSED) {
      UNROLLED for (uint turn = 0; turn < ${4 * lines} / GROUP; turn++) {
        const uint chunk = (uint)get_local_id(0) + turn * GROUP, row = chunk / ${chunksInRow}, place = chunk % ${chunksInRow};
        const uint line = firstLine + ${isAlongDepth ? 'row' : `place * ${perChunk}`};
        const uint k = firstK + ${isAlongDepth ? `place * ${perChunk}` : 'row'};
        // The copy reads only so many bytes, and fills the rest of the 16 with zeros.
        const uint count = ${isAlongDepth ? `isTested ? end - k : ${perChunk}` : 'lines - line'};
        const uint bytes = line < lines && (!isTested || k < end) ? ${size} * min(count, ${perChunk}u) : 0;
        asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;"
          :: "r"(tile + ${name}_CHUNK(row, place)), "l"((ulong)${name}_ADDRESS(batch, line, k)), "r"(bytes) : "memory");
      }
    }

    INLINE void fragment${name}(WORD *words, uint tile, uint line, uint k) {
      const uint lane = (uint)get_local_id(0) % 32;
      ${size === 8 ? doubleLoads : isAlongDepth ? matrixLoad('', `tile + line * ${pitch} + ${name}_CHUNK(lane % 16, k / ${perChunk} + lane / 16)`) : transposingLoad}
    #if ${size} == 4
      UNROLLED for (uint i = 0; i < 4; i++) asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(words[i]) : "f"(as_float(words[i])));
    #endif
    }`
}

// Both of these define the `WORD` and the number of `WORDS` in a work-item's fragment, `addProducts`, which adds the
// products of 16 rows and one half of 16 columns, and `exchangeWithNeighbour`.
const ofWords = (instruction: string): string => `
    #define WORD uint
    #define WORDS 4
    INLINE void addProducts(float *totals, const uint *a, const uint *b, uint side) {
      asm volatile("mma.sync.aligned.${instruction} {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(totals[0]), "+f"(totals[1]), "+f"(totals[2]), "+f"(totals[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[side]), "r"(b[2 + side]));
    }

    INLINE float exchangeWithNeighbour(float value) {
      asm volatile("shfl.sync.bfly.b32 %0, %0, 1, 31, 0xffffffff;" : "+f"(value));
      return value;
    }`

const OF_DOUBLES = `
    #define WORD double
    #define WORDS 2
    INLINE void addProducts(double *totals, const double *a, const double *b, uint side) {
      asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+d"(totals[0]), "+d"(totals[1]), "+d"(totals[2]), "+d"(totals[3]) : "d"(a[0]), "d"(a[1]), "d"(b[side]));
    }

    INLINE double exchangeWithNeighbour(double value) {
      uint low = as_uint2(value).x, high = as_uint2(value).y;
      asm volatile("shfl.sync.bfly.b32 %0, %0, 1, 31, 0xffffffff;" : "+r"(low));
      asm volatile("shfl.sync.bfly.b32 %0, %0, 1, 31, 0xffffffff;" : "+r"(high));
      return as_double((uint2)(low, high));
    }`

export function tensorSource({ tile, a, b }: Variant): string {
  const size = 64 / tile.step
  const instruction = size === 2 ? 'm16n8k16.row.col.f32.f16.f16.f32' : 'm16n8k8.row.col.f32.tf32.tf32.f32'
  return `
    ${size === 8 ? OF_DOUBLES : ofWords(instruction)}
    ${readingSource('A', tile.rows, a, size)}
    ${readingSource('B', tile.columns, b, size)}
    #define STAGE_BYTES (A_BYTES + B_BYTES)
    // NVIDIA's OpenCL refuses a kernel that takes all of its 48 KiB of local memory.
    #define STAGES (3 * STAGE_BYTES < 48 * 1024 ? 3 : 2)

    #define COPY(stage, first, isTested) \\
      copyA(stage, batch, top, rows, end, first, isTested A_ARGUMENTS); \\
      copyB(stage + A_BYTES, batch, left, columns, end, first, isTested B_ARGUMENTS); \\
      asm volatile("cp.async.commit_group;" ::: "memory")
    #define AWAIT_ALL_BUT(count) asm volatile("cp.async.wait_group %0;" :: "n"(count) : "memory")
    #define TAKE(stage, part) if (hasWork) { \\
      UNROLLED for (uint i = 0; i < OWN_ROWS / 16; i++) fragmentA(a[part][i], stage, y + 16 * i, part * STEP / 2); \\
      UNROLLED for (uint j = 0; j < OWN_COLUMNS / 16; j++) fragmentB(b[part][j], stage + A_BYTES, x + 16 * j, part * STEP / 2); \\
    }
    #define MULTIPLY(part) if (hasWork) { \\
      UNROLLED for (uint i = 0; i < OWN_ROWS / 16; i++) UNROLLED for (uint j = 0; j < OWN_COLUMNS / 8; j++) \\
        addProducts(totals[i][j], a[part][i], b[part][j / 2], j % 2); \\
    }

    KERNEL product(PARAMETERS) {
      local uint4 stages[STAGES * STAGE_BYTES / 16];
      FIND_TILE;
      // The bits of a local pointer are PTX's address in shared memory.
      const uint memory = (uint)(size_t)stages, warp = (uint)get_local_id(0) / 32, lane = (uint)get_local_id(0) % 32;
      const uint y = warp / (TILE_COLUMNS / OWN_COLUMNS) * OWN_ROWS, x = warp % (TILE_COLUMNS / OWN_COLUMNS) * OWN_COLUMNS;
      const bool hasWork = !IS_RAGGED || (top + y < rows && left + x < columns);

      W totals[OWN_ROWS / 16][OWN_COLUMNS / 8][4] = {0};
      WORD a[2][OWN_ROWS / 16][WORDS], b[2][OWN_COLUMNS / 16][WORDS];
      COPY(memory, LAST, true);
      UNROLLED for (uint i = 1; i < STAGES; i++) { COPY(memory + i * STAGE_BYTES, AHEAD(start + (i - 1) * STEP), IS_SHALLOW); }
      AWAIT_ALL_BUT(STAGES - 1);
      BARRIER;
      TAKE(memory, 0);
      // A step has two parts. The fragments of one are read while those of the other are multiplied.
      for (uint first = start, stage = memory; first < end; first += STEP) {
        TAKE(stage, 1);
        MULTIPLY(0);
        AWAIT_ALL_BUT(STAGES - 2);
        BARRIER;
        COPY(stage, AHEAD(first + (STAGES - 1) * STEP), IS_SHALLOW);
        stage = stage == memory + (STAGES - 1) * STAGE_BYTES ? memory : stage + STAGE_BYTES;
        TAKE(stage, 0);
        MULTIPLY(1);
      }
      // The last copies are never read, but they must not outlast the group's local memory.
      AWAIT_ALL_BUT(0);

      // A work-item has two neighbouring totals of each block of 8 columns. Pairs of work-items trade, so that each has four.
      const bool isOdd = lane % 2;
      UNROLLED for (uint i = 0; i < OWN_ROWS / 8; i++) {
        UNROLLED for (uint j = 0; j < OWN_COLUMNS / 16; j++) {
          const W *first = totals[i / 2][2 * j] + i % 2 * 2, *second = totals[i / 2][2 * j + 1] + i % 2 * 2;
          const W got0 = exchangeWithNeighbour(isOdd ? first[0] : second[0]), got1 = exchangeWithNeighbour(isOdd ? first[1] : second[1]);
          const W four[4] = {isOdd ? got0 : first[0], isOdd ? got1 : first[1], isOdd ? second[0] : got0, isOdd ? second[1] : got1};
          EMIT(top + y + 8 * i + lane / 4, left + x + 16 * j + 8 * isOdd + lane % 4 / 2 * 4, four);
        }
      }
    }`
}
