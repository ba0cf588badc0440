// Computes a waiting value into memory.

import type { CLBuffer } from '../../../index'
import { type ElementType, storageOf } from '../../compiler/element-types'
import { store4Code, storeCode } from '../../compiler/render'
import { GROUP } from '../runtime/engine'
import { note } from '../runtime/fault'
import type { Block } from '../runtime/pool'
import type { Shape } from '../shape'
import { isContiguous } from '../view'
import type { Arrangement } from './access'
import { FLAT, type Fused, fuse, type Walk } from './fuse'
import type { Axis, Plan } from './plan'
import { faultOf, type Routine, routineBehind, Value } from './value'

/** Below this extent, the rows that a transposition crosses stay in the cache anyway. */
const LEAST_TILED = 16
/** The blocks in a tile: along the axis that is contiguous in an input, and along the result's last. */
const [TILE_DOWN, TILE_ACROSS] = [32, 8]

interface Layout extends Arrangement {
  readonly kind: keyof typeof KERNELS
  /** The kernel's arguments that follow `run`. */
  readonly sizes: readonly number[]
}

const KERNELS = {
  singly: (type: ElementType): string => `
    KERNEL elementwise(uint n, uint run, global ${storageOf(type)} *restrict out INPUTS) {
      EACH_INDEX(i) ${storeCode(type, 'out', 'i', 'AT(i)')};
    }`,
  // A work-item of a GPU computes four neighbours, so that its loads and stores are wide.
  fours: (type: ElementType): string => `
    KERNEL elementwise(uint n, uint run, global ${storageOf(type)} *restrict out INPUTS) {
      const uint first = 4 * get_global_id(0);
      if (first + 4 <= n) {
        T v[4];
        AT_BLOCK(first, v);
        ${store4Code(type, 'out', 'first', 'v')};
      } else {
        for (uint i = first; i < n; i++) ${storeCode(type, 'out', 'i', 'AT(i)')};
      }
    }`,
  // A work-item of a CPU goes row by row, so that its inner loop has no division and can be vectorized.
  rows: (type: ElementType): string => `
    KERNEL elementwise(uint n, uint run, uint width, global ${storageOf(type)} *restrict out INPUTS) {
      long row = RUN_START / width, column = RUN_START % width;
      for (long i = RUN_START, end = RUN_END; i < end; row++, column = 0) {
        const long count = min(width - column, end - i);
        for (long k = 0; k < count; k++) ${storeCode(type, 'out', 'i + k', 'AT(row, column + k)')};
        i += count;
      }
    }`,
  // An input is contiguous along another axis than the result. Neighbouring work-items then cover a tile of both axes,
  // each with a square of SIDE by SIDE elements, which it transposes in registers.
  tiles: (type: ElementType, side: number): string => `
    #define SIDE ${side}
    KERNEL elementwise(uint n, uint run, uint height, uint between, uint width, global ${storageOf(type)} *restrict out INPUTS) {
      const uint tilesDown = (height - 1) / (SIDE * ${TILE_DOWN}) + 1, tilesAcross = (width - 1) / (SIDE * ${TILE_ACROSS}) + 1;
      for (uint tile = RUN_START; tile < RUN_END; tile++) {
        const uint plane = tile / tilesAcross / tilesDown, outer = plane / between, middle = plane % between;
        const uint top = tile / tilesAcross % tilesDown * ${TILE_DOWN}, left = tile % tilesAcross * ${TILE_ACROSS};
        for (uint me = get_local_id(0); me < ${TILE_DOWN * TILE_ACROSS}; me += GROUP) {
          const uint y = SIDE * (top + me / ${TILE_ACROSS}), x = SIDE * (left + me % ${TILE_ACROSS});
          if (y >= height || x >= width) continue;
          const size_t first = ((size_t)(outer * height + y) * between + middle) * width + x;
    #if SIDE == 4
          T v[16];
          AT_BLOCK(outer, y, middle, x, v);
          UNROLLED for (uint k = 0; k < 4; k++) ${store4Code(type, 'out', 'first + (size_t)k * between * width', 'v + 4 * k')};
    #else
          ${storeCode(type, 'out', 'first', 'AT(outer, y, middle, x)')};
    #endif
        }
      }
    }`,
}

const extentOf = (axes: readonly Axis[]): number => axes.reduce((product, { extent }) => product * extent, 1)

function arrange({ parts: [axes = []], loads }: Plan, isSerial: boolean): Layout {
  const [outer, last] = [axes.slice(0, -1), axes.at(-1) as Axis]
  const crosses = (axis: Axis): boolean =>
    axis.extent >= LEAST_TILED &&
    loads.some(
      ({ terms }) => Math.abs(terms.get(axis.atom) ?? 0) === 1 && Math.abs(terms.get(last.atom) ?? 0) >= LEAST_TILED,
    )
  const index = last.extent >= LEAST_TILED ? outer.findIndex(crosses) : -1
  const down = outer[index]
  if (down) {
    const parts = [outer.slice(0, index), [down], outer.slice(index + 1), [last]]
    const blocked = down.extent % 4 === 0 && last.extent % 4 === 0 ? [1, 3] : []
    return { kind: 'tiles', parts, blocked, sizes: parts.slice(1).map(extentOf) }
  }
  if (isSerial) return { kind: 'rows', parts: [outer, [last]], blocked: [], sizes: [last.extent] }
  return { kind: 'fours', parts: [axes], blocked: [0], sizes: [] }
}

const [SERIAL_WALK, GROUPED_WALK] = [true, false].map(
  (isSerial): Walk<Layout> => ({ name: 'store', arrange: (plan) => arrange(plan, isSerial) }),
) as [Walk<Layout>, Walk<Layout>]

const fuseToStore = (value: Value): Fused<Layout> => fuse([value], value.engine.isSerial ? SERIAL_WALK : GROUPED_WALK)

/** Whether the kernel that would store a waiting value has been asked for already. */
export function hasKernel(value: Value): boolean {
  if (value.length === 0 || routineBehind(value)) return true
  const { key, arrangement } = fuseToStore(value)
  return value.engine.hasProgram(`${arrangement.kind} ${key}`)
}

/** If its elements lie in memory as they are: the stored value that has them, and the first one's number there. */
export function storedPart(value: Value): { source: Value; offset: number } | undefined {
  const { operation } = value
  if (!operation) return { source: value, offset: 0 }
  const source = operation.inputs[0] as Value
  const isPart = operation.kind === 'view' && !source.operation && isContiguous(operation.view)
  return isPart ? { source, offset: operation.view.offset } : undefined
}

/** `isAwaited` says that the engine's `finish` comes next. */
export function computeInto(out: Block, value: Value, isAwaited = false): void {
  const { engine, length, type } = value
  const part = storedPart(value)
  if (part || length === 0) {
    note(faultOf(value))
    if (part && length > 0) engine.copy(part.source.memory as CLBuffer, part.offset * type.bytes, value.bytes, out)
    return
  }
  const routine = routineBehind(value)
  if (routine) {
    routine.wasComputed = true
    ;(routine.operation as Routine).run(out, routine, value)
    return
  }
  const fused = fuseToStore(value)
  const { kind, sizes, blocked } = fused.arrangement
  const side = blocked.length === 2 ? 4 : 1
  const program = fused.program(kind, () => KERNELS[kind](type, side))
  let count = length
  let run = engine.isSerial ? engine.runLength(length) : 4 * GROUP
  if (kind === 'tiles') {
    const [height, , width] = sizes as [number, number, number]
    count =
      (length / (height * width)) * Math.ceil(height / (side * TILE_DOWN)) * Math.ceil(width / (side * TILE_ACROSS))
    run = engine.isSerial ? Math.ceil(run / (side * side * TILE_DOWN * TILE_ACROSS)) : 1
  }
  engine.launch(program, 'elementwise', Math.ceil(count / run), [count, run, ...sizes, out, ...fused.args], isAwaited)
}

/** Writes each element of `value` to the element of `out` that `places`, of the same shape, names. */
export function computeAt(out: Block, places: Value, value: Value): void {
  const { engine, length, type } = value
  note(faultOf(value))
  if (length === 0) return
  const fused = fuse([value, places], FLAT)
  const program = fused.program(
    `place ${type.array.name}`,
    () => `
    KERNEL place(uint n, uint run, global ${storageOf(type)} *restrict out INPUTS) {
      EACH_INDEX(i) ${storeCode(type, 'out', 'SECOND_AT(i)', 'AT(i)')};
    }`,
  )
  value.wasComputed = true
  engine.launchEach(program, 'place', length, [out, ...fused.args])
}

/** Gives the value memory of its own, if it has none yet. */
export function store(value: Value, isAwaited = false): CLBuffer {
  if (value.operation)
    value.settle(() => value.engine.pool.produce(value.bytes, (block) => computeInto(block, value, isAwaited)))
  note(value.fault)
  return value.memory as CLBuffer
}

/** A new stored value, which `fill` writes unless it is empty. It has the faults of `source` either way. */
export function derive(source: Value, type: ElementType, shape: Shape, fill: (out: Block) => void): Value {
  const { engine } = source
  return Value.stored(engine, type, shape, (bytes) => {
    note(faultOf(source))
    return engine.pool.produce(bytes, (out) => bytes > 0 && fill(out))
  })
}

/** A stored copy, in the same shape or another of the same length. */
export function copyOf(value: Value, shape = value.shape): Value {
  return derive(value, value.type, shape, (out) => computeInto(out, value))
}

/** A stored copy, for which each element has had a work-item of its own, with all the turns of loops that one may take. */
export function copySingly(value: Value): Value {
  const { engine, type, shape, length } = value
  return derive(value, type, shape, (out) => {
    const fused = fuse([value], FLAT)
    const program = fused.program('singly', () => KERNELS.singly(type))
    engine.launchEach(program, 'elementwise', length, [out, ...fused.args], engine.longestLoop)
  })
}

/** Lends `work` the elements in memory. A waiting value stays so: its array may be a temporary that nobody releases. */
export function withMemory<R>(value: Value, work: (memory: CLBuffer) => R): R {
  // A routine costs too much to run again for each read.
  if (routineBehind(value)) store(value)
  const part = storedPart(value)
  if (part?.offset === 0) {
    note(value.fault)
    return work(store(part.source))
  }
  value.wasComputed = true
  return value.engine.pool.borrow(value.bytes, (block) => {
    computeInto(block, value)
    return work(block)
  })
}
