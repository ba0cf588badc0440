/* One launch and one wait, in each way that OpenCL offers. Usage: waits KERNEL_FILE PLATFORM DEVICE
 * Prints the microseconds of every sample as JSON, for waits.mjs. */
#include "tick.h"

enum { WARM_UP = 5000, SAMPLES = 20000 };

static void poll_until_complete(cl_event event) {
  cl_int status;
  OK(clFlush(queue));
  do OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
  while (status > CL_COMPLETE);
  OK(status);
  OK(clReleaseEvent(event));
}

static void finish(void) {
  launch(1, NULL);
  OK(clFinish(queue));
}

static void poll_marker(void) {
  cl_event event;
  launch(1, NULL);
  OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &event));
  poll_until_complete(event);
}

static void poll_own_event(void) {
  cl_event event;
  launch(1, &event);
  poll_until_complete(event);
}

static void print_samples(const char *before, void (*launch_and_wait)(void)) {
  static double samples[SAMPLES];
  for (int i = 0; i < WARM_UP; i++) launch_and_wait();
  for (int i = 0; i < SAMPLES; i++) {
    double start = now();
    launch_and_wait();
    samples[i] = (now() - start) * 1e6;
  }
  for (int i = 0; i < SAMPLES; i++) printf("%s%.2f", i ? "," : before, samples[i]);
}

int main(int argc, char **argv) {
  CHECK(argc == 4);
  set_up(argv);
  print_samples("{\"C, blocking in clFinish\":[", finish);
  print_samples("],\"C, polling a marker\":[", poll_marker);
  print_samples("],\"C, polling the event of the launch\":[", poll_own_event);
  puts("]}");
  cl_uint result;
  OK(clEnqueueReadBuffer(queue, total, CL_TRUE, 0, sizeof result, &result, 0, NULL, NULL));
  CHECK(result == expected);
}
