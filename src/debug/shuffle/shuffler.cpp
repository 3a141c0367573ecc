#include "debug/shuffle/shuffler.hpp"

#include <condition_variable>
#include <mutex>
#include <set>

#include "core/error.hpp"
#include "core/os/thread.hpp"
#include "core/progress/no_yield.hpp"
#include "debug/shuffle/delay_queue.hpp"

namespace pgas::debug {
namespace {

using namespace std::chrono_literals;
using Delayed = DelayQueue::Delayed;

// The kernel would stretch a shorter sleep to this length.
constexpr auto kShortestSleep = 50us;

// Pauses start long enough for a PE without a core to notice, and shrink so that a program that
// needs many still finishes.
class Pauses {
 public:
  std::chrono::nanoseconds next() noexcept { return std::min(kLongest, kShare / ++pauses_); }

 private:
  static constexpr std::chrono::nanoseconds kLongest = 40ms;
  static constexpr std::chrono::nanoseconds kShare = 200ms;

  int64_t pauses_ = 0;
};

bool may_be_delayed(const Transfer& transfer) {
  // A handler's transfer may be completed by the very call that runs it.
  if (!transfer.is_standard() || am::Callback::running()) return false;
  return transfer.kind == Transfer::Kind::kPut || transfer.settle == LocalCompletion::kAtQuiet;
}

class Shuffler final : public Mode {
 public:
  Shuffler(const JobParts& parts, int seed)
      : router_(parts.router),
        mapped_{parts.router.pe()},
        queue_(parts.router, {seed, parts.router.pe()}),
        thread_(
            start_thread("pgas/shuffle", parts.cpus, [this, &parts](const std::stop_token& stop) {
              try {
                deliver_unasked(stop);
              } catch (const std::exception& error) {
                parts.fail("a shuffled transfer", error.what());
              }
            })) {}

  bool transfer(const Transfer& transfer) override {
    const Locked turn(mutex_);
    if (!may_be_delayed(transfer)) {
      if (transfer.kind == Transfer::Kind::kGet) return false;
      queue_.deliver_fenced(transfer.pe);
      overtaken_ = !queue_.empty();
      return false;
    }
    if (queue_.is_full()) deliver_all();
    if (queue_.empty()) filled_.notify_one();
    queue_.add(transfer);
    return true;
  }

  void fence(shmem_ctx_t context) override {
    const Locked turn(mutex_);
    queue_.fence(context);
    // A fence also orders plain stores, and the next one would overtake the delayed transfers.
    for (const int pe : mapped_) queue_.deliver_fenced(pe);
  }

  void mapped(int pe) override {
    if (!router_.on_this_node(pe)) return;
    const Locked turn(mutex_);
    if (mapped_.insert(pe).second) queue_.deliver_fenced(pe);
  }

  void quiet(const Scope& scope) override {
    const Locked turn(mutex_);
    const auto covered = [&](const Delayed& delayed) { return scope.covers(delayed.transfer); };
    // The flag may have been a transfer that was not delayed, or a plain store.
    const bool led = std::exchange(overtaken_, false) || mapped_.size() > 1;
    if (led && queue_.holds(covered)) let_others_look();
    if (!queue_.deliver_leader(covered)) return;
    let_others_look();
    queue_.deliver(covered);
  }

  void flush() override {
    const Locked turn(mutex_);
    deliver_all();
  }

  void finish() override { thread_ = {}; }

 private:
  struct Locked {
    explicit Locked(std::mutex& mutex) : lock(mutex) {}

    NoYield while_locked;
    std::lock_guard<std::mutex> lock;
  };

  void let_others_look() {
    const auto pause = at_a_quiet_.next();
    pause >= kShortestSleep ? std::this_thread::sleep_for(pause) : std::this_thread::yield();
  }

  void deliver_all() {
    queue_.deliver([](const Delayed&) { return true; });
  }

  // The program may be waiting for an answer to what it has sent, even outside the library.
  void deliver_unasked(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    const auto pause = [&] { filled_.wait_for(lock, stop, unasked_.next(), [] { return false; }); };
    while (filled_.wait(lock, stop, [&] { return !queue_.empty(); })) {
      const uint64_t seen = queue_.next_number();
      pause();
      const auto is_old = [&](const Delayed& delayed) { return delayed.number < seen; };
      if (!queue_.holds(is_old)) continue;
      const auto is_overdue = [due = queue_.next_number()](const Delayed& delayed) {
        return delayed.number < due;
      };
      if (!queue_.deliver_leader(is_overdue)) continue;
      pause();
      queue_.deliver(is_overdue);
    }
  }

  const Router& router_;
  std::mutex mutex_;
  std::set<int> mapped_;  // The PEs that plain stores can reach, this one included.
  bool overtaken_ = false;
  std::condition_variable_any filled_;
  DelayQueue queue_;
  Pauses at_a_quiet_;
  Pauses unasked_;
  Thread thread_;
};

}  // namespace

std::unique_ptr<Mode> make_shuffler(const JobParts& parts, std::optional<int> seed) {
  const bool first = parts.router.pe() == 0;
  if (first && !seed) seed = static_cast<int>(std::random_device()() % 1'000'000);
  const auto chosen = static_cast<int>(parts.world.allreduce_max({first ? *seed : 0, 0, 0})[0]);
  if (first) report(0, fmt::format("shuffling with seed {0}; --shuffle={0} repeats it", chosen));
  return std::make_unique<Shuffler>(parts, chosen);
}

}  // namespace pgas::debug
