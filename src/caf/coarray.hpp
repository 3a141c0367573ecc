#pragma once

#include <vector>

#include "caf/agreement.hpp"
#include "caf/heaps.hpp"
#include "caf/team.hpp"

namespace pgas::caf {

// The memory of one coarray, on all images of the team that allocated it. Freeing is collective, so
// no destructor can do it: release() does, or else the end of the job.
class Coarray {
 public:
  enum class Fill : uint8_t { kAnything, kZeros };

  // Collective. If it throws, it does so on all images.
  Coarray(Heaps& heaps, const Team& team, size_t bytes, Fill fill);

  // Collective over team(), once that has agreed that no image uses the coarray any more.
  void release() noexcept;

  // Another name for the bytes from `start` on. It needs no release().
  Coarray part_from(const void* start) const;

  const Team& team() const noexcept { return *team_; }
  std::byte* local() const noexcept { return local_; }
  size_t bytes() const noexcept { return bytes_; }

  bool has(size_t offset, size_t count) const noexcept {
    return offset <= bytes_ && count <= bytes_ - offset;
  }

  // Whether every image has the coarray at own_location(), as those of the initial team do.
  bool is_aligned() const noexcept { return offsets_.empty(); }
  Location own_location() const noexcept { return own_; }

  // Takes a PE of team().
  Location location_on(int pe) const { return is_aligned() ? own_ : look_up(pe); }

  // Throws unless `pe` has the coarray.
  void require_on(int pe) const;

 private:
  void allocate_symmetric(Heaps& heaps, Fill fill);
  void allocate_local(Heaps& heaps, Fill fill);
  [[noreturn]] void throw_no_memory() const;
  Location look_up(int pe) const;

  const Team* team_;
  std::byte* local_ = nullptr;
  size_t bytes_;
  Location own_{};
  std::vector<size_t> offsets_;  // By rank in the team.
};

}  // namespace pgas::caf
