// A module that is linked with the library, as an extension of Python may be.
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((constructor)) static void load(void) {
  if (shmem_my_pe() != 0 || getenv("PLUGIN_HANGS") == NULL) return;
  fclose(fopen("loading", "w"));
  for (;;) pause();
}
