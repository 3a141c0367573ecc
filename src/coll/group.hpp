#pragma once

#include <atomic>
#include <cstdint>

#include "coll/executor.hpp"
#include "coll/hierarchy.hpp"
#include "coll/node_tree.hpp"
#include "coll/shm_slots.hpp"

namespace pgas::coll {

// The PEs that take part in blocking collectives, as one of them sees it: a team or an active set.
// One thread at a time may use it.
//
// A collective works in levels. A node's members gather at their leader through shared memory, the
// leaders run a schedule, and each passes the result on to its node.
class Group {
 public:
  // A group's symmetric memory is zero between collectives. It has the node tree's counters, and
  // then some spare bytes for the collective in progress.
  static constexpr size_t kSpareBytes = 32;
  static constexpr size_t kSharedBytes = kCacheLine + kSpareBytes;

  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  virtual ~Group() = default;

  const Setup& setup() const noexcept { return setup_; }
  Router& router() const noexcept { return setup_.router; }
  Hierarchy& hierarchy() noexcept { return hierarchy_; }
  const Hierarchy& hierarchy() const noexcept { return hierarchy_; }
  const Members& members() const noexcept { return hierarchy_.all().members; }
  int pe(int rank) const noexcept { return members().pe(rank); }
  int rank_of(int member) const noexcept { return members().rank_of(member); }
  int rank() const noexcept { return hierarchy_.all().rank; }
  int size() const noexcept { return members().size(); }
  Location spare() const noexcept { return shared_ + kCacheLine; }

  // Returns once every member has called it, and sees the stores that they made before.
  [[gnu::always_inline]] void sync() {
    if (slots_ != nullptr) [[likely]]
      return slots_->sync();
    sync_in_levels();
  }

  // A sync that first completes the default context's operations.
  void barrier() {
    router().flush();
    sync();
  }

  // ---- The parts that collectives are made of ----

  // Null unless all members are on this node, and one exchange can carry `bytes` from each.
  ShmSlots* slots_for(size_t bytes) const noexcept {
    return slots_ != nullptr && bytes <= slots_->capacity() ? slots_ : nullptr;
  }

  // A sync of this node's members alone.
  void sync_node() { slots_ != nullptr ? slots_->sync() : tree_.sync(shared_); }

  // The leader calls `work` once all members on its node have come, and they wait until it is done.
  template <class Work>
  void at_leader(Work work) {
    tree_.fan_in(shared_);
    if (hierarchy_.is_leader()) work();
    tree_.fan_out(shared_);
  }

  // Runs the steps that `plan` appends to the schedule that it is given.
  template <class Plan>
  void run(const CollectiveArgs& args, Plan plan) {
    plan(executor_.start(key_, args));
    executor_.wait();
  }

  // Remembers that all members run this PE's executable, in a job of several.
  std::atomic<bool> known_to_share_globals = false;

 protected:
  Group(const Setup& setup, Members members)
      : setup_(setup),
        hierarchy_(setup.router.placement(), std::move(members), setup.router.pe()),
        tree_(setup, hierarchy_.node()),
        executor_(setup, FinalizeWatch::Need::kBlockingCollective) {}

  // `shared` has kSharedBytes. No group that may be in use at the same time has the same `key`.
  void bind(Location shared, uint64_t key) noexcept {
    shared_ = shared;
    key_ = key;
  }

  ShmSlots* slots_ = nullptr;

 private:
  void sync_in_levels();

  const Setup& setup_;
  Location shared_{};
  uint64_t key_ = 0;
  Hierarchy hierarchy_;
  NodeTree tree_;
  Executor executor_;
};

// Each member starts with itself, so that they do not all turn to one at once.
template <class Visit>
void for_each_member(Level level, Visit visit) {
  for (int step = 0; step < level.size(); ++step) {
    const int rank = level.rank_at(step);
    visit(static_cast<size_t>(rank), level.members.pe(rank));
  }
}

// Fills this PE's `dest`, unless that is the very source.
inline void copy_from(Router& router, int pe, Location dest, Location source, size_t bytes) {
  std::byte* to = router.addresses().local(dest);
  const bool in_place = pe == router.pe() && to == router.addresses().local(source);
  if (!in_place) router.get(pe, to, source, bytes);
}

// Ends a collective whose result the node's leader has, and which must stay there until it is read.
void share_leaders_copy(Group& group, Location result, size_t bytes);

}  // namespace pgas::coll
