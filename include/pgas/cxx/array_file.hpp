// Moves one member's share of a quiescent array to or from a file that has the elements in order.
#pragma once

#include <shmem.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "array_state.hpp"
#include "descriptor.hpp"
#include "distribution.hpp"

namespace pgas::detail {

inline constexpr size_t kFileBufferBytes = size_t{1} << 20;

// Calls `visit(first, elements)` for runs of consecutive indices, which together are this member's
// share. If the array is cyclic, `elements` is a buffer. Otherwise it is the member's own part.
template <class T>
void for_each_run(ArrayState<T>& state, auto visit) {
  const Layout& layout = state.layout();
  if (!layout.is_cyclic()) return visit(state.rank() * layout.block(), state.own_part());

  const Layout shares(layout.size(), static_cast<int>(layout.ranks()), distribution::block());
  const size_t first = state.rank() * shares.block();
  const size_t count = shares.part_size(state.rank());
  std::vector<T> buffer(std::min(count, kFileBufferBytes / sizeof(T)));
  for (size_t done = 0; done < count; done += buffer.size()) {
    visit(first + done, std::span(buffer).first(std::min(buffer.size(), count - done)));
  }
}

// Element 0 is at byte `start` of the file.
template <class T>
void write_share(ArrayState<T>& state, const Descriptor& file, uint64_t start) {
  for_each_run(state, [&](size_t first, std::span<T> elements) {
    if (state.layout().is_cyclic() && !state.start_get(elements, first)) shmem_quiet();
    file.write_at(start + first * sizeof(T), std::as_bytes(elements));
  });
}

// `decode` turns the file's bytes into those of elements, in place.
template <class T>
void read_share(ArrayState<T>& state, const Descriptor& file, uint64_t start, auto decode) {
  for_each_run(state, [&](size_t first, std::span<T> elements) {
    file.read_at(start + first * sizeof(T), std::as_writable_bytes(elements));
    decode(std::as_writable_bytes(elements));
    if (state.layout().is_cyclic()) state.put(first, elements);
  });
}

}  // namespace pgas::detail
