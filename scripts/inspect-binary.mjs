// Reads from a binary what it needs of a system, and checks that against what the release promises.

import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { PLATFORMS } from './platforms.mjs'
import { rustc, stop } from './support.mjs'

const MAX_COMPRESSED_BYTES = 1_500_000

/**
 * Runs one of the LLVM tools that come with Rust, or that are in the folder LLVM_TOOLS.
 * @param {string} name
 * @param {string[]} args
 */
function llvm(name, ...args) {
  const tool = join(process.env.LLVM_TOOLS ?? join(rustc('--print', 'target-libdir'), '..', 'bin'), name)
  if (!existsSync(tool)) stop(`Checking a release needs ${name}: run \`rustup component add llvm-tools\`.`)
  return execFileSync(tool, args, { encoding: 'utf8', maxBuffer: 64 << 20 })
}

/**
 * @param {string} a
 * @param {string} b
 */
const compareVersions = (a, b) => a.localeCompare(b, 'en', { numeric: true })

/**
 * The oldest glibc, macOS or Windows that loads the file. A binary for musl names no version.
 * @param {string} file
 * @param {string} format
 * @returns {string | undefined}
 */
function oldestSystem(file, format) {
  if (format.startsWith('Mach-O'))
    return / Version: ([\d.]+)/.exec(llvm('llvm-readobj', '--macho-version-min', file))?.[1]
  if (format.startsWith('elf')) {
    const versions = llvm('llvm-readobj', '--version-info', file).match(/(?<=GLIBC_)[\d.]+/g)
    return versions?.sort(compareVersions).at(-1)
  }
  const listing = llvm('llvm-readobj', '--file-headers', '--coff-imports', file)
  const declared = listing.match(/(?<=M..orSubsystemVersion: )\d+/g)?.join('.')
  // The header allows older systems than the imports do: Windows 10 is the first to have the Universal C Runtime.
  const imported = listing.includes('api-ms-win-crt-') ? '10.0' : undefined
  return [declared, imported]
    .filter((version) => version !== undefined)
    .sort(compareVersions)
    .at(-1)
}

/**
 * Whether a Mach-O file has an ad-hoc signature whose hashes match its pages. macOS on arm64 loads nothing without one.
 * @param {string} file
 */
function hasAdHocSignature(file) {
  const [CODE_DIRECTORY, AD_HOC, SHA_256] = [0xfade0c02, 2, 2]
  const commands = llvm('llvm-objdump', '--macho', '--private-headers', file)
  const start = Number(/LC_CODE_SIGNATURE\s+cmdsize \d+\s+dataoff (\d+)/.exec(commands)?.[1])
  if (!start) return false
  const bytes = readFileSync(file)
  // The signature opens with an index of its parts, and the first part is the directory of hashes.
  const directory = bytes.subarray(start + bytes.readUInt32BE(start + 16))
  const [magic, flags, hashesStart, pages, signedBytes] = [0, 12, 16, 28, 32].map((at) => directory.readUInt32BE(at))
  const [hashType, pageSize] = [directory[37], 2 ** directory[39]]
  if (magic !== CODE_DIRECTORY || !(flags & AD_HOC) || hashType !== SHA_256 || signedBytes !== start) return false
  const hashes = Array.from({ length: Math.ceil(signedBytes / pageSize) }, (_, page) =>
    createHash('sha256')
      .update(bytes.subarray(page * pageSize, Math.min((page + 1) * pageSize, signedBytes)))
      .digest(),
  )
  return Buffer.concat(hashes).equals(directory.subarray(hashesStart, hashesStart + 32 * pages))
}

/**
 * What the file needs, and each way in which that is more than a release for `platform` may need.
 * @param {string} file
 * @param {string} platform
 */
export function inspectBinary(file, platform) {
  const allowed = PLATFORMS[platform]
  const listing = llvm('llvm-readobj', '--needed-libs', file)
  const format = /^Format: (.*)/m.exec(listing)?.[1] ?? 'unknown'
  // A Mach-O file lists its own name too.
  const libraries = (listing.match(/(?<=^ {2})\S.*/gm) ?? []).filter((name) => name !== '@rpath/opencl_napi.node')
  const oldest = oldestSystem(file, format)
  const compressedBytes = gzipSync(readFileSync(file)).length

  const faults = libraries.filter((name) => !allowed.libraries.test(name)).map((name) => `it imports ${name}`)
  if (format !== allowed.format) faults.push(`its format is ${format}`)
  if (allowed.oldest && (!oldest || compareVersions(oldest, allowed.oldest) > 0)) {
    faults.push(`it needs version ${oldest} of its system, not ${allowed.oldest}`)
  }
  if (compressedBytes >= MAX_COMPRESSED_BYTES) faults.push(`it has ${compressedBytes} bytes when compressed`)
  if (format === 'Mach-O arm64' && !hasAdHocSignature(file)) faults.push('it has no valid ad-hoc signature')
  return { libraries, oldest, compressedBytes, faults }
}
