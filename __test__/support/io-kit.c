/* A stand-in for Apple's IOKit and Core Foundation, for the test in src/usage/macos/gpu.rs. Its registry has a GPU of
 * Apple's, one of AMD's and two of NVIDIA's. It aborts if an object is used as another type, or is never released. */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum type { STRING = 1, NUMBER, DATA, DICTIONARY };

/* An object is also an entry of a dictionary, under `key`. A list of entries ends with one that has no key. */
typedef struct object {
  const char *key;
  enum type type;
  double number;
  const char *bytes;
  const struct object *entries;
} object;

#define ENTRIES(...) (const object[]){__VA_ARGS__, {0}}
#define STATISTICS(...) {"PerformanceStatistics", DICTIONARY, .entries = ENTRIES(__VA_ARGS__)}
#define VENDOR(id) {"vendor-id", DATA, .bytes = id}

static const struct { const object *own, *of_parent; } accelerators[] = {
  {ENTRIES(VENDOR("\x6b\x10\0\0"),
           STATISTICS({"Device Utilization %", NUMBER, 27}, {"In use system memory", NUMBER, 287178752},
                      {"Temperature(C)", STRING, .bytes = "unknown"}))},
  {ENTRIES(STATISTICS({"GPU Activity(%)", NUMBER, 12}, {"inUseVidMemoryBytes", NUMBER, 1610612736},
                      {"Temperature(C)", NUMBER, 51}, {"Total Power(W)", NUMBER, 0}, {"Core Clock(MHz)", NUMBER, 890})),
   ENTRIES(VENDOR("\x02\x10\0\0"), {"VRAM,totalMB", NUMBER, 4096})},
  {ENTRIES(STATISTICS({"Device Utilization %", NUMBER, 1})), ENTRIES(VENDOR("\xde\x10\0\0"))},
  {ENTRIES(STATISTICS({"Device Utilization %", NUMBER, 99})), ENTRIES(VENDOR("\xde\x10\0\0"))},
};

enum { COUNT = sizeof accelerators / sizeof *accelerators, ITERATOR = 100, RECURSIVELY_IN_PARENTS = 3 };
static int held;
static uint32_t last_port;

__attribute__((destructor)) static void check_releases(void) { assert(held == 0); }

static object *owned(object value) {
  held++;
  return memcpy(malloc(sizeof value), &value, sizeof value);
}

static const object *find(const object *entries, const object *key) {
  assert(key->type == STRING);
  for (; entries && entries->key; entries++)
    if (!strcmp(entries->key, key->bytes)) return entries;
  return 0;
}

void CFRelease(object *value) { assert(value), held--, free(value); }
size_t CFGetTypeID(const object *value) { return value->type; }
size_t CFDictionaryGetTypeID(void) { return DICTIONARY; }
size_t CFNumberGetTypeID(void) { return NUMBER; }
size_t CFDataGetTypeID(void) { return DATA; }
long CFDataGetLength(const object *data) { return assert(data->type == DATA), 4; }
const char *CFDataGetBytePtr(const object *data) { return assert(data->type == DATA), data->bytes; }

object *CFStringCreateWithCString(void *allocator, const char *text, uint32_t encoding) {
  return owned((object){.type = STRING, .bytes = text});
}

const object *CFDictionaryGetValue(const object *dictionary, const object *key) {
  assert(dictionary->type == DICTIONARY);
  return find(dictionary->entries, key);
}

uint8_t CFNumberGetValue(const object *number, long type, double *out) {
  assert(number->type == NUMBER && type == 6);
  *out = number->number;
  return 1;
}

object *IOServiceMatching(const char *name) { return owned((object){.type = DICTIONARY, .bytes = name}); }
int IOObjectRelease(uint32_t port) { return held--, 0; }
uint32_t IOIteratorNext(uint32_t iterator) { return last_port < COUNT ? (held++, ++last_port) : 0; }

int IOServiceGetMatchingServices(uint32_t main_port, object *matching, uint32_t *iterator) {
  assert(!strcmp(matching->bytes, "IOAccelerator"));
  CFRelease(matching);
  held++;
  last_port = 0;
  *iterator = ITERATOR;
  return 0;
}

object *IORegistryEntrySearchCFProperty(uint32_t port, const char *plane, const object *key, void *allocator,
                                        uint32_t options) {
  assert(!strcmp(plane, "IOService"));
  const object *found = find(accelerators[port - 1].own, key);
  if (!found && options == RECURSIVELY_IN_PARENTS) found = find(accelerators[port - 1].of_parent, key);
  return found ? owned(*found) : 0;
}
