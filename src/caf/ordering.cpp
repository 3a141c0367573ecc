#include "caf/ordering.hpp"

namespace pgas::caf {

void Ordering::quiet() {
  shmem_quiet();
  if (!in_main_thread()) return;
  written_ = posted_ = {};
  puts_.clear();
}

void Ordering::complete() {
  messages_.complete();
  quiet();
}

void Ordering::order_before_signal(bool fence_will_do) {
  messages_.complete();
  if (!fence_will_do) return quiet();
  if (!written_.empty() || !posted_.empty()) shmem_fence();
  std::atomic_thread_fence(std::memory_order_release);  // For the stores to mapped memory.
}

void Ordering::before_sync(int pe) {
  order_before_signal(in_main_thread() && written_.at_most(pe) && posted_.at_most(pe));
}

void Ordering::before_event_post(int pe) {
  order_before_signal(in_main_thread() && written_.at_most(pe));
  if (in_main_thread()) posted_.add(pe);
}

}  // namespace pgas::caf
