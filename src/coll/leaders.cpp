#include "coll/leaders.hpp"

#include <bit>
#include <cstring>

#include "coll/power_of_two_fold.hpp"

namespace pgas::coll {
namespace {

// Large enough to hide a round trip, and small enough to stay in a cache.
constexpr size_t kScratchBytes = 512 * kKiB;

// From here on a broadcast's time goes to bytes, not steps.
constexpr size_t kWorthScattering = 256 * kKiB;

// Splits `bytes` evenly, and between elements of any size.
size_t start_of_share(size_t bytes, int index, int shares) {
  const auto parts = static_cast<size_t>(shares);
  const size_t share = round_up((bytes + parts - 1) / parts, kCacheLine);
  return std::min(bytes, share * static_cast<size_t>(index));
}

// Step 0 is between the two of a pair.
size_t step_of(int bit) { return std::bit_width(static_cast<unsigned>(bit)); }

void post(Router& router, int pe, Location dest, uint64_t word, std::span<const std::byte> rest) {
  router.waiter().poll_until([&] { return router.try_put_notify(pe, dest, word, rest); });
}

}  // namespace

Leaders::Leaders(Router& router, Members members, Location area, Location spare)
    : Group(router, std::move(members), spare), area_(area) {}

void Leaders::sync() {
  ++turn_;
  for (size_t step = 0; int64_t{1} << step < size(); ++step) {
    send(rank_at(int64_t{1} << step), step);
    receive(rank_at(-(int64_t{1} << step)), step);
  }
}

// Lower ranks are always on the left, which gives everyone the same bits.
void Leaders::reduce_small(Small& values, size_t count, const Kernel& kernel) {
  const std::span own(values.data(), count * kernel.element_bytes);
  const PowerOfTwoFold players(rank(), size());
  ++turn_;
  if (players.sits_out()) {
    send(players.mate(), 0, own);
    std::memcpy(own.data(), receive(players.mate(), 0), own.size());
    return;
  }
  if (players.paired()) kernel.combine(own.data(), own.data(), receive(players.mate(), 0), count);
  for (int bit = 1; bit < players.count; bit *= 2) {
    send(players.partner(bit), step_of(bit), own);
    const std::byte* theirs = receive(players.partner(bit), step_of(bit));
    const bool lower = !players.is_upper(bit);
    kernel.combine(own.data(), lower ? own.data() : theirs, lower ? theirs : own.data(), count);
  }
  if (players.paired()) send(players.mate(), 0, own);
}

// The notes that wrap around are ignored, but keep the lowest ranks from running ahead.
void Leaders::scan_small(Small& values, size_t count, const Kernel& kernel) {
  Small through = values;
  ++turn_;
  for (size_t step = 0; int64_t{1} << step < size(); ++step) {
    const int64_t distance = int64_t{1} << step;
    send(rank_at(distance), step, {through.data(), count * kernel.element_bytes});
    const std::byte* theirs = receive(rank_at(-distance), step);
    if (rank() < distance) continue;
    kernel.combine(through.data(), theirs, through.data(), count);
    if (step == 0) {
      std::memcpy(values.data(), theirs, count * kernel.element_bytes);
    } else {
      kernel.combine(values.data(), theirs, values.data(), count);
    }
  }
}

// Each element is combined by one leader, and copied by the rest.
void Leaders::reduce_large(Location values, size_t count, const Kernel& kernel) {
  const size_t bytes = count * kernel.element_bytes;
  const PowerOfTwoFold players(rank(), size());
  ++turn_;
  if (players.sits_out()) {
    send(players.mate(), 0);
    ++turn_;
    receive(players.mate(), 0);
    return fetch(players.mate(), values, 0, bytes);
  }
  if (players.paired()) {
    receive(players.mate(), 0);
    absorb(players.mate(), values, 0, bytes, kernel);
  }

  // The shares of the `bit` players that are in line with one.
  const auto shares_around = [&](int player, int bit) {
    const int first = player - player % bit;
    return std::pair(start_of_share(bytes, first, players.count),
                     start_of_share(bytes, first + bit, players.count));
  };
  const auto meet = [&](int bit) {
    const int other = players.partner(bit);
    send(other, step_of(bit));
    receive(other, step_of(bit));
    return other;
  };
  for (int bit = players.count / 2; bit > 0; bit /= 2) {
    const auto [start, end] = shares_around(players.own(), bit);
    absorb(meet(bit), values, start, end, kernel);
  }
  ++turn_;
  for (int bit = 1; bit < players.count; bit *= 2) {
    const auto [start, end] = shares_around(players.own() ^ bit, bit);
    fetch(meet(bit), values, start, end);
  }
  if (players.paired()) send(players.mate(), 0);
}

// Before each step a leader has the parts of `distance` ranks, which end with its own.
void Leaders::gather(Location buffer, const Offsets& offsets) {
  ++turn_;
  for (size_t step = 0; int64_t{1} << step < size(); ++step) {
    const int distance = 1 << step;
    send(rank_at(distance), step);
    receive(rank_at(-distance), step);
    const int count = std::min(distance, size() - distance);
    fetch_parts(rank_at(-distance), buffer, rank_at(1 - distance - count), count, offsets);
  }
}

// Along a binomial tree, in which a leader's descendants are the ranks that follow it. Each but the
// root calls `arrived` with its parent and the size of its subtree, before it tells its children.
template <class Arrived>
void Leaders::pass_down(int root, std::span<std::byte> values, Arrived arrived) {
  const size_t index = broadcasts_++ % kBroadcastsPerSync;
  if (index == 0 && broadcasts_ > 1) sync();
  const Location where = area_ + offsetof(Area, broadcasts) + index * sizeof(Note);
  Note& own = *reinterpret_cast<Note*>(router().addresses().local(where));
  const int place = rank_at(-root);
  const int reach =
      place == 0 ? static_cast<int>(std::bit_ceil(static_cast<unsigned>(size()))) : place & -place;
  if (place == 0) {
    std::ranges::copy(values, own.values.begin());
  } else {
    await_count(where + offsetof(Note, turn), broadcasts_, rank_at(-reach));
    std::copy_n(own.values.begin(), values.size(), values.begin());
    arrived(rank_at(-reach), std::min(reach, size() - place));
  }
  for (int distance = reach / 2; distance > 0; distance /= 2) {
    if (place + distance >= size()) continue;
    post(router(), pe(rank_at(distance)), where + offsetof(Note, turn), broadcasts_,
         {own.values.data(), values.size()});
  }
}

void Leaders::broadcast_small(int root, std::span<std::byte> values) {
  pass_down(root, values, [](int, int) {});
}

// Large data is only scattered down the tree, and then gathered, so that no leader sends it more
// than twice.
void Leaders::broadcast(int root, Location buffer, size_t bytes) {
  if (bytes < kWorthScattering || size() == 2) {
    return pass_down(root, {}, [&](int parent, int) { fetch(parent, buffer, 0, bytes); });
  }
  const Offsets shares = [&](int rank) { return start_of_share(bytes, rank, size()); };
  pass_down(root, {},
            [&](int parent, int count) { fetch_parts(parent, buffer, rank(), count, shares); });
  sync();  // So that nothing is read while it is written again.
  gather(buffer, shares);
}

void Leaders::retire() noexcept {
  *reinterpret_cast<Area*>(router().addresses().local(area_)) = {};
}

Location Leaders::note(size_t step) const noexcept {
  return area_ + offsetof(Area, steps) + (2 * step + turn_ % 2) * sizeof(Note);
}

void Leaders::send(int rank, size_t step, std::span<const std::byte> values) {
  Small& copy = posted_[step][turn_ % 2];
  std::ranges::copy(values, copy.begin());
  post(router(), pe(rank), note(step) + offsetof(Note, turn), turn_, {copy.data(), values.size()});
}

const std::byte* Leaders::receive(int rank, size_t step) const {
  await_count(note(step) + offsetof(Note, turn), turn_, rank);
  return router().addresses().local(note(step) + offsetof(Note, values));
}

void Leaders::fetch(int from, Location buffer, size_t start, size_t end) {
  if (start == end) return;
  router().get(pe(from), router().addresses().local(buffer + start), buffer + start, end - start);
}

// The ranks may wrap around.
void Leaders::fetch_parts(int from, Location buffer, int first, int count, const Offsets& offsets) {
  fetch(from, buffer, offsets(first), offsets(std::min(first + count, size())));
  if (first + count > size()) fetch(from, buffer, 0, offsets(first + count - size()));
}

void Leaders::absorb(int from, Location values, size_t start, size_t end, const Kernel& kernel) {
  scratch_.resize(std::max(scratch_.size(), std::min(end - start, kScratchBytes)));
  for (size_t at = start; at < end; at += kScratchBytes) {
    const size_t bytes = std::min(kScratchBytes, end - at);
    std::byte* own = router().addresses().local(values + at);
    router().get(pe(from), scratch_.data(), values + at, bytes);
    kernel.combine(own, own, scratch_.data(), bytes / kernel.element_bytes);
  }
}

}  // namespace pgas::coll
