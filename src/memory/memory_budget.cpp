#include "memory/memory_budget.hpp"

#include <algorithm>

#include "core/bytes.hpp"

namespace pgas {

// The reserve is for stacks, private memory, page tables and the library's own memory.
size_t MemoryBudget::of_host(size_t available, size_t host_pes) noexcept {
  return available - std::min(available / 10 + 4 * kMiB * host_pes, available / 2);
}

bool MemoryBudget::try_charge(size_t bytes) const noexcept {
  size_t used = usage_.charged;
  do {
    if (bytes > limit_ - used) return false;
  } while (!usage_.charged.compare_exchange_weak(used, used + bytes));
  return true;
}

}  // namespace pgas
