/* An OpenCL library that only lists platforms and devices, for poses of other vendors' machines. listing.mjs gives it
 * its answers in the variable LISTING, one to a line: the subject's number, the query's code and the answer's bytes,
 * all in hexadecimal. Platform p has the number 0x100 * (p + 1), and its devices have the numbers after that. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEVICE_NOT_FOUND = -1, INVALID_VALUE = -30, TYPE_CUSTOM = 16, DEVICE_TYPE = 0x1000, PLATFORM_NAME = 0x0902 };

/* The digits of an answer, which end at a line break. */
static const char *find(uintptr_t subject, uint32_t code) {
  char start[32];
  sprintf(start, "\n%lx %x ", (unsigned long)subject, code);
  const char *line = strstr(getenv("LISTING"), start);
  return line ? line + strlen(start) : 0;
}

static int32_t answer(uintptr_t subject, uint32_t code, size_t room, unsigned char *out, size_t *size) {
  const char *digits = find(subject, code);
  if (!digits) return INVALID_VALUE;
  size_t length = strcspn(digits, "\n") / 2;
  if (out && room < length) return INVALID_VALUE;
  for (size_t at = 0; out && at < length; at++) sscanf(digits + 2 * at, "%2hhx", out + at);
  if (size) *size = length;
  return 0;
}

/* Lists the subjects from `first` on, `step` apart, for as long as they answer the query `code`. */
static int32_t list(uintptr_t first, uintptr_t step, uint32_t code, uint32_t room, uintptr_t *out, uint32_t *count) {
  uint32_t found = 0;
  for (; find(first + found * step, code); found++)
    if (out && found < room) out[found] = first + found * step;
  if (count) *count = found;
  return found ? 0 : DEVICE_NOT_FOUND;
}

int32_t clGetPlatformIDs(uint32_t room, uintptr_t *out, uint32_t *count) {
  return list(0x100, 0x100, PLATFORM_NAME, room, out, count);
}

int32_t clGetDeviceIDs(uintptr_t platform, uint64_t type, uint32_t room, uintptr_t *out, uint32_t *count) {
  return type == TYPE_CUSTOM ? DEVICE_NOT_FOUND : list(platform + 1, 1, DEVICE_TYPE, room, out, count);
}

int32_t clGetPlatformInfo(uintptr_t platform, uint32_t code, size_t room, void *out, size_t *size) {
  return answer(platform, code, room, out, size);
}

int32_t clGetDeviceInfo(uintptr_t device, uint32_t code, size_t room, void *out, size_t *size) {
  return answer(device, code, room, out, size);
}
