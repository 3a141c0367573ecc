// Reaches a node neighbour's registered buffers, and globals that it could not move into shared
// memory. The caller leaves a request on its own desk, and a thread of the owner carries it out.
#pragma once

#include <sched.h>

#include <atomic>
#include <vector>

#include "core/os/thread.hpp"
#include "core/progress/waiter.hpp"
#include "memory/address_map.hpp"
#include "net/transport.hpp"

namespace pgas::shm {

// The callers' side. An operation is finished when it returns, so there is nothing to order.
class ProxyClient final : public Transport {
 public:
  ProxyClient(int pe, const AddressMap& addresses, Waiter& waiter) noexcept
      : pe_(pe), addresses_(addresses), waiter_(waiter) {}

  bool put(int pe, Location dest, const void* source, size_t bytes,
           Completion* completion) override;
  bool get(int pe, void* dest, Location source, size_t bytes, Completion* completion) override;
  bool atomic(int pe, Location target, const Atomic& operation, void* fetched,
              Completion* completion) override;

 private:
  template <class Use>
  bool with_slot(Use use);
  void ask(int pe);

  int pe_;
  const AddressMap& addresses_;
  Waiter& waiter_;
  std::atomic_flag slot_in_use_;
};

// The owner's side.
class ProxyThread {
 public:
  ProxyThread(int pe, std::vector<int> callers, const AddressMap& addresses, const cpu_set_t& cpus);

 private:
  void run(const std::stop_token& stop) const;
  bool serve(int caller) const;

  int pe_;
  std::vector<int> callers_;
  const AddressMap& addresses_;
  Thread thread_;
};

}  // namespace pgas::shm
