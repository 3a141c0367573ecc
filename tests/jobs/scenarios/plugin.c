// A module that is linked with the library, as an extension of Python may be.
#include <shmem.h>

int plugin_pe(void);
int plugin_pe(void) { return shmem_my_pe(); }
