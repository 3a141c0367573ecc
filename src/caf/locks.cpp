#include "caf/locks.hpp"

#include "caf/statement.hpp"

namespace pgas::caf {
namespace {

// A tail is one of these two, or else names a Node by its PE plus 1, above its offset in Nodes.
constexpr uint64_t kUnlocked = 0;
constexpr uint64_t kUnlockedByFailure = 1;
constexpr int kOffsetBits = 40;

int owner_of(uint64_t name) noexcept { return static_cast<int>(name >> kOffsetBits) - 1; }

}  // namespace

Locks::Result Locks::lock(Lock lock, bool wait) {
  if (held_.contains(lock)) throw Error(Condition::kLocked, "this image already holds the lock");
  uint64_t* tail = tail_of(lock);
  Node& node = fresh_node();
  const uint64_t name = name_of(node);
  ordering_.complete();

  uint64_t previous = kUnlocked;
  if (wait) {
    previous = shmem_uint64_atomic_swap(tail, name, lock.pe);
  } else {
    for (uint64_t expected = kUnlocked; previous <= kUnlockedByFailure; expected = previous) {
      previous = shmem_uint64_atomic_compare_swap(tail, expected, name, lock.pe);
      if (previous == expected) break;
    }
  }
  Result result = previous == kUnlocked ? Result::kAcquired : Result::kAcquiredFromFailedImage;
  if (previous > kUnlockedByFailure) {
    if (!wait) return Result::kBusy;
    shmem_signal_set(&node_named(previous)->successor, name, owner_of(previous));
    Statement::current().awaits("a lock, behind", owner_of(previous));
    result = static_cast<Result>(shmem_signal_wait_until(&node.grant, SHMEM_CMP_NE, 0));
  }
  spare_nodes_.pop_back();
  held_.emplace(lock, &node);
  ordering_.begin_segment();
  return result;
}

void Locks::unlock(Lock lock) {
  const auto held = held_.find(lock);
  if (held == held_.end()) {
    if (shmem_uint64_atomic_fetch(tail_of(lock), lock.pe) <= kUnlockedByFailure) {
      throw Error(Condition::kUnlocked, "the lock is not locked");
    }
    throw Error(Condition::kLockedOtherImage, "another image holds the lock");
  }
  ordering_.complete();
  pass_on(lock, *held->second, Result::kAcquired);
  held_.erase(held);
}

void Locks::abandon_all() {
  for (const auto& [lock, node] : held_) pass_on(lock, *node, Result::kAcquiredFromFailedImage);
  held_.clear();
}

void Locks::forget(const Coarray& coarray) {
  auto held = held_.lower_bound({&coarray, 0, 0});
  while (held != held_.end() && held->first.coarray == &coarray) {
    spare_nodes_.push_back(held->second);
    held = held_.erase(held);
  }
}

void Locks::pass_on(Lock lock, Node& node, Result result) {
  const uint64_t name = name_of(node);
  const uint64_t unlocked = result == Result::kAcquired ? kUnlocked : kUnlockedByFailure;
  if (shmem_signal_fetch(&node.successor) != 0 ||
      shmem_uint64_atomic_compare_swap(tail_of(lock), name, unlocked, lock.pe) != name) {
    const uint64_t next = shmem_signal_wait_until(&node.successor, SHMEM_CMP_NE, 0);
    shmem_signal_set(&node_named(next)->grant, static_cast<uint64_t>(result), owner_of(next));
  }
  spare_nodes_.push_back(&node);
}

uint64_t* Locks::tail_of(Lock lock) const {
  if (lock.index >= lock.coarray->bytes() / kBytesPerLock) {
    throw Error("a subscript of the lock variable is out of bounds");
  }
  const Location where = lock.coarray->location_on(lock.pe) + lock.index * kBytesPerLock;
  return reinterpret_cast<uint64_t*>(heaps_.library_address(where));
}

// The node stays among the spare ones until its lock is acquired.
Locks::Node& Locks::fresh_node() {
  if (spare_nodes_.empty()) {
    std::byte* memory = heaps_.allocate_local(sizeof(Node));
    if (memory == nullptr) throw Error(Condition::kNoMemory, "there is no memory to hold a lock");
    spare_nodes_.push_back(reinterpret_cast<Node*>(memory));
  }
  return *spare_nodes_.back() = {};
}

uint64_t Locks::name_of(const Node& node) const noexcept {
  return static_cast<uint64_t>(own_pe_ + 1) << kOffsetBits |
         heaps_.locate(&node)->offset / sizeof(Node);
}

Locks::Node* Locks::node_named(uint64_t name) const noexcept {
  const size_t offset = (name & ((uint64_t{1} << kOffsetBits) - 1)) * sizeof(Node);
  return reinterpret_cast<Node*>(heaps_.library_address({Heap::kLocal, offset}));
}

}  // namespace pgas::caf
