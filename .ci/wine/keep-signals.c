/* Preloaded into Wine. Wine stops threads with signals, and PoCL's LLVM would take those signals over, so that a process
 * often died of SIGQUIT as it ended. This ignores LLVM's requests, which alone ask for another stack but no siginfo. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stddef.h>

typedef int (*sigaction_function)(int, const struct sigaction *, struct sigaction *);

int sigaction(int signal, const struct sigaction *wanted, struct sigaction *previous) {
  sigaction_function original = (sigaction_function)dlsym(RTLD_NEXT, "sigaction");
  int is_from_llvm = wanted && (wanted->sa_flags & SA_ONSTACK) && !(wanted->sa_flags & SA_SIGINFO);
  return original(signal, is_from_llvm ? NULL : wanted, previous);
}
