/** What the arrays that live on the host hold. lib/host keeps the count, and `memoryUsage()` adds it to the addon's. */
export const hostMemory = { bytes: 0 }
