// The functions in OpenCL C by which a kernel reports to the host: its first failed check, and its log.

/** The words of a log that hold its entries. Its first word counts those that were asked for. */
export const LOG_WORDS = 2 ** 17

/** Each says whether an index is in range, and notes the first that is not. src/cl/verdict/records.rs reads the record. */
export const CHECKS: readonly string[] = [
  `int note_check(long *failure, int isInRange, int check, long index, long length) {
    if (!isInRange && !failure[0]) failure[0] = check, failure[1] = index, failure[2] = length;
    return isInRange;
  }`,
  `int in_range_long(long *failure, int check, long index, long length) {
    return note_check(failure, (ulong)index < (ulong)length, 4 * check, index, length);
  }`,
  ...['float', 'double'].map(
    (T, format) => `int in_range_${T}(long *failure, int check, ${T} index, long length) {
    const int isInRange = index >= 0 && index < 0x1p62f && floor(index) == index && (long)index < length;
    return note_check(failure, isInRange, 4 * check + ${format + 1}, ${T === 'float' ? 'as_uint' : 'as_long'}(index), length);
  }`,
  ),
  // llvmpipe lets each loop turn only once after a work-item has used up its turns, which this loop then shows.
  `void check_loop_limit(long *failure, int check) {
    uint trail = 0;
    for (uint left = get_work_dim() + 3; left > 1; left >>= 1) trail = 3 * trail + left;
    note_check(failure, trail != get_work_dim() + 3, 4 * check, 0, 0);
  }`,
  `void report_failure(global uint *record, uint id, const long *failure) {
    if (!failure[0] || record[0] || atomic_cmpxchg(record, 0u, (uint)failure[0]) != 0) return;
    record[1] = id;
    ((global long *)record)[1] = failure[1];
    ((global long *)record)[2] = failure[2];
  }`,
  // Gives the test if the whole group has the same, and -1 if it must stop. The words of the state are the first
  // work-item's test, whether to stop, and whether any work-item had failed before a barrier.
  `int vote_in_group(volatile local uint *state, long *failure, int check, int isFirst, int test) {
    if (isFirst) state[0] = test;
    if (failure[0]) state[2] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (state[2] || !note_check(failure, state[0] == test, 4 * check, 0, 0)) state[1] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    return state[1] ? -1 : test;
  }`,
  // Gives the place of a new entry, or 0 if the log is full. Looking first keeps the count from overflowing.
  `uint reserve_log(global ulong *words, uint count) {
    volatile global uint *used = (volatile global uint *)words;
    const uint start = atomic_add(used, 0u) > ${LOG_WORDS} ? ${LOG_WORDS} : atomic_add(used, count);
    return start + count <= ${LOG_WORDS} ? start + 1 : 0;
  }`,
]
