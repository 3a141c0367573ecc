// Reaches a node neighbour's registered buffers, and globals that it could not move into shared
// memory. The caller leaves a request in its own ProxySlot, for the owner's proxy thread to run.
#pragma once

#include <sched.h>

#include <atomic>
#include <vector>

#include "core/atomic.hpp"
#include "core/os/thread.hpp"
#include "core/progress/waiter.hpp"
#include "memory/address_map.hpp"

namespace pgas::shm {

// The callers' side. An operation is finished when it returns, so there is nothing to order.
class ProxyClient {
 public:
  static constexpr size_t kSharedBytes = 124 * kKiB;

  // `slot` has kSharedBytes of the library segment.
  ProxyClient(int pe, const AddressMap& addresses, Location slot, Waiter& waiter) noexcept
      : pe_(pe), addresses_(addresses), slot_(slot), waiter_(waiter) {}

  void put(int pe, Location dest, std::span<const std::byte> source);
  void get(int pe, std::span<std::byte> dest, Location source);
  void atomic(int pe, Location target, const Atomic& operation, void* fetched);

 private:
  template <class Use>
  void with_slot(Use use);
  void ask(int pe);

  int pe_;
  const AddressMap& addresses_;
  Location slot_;
  Waiter& waiter_;
  std::atomic_flag slot_in_use_;
};

// The owner's side.
class ProxyThread {
 public:
  ProxyThread(int pe, std::vector<int> callers, const AddressMap& addresses, Location slot,
              const cpu_set_t& cpus);

 private:
  void run(const std::stop_token& stop) const;
  bool serve(int caller) const;

  int pe_;
  std::vector<int> callers_;
  const AddressMap& addresses_;
  Location slot_;
  Thread thread_;
};

}  // namespace pgas::shm
