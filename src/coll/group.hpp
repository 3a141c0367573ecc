#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "coll/members.hpp"
#include "rma/finalize_watch.hpp"
#include "rma/router.hpp"

namespace pgas::coll {

class ShmSlots;
class Levels;

// The PEs that take part in a collective, as one of them sees it: a team, one of its levels,
// or an active set.
class Group {
 public:
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  virtual ~Group() = default;

  Router& router() const noexcept { return router_; }
  const Members& members() const noexcept { return members_; }
  int pe(int rank) const noexcept { return members_.pe(rank); }
  int rank_of(int member) const noexcept { return members_.rank_of(member); }
  int rank() const noexcept { return rank_; }
  int size() const noexcept { return members_.size(); }

  // Returns once every member has called it, and sees the stores that they made before.
  virtual void sync() = 0;

  // A sync that first completes this PE's puts and atomics.
  void barrier() {
    router_.flush();
    sync();
  }

  // A board that can carry `bytes` from each member, if the group has one.
  virtual ShmSlots* board_for(size_t /*bytes*/) noexcept { return nullptr; }

  // Null unless the group spans nodes, and can work within and between them separately.
  virtual const Levels* levels() const noexcept { return nullptr; }

  // Symmetric bytes for the collective in progress, which must leave them zero.
  static constexpr size_t kSpareBytes = 32;
  Location spare() const noexcept { return spare_; }

  // Remembers that all members run this PE's executable, in a job of several.
  std::atomic<bool> known_to_share_globals = false;

 protected:
  // The rounds of disseminate() for 2^24 PEs.
  static constexpr size_t kMaxRounds = 24;

  Group(Router& router, Members members, Location spare) noexcept
      : router_(router),
        members_(std::move(members)),
        rank_(members_.rank_of(router.pe())),
        spare_(spare) {}

  // A barrier over any path in log2(size) rounds. In each, a member adds one to that round's
  // counter at another member, and calls `await` with its own, and the rank that adds to that.
  // Additions commute, so it does not matter if a fast PE's next one overtakes this one.
  template <class Await>
  void disseminate(Location counter, size_t spacing, Await await) {
    for (int64_t distance = 1; distance < size(); distance *= 2, counter = counter + spacing) {
      const int partner = pe(static_cast<int>((rank_ + distance) % size()));
      router_.atomic_add_unflushed(partner, counter, 1);
      await(counter, static_cast<int>((rank_ - distance + size()) % size()));
    }
  }

  void await_count(Location counter, uint64_t count, int from_rank) const {
    const auto* word = reinterpret_cast<const uint64_t*>(router_.addresses().local(counter));
    FinalizeLookout(router_, FinalizeWatch::Need::kBlockingCollective).await(pe(from_rank), [&] {
      return load_acquire(word) >= count;
    });
  }

 private:
  Router& router_;
  Members members_;
  int rank_;
  Location spare_;
};

// Each member starts with itself, so that they do not all turn to one at once.
template <class Visit>
void for_each_member(const Group& group, Visit visit) {
  for (int step = 0; step < group.size(); ++step) {
    const int rank = (group.rank() + step) % group.size();
    visit(static_cast<size_t>(rank), group.pe(rank));
  }
}

// Fills this PE's `dest`, unless that is the very source.
inline void copy_from(Router& router, int pe, Location dest, Location source, size_t bytes) {
  std::byte* to = router.addresses().local(dest);
  const bool in_place = pe == router.pe() && to == router.addresses().local(source);
  if (!in_place) router.get(pe, to, source, bytes);
}

}  // namespace pgas::coll
