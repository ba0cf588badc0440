// The kernel of every launch row. It counts its launches, so that each program can check its result.
kernel void tick(uint step, global const uint *a, global const uint *b, global uint *total) {
  size_t i = get_global_id(0);
  total[i] += step + a[i] + b[i];
}
