/* An OpenCL library for tests. It forwards to the real one, keeps books, and misbehaves on request.
 * fault.mjs tells how to use it. Every argument of an OpenCL function is one machine word, so no
 * OpenCL headers are needed. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

typedef uintptr_t word;
#define PARAMETERS word a0, word a1, word a2, word a3, word a4, word a5, word a6, word a7, word a8, word a9, \
                   word a10, word a11, word a12, word a13
typedef word (*function)(PARAMETERS);

/* What `place` is for: nothing, the event that a command gives, or the status of what is created. */
enum kind { PLAIN, ENQUEUE, CREATE, MAP, RELEASE, SVM_ALLOC, SVM_FREE };

#define OPENCL_1_2(X) \
  X(clGetPlatformIDs, PLAIN, 0) X(clGetPlatformInfo, PLAIN, 0) X(clGetDeviceIDs, PLAIN, 0) \
  X(clGetDeviceInfo, PLAIN, 0) X(clCreateSubDevices, PLAIN, 0) X(clReleaseDevice, RELEASE, 0) \
  X(clCreateContext, CREATE, 5) X(clReleaseContext, RELEASE, 0) X(clGetContextInfo, PLAIN, 0) \
  X(clCreateCommandQueue, CREATE, 3) X(clReleaseCommandQueue, RELEASE, 0) X(clGetCommandQueueInfo, PLAIN, 0) \
  X(clCreateBuffer, CREATE, 4) X(clCreateSubBuffer, CREATE, 4) X(clCreateImage, CREATE, 5) \
  X(clReleaseMemObject, RELEASE, 0) X(clGetSupportedImageFormats, PLAIN, 0) X(clGetMemObjectInfo, PLAIN, 0) \
  X(clGetImageInfo, PLAIN, 0) X(clSetMemObjectDestructorCallback, PLAIN, 0) X(clCreateSampler, CREATE, 4) \
  X(clReleaseSampler, RELEASE, 0) X(clGetSamplerInfo, PLAIN, 0) X(clCreateProgramWithSource, CREATE, 4) \
  X(clCreateProgramWithBinary, CREATE, 6) X(clCreateProgramWithBuiltInKernels, CREATE, 4) \
  X(clReleaseProgram, RELEASE, 0) X(clBuildProgram, PLAIN, 0) X(clCompileProgram, PLAIN, 0) \
  X(clLinkProgram, CREATE, 8) X(clUnloadPlatformCompiler, PLAIN, 0) X(clGetProgramInfo, PLAIN, 0) \
  X(clGetProgramBuildInfo, PLAIN, 0) X(clCreateKernel, CREATE, 2) X(clReleaseKernel, RELEASE, 0) \
  X(clSetKernelArg, PLAIN, 0) X(clGetKernelInfo, PLAIN, 0) X(clGetKernelArgInfo, PLAIN, 0) \
  X(clGetKernelWorkGroupInfo, PLAIN, 0) X(clWaitForEvents, PLAIN, 0) X(clGetEventInfo, PLAIN, 0) \
  X(clCreateUserEvent, CREATE, 1) X(clReleaseEvent, RELEASE, 0) X(clSetUserEventStatus, PLAIN, 0) \
  X(clSetEventCallback, PLAIN, 0) X(clGetEventProfilingInfo, PLAIN, 0) X(clFlush, PLAIN, 0) \
  X(clEnqueueReadBuffer, ENQUEUE, 8) X(clEnqueueWriteBuffer, ENQUEUE, 8) X(clEnqueueReadBufferRect, ENQUEUE, 13) \
  X(clEnqueueWriteBufferRect, ENQUEUE, 13) X(clEnqueueFillBuffer, ENQUEUE, 8) X(clEnqueueCopyBuffer, ENQUEUE, 8) \
  X(clEnqueueCopyBufferRect, ENQUEUE, 12) X(clEnqueueReadImage, ENQUEUE, 10) X(clEnqueueWriteImage, ENQUEUE, 10) \
  X(clEnqueueFillImage, ENQUEUE, 7) X(clEnqueueCopyImage, ENQUEUE, 8) X(clEnqueueCopyImageToBuffer, ENQUEUE, 8) \
  X(clEnqueueCopyBufferToImage, ENQUEUE, 8) X(clEnqueueMapBuffer, MAP, 9) X(clEnqueueUnmapMemObject, RELEASE, 2) \
  X(clEnqueueMigrateMemObjects, ENQUEUE, 6) X(clEnqueueNDRangeKernel, ENQUEUE, 8) \
  X(clEnqueueMarkerWithWaitList, ENQUEUE, 3) X(clEnqueueBarrierWithWaitList, ENQUEUE, 3)

#ifdef ONLY_1_2
#define FUNCTIONS(X) OPENCL_1_2(X)
#else
#define FUNCTIONS(X) OPENCL_1_2(X) \
  X(clCreateCommandQueueWithProperties, CREATE, 3) X(clCreatePipe, CREATE, 5) X(clGetPipeInfo, PLAIN, 0) \
  X(clSVMAlloc, SVM_ALLOC, 0) X(clSVMFree, SVM_FREE, 1) X(clEnqueueSVMMemcpy, ENQUEUE, 7) \
  X(clEnqueueSVMMemFill, ENQUEUE, 7) X(clEnqueueSVMMigrateMem, ENQUEUE, 7) X(clSetKernelArgSVMPointer, PLAIN, 0) \
  X(clSetKernelExecInfo, PLAIN, 0) X(clCreateProgramWithIL, CREATE, 3) X(clGetKernelSubGroupInfo, PLAIN, 0) \
  X(clSetProgramSpecializationConstant, PLAIN, 0) X(clGetDeviceAndHostTimer, PLAIN, 0) X(clGetHostTimer, PLAIN, 0) \
  X(clSetContextDestructorCallback, PLAIN, 0) X(clSetDefaultDeviceCommandQueue, PLAIN, 0)
#endif

#define ID(name, kind, place) ID_##name,
enum { FUNCTIONS(ID) COUNT };
#define ROW(name, kind, place) {#name, kind, place, 0, 0},
static struct { const char *name; enum kind kind; int place; function real; long calls; } table[] = {FUNCTIONS(ROW)};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static word *live;
static long live_count, live_room, bad_releases, countdown, failing_events, commands_to_lose;
/* The live events of the commands that were lost. */
static word lost[64];
static const char *only, *action, *failed = "", *quirks;
static int status;
static void (*notify)(const char *, const void *, size_t, void *);
static void *notify_data, *library;

static const char *setting(const char *name, const char *fallback) { return getenv(name) ? getenv(name) : fallback; }

static word call_driver(int id, word *a) {
  return table[id].real(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13]);
}

#include "reset.h"
#include "small.h"

__attribute__((constructor)) static void start(void) {
  library = dlopen("libOpenCL.so.1", RTLD_NOW);
  for (int id = 0; id < COUNT; id++) table[id].real = (function)dlsym(library, table[id].name);
  only = getenv("FAULT_CALL");
  action = setting("FAULT_ACTION", "fail");
  quirks = setting("FAULT_QUIRKS", "");
  countdown = atol(setting("FAULT_NTH", "0"));
  status = atoi(setting("FAULT_STATUS", "-9001"));
  watchdog_ms = atof(setting("FAULT_WATCHDOG_MS", "0"));
}

static void note(word handle, int is_new) {
  pthread_mutex_lock(&lock);
  if (is_new) {
    if (live_count == live_room) live = realloc(live, (live_room = live_room * 2 + 64) * sizeof(word));
    live[live_count++] = handle;
  } else {
    long at = live_count - 1;
    while (at >= 0 && live[at] != handle) at--;
    if (at < 0) bad_releases++;
    else live[at] = live[--live_count];
  }
  pthread_mutex_unlock(&lock);
}

static void *send_notification(void *unused) {
  notify("  the device is unwell ", "\1\2\3", 3, notify_data);
  return unused;
}

/* A platform query with a code from 0xF0000000 up is an order from the test. Each answers with the books. */
static word obey(uint32_t code, char *out, size_t *size) {
  pthread_t thread;
  if (code >> 24 == 0xF3 && !pthread_create(&thread, 0, send_notification, 0)) pthread_detach(thread);
  pthread_mutex_lock(&lock);
  if (code >> 24 == 0xF1) countdown = code & 0xFFFFFF, failed = "";
  if (code >> 24 == 0xF2) failing_events = code & 0xFFFFFF;
  if (code >> 24 == 0xF4) commands_to_lose = code & 0xFFFFFF;
  if (code >> 24 == 0xF5) reset_device();
  char *end = out + sprintf(out, "{\"live\":%ld,\"badReleases\":%ld,\"failed\":\"%s\",\"longestLaunch\":%.0f,\"calls\":{\"\":0",
                            live_count, bad_releases, failed, longest_launch_ms);
  for (int id = 0; id < COUNT; id++) end += sprintf(end, ",\"%s\":%ld", table[id].name, table[id].calls);
  *size = end + sprintf(end, "}}") - out;
  pthread_mutex_unlock(&lock);
  return 0;
}

/* Gives the place of `event` among the lost ones, or 0. With 0 for `event`, it gives a free place. */
static word *find_lost(word event) {
  for (size_t at = 0; at < sizeof lost / sizeof *lost; at++)
    if (lost[at] == event) return &lost[at];
  return 0;
}

static void add_quirks(int id, word *a) {
  uint32_t code = a[1];
  void *out = (void *)a[3];
  if (is_small()) shrink_limits(id, a);
  if (id == ID_clGetDeviceInfo && out && code == 0x1035 && strstr(quirks, "discrete")) *(uint32_t *)out = 0;
  if (id == ID_clGetDeviceInfo && out && code == 0x101F && strstr(quirks, "huge")) *(uint64_t *)out = (1ull << 60) + 1;
  if (id == ID_clGetPlatformInfo && out && code == 0x0902 && strstr(quirks, "nvidia")) memcpy(out, "NVIDIA", 6);
#ifdef ONLY_1_2
  int is_version = (id == ID_clGetDeviceInfo && code == 0x102F) || (id == ID_clGetPlatformInfo && code == 0x0901);
  if (out && is_version && !strstr(quirks, "newer-driver")) memcpy(out, "OpenCL 1.2", 10);
#endif
  if (id == ID_clGetEventInfo && code == 0x11D3 && *(int32_t *)out == 0 && failing_events > 0) {
    failing_events--;
    *(int32_t *)out = -5;
  }
  if (id == ID_clGetEventInfo && code == 0x11D3 && *(int32_t *)out == 0 && find_lost(a[0])) *(int32_t *)out = -59;
}

#ifdef APPLE
#include "apple.h"
#define pass_on call_as_apple
#else
#define pass_on call_driver
#endif

/* As on AMD's driver: the command does nothing and its event fails, while later commands and markers succeed. */
static word lose_command(int id, word *a) {
  word *last = &a[table[id].place];
  word result = pass_on(ID_clEnqueueMarkerWithWaitList, (word[14]){a[0], last[-2], last[-1], last[0]});
  if ((int32_t)result == 0 && *last) *find_lost(0) = *(word *)*last;
  commands_to_lose--;
  return result;
}

static word forward(int id, word *a) {
  enum kind kind = table[id].kind;
  word placed = a[table[id].place];
  if (id == ID_clGetPlatformInfo && (uint32_t)a[1] >= 0xF0000000) return obey(a[1], (char *)a[3], (size_t *)a[4]);
  if (id == ID_clGetKernelArgInfo && strstr(quirks, "no-signatures")) return (word)-19;
  if (id == ID_clSetEventCallback && strstr(quirks, "no-callbacks")) return 0;
  if (id == ID_clEnqueueNDRangeKernel && is_small() && refusal_of_launch(a)) return (word)refusal_of_launch(a);
  if (is_about_dead(id, a)) return answer_for_dead(id, a);

  pthread_mutex_lock(&lock);
  table[id].calls++;
  int is_struck = countdown > 0 && (!only || !strcmp(only, table[id].name)) && --countdown == 0;
  if (is_struck) failed = table[id].name;
  if (is_struck && !strcmp(action, "keep-failing")) countdown = 1;
  if (is_struck && !strcmp(action, "reset")) reset_device(), is_struck = 0;
  pthread_mutex_unlock(&lock);
  if (is_struck && !strcmp(action, "crash")) signal(SIGSEGV, SIG_DFL), raise(SIGSEGV);
  if (is_struck && !strcmp(action, "sleep")) usleep(1000 * atol(setting("FAULT_MS", "60000"))), is_struck = 0;

  /* A release that is to fail takes effect all the same, so that the books can balance. */
  if (kind == RELEASE || kind == SVM_FREE) note(placed, 0);
  else if (is_struck && (kind == CREATE || kind == MAP)) return *(int32_t *)placed = status, 0;
  else if (is_struck) return kind == SVM_ALLOC ? 0 : (word)status;

  if (id == ID_clReleaseContext) replace_context(a[0], 0);
  if (id == ID_clReleaseEvent && find_lost(a[0])) *find_lost(a[0]) = 0;
  int can_be_lost = id == ID_clEnqueueNDRangeKernel || id == ID_clEnqueueFillBuffer || id == ID_clEnqueueCopyBuffer;
  word result = can_be_lost && commands_to_lose > 0 ? lose_command(id, a) : pass_on(id, a);
  int is_ok = (int32_t)result == 0;
  if ((kind == CREATE || kind == MAP || kind == SVM_ALLOC) && result) note(result, 1);
  if (kind == ENQUEUE && is_ok && placed) note(*(word *)placed, 1);
  /* Mapping and unmapping give an event too, beside the pointer that `place` is about. */
  if (kind == MAP && result && a[8]) note(*(word *)a[8], 1);
  if (id == ID_clEnqueueUnmapMemObject && is_ok && !is_struck && a[5]) note(*(word *)a[5], 1);
  for (uint32_t i = 0; id == ID_clCreateSubDevices && is_ok && i < (uint32_t)a[2]; i++) note(((word *)a[3])[i], 1);
  if (id == ID_clEnqueueNDRangeKernel && is_ok && placed && watchdog_ms > 0) time_launch(*(word *)placed);
  if (id == ID_clCreateContext) replace_context(0, result);
  if (id == ID_clCreateContext) notify = (void *)a[3], notify_data = (void *)a[4];
  if (kind == PLAIN && is_ok) add_quirks(id, a);
  return is_struck ? (word)status : result;
}

#define EXPORT(name, kind, place) \
  word name(PARAMETERS) { return forward(ID_##name, (word[]){a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13}); }
FUNCTIONS(EXPORT)
