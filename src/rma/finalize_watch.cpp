#include "rma/finalize_watch.hpp"

#include "core/error.hpp"

namespace pgas {
namespace {

constexpr std::chrono::milliseconds kTimeBetweenReads{100};

}  // namespace

// The cause goes first, as a read over the network need not get both bytes at one moment.
void FinalizeWatch::announce(Stage stage, Cause cause) {
  router_.quiet(FlushScope::everything());
  finalizing_ = true;
  auto& word = *reinterpret_cast<Word*>(router_.addresses().local(stage_));
  std::atomic_ref(word.cause).store(cause);
  std::atomic_ref(word.stage).store(stage);
}

void FinalizeWatch::finish() {
  router_.waiter().poll_until([&] { return reading_.done(); });
}

std::optional<FinalizeWatch::Cause> FinalizeWatch::cause_if_past(int pe, Need need) {
  const bool blocking = need == Need::kBlockingCollective;
  // Finalize has blocking collectives of its own, which all PEs join.
  if (blocking && finalizing_) return std::nullopt;
  const Word word = word_of(pe);
  if (word.stage < (blocking ? Stage::kServing : Stage::kIdle)) return std::nullopt;
  return word.cause;
}

FinalizeWatch::Word FinalizeWatch::word_of(int pe) {
  if (std::byte* mapped = router_.addresses().direct(stage_, pe)) {
    auto& word = *reinterpret_cast<Word*>(mapped);
    return {std::atomic_ref(word.stage).load(), std::atomic_ref(word.cause).load()};
  }
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return {};
  if (reading_.done()) {
    if (asked_) last_read_[*std::exchange(asked_, {})] = answer_;
    const auto now = std::chrono::steady_clock::now();
    if (now >= next_read_ &&
        router_.try_get(pe, std::as_writable_bytes(std::span(&answer_, 1)), stage_, reading_)) {
      asked_ = pe;
      next_read_ = now + kTimeBetweenReads;
    }
  }
  return last_read_[pe];
}

void FinalizeWatch::refuse(int pe, Need need, Cause cause) {
  throw Error("{} PE {}, which has {}",
              need == Need::kLock ? "the lock is held by" : "the collective needs", pe,
              cause == Cause::kCall ? "called shmem_finalize" : "exited with status 0");
}

}  // namespace pgas
