// The platforms of a release, by the names of their files in prebuilds/.

/**
 * @typedef {object} Platform
 * @property {string} target Rust's name for it.
 * @property {string} format The format of its binary, as llvm-readobj names it.
 * @property {RegExp} libraries The libraries that the binary may import: those that every such system has.
 * @property {string} [oldest] The oldest glibc, macOS or Windows that the binary must load on.
 */

/** What Node's own binaries need: Debian 10, RHEL 8 and Ubuntu 20.04 have it or a newer one. */
export const OLDEST_GLIBC = '2.28'
/** The first macOS on Apple silicon. */
export const OLDEST_MACOS = '11.0'

const glibc = { libraries: /^(lib(c|m|dl|pthread)\.so|ld-linux-[\w-]+\.so)\.\d$/, oldest: OLDEST_GLIBC }
const macos = { libraries: /^\/usr\/lib\/lib(System\.B|iconv\.2|charset\.1)\.dylib$/, oldest: OLDEST_MACOS }

/** @type {Record<string, Platform>} */
export const PLATFORMS = {
  'linux-x64': { target: 'x86_64-unknown-linux-gnu', format: 'elf64-x86-64', ...glibc },
  'linux-arm64': { target: 'aarch64-unknown-linux-gnu', format: 'elf64-littleaarch64', ...glibc },
  'linux-x64-musl': { target: 'x86_64-unknown-linux-musl', format: 'elf64-x86-64', libraries: /^libc\.so$/ },
  'darwin-x64': { target: 'x86_64-apple-darwin', format: 'Mach-O 64-bit x86-64', ...macos },
  'darwin-arm64': { target: 'aarch64-apple-darwin', format: 'Mach-O arm64', ...macos },
  // Not MSVC, whose libraries only Microsoft may distribute. No node.exe is imported, so Electron loads it too.
  'win32-x64': {
    target: 'x86_64-pc-windows-gnu',
    format: 'COFF-x86-64',
    libraries:
      /^(kernel32|ntdll|shell32|pdh|combase|bcryptprimitives|api-ms-win-(crt-\w+-l1-1|core-synch-l1-2)-0)\.dll$/i,
    oldest: '10.0',
  },
}

/**
 * What cargo calls the addon.
 * @param {string} target
 */
export function libraryName(target) {
  if (target.includes('-windows-')) return 'opencl_napi.dll'
  return target.includes('-apple-') ? 'libopencl_napi.dylib' : 'libopencl_napi.so'
}
