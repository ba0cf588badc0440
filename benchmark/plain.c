/* The baseline: what a C programmer writes. Usage: plain KERNEL_FILE PLATFORM DEVICE LAUNCHES TRIPS BYTES
 * Prints one sample of each row as JSON; run.mjs tells what the rows are. */
#include "tick.h"

static double time_launches(int count, int reads) {
  cl_uint result[64];
  double start = now();
  for (int i = 0; i < count; i++) {
    launch(i, NULL);
    if (reads || i == count - 1) OK(clEnqueueReadBuffer(queue, total, CL_TRUE, 0, sizeof result, result, 0, NULL, NULL));
  }
  CHECK(result[63] == expected);
  return (now() - start) / count * 1e6;
}

static int compare(const void *a, const void *b) { return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b); }

static double median_of_batches(void) {
  double times[101];
  for (int i = 0; i < 101; i++) times[i] = time_launches(500, 0);
  qsort(times, 101, sizeof *times, compare);
  return times[50];
}

/* Gives the seconds up, the seconds down, and how long the "non-blocking" write held the caller. */
static void time_transfers(cl_mem buffer, char *from, char *into, size_t size, double *seconds) {
  for (int round = 0; round < 3; round++) {
    memset(from, round + 1, size);
    memset(into, 0, size);
    double start = now();
    OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, size, from, 0, NULL, NULL));
    seconds[2] = now() - start;
    OK(clFinish(queue));
    seconds[0] = now() - start;
    start = now();
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, into, 0, NULL, NULL));
    seconds[1] = now() - start;
    CHECK(memcmp(from, into, size) == 0);
  }
}

static char *pinned(cl_context context, size_t size) {
  cl_mem buffer = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, size, NULL, NULL);
  char *memory = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL, NULL);
  CHECK(memory);
  return memory;
}

int main(int argc, char **argv) {
  CHECK(argc == 7);
  cl_context context = set_up(argv);
  double launch_us = 0, trip_us = 0, ordinary[3], locked[3];
  for (int round = 0; round < 2; round++) launch_us = time_launches(atoi(argv[4]), 0);
  double batch_us = median_of_batches();
  for (int round = 0; round < 2; round++) trip_us = time_launches(atoi(argv[5]), 1);
  size_t size = atoll(argv[6]);
  cl_mem large = clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, NULL);
  time_transfers(large, malloc(size), malloc(size), size, ordinary);
  time_transfers(large, pinned(context, size), pinned(context, size), size, locked);
  double gigabytes = size / 1e9;
  printf("{\"launch\":%g,\"batch\":%g,\"awaited\":%g,\"blocking\":%g,\"write\":%g,\"read\":%g,\"stall\":%g,\"pinnedWrite\":%g,\"pinnedRead\":%g}\n",
         launch_us, batch_us, trip_us, trip_us, gigabytes / ordinary[0], gigabytes / ordinary[1], ordinary[2] * 1e3,
         gigabytes / locked[0], gigabytes / locked[1]);
}
