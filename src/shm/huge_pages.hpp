#pragma once

#include <sched.h>

#include <atomic>
#include <span>
#include <vector>

#include "core/os/file.hpp"
#include "core/os/thread.hpp"

namespace pgas::shm {

// Turns the parts of a heap that are in full use into huge pages, which the kernel does not do by
// itself for a file in memory. Asking for them in advance would make a sparse heap resident.
class HugePages {
 public:
  // `memory` maps `file` from `offset` on. Both are multiples of the huge page size.
  HugePages(const File& file, size_t offset, std::span<std::byte> memory, const cpu_set_t& cpus);

  // Any thread may call this for pages that have gone back to the system, and may be filled again.
  void forget(size_t start, size_t end) noexcept;

 private:
  void watch(const std::stop_token& stop);
  void collapse_what_is_resident(const std::stop_token& stop);

  const File& file_;
  size_t offset_;
  std::span<std::byte> memory_;
  std::vector<std::atomic<bool>> tried_;  // For each huge page.
  std::atomic<bool> forgotten_ = false;
  Thread thread_;
};

}  // namespace pgas::shm
