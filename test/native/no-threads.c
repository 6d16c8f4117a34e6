// Preloaded into a process, it refuses to start threads while NO_THREADS is in the environment. No resource limit
// would do, since root is exempt from the one on threads.
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*main)(void*), void* argument) {
  if (getenv("NO_THREADS")) return EAGAIN;
  return ((__typeof__(&pthread_create))dlsym(RTLD_NEXT, "pthread_create"))(thread, attributes, main, argument);
}
