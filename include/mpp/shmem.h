/* The deprecated path of <shmem.h>. */
#include "../shmem.h"
