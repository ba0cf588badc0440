/* The part of fault.c that makes PoCL pose as Apple's driver on an M1, with that driver's limits and the faults that other
 * projects have reported of it. With the quirk 'intel-mac' it poses as the CPU device of an Intel Mac instead. */

enum { INVALID_VALUE = -30, OUT_OF_RESOURCES = -5, INVALID_WORK_GROUP_SIZE = -54 };
enum { TYPE_DEFAULT = 1, TYPE_CPU = 2, TYPE_GPU = 4, LOCAL_MEMORY = 32 * 1024 };

static int is_intel_mac(void) { return strstr(quirks, "intel-mac") != 0; }

/* Before PoCL starts. It then reports this limit, refuses larger groups, and chooses none itself. */
__attribute__((constructor)) static void limit_groups(void) { setenv("POCL_MAX_WORK_GROUP_SIZE", "256", 1); }

/* `query` points at the last three arguments of a clGet*Info call: the room, the place and the place for the size. */
static word answer(word *query, const void *bytes, size_t size) {
  if (query[1] && query[0] < size) return (word)INVALID_VALUE;
  if (query[1]) memcpy((void *)query[1], bytes, size);
  if (query[2]) *(size_t *)query[2] = size;
  return 0;
}
#define TEXT(text) answer(a + 2, text, sizeof text)
#define NUMBER(type, value) answer(a + 2, &(type){value}, sizeof(type))

static word platform_info(word *a) {
  switch ((uint32_t)a[1]) {
    case 0x0900: return TEXT("FULL_PROFILE");
    case 0x0901: return TEXT("OpenCL 1.2 (posed)");
    case 0x0902: case 0x0903: return TEXT("Apple");
    case 0x0904: return TEXT("cl_APPLE_gl_sharing");
    default: return (word)INVALID_VALUE;
  }
}

static word device_info(word *a) {
  switch ((uint32_t)a[1]) {
    case 0x1000: return NUMBER(uint64_t, is_intel_mac() ? TYPE_CPU : TYPE_GPU);
    case 0x102B: return is_intel_mac() ? TEXT("Intel(R) Core(TM) i7") : TEXT("Apple M1");
    case 0x102C: return TEXT("Apple");
    case 0x102F: return TEXT("OpenCL 1.2 ");
    case 0x103D: return TEXT("OpenCL C 1.2 ");
    case 0x1030: return TEXT("cl_APPLE_gl_sharing cl_khr_byte_addressable_store cl_khr_3d_image_writes");
    /* Local memory is dedicated on the GPU, and a part of global memory on the CPU. */
    case 0x1022: return NUMBER(uint32_t, is_intel_mac() ? 2 : 1);
    case 0x1023: return NUMBER(uint64_t, LOCAL_MEMORY);
    /* What doubles can do, and their two vector widths. */
    case 0x1032: return NUMBER(uint64_t, 0);
    case 0x100B: case 0x103B: return NUMBER(uint32_t, 0);
    /* OpenCL 1.2 has no later query. */
    default: return (uint32_t)a[1] > 0x1049 ? (word)INVALID_VALUE : call_driver(ID_clGetDeviceInfo, a);
  }
}

static word create_program_without_doubles(word *a) {
  const char *sources[] = {"#undef cl_khr_fp64\n#undef __opencl_c_fp64\n"
                           "#pragma GCC poison double double2 double3 double4 double8 double16\n",
                           *(const char **)a[2]};
  /* A length of 0 stands for text that ends in a NUL, which the addon's need not. */
  size_t lengths[] = {0, a[3] ? *(size_t *)a[3] : 0};
  return call_driver(ID_clCreateProgramWithSource, (word[14]){a[0], 2, (word)sources, (word)lengths, a[4]});
}

/* An Intel Mac's CPU runs a kernel that has a barrier only in groups of one. */
static int needs_groups_of_one(word kernel) { return is_intel_mac() && has_barrier(kernel); }

static word launch(word *a) {
  const size_t *local = (size_t *)a[5];
  for (uint32_t axis = 0; local && axis < (uint32_t)a[2]; axis++) {
    if (local[axis] > 1 && needs_groups_of_one(a[1])) return (word)INVALID_WORK_GROUP_SIZE;
  }
  word device = 0;
  uint64_t local_bytes = 0;
  call_driver(ID_clGetCommandQueueInfo, (word[14]){a[0], 0x1091, sizeof device, (word)&device});
  call_driver(ID_clGetKernelWorkGroupInfo, (word[14]){a[1], device, 0x11B2, sizeof local_bytes, (word)&local_bytes});
  return local_bytes > LOCAL_MEMORY ? (word)OUT_OF_RESOURCES : call_driver(ID_clEnqueueNDRangeKernel, a);
}

/* The fills that nobody has seen end yet, each with its pattern as it was at the call. */
static struct fill { word event; const void *pattern; size_t size; char copy[128]; struct fill *next; } *fills;

/* A fill fails without an event, and reads its pattern only when it runs. */
static word fill(int id, word *a, size_t size) {
  word *event = (word *)a[table[id].place];
  if (!event) return (word)INVALID_VALUE;
  word status = call_driver(id, a);
  if ((int32_t)status != 0) return status;
  struct fill *record = malloc(sizeof *record);
  pthread_mutex_lock(&lock);
  *record = (struct fill){*event, (void *)a[2], size, {0}, fills};
  memcpy(record->copy, record->pattern, size);
  fills = record;
  pthread_mutex_unlock(&lock);
  return status;
}

static void forget_fill(word event, int has_just_ended) {
  pthread_mutex_lock(&lock);
  struct fill **link = &fills;
  while (*link && (*link)->event != event) link = &(*link)->next;
  struct fill *record = *link;
  if (record) *link = record->next;
  pthread_mutex_unlock(&lock);
  if (record && has_just_ended && memcmp(record->copy, record->pattern, record->size)) {
    fputs("The pattern of a fill did not stay alive until the fill had run.\n", stderr);
    abort();
  }
  free(record);
}

static word call_as_apple(int id, word *a) {
  switch (id) {
    case ID_clGetPlatformInfo: return platform_info(a);
    case ID_clGetDeviceInfo: return device_info(a);
    case ID_clCreateProgramWithSource: return create_program_without_doubles(a);
    case ID_clEnqueueNDRangeKernel: return launch(a);
    case ID_clEnqueueFillBuffer: return fill(id, a, a[3]);
    case ID_clEnqueueFillImage: return fill(id, a, 16);
    case ID_clReleaseEvent: forget_fill(a[0], 0); break;
    case ID_clGetDeviceIDs:
      if (!(a[1] & (TYPE_DEFAULT | (is_intel_mac() ? TYPE_CPU : TYPE_GPU)))) return (word)INVALID_VALUE;
      a[1] = TYPE_CPU;
      break;
    case ID_clGetKernelWorkGroupInfo:
      if ((uint32_t)a[2] == 0x11B0 && needs_groups_of_one(a[0])) return answer(a + 3, &(size_t){1}, sizeof(size_t));
      break;
  }
  word result = call_driver(id, a);
  if ((int32_t)result != 0) return result;
  for (uint32_t at = 0; id == ID_clWaitForEvents && at < (uint32_t)a[0]; at++) forget_fill(((word *)a[1])[at], 1);
  if (!a[3]) return result;
  if (id == ID_clGetEventInfo && (uint32_t)a[1] == 0x11D3 && *(int32_t *)a[3] == 0) forget_fill(a[0], 1);
  /* Profiling times are unreliable. Here they count the ticks of a 24 MHz clock, not nanoseconds. */
  if (id == ID_clGetEventProfilingInfo) *(uint64_t *)a[3] = *(uint64_t *)a[3] / 125 * 3;
  return result;
}
