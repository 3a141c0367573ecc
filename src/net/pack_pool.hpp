#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "net/pack.hpp"

namespace pgas::net {

// A worker's pack buffers, up to a limit in bytes. They come in three sizes, each with a third of
// the limit, so that a few busy peers get full messages and thousands of others still get a buffer.
// A buffer is allocated when it is first needed, and then kept.
class PackPool {
 public:
  PackPool(size_t limit, size_t largest) noexcept {
    const std::array sizes{std::min<size_t>(512, largest / 2), std::min(4 * kKiB, largest),
                           largest};
    for (size_t index = 0; index < sizes.size(); ++index) {
      shelves_[index].capacity = round_down(sizes[index], Pack::kWord);
      shelves_[index].unmade = limit / sizes.size() / (sizes[index] + sizeof(Pack));
    }
  }

  size_t largest() const noexcept { return shelves_.back().capacity; }

  // An empty pack with a capacity from `least` to `most`: the smallest that has `wanted`, or else
  // the largest. Null if there is none.
  std::unique_ptr<Pack> take(size_t least, size_t wanted, size_t most) {
    Shelf* best = nullptr;
    for (Shelf& shelf : shelves_) {
      if (shelf.capacity < least || shelf.capacity > most) continue;
      if (shelf.free.empty() && shelf.unmade == 0) continue;
      best = &shelf;
      if (shelf.capacity >= wanted) break;
    }
    if (best == nullptr) return nullptr;
    if (best->free.empty()) {
      best->free.push_back(std::make_unique<Pack>(best->capacity));
      --best->unmade;
    }
    std::unique_ptr<Pack> pack = std::move(best->free.back());
    best->free.pop_back();
    pack->clear();
    return pack;
  }

  void give_back(std::unique_ptr<Pack> pack) {
    std::ranges::find(shelves_, pack->capacity(), &Shelf::capacity)
        ->free.push_back(std::move(pack));
  }

 private:
  struct Shelf {
    size_t capacity = 0;
    size_t unmade = 0;
    std::vector<std::unique_ptr<Pack>> free;
  };

  std::array<Shelf, 3> shelves_;
};

}  // namespace pgas::net
