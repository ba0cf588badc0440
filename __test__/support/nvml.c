/* A stand-in for NVIDIA's management library, with two equal cards and an instance that MIG has cut from the second.
 * NVML_QUIRK may be 'no-driver' (it does not start), 'old' (it lacks the newer query of memory) or 'slow'. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { INVALID_ARGUMENT = 2, NOT_SUPPORTED = 3, NOT_FOUND = 6, DRIVER_NOT_LOADED = 9, VERSION_MISMATCH = 25 };
enum { SENSOR_OF_GPU = 0, CLOCK_OF_MULTIPROCESSORS = 1 };
static const uint64_t MIB = 1 << 20, RESERVED = 300 * MIB;

/* A value of -1 is not supported. */
typedef const struct { const char *uuid, *address; int percent, used_mib, total_mib, degrees, milliwatts, clock; } card;
static card cards[] = {
  {"GPU-11111111-2222-3333-4444-555555555555", "0000:01:00.0", 0, 5, 12288, 31, 14250, 210},
  {"GPU-aaaaaaaa-2222-3333-4444-555555555555", "0000:02:00.0", 87, 9000, 12288, 74, -1, 1777},
  {"MIG-bbbbbbbb-2222-3333-4444-555555555555", "", -1, 13, 4864, -1, -1, -1},
};

static int has_quirk(const char *name) { return getenv("NVML_QUIRK") && !strcmp(getenv("NVML_QUIRK"), name); }
static int give(int value, unsigned *out) { return value < 0 ? NOT_SUPPORTED : (*out = value, 0); }

static int find(const char *key, int is_uuid, card **out) {
  for (card *it = cards; it < cards + sizeof cards / sizeof *cards; it++)
    if (!strcmp(key, is_uuid ? it->uuid : it->address)) return *out = it, 0;
  return NOT_FOUND;
}

int nvmlInit_v2(void) { return has_quirk("no-driver") ? DRIVER_NOT_LOADED : 0; }
int nvmlDeviceGetHandleByUUID(const char *uuid, card **out) { return find(uuid, 1, out); }
int nvmlDeviceGetHandleByPciBusId_v2(const char *address, card **out) { return find(address, 0, out); }
int nvmlDeviceGetPowerUsage(card *it, unsigned *out) { return give(it->milliwatts, out); }

int nvmlDeviceGetUtilizationRates(card *it, unsigned out[2]) {
  if (has_quirk("slow")) usleep(500000);
  out[1] = 50;
  return give(it->percent, out);
}

int nvmlDeviceGetTemperature(card *it, int sensor, unsigned *out) {
  return sensor == SENSOR_OF_GPU ? give(it->degrees, out) : INVALID_ARGUMENT;
}

int nvmlDeviceGetClockInfo(card *it, int clock, unsigned *out) {
  return clock == CLOCK_OF_MULTIPROCESSORS ? give(it->clock, out) : INVALID_ARGUMENT;
}

typedef struct { uint64_t total, free, used; } memory;
typedef struct { unsigned version; uint64_t total, reserved, free, used; } memory_v2;

int nvmlDeviceGetMemoryInfo(card *it, memory *out) {
  *out = (memory){.total = it->total_mib * MIB, .used = it->used_mib * MIB + RESERVED};
  return 0;
}

int nvmlDeviceGetMemoryInfo_v2(card *it, memory_v2 *out) {
  if (has_quirk("old")) return NOT_SUPPORTED;
  if (out->version != (sizeof *out | 2 << 24)) return VERSION_MISMATCH;
  *out = (memory_v2){.total = it->total_mib * MIB, .reserved = RESERVED, .used = it->used_mib * MIB};
  return 0;
}
