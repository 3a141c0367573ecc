// Where messages find containers.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <string>

#include "error.hpp"
#include "team.hpp"

namespace pgas::detail {

// A container's place in a table of each member's. The members agree on the place, as each may
// have other containers on other teams.
class [[gnu::visibility("default")]] DirectoryEntry {
 public:
  // Has the place in its low bits. The rest tells apart containers that have had the same place.
  using Id = uint64_t;

  // Collective. It also checks that all members have the same `purpose`.
  DirectoryEntry(const char* call, const team& members, const std::string& purpose,
                 void* container) noexcept {
    const uint64_t fingerprint = std::hash<std::string>{}(purpose);
    const uint64_t serial = static_cast<uint64_t>(my_pe()) << 24 | made_++ % (1 << 24);
    size_t from = first_to_try_;
    for (bool has_started_over = false;;) {
      const size_t place = claim(from, container);
      // The greatest complement is the complement of the least.
      std::array<uint64_t, 5> greatest = {place, ~place, fingerprint, ~fingerprint, serial};
      members.reduce(std::span(greatest), std::ranges::max);
      if (greatest[2] != ~greatest[3]) {
        fail(call, "this PE is " + purpose + ", but another member of the team is not");
      }
      if (greatest[0] == ~greatest[1] && place != kPlaces) {
        id_ = greatest[4] * kPlaces + place;
        slots_[place].id = id_;
        first_to_try_ = place + 1;
        return;
      }
      if (place != kPlaces) slots_[place].container = nullptr;
      from = greatest[0] % kPlaces;
      if (greatest[0] == kPlaces && std::exchange(has_started_over, true)) {
        fail(call, "at most " + std::to_string(kPlaces) + " containers can exist at once");
      }
    }
  }
  DirectoryEntry(const DirectoryEntry&) = delete;
  DirectoryEntry& operator=(const DirectoryEntry&) = delete;
  ~DirectoryEntry() { slots_[place()].container = nullptr; }

  Id id() const noexcept { return id_; }
  size_t place() const noexcept { return id_ % kPlaces; }

  static void* find(Id id) noexcept {
    const Slot& slot = slots_[id % kPlaces];
    void* container = slot.container;
    if (container == nullptr || slot.id != id) [[unlikely]] {
      fail("pgas::rpc or pgas::post",
           "a call has brought a container that this PE does not have. Either the PE is not in the "
           "container's team, or an exception has destroyed the container here");
    }
    return container;
  }

 private:
  static constexpr size_t kPlaces = 1 << 16;

  struct Slot {
    std::atomic<void*> container;
    std::atomic<Id> id;
  };

  // Takes the first free place from `place` on, or returns kPlaces.
  static size_t claim(size_t place, void* container) noexcept {
    for (; place < kPlaces; ++place) {
      void* vacant = nullptr;
      if (slots_[place].container.compare_exchange_strong(vacant, container)) break;
    }
    return place;
  }

  static inline constinit std::array<Slot, kPlaces> slots_{};
  static inline constinit std::atomic<size_t> first_to_try_ = 0;
  static inline constinit std::atomic<uint64_t> made_ = 0;

  Id id_ = 0;
};

}  // namespace pgas::detail
