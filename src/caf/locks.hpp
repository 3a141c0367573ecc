#pragma once

#include <map>
#include <memory_resource>
#include <vector>

#include "caf/coarray.hpp"
#include "caf/ordering.hpp"

namespace pgas::caf {

// LOCK, UNLOCK and CRITICAL, as the queue lock of Mellor-Crummey and Scott: images get a lock in
// the order in which they asked, and each waits on its own memory.
class Locks {
 public:
  // A lock variable is the tail of its queue, and starts as zero.
  static constexpr size_t kBytesPerLock = sizeof(uint64_t);

  struct Lock {
    auto operator<=>(const Lock&) const = default;

    const Coarray* coarray;
    size_t index;
    int pe;
  };

  enum class Result : uint8_t { kBusy, kAcquired, kAcquiredFromFailedImage };

  Locks(Heaps& heaps, Ordering& ordering) noexcept : heaps_(heaps), ordering_(ordering) {}

  Result lock(Lock lock, bool wait);
  void unlock(Lock lock);

  // For FAIL IMAGE: passes on every lock that this image holds.
  void abandon_all();

  // Call before a coarray of locks is released.
  void forget(const Coarray& coarray);

 private:
  // An image's place in one queue. Other images write both words.
  struct Node {
    uint64_t successor;
    uint64_t grant;
  };

  uint64_t* tail_of(Lock lock) const;
  Node& fresh_node();
  uint64_t name_of(const Node& node) const noexcept;
  Node* node_named(uint64_t name) const noexcept;
  void pass_on(Lock lock, Node& node, Result result);

  Heaps& heaps_;
  Ordering& ordering_;
  int own_pe_ = shmem_my_pe();
  std::vector<Node*> spare_nodes_;
  std::pmr::unsynchronized_pool_resource pool_;
  std::pmr::map<Lock, Node*> held_{&pool_};
};

}  // namespace pgas::caf
