/* The part of fault.c that gives the device small limits, with the quirk 'small': it is a GPU whose groups are at most 64
 * deep, and each kernel allows only 128 work-items in a group, although the device has 1,024. With the quirk 'lone-barriers'
 * too, a program with a barrier allows only one. */

enum { LARGEST_GROUP = 1024, DEEPEST_GROUP = 64, LARGEST_GROUP_OF_KERNEL = 128 };

static int is_small(void) { return strstr(quirks, "small") != 0; }

static int has_barrier(word kernel) {
  word program = 0;
  size_t size = 0;
  call_driver(ID_clGetKernelInfo, (word[14]){kernel, 0x1194, sizeof program, (word)&program});
  call_driver(ID_clGetProgramInfo, (word[14]){program, 0x1164, 0, 0, (word)&size});
  char *source = calloc(size + 1, 1);
  call_driver(ID_clGetProgramInfo, (word[14]){program, 0x1164, size, (word)source});
  int is_found = strstr(source, "barrier(") != 0;
  free(source);
  return is_found;
}

static size_t group_limit_of(word kernel) {
  return strstr(quirks, "lone-barriers") && has_barrier(kernel) ? 1 : LARGEST_GROUP_OF_KERNEL;
}

/* The status with which the launch is refused, or 0. */
static int refusal_of_launch(word *a) {
  const size_t *local = (size_t *)a[5];
  size_t items = 1;
  for (uint32_t axis = 0; local && axis < (uint32_t)a[2]; axis++) items *= local[axis];
  if (local && (uint32_t)a[2] == 3 && local[2] > DEEPEST_GROUP) return -55;
  return items > group_limit_of(a[1]) ? -54 : 0;
}

/* Changes the driver's answer to a query. */
static void shrink_limits(int id, word *a) {
  if (id == ID_clGetKernelWorkGroupInfo && (uint32_t)a[2] == 0x11B0 && a[4]) *(size_t *)a[4] = group_limit_of(a[0]);
  if (id != ID_clGetDeviceInfo || !a[3]) return;
  uint32_t code = a[1];
  if (code == 0x1000) *(uint64_t *)a[3] = 4;
  if (code == 0x1004) *(size_t *)a[3] = LARGEST_GROUP;
  if (code == 0x1005) memcpy((void *)a[3], (size_t[]){LARGEST_GROUP, LARGEST_GROUP, DEEPEST_GROUP}, 3 * sizeof(size_t));
  if (code == 0x1022) *(uint32_t *)a[3] = 1;
}
