// Which glibc a Linux binary needs.

import { execFileSync } from 'node:child_process'

/** What Node's own binaries need: Debian 10, RHEL 8 and Ubuntu 20.04 have it or a newer one. */
export const OLDEST_GLIBC = '2.28'

/**
 * The binary's imports that this glibc lacks, such as `dlopen@GLIBC_2.34`.
 * @param {string} binary
 * @param {string} [version]
 * @returns {string[]}
 */
export function tooNewSymbols(binary, version = OLDEST_GLIBC) {
  const table = execFileSync('readelf', ['--dyn-syms', '--wide', binary], { encoding: 'utf8' })
  return [...table.matchAll(/\S+@GLIBC_([\d.]+)/g)]
    .filter(([, needed]) => needed.localeCompare(version, 'en', { numeric: true }) > 0)
    .map(([symbol]) => symbol)
}
