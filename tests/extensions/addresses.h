#pragma once

#include <shmemx.h>

#include <vector>

#include "support/job.h"

namespace pgas::test {

// Collective: the portable address that each PE has for its `own`.
template <class T>
std::vector<T*> addresses_of(T* own) {
  const Symmetric<void*> published(Memory::kHeap, 1, shmemx_portable_address(own));
  std::vector<T*> all(shmem_n_pes());
  for (int pe = 0; pe < shmem_n_pes(); ++pe) {
    shmem_getmem(&all[pe], published.data(), sizeof(void*), pe);
  }
  return all;
}

}  // namespace pgas::test
