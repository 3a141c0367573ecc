#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "caf/heaps.hpp"
#include "caf/image_states.hpp"
#include "caf/messages.hpp"
#include "caf/ordering.hpp"

namespace pgas::caf {

// SYNC IMAGES. An image has two counters for each partner, to which that partner adds in turn.
// Before its first sync with a partner, it asks to be told when that one ends.
class PairSyncs {
 public:
  // Collective.
  PairSyncs(const Heaps& heaps, Messages& messages, Ordering& ordering);

  // Synchronizes with all of `images` that are active, and then throws if one is not.
  void sync(const Team& team, std::span<const int> images);
  void sync_with_all(const Team& team);

  // Tells every partner, also those to come. The image's signals must be complete.
  void end(ImageState state);

 private:
  struct Partner {
    uint64_t syncs = 0;
    uint64_t last_listed = 0;  // In which of this image's statements.
  };

  template <class Images>
  void exchange(const Team& team, const Images& images);
  void prefetch_counter(int pe, uint64_t sync) const noexcept;
  void add_watcher(int pe);
  void tell_of_end(int pe) const noexcept;

  const Heaps& heaps_;
  Messages& messages_;
  Ordering& ordering_;
  int own_pe_ = shmem_my_pe();
  std::array<uint64_t*, 2> counters_;  // For even and for odd syncs, by PE.
  std::vector<Partner> partners_;
  uint64_t statements_ = 0;

  std::mutex mutex_;  // Guards the next two, which a procedure uses.
  ImageState state_ = ImageState::kActive;
  std::vector<int> watchers_;

  int watch_;
};

}  // namespace pgas::caf
