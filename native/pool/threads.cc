#include "pool/threads.h"

#include <pthread.h>
#include <signal.h>

namespace abreast {
namespace {

// What a main thread usually has, so a kernel or a compilation that fits on its caller's stack fits on this one.
constexpr size_t kStackBytes = 8 << 20;

}  // namespace

bool startThread(void* (*main)(void*), void* argument) {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0) return false;
  pthread_attr_setstacksize(&attributes, kStackBytes);

  // The thread inherits this mask.
  sigset_t all, previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  pthread_t thread;
  const bool started = pthread_create(&thread, &attributes, main, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  pthread_attr_destroy(&attributes);
  if (!started) return false;
#ifdef __linux__
  pthread_setname_np(thread, "abreast");
#endif
  pthread_detach(thread);
  return true;
}

}  // namespace abreast
