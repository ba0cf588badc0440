/* A stand-in for Windows' library of performance counters, with those of two GPUs. .ci/package builds it as pdh.dll. */
#include <stdint.h>
#include <stdlib.h>
#include <wchar.h>

#define EXPORT __declspec(dllexport) uint32_t
#define FIRST L"luid_0x00000000_0x0000D1F2_phys_0"
#define SECOND L"luid_0x00000001_0x0000D1F2_phys_0"
static const uint32_t MORE_DATA = 0x800007D2, NO_COUNTER = 0xC0000BB9, INVALID_DATA = 0xC0000BBA;

typedef struct { const wchar_t *name; uint32_t status; double value; } item;
typedef struct { const wchar_t *path; int is_rate; item items[8]; } counter;
typedef struct { const counter *counter; int samples; } query;

static const counter counters[] = {
  {L"\\GPU Engine(*)\\Utilization Percentage", 1, {
    {L"pid_4_" FIRST L"_eng_0_engtype_3D", 0, 40},
    {L"pid_88_" FIRST L"_eng_3_engtype_Compute", 0, 30},
    {L"pid_912_" FIRST L"_eng_3_engtype_Compute", 1, 25},
    {L"pid_913_" FIRST L"_eng_3_engtype_Compute", INVALID_DATA, 20},
    {L"pid_88_" SECOND L"_eng_0_engtype_3D", 0, 70},
    {L"pid_89_" SECOND L"_eng_0_engtype_3D", 0, 31}}},
  {L"\\GPU Adapter Memory(*)\\Dedicated Usage", 0, {{FIRST, 0, 6000000000}, {SECOND, 0, 1000}}},
  {L"\\GPU Adapter Memory(*)\\Shared Usage", 0, {{FIRST, 0, 77}, {SECOND, 0, 500000}}},
};

EXPORT PdhOpenQueryW(const wchar_t *source, uintptr_t data, query **out) { return *out = calloc(1, sizeof **out), 0; }
EXPORT PdhCloseQuery(query *it) { return free(it), 0; }
EXPORT PdhCollectQueryData(query *it) { return it->samples++, 0; }

EXPORT PdhAddEnglishCounterW(query *it, const wchar_t *path, uintptr_t data, query **out) {
  for (size_t at = 0; at < sizeof counters / sizeof *counters; at++)
    if (!wcscmp(path, counters[at].path)) return it->counter = &counters[at], *out = it, 0;
  return NO_COUNTER;
}

/* As in Windows, a rate needs two samples, and the names follow the items in the caller's buffer. */
EXPORT PdhGetFormattedCounterArrayW(query *it, uint32_t format, uint32_t *bytes, uint32_t *count, item *out) {
  if (it->samples <= it->counter->is_rate) return INVALID_DATA;
  const item *items = it->counter->items;
  uint32_t room = *bytes;
  for (*bytes = *count = 0; items[*count].name; ++*count) *bytes += sizeof(item) + 2 * (wcslen(items[*count].name) + 1);
  if (room < *bytes) return MORE_DATA;
  wchar_t *name = (wchar_t *)(out + *count);
  for (uint32_t at = 0; at < *count; at++, name += wcslen(name) + 1) {
    out[at] = items[at];
    out[at].name = wcscpy(name, items[at].name);
  }
  return 0;
}
