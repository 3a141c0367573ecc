#include "debug/race/clock.hpp"

#include <algorithm>

namespace pgas::debug::race {
namespace {

using Entry = Clock::Entry;

bool raise_entry(Entry& entry, Times times, SiteId site) noexcept {
  if (times.sure <= entry.times.sure && times.maybe <= entry.times.maybe) return false;
  if (times.sure > entry.times.sure) entry.site = site;
  entry.times = {std::max(entry.times.sure, times.sure), std::max(entry.times.maybe, times.maybe)};
  return true;
}

// The order of keys puts a lane's completion for all PEs before the lane's other facts.
bool implies(const Entry& complete, const Entry& other) noexcept {
  return other.key.fact() != Key::Fact::kLanded &&
         complete.key == Key(other.key.thread(), Key::Fact::kComplete, other.key.lane()) &&
         complete.times.sure >= other.times.sure && complete.times.maybe >= other.times.maybe;
}

}  // namespace

Clock::Clock(std::span<const std::byte> entries, uint64_t lamport_time)
    : lamport(lamport_time), entries_(entries.size() / sizeof(Entry)) {
  std::ranges::copy(entries, reinterpret_cast<std::byte*>(entries_.data()));
}

std::span<const Entry> Clock::entries_of(int pe) const noexcept {
  const auto [first, last] = std::equal_range(
      entries_.begin(), entries_.end(), Entry{Key::landed_on(pe), {}, 0},
      [](const Entry& a, const Entry& b) { return a.key.thread().pe < b.key.thread().pe; });
  return {first, last};
}

const Entry* Clock::find(Key key) const noexcept {
  const auto entry = std::ranges::lower_bound(entries_, key, {}, &Entry::key);
  return entry != entries_.end() && entry->key == key ? &*entry : nullptr;
}

bool Clock::raise(Key key, Times times, SiteId site) {
  const auto entry = std::ranges::lower_bound(entries_, key, {}, &Entry::key);
  if (entry != entries_.end() && entry->key == key) return raise_entry(*entry, times, site);
  entries_.insert(entry, {key, times, site});
  return true;
}

// Also drops what a quiet has made redundant, so that a clock has a few entries for each thread.
bool Clock::merge(const Clock& other, Certainty certainty) {
  lamport = std::max(lamport, other.lamport);
  Vector<Entry> merged;
  merged.reserve(std::max(entries_.size(), other.entries_.size()) + 2);
  Entry complete{Key::landed_on(0), {}, 0};
  bool changed = false;
  auto ours = entries_.begin();
  auto theirs = other.entries_.begin();
  while (ours != entries_.end() || theirs != other.entries_.end()) {
    const bool is_ours =
        theirs == other.entries_.end() || (ours != entries_.end() && ours->key <= theirs->key);
    Entry next = is_ours ? *ours++ : Entry{theirs->key, {}, 0};
    bool raised = false;
    if (theirs != other.entries_.end() && theirs->key == next.key) {
      const Time sure = certainty == &Times::sure ? theirs->times.sure : 0;
      raised = raise_entry(next, {sure, theirs->times.maybe}, theirs->site);
      ++theirs;
    }
    if (implies(complete, next)) continue;
    if (next.key == Key(next.key.thread(), Key::Fact::kComplete, next.key.lane())) complete = next;
    merged.push_back(next);
    changed |= raised;
  }
  entries_ = std::move(merged);
  return changed;
}

}  // namespace pgas::debug::race
