// Makes names for OpenCL C out of the user's, which may be keywords there, or have any letters.

import { SAME_IN_OPENCL } from './library'

const KEYWORDS = `asm auto break case complex const constant continue default do else enum extern false for generic global goto
  i386 if imaginary inline kernel linux local main mips pipe pixel private register restrict return signed sizeof static struct
  sun switch true typedef typeof uniform union unix unsigned vector void volatile while`
/** The functions of OpenCL C that generated code calls, which a variable of the same name would hide. */
const CALLED = 'atan2 barrier ceil clz copysign fabs floor fmax fmod isfinite isnan max min signbit trunc'
const RESERVED = new Set([...`${KEYWORDS} ${CALLED}`.split(/\s+/), ...SAME_IN_OPENCL])
const TYPE = /^(bool|u?char|u?short|u?int|u?long|half|float|double|quad)(\d+(x\d+)?)?$/
const MAX_LENGTH = 48

/** `größe` becomes `groe`, and `point.x` becomes `pointX`. */
export function inAscii(name: string): string {
  const joined = name.normalize('NFD').replace(/\.(\w)/g, (_, letter: string) => letter.toUpperCase())
  return (
    joined
      .replace(/\W/g, '')
      .replace(/^[\d_]+|_+$/g, '')
      .slice(0, MAX_LENGTH) || 'value'
  )
}

export class Identifiers {
  private readonly counts = new Map<string, number>()
  private readonly taken = new Set<string>()

  /**
   * A name that no other has. Drivers' macros have capitals first or underscores inside, as do all of our own names,
   * so such a name gets an underscore at its end, which none of those has.
   */
  fresh(wanted: string): string {
    const base = inAscii(wanted)
    for (;;) {
      const count = (this.counts.get(base) ?? 0) + 1
      this.counts.set(base, count)
      const plain = count === 1 ? base : `${base}${count}`
      const name = /^[a-z][A-Za-z\d]*$/.test(plain) && !RESERVED.has(plain) && !TYPE.test(plain) ? plain : `${plain}_`
      if (this.taken.has(name)) continue
      this.taken.add(name)
      return name
    }
  }
}
