// Matrix Market files: a banner, a line of sizes, and then a line for each entry. Comments and blank lines may be anywhere.

import type { Source } from '../../array/api/files/disk'
import { quoted } from '../../array/api/files/formats'
import { COMPLEX128, DOUBLE } from '../../compiler/element-types'
import { allocate, inNextTurn } from '../../core/extension'
import type { Contents } from './contents'
import { checkedSize, MOST_ENTRIES } from './making'
import type { Size } from './rows'

/** Reading a piece of this size keeps the event loop waiting for some milliseconds. No line may be longer. */
const PIECE = 2 ** 18

/** How many numbers a value takes. */
const FIELDS = new Map(
  Object.entries({ real: 1, double: 1, integer: 1, 'unsigned-integer': 1, complex: 2, pattern: 0 }),
)

/** The factors for the two parts of an entry's mirror image. */
const MIRRORS = new Map<string, readonly [number, number] | undefined>([
  ['general', undefined],
  ['symmetric', [1, 1]],
  ['skew-symmetric', [-1, -1]],
  ['hermitian', [1, -1]],
])

const DECIMAL = /^[-+]?(\d+(\.\d*)?|\.\d+)([ed][-+]?\d+)?$/i

/** An error in one line of the file. */
class Flaw extends Error {}

/** Fortran writes the exponent of a double with a D. */
function numberOf(word: string): number {
  if (DECIMAL.test(word)) return Number.isNaN(Number(word)) ? Number(word.replace(/d/i, 'e')) : Number(word)
  if (/^[-+]?inf(inity)?$/i.test(word)) return word.startsWith('-') ? -Infinity : Infinity
  if (/^[-+]?nan$/i.test(word)) return Number.NaN
  throw new Flaw(`${quoted(word)} is not a number`)
}

function wholeOf(what: string, word: string, least: number, most: number): number {
  const number = numberOf(word)
  if (Number.isInteger(number) && number >= least && number <= most) return number
  throw new Flaw(`${what} must be a whole number from ${least} to ${most}, but is ${quoted(word)}`)
}

function checkWordCount(words: readonly string[], count: number): void {
  if (words.length !== count) throw new Flaw(`it has ${words.length} numbers where ${count} are needed`)
}

interface Banner {
  /** Whether the file has every element, column by column, and no positions. */
  readonly isDense: boolean
  readonly parts: number
  readonly mirror: readonly [number, number] | undefined
}

function bannerOf(words: readonly string[]): Banner {
  const [, object, format = '', field = '', symmetry = ''] = words.map((word) => word.toLowerCase())
  const checkWord = (word: string | undefined, known: readonly string[]): void => {
    if (!known.includes(word ?? ''))
      throw new Flaw(`${quoted(word ?? '')} stands where one of ${known.join(', ')} is needed`)
  }
  checkWord(object, ['matrix'])
  checkWord(format, field === 'pattern' ? ['coordinate'] : ['coordinate', 'array'])
  checkWord(field, [...FIELDS.keys()])
  checkWord(symmetry, [...MIRRORS.keys()])
  return { isDense: format === 'array', parts: FIELDS.get(field) as number, mirror: MIRRORS.get(symmetry) }
}

/** Collects the entries, once the banner and the sizes are known. */
class Collector {
  private readonly size: Size
  private readonly expected: number
  private readonly rows: Uint32Array
  private readonly columns: Uint32Array
  private readonly values: Float64Array
  /** A skew-symmetric dense file leaves out the diagonal. */
  private readonly skipped: number
  private linesRead = 0
  private length = 0
  /** The position of a dense file's next element. */
  private row: number
  private column = 0

  constructor(
    private readonly banner: Banner,
    words: readonly string[],
    { place, size: bytes }: Source,
  ) {
    const { isDense, parts, mirror } = banner
    checkWordCount(words, isDense ? 2 : 3)
    const [height = 0, width = 0, count] = words.map((word) => wholeOf('a size', word, 0, Number.MAX_SAFE_INTEGER))
    this.size = checkedSize(place, [height, width])
    if (mirror && height !== width) throw new Flaw(`a matrix of ${height} by ${width} can have no symmetry`)
    this.row = this.skipped = mirror?.[0] === -1 ? 1 : 0
    this.expected = count ?? (mirror ? (height * (height + 1)) / 2 - this.skipped * height : height * width)
    // Each number takes a digit and a space.
    if (2 * (parts + (isDense ? 0 : 2)) * this.expected > bytes)
      throw new Flaw(`it claims ${this.expected} entries, which a file of ${bytes} bytes cannot hold`)
    const capacity = this.expected * (mirror ? 2 : 1)
    if (capacity > MOST_ENTRIES)
      throw new Flaw(`a SparseMatrix has at most ${MOST_ENTRIES} entries, and this has ${capacity}`)
    this.rows = allocate(Uint32Array, capacity) as Uint32Array
    this.columns = allocate(Uint32Array, capacity) as Uint32Array
    this.values = allocate(Float64Array, capacity * Math.max(parts, 1)) as Float64Array
  }

  read(words: readonly string[]): void {
    const { isDense, parts, mirror } = this.banner
    const [height, width] = this.size
    const first = isDense ? 0 : 2
    if (this.linesRead++ === this.expected)
      throw new Flaw(`the file has more than the ${this.expected} entries that it claims`)
    checkWordCount(words, first + parts)
    const row = isDense ? this.row : wholeOf('the row', words[0] as string, 1, height) - 1
    const column = isDense ? this.column : wholeOf('the column', words[1] as string, 1, width) - 1
    const re = parts > 0 ? numberOf(words[first] as string) : 1
    const im = parts > 1 ? numberOf(words[first + 1] as string) : 0
    if (isDense && ++this.row === height) {
      this.column++
      this.row = mirror ? this.column + this.skipped : 0
    }
    if (isDense && re === 0 && im === 0) return
    this.add(row, column, re, im)
    if (mirror && row !== column) this.add(column, row, mirror[0] * re, mirror[1] * im)
  }

  finish(place: string): Contents {
    const { size, length, linesRead, expected } = this
    if (linesRead < expected)
      throw new RangeError(`${place} is cut short: it claims ${expected} entries, but has ${linesRead}`)
    const type = this.banner.parts === 2 ? COMPLEX128 : DOUBLE
    const values = this.values.subarray(0, type.part ? 2 * length : length)
    return {
      size,
      lines: this.rows.subarray(0, length),
      isCompressed: false,
      columns: this.columns.subarray(0, length),
      values,
      type,
    }
  }

  private add(row: number, column: number, re: number, im: number): void {
    const at = this.length++
    this.rows[at] = row
    this.columns[at] = column
    if (this.banner.parts < 2) this.values[at] = re
    else this.values.set([re, im], 2 * at)
  }
}

/** The lines of a file, those of one piece at a time. */
async function* linesOf({ place, size, read }: Source): AsyncIterable<string[]> {
  const decoder = new TextDecoder()
  let rest = ''
  for (let position = 0; position < size; position += PIECE) {
    const piece = Buffer.allocUnsafe(Math.min(PIECE, size - position))
    await (read(piece, position) ?? new Promise<void>((resolve) => inNextTurn(resolve)))
    // A carriage return at the piece's end may be the first half of a line break.
    const lines = (rest + decoder.decode(piece, { stream: true })).split(/\r\n|\n|\r(?!$)/)
    rest = lines.pop() as string
    if (rest.length > PIECE)
      throw new TypeError(`${place} is no Matrix Market file: a line has over ${PIECE} characters`)
    yield lines
  }
  yield [rest]
}

export async function readMatrixMarket(source: Source): Promise<Contents> {
  const { place } = source
  const unknownFormat = (): Error => new TypeError(`${place} is neither a Matrix Market file nor a .npz file`)
  let banner: Banner | undefined
  let collector: Collector | undefined
  let number = 0
  try {
    for await (const lines of linesOf(source)) {
      for (const line of lines) {
        number++
        const text = line.trim()
        if (text === '' || (banner && text.startsWith('%'))) continue
        const words = text.split(/\s+/)
        if (collector) collector.read(words)
        else if (banner) collector = new Collector(banner, words, source)
        else if (/^%%?MatrixMarket$/i.test(words[0] as string)) banner = bannerOf(words)
        else throw unknownFormat()
      }
    }
  } catch (error) {
    throw error instanceof Flaw ? new RangeError(`${place}, line ${number}: ${error.message}`) : error
  }
  if (collector) return collector.finish(place)
  throw banner ? new RangeError(`${place} is cut short: it has no line of sizes`) : unknownFormat()
}
