#pragma once

#include <array>
#include <unordered_map>
#include <utility>
#include <vector>

#include "net/service.hpp"
#include "net/transport.hpp"

namespace pgas::net {

// A backend's links, one for each peer that it has had to do with.
template <class Link>
class Links {
 public:
  explicit Links(const Alarm& alarm) noexcept : alarm_(alarm) {}

  // A new link takes operations at once, and the service thread is asked to connect it.
  template <class Shared>
  Link& to(int pe, Shared& shared) {
    Link*& recent = recent_[static_cast<size_t>(pe) % recent_.size()];
    if (recent == nullptr || recent->pe() != pe) [[unlikely]]
      recent = &find_or_add(pe, shared);
    return *recent;
  }

  std::unordered_map<int, Link>& all() noexcept { return all_; }

  std::vector<int> take_unconnected() noexcept { return std::exchange(unconnected_, {}); }

  // It has been given something that a quiet must wait for.
  void list_as_unflushed(Link& link) {
    if (!std::exchange(link.listed_as_unflushed, true)) unflushed_.push_back(&link);
  }

  // A link stays listed until its flush is over, as another thread's quiet has to wait too.
  const std::vector<Link*>& unflushed() {
    std::erase_if(unflushed_,
                  [](Link* link) { return !(link->listed_as_unflushed = link->needs_flush()); });
    return unflushed_;
  }

 private:
  template <class Shared>
  [[gnu::noinline]] Link& find_or_add(int pe, Shared& shared) {
    const auto [entry, added] = all_.try_emplace(pe, pe, shared);
    if (added) {
      unconnected_.push_back(pe);
      alarm_.ring();
    }
    return entry->second;
  }

  const Alarm& alarm_;
  std::array<Link*, 1024> recent_{};
  std::unordered_map<int, Link> all_;
  std::vector<int> unconnected_;
  std::vector<Link*> unflushed_;
};

}  // namespace pgas::net
