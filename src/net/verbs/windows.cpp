#include "net/verbs/windows.hpp"

namespace pgas::verbs {

OwnWindow OwnWindows::open(Location start, std::span<std::byte> memory) const {
  unsigned access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ;
  if (device_.limits().atomic_cap != IBV_ATOMIC_NONE) access |= IBV_ACCESS_REMOTE_ATOMIC;
  Registration registration = device_.register_memory(memory, access);
  const Window window{net::Extent::of(start, memory), registration->rkey};
  return {window, std::move(registration)};
}

const OwnWindow& OwnWindows::at(Location where) {
  return table_.find_or_open(where, addresses_,
                             [this](auto start, auto memory) { return open(start, memory); });
}

}  // namespace pgas::verbs
