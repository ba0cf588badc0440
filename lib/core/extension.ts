// All that arrays and kernels in JavaScript may use of the core beyond the public API. The linter holds them to it, so
// whatever is not listed here can change without a look at either.

export { guarded, internal, keepingFailures, quietly } from './addon'
export { Batch, type BatchArgument, INDIVISIBLE, keyOf, UNKNOWN_STEPS } from './batch'
export { bytesOf, checkOptions, flag, isRecord, mismatch, some, text, toPath, unknownOption, whole } from './checks'
export { cancel, checkFollowing, checkSignal, unlessAborted } from './control'
export { isScopeReleasing, joinCurrentScope, OUTLIVES_SCOPE, outsideScopes } from './current-scope'
export { rejecting } from './errors'
export { inNextTurn } from './event-loop'
export { hostMemory } from './host-memory'
export { LAUNCH_KEYS, RUN_KEYS, SYNC_KEYS } from './launch'
export { LazyProgram } from './lazy-program'
export { allocate } from './runtime'
export { type Store, storeOf } from './store'
export { TokenMap } from './token-map'
