/* The OpenSHMEM profiling interface: every function again, with a `p` before its name. */
#ifndef PGAS_PSHMEM_H
#define PGAS_PSHMEM_H

#include "shmem.h"

#define PGAS_NAME(name) p##name
#include "pgas/detail/functions.h"
#undef PGAS_NAME

#endif
