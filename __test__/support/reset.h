/* The part of fault.c that resets the device: on an order, or as Windows' watchdog does once a launch has run for
 * FAULT_WATCHDOG_MS. All contexts of that moment are then dead, and every call on them fails with the codes that also mean
 * a lack of memory. Their events fail too, unless there is the quirk 'silent-events' (they never end) or 'lying-events'
 * (they count as complete). */

enum { RUNNING = 1, MOST_CONTEXTS = 64, MOST_TIMED = 4096 };

static struct { word handle; int is_dead; } contexts[MOST_CONTEXTS];
static struct { word event; double since; } timed[MOST_TIMED];
static double watchdog_ms, longest_launch_ms;
static int has_reset;

/* The caller holds the lock. */
static void reset_device(void) {
  for (int at = 0; at < MOST_CONTEXTS; at++) contexts[at].is_dead = contexts[at].handle != 0;
  has_reset = 1;
}

/* With 0 for `old`, this adds a context, and with 0 for `new` it removes one. */
static void replace_context(word old, word new) {
  pthread_mutex_lock(&lock);
  int at = 0;
  while (at < MOST_CONTEXTS && contexts[at].handle != old) at++;
  if (at < MOST_CONTEXTS) contexts[at].handle = new, contexts[at].is_dead = 0;
  pthread_mutex_unlock(&lock);
}

static word ask(int id, word object, word code) {
  word value = 0;
  call_driver(id, (word[14]){object, code, sizeof value, (word)&value});
  return value;
}

/* Whether the call is about a dead context. Releases and queries still work, except for the status of an event. */
static int is_about_dead(int id, word *a) {
  if (!has_reset) return 0;
  word context = 0;
  if (table[id].kind == ENQUEUE || table[id].kind == MAP || id == ID_clFlush) context = ask(ID_clGetCommandQueueInfo, a[0], 0x1090);
  else if (id == ID_clGetEventInfo && (uint32_t)a[1] == 0x11D3) context = ask(ID_clGetEventInfo, a[0], 0x11D4);
  else if (id == ID_clWaitForEvents) context = ask(ID_clGetEventInfo, *(word *)a[1], 0x11D4);
  else if (table[id].kind == CREATE) context = a[0];
  for (int at = 0; context && at < MOST_CONTEXTS; at++)
    if (contexts[at].handle == context) return contexts[at].is_dead;
  return 0;
}

static word answer_for_dead(int id, word *a) {
  int is_lying = strstr(quirks, "lying-events") != 0;
  if (id == ID_clGetEventInfo) return *(int32_t *)a[3] = is_lying ? 0 : strstr(quirks, "silent-events") ? RUNNING : -5, 0;
  if (id == ID_clWaitForEvents) {
    /* The real driver is still at work, and the caller frees its memory after this. */
    call_driver(id, a);
    return is_lying ? 0 : (word)-14;
  }
  if (table[id].kind == CREATE || table[id].kind == MAP) return *(int32_t *)a[table[id].place] = -5, 0;
  return (word)(id == ID_clFlush ? -36 : -5);
}

static double now_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static void *watch_launches(void *unused) {
  for (;; usleep(2000)) {
    pthread_mutex_lock(&lock);
    for (int at = 0; at < MOST_TIMED; at++) {
      if (!timed[at].event) continue;
      int32_t status = ask(ID_clGetEventInfo, timed[at].event, 0x11D3);
      if (status > RUNNING) timed[at].since = now_ms();
      double time = now_ms() - timed[at].since;
      if (time > longest_launch_ms) longest_launch_ms = time;
      if (time > watchdog_ms) reset_device();
      if (status > 0 && time <= watchdog_ms) continue;
      call_driver(ID_clReleaseEvent, (word[14]){timed[at].event});
      timed[at].event = 0;
    }
    pthread_mutex_unlock(&lock);
  }
  return unused;
}

/* The addon asks for the event of every launch, on any driver but NVIDIA's. */
static void time_launch(word event) {
  static pthread_t thread;
  pthread_mutex_lock(&lock);
  if (!thread) pthread_create(&thread, 0, watch_launches, 0);
  int at = 0;
  while (at < MOST_TIMED && timed[at].event) at++;
  if (at < MOST_TIMED && ((word(*)(word))dlsym(library, "clRetainEvent"))(event) << 32 == 0)
    timed[at].event = event, timed[at].since = now_ms();
  pthread_mutex_unlock(&lock);
}
