// The methods that bring an array, or word of it, to the host.

import type { FilePath } from '../../../index'
import { checkOptions, toPath } from '../../core/checks'
import { type Members, takingComplex } from '../device-array'
import { viewOf } from '../graph/defer'
import { store, storedPart } from '../graph/store'
import { writeNpy } from '../npy'
import { allocateFor, download, downloadInto, elementsIn, nest } from '../routines/transfer'
import { checked } from '../runtime/fault'
import { show } from '../shape'
import type { BoolArray, ElementOf, Elements, HalfArray, Nested, PartOf } from '../types'
import { picked, positionOf } from '../view'

declare module '../device-array' {
  interface DeviceArray<T extends Elements> {
    /** Its elements in row-major order, in `into`. That has its type; for `Half`, it may be a `Float16Array` too. */
    toArray<
      D extends T extends HalfArray ? Float32Array | ArrayBufferView : T extends BoolArray ? Uint8Array : PartOf<T>,
    >(options: { into: D }): Promise<D>
    /** Its elements in row-major order, in a new typed array. `Half` gives a `Float32Array`, and a complex type two numbers for each element. */
    toArray(options?: { into?: undefined }): Promise<T>
    /** Its elements in arrays within arrays, one level for each axis. */
    toNested(): Promise<Nested<ElementOf<T>>>
    /** One element, by its position along each axis. A negative one counts from the end. */
    at(...position: number[]): Promise<ElementOf<T>>
    /** Builds what it needs, computes and stores it, and waits for that. It gives this same array. */
    ready(): Promise<this>
    /** Writes it as a `.npy` file, which NumPy loads. */
    save(path: FilePath): Promise<void>
  }
}

const isAwaited = (): boolean => true

export const READING: Members = takingComplex({
  toArray: {
    most: 1,
    isAwaited,
    run: (name, self, options) => download(self, checkOptions(name, options as { into?: unknown }, ['into']).into),
  },
  toNested: {
    most: 0,
    isAwaited,
    run: async (_, self) => nest(elementsIn(self.type, await download(self)), self.shape),
  },
  at: {
    most: Infinity,
    isAwaited,
    run(name, self, ...position) {
      const { shape } = self
      if (position.length !== shape.length)
        throw new RangeError(`at needs ${shape.length} positions for the shape ${show(shape)}, got ${position.length}`)
      const selectors = position.map((given, axis) => positionOf(name, given, shape[axis] as number, axis))
      return download(viewOf(self, picked(name, shape, selectors))).then((data) => elementsIn(self.type, data)[0])
    },
  },
  ready: {
    most: 0,
    isAwaited,
    async run(_, self) {
      // A reshaped array is in memory if its source is, and storing it would only copy that.
      const part = storedPart(self)
      await checked(() => {
        const stored = part?.source.length === self.length && !self.fault ? part.source : self
        return self.engine.finish(store(stored, true), stored.isShared)
      })
      return this
    },
  },
  save: {
    most: 1,
    isAwaited,
    async run(_, self, path) {
      const { type, shape, length } = self
      await writeNpy(toPath('save', path), type, shape, await downloadInto(self, allocateFor(type, length)))
    },
  },
})
