/* What the C programs share: a queue, and the kernel of kernel.cl with its buffers. */
#define CL_TARGET_OPENCL_VERSION 120
#define _POSIX_C_SOURCE 200809L
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define CHECK(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), exit(1)))
#define OK(call) CHECK((call) == CL_SUCCESS)

static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem a, b, total;
static cl_uint expected;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static void launch(cl_uint step, cl_event *event) {
  size_t items = 64;
  OK(clSetKernelArg(kernel, 0, sizeof step, &step));
  OK(clSetKernelArg(kernel, 1, sizeof a, &a));
  OK(clSetKernelArg(kernel, 2, sizeof b, &b));
  OK(clSetKernelArg(kernel, 3, sizeof total, &total));
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, event));
  expected += step;
}

/* A program's first arguments are KERNEL_FILE PLATFORM DEVICE. */
static cl_context set_up(char **argv) {
  static char source[4096];
  static cl_uint zeros[64];
  const char *text = source;
  cl_platform_id platforms[16];
  cl_device_id devices[64];
  FILE *file = fopen(argv[1], "r");
  CHECK(file && fread(source, 1, sizeof source - 1, file));
  OK(clGetPlatformIDs(16, platforms, NULL));
  OK(clGetDeviceIDs(platforms[atoi(argv[2])], CL_DEVICE_TYPE_ALL, 64, devices, NULL));
  cl_device_id device = devices[atoi(argv[3])];
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
  OK(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
  kernel = clCreateKernel(program, "tick", NULL);
  a = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);
  b = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);
  total = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);
  return context;
}
