/* Extensions to OpenSHMEM. The standard requires this header even where there are none. */
#ifndef PGAS_SHMEMX_H
#define PGAS_SHMEMX_H

#include "shmem.h"

#endif
