#include "net/verbs/windows.hpp"

#include <algorithm>

namespace pgas::verbs {
namespace {

constexpr size_t kLibraryWindow = 256 * kKiB;
constexpr size_t kGlobalsWindow = 4 * kMiB;

}  // namespace

OwnWindow OwnWindows::open(Location start, std::span<std::byte> memory) const {
  unsigned access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ;
  if (device_.limits().atomic_cap != IBV_ATOMIC_NONE) access |= IBV_ACCESS_REMOTE_ATOMIC;
  Registration registration = device_.register_memory(memory, access);
  const Window window{start, memory.size(), reinterpret_cast<uintptr_t>(memory.data()),
                      registration->rkey};
  return {window, std::move(registration)};
}

const OwnWindow& OwnWindows::at(Location where) {
  if (const OwnWindow* known = table_.find(where)) return *known;
  const size_t bytes = where.segment == Segment::kLibrary ? kLibraryWindow : kGlobalsWindow;
  const Location start{where.segment, round_down(where.offset, bytes)};
  const std::span rest = addresses_.own(where.segment).subspan(start.offset);
  return add(open(start, rest.first(std::min(bytes, rest.size()))));
}

}  // namespace pgas::verbs
