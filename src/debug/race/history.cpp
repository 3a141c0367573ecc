#include "debug/race/history.hpp"

#include <algorithm>
#include <utility>

#include "core/bytes.hpp"

namespace pgas::debug::race {
namespace {

constexpr size_t kAllocatorOverhead = 16;

// One call reports no more. A line of the program that has more will be found again.
constexpr size_t kMostClashes = 64;

}  // namespace

History::Page* History::page_at(size_t number, Keeping keeping) {
  auto& [recent_number, recent] = recent_pages_[number % recent_pages_.size()];
  if (number == recent_number) return recent;
  auto page = pages_.find(number);
  if (page == pages_.end()) {
    if (keeping == Keeping::kCompareOnly) return nullptr;
    page = pages_.try_emplace(number).first;
    bytes_ += sizeof(Page) + 3 * kAllocatorOverhead;
  }
  recent_number = number;
  return recent = &page->second;
}

// Calls visit(line, its first address, the part of `bytes` that is in it).
template <class Visit>
void History::for_each_line(Interval bytes, Keeping keeping, Visit visit) {
  static const auto below = [] {
    std::array<Mask, kLineBytes + 1> masks;
    for (size_t count = 1; count <= kLineBytes; ++count)
      masks[count] = ~Mask() >> (kLineBytes - count);
    return masks;
  }();
  for (size_t start = round_down(bytes.start, kLineBytes); start < bytes.end;) {
    Page* page = page_at(start / kPageBytes, keeping);
    if (page == nullptr) {
      start = round_up(start + 1, kPageBytes);
      continue;
    }
    const size_t first = std::max(bytes.start, start) - start;
    const size_t end = std::min(bytes.end - start, kLineBytes);
    visit((*page)[start % kPageBytes / kLineBytes], start, below[end] ^ below[first]);
    start += kLineBytes;
  }
}

bool History::may_have(Interval bytes) {
  for (size_t page = bytes.start / kPageBytes; page * kPageBytes < bytes.end; ++page) {
    if (page_at(page, Keeping::kCompareOnly) != nullptr) return true;
  }
  return false;
}

History::Verdict History::judge(const Event& earlier, const Event& later) const noexcept {
  // Atomics that many PEs make on one table come here.
  if (&earlier == &later)
    return {&earlier, true, earlier.is_open && conflict(earlier, later), false};
  if (!conflict(earlier, later) && !starts_before(earlier, later, &Times::sure))
    return {&earlier, false, false, false};

  const bool ordered = ends_before(earlier, later, pe_, &Times::sure);
  // Records from different PEs can be read in the wrong order, if they come while we are reading.
  const bool clashes =
      !ordered && conflict(earlier, later) &&
      (earlier.thread == later.thread || !ends_before(later, earlier, pe_, &Times::sure));
  const bool is_same = static_cast<const Access&>(earlier) == later &&
                       earlier.snapshot == later.snapshot && earlier.landing == later.landing;
  // A flag stays unless its successor knows all that it stands for, which a landing does not prove.
  const bool is_known =
      ordered && (!earlier.may_be_a_flag() || starts_before(earlier, later, &Times::sure));
  return {&earlier, is_same, clashes, supersedes(later, earlier, is_known)};
}

std::span<const History::Clash> History::add(Interval bytes, const EventPointer& event,
                                             Keeping keeping) {
  clashes_.clear();
  // The lines of a long range mostly have the same few events.
  std::array<Verdict, 4> verdicts;
  size_t judged = 0;
  const auto verdict_on = [&](const Event& earlier) -> const Verdict& {
    const auto* known = std::ranges::find(verdicts, &earlier, &Verdict::earlier);
    return known != verdicts.end() ? *known
                                   : verdicts[judged++ % verdicts.size()] = judge(earlier, *event);
  };
  for_each_line(bytes, keeping, [&](Line& line, size_t start, const Mask& touched) {
    bool is_kept = keeping == Keeping::kCompareOnly;
    for (size_t index = 0; index < line.size();) {
      Entry& entry = line[index++];
      const Mask overlap = entry.bytes & touched;
      if (overlap.none() && (is_kept || entry.event->time != event->time)) continue;
      const Verdict& verdict = verdict_on(*entry.event);
      if (verdict.clashes && overlap.any()) note_clash(entry.event, start, overlap);
      if (verdict.is_same) {
        if (!std::exchange(is_kept, true)) entry.bytes |= touched;
      } else if (verdict.is_superseded) {
        entry.bytes ^= overlap;
        if (entry.bytes.any()) continue;
        std::swap(entry, line.back());
        line.pop_back();
        --index;
      }
    }
    if (is_kept) return;
    append(line, {touched, event});
    // One transfer may be larger than all the room that there is.
    if (start + kLineBytes < bytes.end) stay_within_the_limit();
  });
  stay_within_the_limit();
  return clashes_;
}

void History::append(Line& line, Entry entry) {
  const size_t room = line.capacity();
  line.push_back(std::move(entry));
  bytes_ += (line.capacity() - room) * sizeof(Entry) + (room == 0 ? kAllocatorOverhead : 0);
}

void History::note_clash(const EventPointer& earlier, size_t line_start, const Mask& bytes) {
  size_t first = 0;
  while (!bytes[first]) ++first;
  size_t end = first;
  while (end < kLineBytes && bytes[end]) ++end;
  const auto known = std::ranges::find(clashes_, earlier, &Clash::earlier);
  if (known != clashes_.end()) {
    if (known->bytes.end == line_start + first) known->bytes.end = line_start + end;
  } else if (clashes_.size() < kMostClashes) {
    clashes_.push_back({earlier, {line_start + first, line_start + end}});
  }
}

// To know of one landing is to know of all lower ones of its parity. Other PEs get the odd numbers,
// and so do not learn of all that the owner has waited for.
bool History::observe(Interval word, Observer observer, Clock& clock) {
  bool changed = overflows_ != 0 && clock.join(forgotten_flags_);
  const Time number = round_up(landings_ + 1, 2) + (observer == Observer::kAnotherPe ? 1 : 0);
  for_each_line(word, Keeping::kCompareOnly, [&](Line& line, size_t, const Mask& touched) {
    for (size_t index = 0, before = line.size(); index < before; ++index) {
      const Mask overlap = line[index].bytes & touched;
      EventPointer flag = line[index].event;
      if (overlap.none() || !flag->writes()) continue;
      // One word of a longer put says nothing of that put, whenever it has come.
      const bool lands =
          flag->may_be_a_flag() && flag->is_open && flag->role == Access::Role::kTarget;
      if (lands && !flag->landing) {
        // The event may stand for writes to other words too, which nobody has seen.
        auto part = race::make_shared<Event>(*flag);
        part->landing = race::make_shared<Time>(0);
        flag = std::move(part);
        if (line[index].bytes == overlap) {
          line[index].event = flag;
        } else {
          line[index].bytes ^= overlap;
          append(line, {overlap, flag});
        }
      }
      if (lands && *flag->landing == 0) *flag->landing = landings_ = number;
      changed |= learn_from(*flag, pe_, clock);
    }
  });
  return changed;
}

Landing History::next_landing(Interval word) {
  Landing found;
  for_each_line(word, Keeping::kCompareOnly, [&](Line& line, size_t, const Mask& touched) {
    for (const auto& [bytes, event] : line) {
      if (event->is_atomic() && event->landing && *event->landing == 0 && (bytes & touched).any())
        found = event->landing;
    }
  });
  return found ? found : race::make_shared<Time>(0);
}

void History::forget(Interval bytes) {
  const auto clear = [](Line& line, size_t, const Mask& touched) {
    std::erase_if(line, [&](Entry& entry) { return (entry.bytes &= ~touched).none(); });
  };
  if (bytes.size() / kPageBytes <= pages_.size())
    return for_each_line(bytes, Keeping::kCompareOnly, clear);
  for (const auto& [number, page] : pages_) {
    const size_t start = number * kPageBytes;
    if (start < bytes.end && start + kPageBytes > bytes.start) {
      for_each_line({std::max(start, bytes.start), std::min(start + kPageBytes, bytes.end)},
                    Keeping::kCompareOnly, clear);
    }
  }
}

void History::stay_within_the_limit() {
  // Clocks that are in use stay, so those alone must not count as an overflow.
  if (bytes_ + Charge::total() <= most_bytes_ || bytes_ < most_bytes_ / 256) return;
  const Event* previous = nullptr;
  ++landings_;
  for (const auto& [number, page] : pages_) {
    for (const Line& line : page) {
      for (const auto& [bytes, event] : line) {
        if (!event->may_be_a_flag() || std::exchange(previous, event.get()) == event.get())
          continue;
        if (event->landing && *event->landing == 0) *event->landing = landings_;
        learn_from(*event, pe_, forgotten_flags_);
      }
    }
  }
  pages_.clear();
  recent_pages_ = {};
  bytes_ = 0;
  ++overflows_;
}

}  // namespace pgas::debug::race
