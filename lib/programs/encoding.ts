// Recognizes the encodings that Windows' tools call "Unicode", so that an error can name them.

/** The start of a file in each encoding, in hexadecimal: its byte order mark, or else two ASCII characters. */
const STARTS: [encoding: string, start: RegExp][] = [
  ['UTF-32LE', /^(fffe0000|((?!00)..000000){2})/],
  ['UTF-32BE', /^(0000feff|(000000(?!00)..){2})/],
  ['UTF-16LE', /^(fffe|((?!00)..00){2})/],
  ['UTF-16BE', /^(feff|(00(?!00)..){2})/],
]

/** The name of the file's encoding, if that is UTF-16 or UTF-32. */
export function wideEncodingOf(bytes: Buffer): string | undefined {
  const head = bytes.toString('hex', 0, 8)
  return STARTS.find(([, start]) => start.test(head))?.[0]
}
