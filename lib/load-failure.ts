// The errors for an addon that is missing or does not load: the real reason, then the way out.

import { readdirSync } from 'node:fs'

const BUILD =
  'build it on this machine: run `npm install` in a checkout of opencl-napi (it needs Rust), ' +
  'and set OPENCL_NAPI_BINARY to the file that this puts in prebuilds/'

/** The first pattern that matches the system's words, or the file's path, gives the advice. */
const WAYS_OUT: [RegExp, string][] = [
  [/GLIBC_[\d.]+['’] not found/, `It was built for a newer glibc than this system's. Upgrade the system, or ${BUILD}.`],
  [/addons is disabled|ERR_ACCESS_DENIED/, 'Run Node without --no-addons; with --permission, add --allow-addons.'],
  [/Requires ffi access/, 'Run Deno with --allow-ffi.'],
  [/failed to map segment/, 'Its file system may be mounted noexec. Install the package on another.'],
  [/code signature|system policy/i, 'macOS refuses its signature. Sign it together with your app.'],
  [/\.asar[\\/]/, "Unpack opencl-napi/prebuilds from the app's asar archive; see docs/electron.md."],
]

function failure(message: string, cause?: unknown): Error {
  return Object.assign(new Error(message, cause === undefined ? {} : { cause }), { code: 'ERR_CL_ADDON_LOAD' })
}

export function loadFailure(file: string, cause: unknown): Error {
  const { message, code } = cause as NodeJS.ErrnoException
  const fallback = process.env.OPENCL_NAPI_BINARY
    ? 'OPENCL_NAPI_BINARY names this file. Correct that variable, or unset it.'
    : `The file may be damaged, or made for another system. Reinstall opencl-napi, or ${BUILD}.`
  const advice = WAYS_OUT.find(([pattern]) => pattern.test(`${code} ${message} ${file}`))?.[1] ?? fallback
  return failure(`opencl-napi could not load its addon, ${file}\nReason: ${message.trim()}\n${advice}`, cause)
}

function binariesIn(folder: string): string[] {
  try {
    return readdirSync(folder).flatMap((name) => /^(.+)\.node$/.exec(name)?.[1] ?? [])
  } catch {
    return []
  }
}

export function missingBinary(platform: string, folders: string[]): Error {
  const others = folders.flatMap(binariesIn)
  const is64Bit = /64/.test(process.arch)
  if (others.length > 0) {
    const advice = is64Bit ? `To use it here, ${BUILD}.` : 'Use a 64-bit build of Node.js.'
    return failure(`opencl-napi has no addon for ${platform}, only for ${others.join(', ')}.\n${advice}`)
  }
  return failure(
    `opencl-napi did not find its addon, ${platform}.node, in ${folders.join(' or ')}\n` +
      "In a bundled app, mark opencl-napi as external, or copy the package's prebuilds folder beside the bundle.\n" +
      'In a checkout, run `npm run build`. Installing from git builds it, unless scripts are off.',
  )
}
