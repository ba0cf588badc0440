/* An OpenCL library whose launches do nothing. All other functions come from the real one, which it is linked to. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>

/* The address stands for the event of every launch, which is always complete. */
static char launch_event;

int clSetKernelArg() { return 0; }

int clEnqueueNDRangeKernel(void *queue, void *kernel, unsigned dimensions, void *offset, void *global, void *local,
                           unsigned wait_count, void *waits, void **event) {
  if (event) *event = &launch_event;
  return 0;
}

int clGetEventInfo(void *event, unsigned code, size_t size, int *value, size_t *size_out) {
  if (event == &launch_event) return *value = 0;
  return ((typeof(&clGetEventInfo))dlsym(RTLD_NEXT, "clGetEventInfo"))(event, code, size, value, size_out);
}

int clReleaseEvent(void *event) {
  return event == &launch_event ? 0 : ((typeof(&clReleaseEvent))dlsym(RTLD_NEXT, "clReleaseEvent"))(event);
}
