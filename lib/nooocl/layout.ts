// Where the rows of a 2D or 3D region lie in plain bytes.

import { defs } from './defs'
import { CLError, natural } from './errors'
import { type Triple, tripleOf } from './range'

export interface Layout {
  /** The bytes in a row, the rows in a slice, and the slices. */
  region: Triple
  rowPitch: number
  slicePitch: number
  /** The region's first byte, and the one after its last. */
  start: number
  end: number
}

/** A row pitch and a slice pitch. 0 or none means packed. */
export type Pitches = [row?: number | null, slice?: number | null]

export function regionOf(range: unknown): Triple {
  const region = tripleOf('region', range)
  if (!region.includes(0)) return region
  throw new CLError(defs.CL_INVALID_VALUE, `a region needs three sizes of 1 or more, but is ${region.join(' x ')}`)
}

export function layOut([x, y, z]: Triple, region: Triple, pitches: Pitches): Layout {
  const [width, height, depth] = region
  const rowPitch = natural('the row pitch', pitches[0] ?? 0) || width
  const slicePitch = natural('the slice pitch', pitches[1] ?? 0) || rowPitch * height
  if (rowPitch < width || slicePitch < rowPitch * height || slicePitch % rowPitch > 0) {
    const wanted = `rows of at least ${width} bytes, and slices of at least ${height} whole rows`
    throw new CLError(defs.CL_INVALID_VALUE, `the pitches ${rowPitch} and ${slicePitch} must give ${wanted}`)
  }
  const start = x + y * rowPitch + z * slicePitch
  return {
    region,
    rowPitch,
    slicePitch,
    start,
    end: start + width + (height - 1) * rowPitch + (depth - 1) * slicePitch,
  }
}

export function checkFits(name: string, end: number, size: number, status = defs.CL_INVALID_VALUE): void {
  if (end > size) throw new CLError(status, `${name} has ${size} bytes, but ${end} are needed`)
}

/** The bytes of `host` from the region's first to its last. */
export function spanOf(host: Buffer, { start, end }: Pick<Layout, 'start' | 'end'>, status?: number): Buffer {
  checkFits('the host memory', end, host.length, status)
  return host.subarray(start, end)
}

export function isPacked({ region: [width, height, depth], start, end }: Layout): boolean {
  return end - start === width * height * depth
}

/** The rows of a span without the gaps between them. */
export function pack(span: Buffer, layout: Layout): Buffer {
  if (isPacked(layout)) return span
  const [width, height, depth] = layout.region
  const rows = Array.from({ length: height * depth }, (_, row) => {
    const start = (row % height) * layout.rowPitch + Math.floor(row / height) * layout.slicePitch
    return span.subarray(start, start + width)
  })
  return Buffer.concat(rows)
}
