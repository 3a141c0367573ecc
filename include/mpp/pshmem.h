/* The deprecated path of <pshmem.h>. */
#include "../pshmem.h"
