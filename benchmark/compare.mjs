// How the sweep and the whole programs compare a result with a peer's.

/**
 * The largest difference between two lists, as a share of the largest magnitude in them. NaN if they cannot be compared.
 * @param {number[]} ours
 * @param {(number | null)[]} theirs JSON has null in place of a number that is not finite.
 */
export function difference(ours, theirs) {
  if (ours.length !== theirs.length || theirs.includes(null)) return Number.NaN
  const largest = Math.max(Number.MIN_VALUE, ...ours.map(Math.abs), ...theirs.map(Math.abs))
  return Math.max(...ours.map((value, i) => Math.abs(value - theirs[i]))) / largest
}
