// Preloaded, this refuses UCX its threads, as if another PE had just taken the last ones.
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*),
                   void* argument) {
  void* address = NULL;
  memcpy(&address, &body, sizeof address);
  Dl_info owner;
  if (dladdr(address, &owner) != 0 && strstr(owner.dli_fname, "/libucs.") != NULL) return EAGAIN;

  __typeof__(pthread_create)* real = NULL;
  address = dlsym(RTLD_NEXT, "pthread_create");
  memcpy(&real, &address, sizeof real);
  return real(thread, attributes, body, argument);
}
