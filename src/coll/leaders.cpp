#include "coll/leaders.hpp"

#include <bit>
#include <cstring>

namespace pgas::coll {

Leaders::Leaders(Router& router, Members members, Location area, Location spare)
    : Group(router, std::move(members), spare), area_(area) {}

void Leaders::sync() {
  const uint64_t arrivals = ++syncs_;
  disseminate(area_ + offsetof(Area, rounds), sizeof(uint64_t),
              [&](Location counter) { await_count(counter, arrivals); });
}

// Doubling needs a power of two, so the first few ranks pair up, and the odd one of each pair sits
// out. Lower ranks are always on the left, which gives everyone the same bits.
void Leaders::reduce_small(std::byte* values, size_t count, const Kernel& kernel) {
  const size_t bytes = count * kernel.element_bytes;
  const int players = static_cast<int>(std::bit_floor(static_cast<unsigned>(size())));
  const int pairs = size() - players;
  const bool paired = rank() < 2 * pairs;
  ++reductions_;
  if (paired && rank() % 2 == 1) {
    send(rank() - 1, 0, values, bytes);
    std::memcpy(values, receive(0), bytes);
    return;
  }

  if (paired) kernel.combine(values, values, receive(0), count);
  const int player = paired ? rank() / 2 : rank() - pairs;
  size_t index = 1;
  for (int bit = 1; bit < players; bit *= 2, ++index) {
    const int other = player ^ bit;
    send(other < pairs ? 2 * other : other + pairs, index, values, bytes);
    const std::byte* theirs = receive(index);
    kernel.combine(values, other < player ? theirs : values, other < player ? values : theirs,
                   count);
  }
  if (paired) send(rank() + 1, 0, values, bytes);
}

void Leaders::pass_down(int root, int holder, Location source, Location dest, size_t bytes) {
  const Location ready = area_ + offsetof(Area, data_ready);
  const int64_t place = (rank() - root + size()) % size();
  const auto pe_at = [&](int64_t other) { return pe(static_cast<int>((other + root) % size())); };
  if (place != 0) {
    await_count(ready, ++passes_);
    const int64_t parent =
        place - static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(place)));
    router().get(parent == 0 ? holder : pe_at(parent), router().addresses().local(dest),
                 parent == 0 ? source : dest, bytes);
  }
  for (int64_t bit = 1; place + bit < size(); bit *= 2) {
    if (bit > place) router().signal<uint64_t>(pe_at(place + bit), ready, AtomicOp::kAdd, 1);
  }
}

void Leaders::retire() noexcept {
  *reinterpret_cast<Area*>(router().addresses().local(area_)) = {};
}

Location Leaders::step(size_t index) const noexcept {
  return area_ + offsetof(Area, steps) + index * sizeof(Area::Step);
}

Location Leaders::part(size_t index) const noexcept {
  return step(index) + offsetof(Area::Step, parts) + reductions_ % 2 * kSmallBytes;
}

void Leaders::send(int rank, size_t step_index, const std::byte* values, size_t bytes) {
  router().put(pe(rank), part(step_index), values, bytes);
  router().fence();
  router().signal<uint64_t>(pe(rank), step(step_index), AtomicOp::kAdd, 1);
}

const std::byte* Leaders::receive(size_t step_index) const {
  await_count(step(step_index), reductions_);
  return router().addresses().local(part(step_index));
}

}  // namespace pgas::coll
