// The small least-squares problem of GMRES: the y that brings H y closest to (1, 0, 0, ...), where column k of H has k + 2
// elements. Givens rotations keep H triangular as it grows. Real numbers are treated as complex ones.

import { elementsIn } from '../../array/api/transfer'
import type { Complex, ElementType } from '../../compiler/element-types'
import { epsilonOf } from '../least-squares'

const times = (a: Complex, b: Complex): Complex => ({ re: a.re * b.re - a.im * b.im, im: a.re * b.im + a.im * b.re })
const plus = (a: Complex, b: Complex, sign = 1): Complex => ({ re: a.re + sign * b.re, im: a.im + sign * b.im })
const over = ({ re, im }: Complex, divisor: number): Complex => ({ re: re / divisor, im: im / divisor })
const conjugate = ({ re, im }: Complex): Complex => ({ re, im: -im })
const sizeOf = ({ re, im }: Complex): number => Math.hypot(re, im)

/** The rotation that turns this unit vector into (1, 0). */
type Rotation = readonly [Complex, Complex]

function rotate([cosine, sine]: Rotation, elements: Complex[], first: number): void {
  const [a, b] = elements.slice(first) as [Complex, Complex]
  elements[first] = plus(times(conjugate(cosine), a), times(conjugate(sine), b))
  elements[first + 1] = plus(times(cosine, b), times(sine, a), -1)
}

export class Hessenberg {
  /** Whether more columns can help. They cannot once one has depended on those before, or was not finite. */
  isOpen = true
  private readonly columns: Complex[][] = []
  private readonly rotations: Rotation[] = []
  private readonly target: Complex[] = [{ re: 1, im: 0 }]

  constructor(private readonly type: ElementType) {}

  get side(): number {
    return this.columns.length
  }

  /** The norm of what the best y leaves of the target. */
  get share(): number {
    return sizeOf(this.target.at(-1) as Complex)
  }

  /** Adds columns, which lie end to end as `toArray` gives them, until the share that is left is `enough`. */
  add(numbers: ArrayLike<number>, enough: number): void {
    const elements = Array.from(elementsIn(this.type, numbers as Float64Array), (it) =>
      typeof it === 'object' ? it : { re: Number(it), im: 0 },
    )
    while (elements.length > 0 && this.isOpen && this.share > enough) this.addColumn(elements.splice(0, this.side + 2))
  }

  /** The best y, as `DeviceArray.from` takes it. */
  solution(): (number | Complex)[] {
    const y = this.target.slice(0, this.side)
    for (let k = y.length - 1; k >= 0; k--) {
      const column = this.columns[k] as Complex[]
      const solved = over(y[k] as Complex, (column[k] as Complex).re)
      y[k] = solved
      for (let row = 0; row < k; row++) y[row] = plus(y[row] as Complex, times(column[row] as Complex, solved), -1)
    }
    return this.type.part ? y : y.map(({ re }) => re)
  }

  private addColumn(column: Complex[]): void {
    const { side } = this
    for (const [first, rotation] of this.rotations.entries()) rotate(rotation, column, first)
    const [corner, below] = column.slice(side) as [Complex, Complex]
    const length = Math.hypot(sizeOf(corner), sizeOf(below))
    const greatest = column.reduce((most, it) => Math.max(most, sizeOf(it)), 0)
    this.isOpen = length > epsilonOf({ type: this.type }) * greatest
    if (!this.isOpen) return
    const rotation: Rotation = [over(corner, length), over(below, length)]
    this.target.push({ re: 0, im: 0 })
    for (const elements of [column, this.target]) rotate(rotation, elements, side)
    this.rotations.push(rotation)
    this.columns.push(column)
  }
}
