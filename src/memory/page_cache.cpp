#include "memory/page_cache.hpp"

#include <cstdint>

#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/os/mapping.hpp"

namespace pgas {
namespace {

constexpr auto kTurn = PageCache::kLongestStay / 2;
constexpr Interval kEverything{0, SIZE_MAX};

// Below this, asking the kernel which pages are resident costs more than it can save.
constexpr size_t kWorthAsking = 256 * kKiB;

}  // namespace

void PageCache::occupy(Interval pages) {
  const std::lock_guard lock(mutex_);
  young_.remove(pages);
  old_.remove(pages);
  tell_budget();
  const size_t refaulted = just_returned_.remove(pages);
  if (refaulted != 0 && Clock::now() - returned_at_ < 2 * kTurn) worth_keeping_ += refaulted;
}

void PageCache::vacate(Interval pages) {
  const std::lock_guard lock(mutex_);
  if (pinned_) return give_back(pages);
  size_t room = worth_keeping_ - std::min(worth_keeping_, kept_);
  if (budget_ != nullptr) room = std::min(room, budget_->room_to_keep());
  Interval staying{pages.start, pages.start + std::min(room, pages.size())};
  try {
    if (staying.size() != 0 && !thread_) {
      thread_ =
          start_thread("pgas/pages", cpus_, [this](const std::stop_token& stop) { age(stop); });
    }
  } catch (const Error&) {
    staying.end = staying.start;  // A free must not fail for want of a thread.
  }
  young_.add(staying);
  tell_budget();
  if (staying.end == pages.end) return;

  if (Clock::now() - returned_at_ >= 2 * kTurn) just_returned_ = {};
  give_back({staying.end, pages.end});
  just_returned_.add({staying.end, pages.end});
  returned_at_ = Clock::now();
}

void PageCache::give_back_all() {
  const std::lock_guard lock(mutex_);
  give_back(young_);
  give_back(old_);
}

void PageCache::hand_out(Interval bytes, bool zeroed) {
  const std::lock_guard lock(mutex_);
  if (zeroed) {
    written_.for_each_within(bytes, [&](Interval part) {
      const std::span memory = memory_.subspan(part.start, part.size());
      if (!pinned_ && part.size() >= kWorthAsking) return zero_without_faults(memory);
      std::ranges::fill(memory, std::byte{});
    });
  }
  written_.add(bytes);
}

void PageCache::give_back(Interval pages) {
  pages = pages.within({0, memory_.size()});
  if (!discard_pages(memory_.subspan(pages.start, pages.size()))) return;
  written_.remove(pages);
  if (on_return_) on_return_(pages);
}

void PageCache::give_back(Intervals& pages) {
  std::exchange(pages, {}).for_each_within(kEverything, [&](Interval part) { give_back(part); });
  tell_budget();
}

void PageCache::tell_budget() noexcept {
  const size_t before = std::exchange(kept_, young_.size() + old_.size());
  if (budget_ != nullptr && before != kept_) budget_->change_kept(before, kept_);
}

void PageCache::age(const std::stop_token& stop) {
  while (sleep_unless_stopped(kTurn, stop)) {
    const std::lock_guard lock(mutex_);
    worth_keeping_ -= std::min(worth_keeping_, old_.size());
    give_back(old_);
    std::swap(old_, young_);
  }
}

}  // namespace pgas
