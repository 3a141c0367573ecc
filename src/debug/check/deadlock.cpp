// Jobs in which every PE waits, and nothing is in flight.
//
// A PE that is stuck shows a pulse: the number of its spell of being stuck, and a count of beats.
// Before each beat it has completed all that it has sent, and has then looked again in vain. If all
// PEs go on beating within one spell, none will ever do anything else. PE 0 watches for that, from
// within its own wait. A PE that computes, or is stopped, has no beat.
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <mutex>

#include "debug/check/checks.hpp"
#include "debug/check/threads.hpp"
#include "debug/modes.hpp"
#include "debug/program.hpp"

namespace pgas::debug {
namespace {

using Clock = Waiter::Clock;

constexpr std::chrono::milliseconds kBeat{100};

// One beat may have begun before it was read. One turn would do, but for the credits and FINs that
// a waiting PE passes on.
constexpr uint32_t kBeatsPerTurn = 2;
constexpr int kTurns = 4;

struct Pulse {
  uint32_t spell;  // Zero unless the PE is stuck.
  uint32_t beats;
};

// PE 0's part.
class Watch {
 public:
  explicit Watch(const Site& site) : site_(site) {}

  void look() {
    std::vector<Pulse> pulses;
    bool all_have_beaten = true;
    for (int pe = 0; pe < site_.router.n_pes(); ++pe) {
      const auto now = std::bit_cast<Pulse>(Notices::read(site_.router, pe, &Notices::pulse));
      const Pulse before = turns_ > 0 ? last_turn_[pulses.size()] : Pulse{now.spell, 0};
      if (now.spell == 0 || now.spell != before.spell) {
        turns_ = 0;
        return;
      }
      all_have_beaten &= now.beats - before.beats >= kBeatsPerTurn;
      pulses.push_back(now);
    }
    if (!all_have_beaten) return;
    last_turn_ = std::move(pulses);
    if (++turns_ == kTurns) report();
  }

 private:
  void report() const {
    std::vector<Whereabouts> job(last_turn_.size());
    for (int pe = 0; Whereabouts & where : job) {
      where = Notices::read(site_.router, pe++, &Notices::whereabouts);
    }
    site_.fail("deadlock", "every PE waits, and nothing is in flight" + tabulate(job));
  }

  const Site& site_;
  std::vector<Pulse> last_turn_;
  int turns_ = 0;
};

class Deadlock final : public Mode {
 public:
  explicit Deadlock(const Site& site) : site_(site), watch_(site) { site.router.remember_posts(); }

  void keep_waiting(Visit& visit) override {
    if (!visit.needs_help()) return;
    const auto now = Clock::now();
    if (next_beat_ && now < *next_beat_) return;
    if (!std::exchange(next_beat_, now + kBeat)) return;
    modes->tell(&Mode::flush);
    site_.quiet();
    site_.router.complete_posts();
    if (!beat(visit) || site_.router.pe() != 0) return;
    if (const std::unique_lock lock(watching_, std::try_to_lock); lock) watch_.look();
  }

  void stop_waiting() noexcept override {
    next_beat_.reset();
    if (!std::exchange(counted_, false)) return;
    const std::lock_guard lock(mutex_);
    waiting_.erase(gettid());
    looked_again_.clear();
    end_spell();
  }

 private:
  // What stays the same throughout a spell.
  struct Picture {
    std::string other_threads;
    uint64_t messages_moved;

    bool operator==(const Picture&) const = default;
  };

  // Each waiting thread has a part in a beat. Returns whether this one has completed it.
  bool beat(const Visit& visit) {
    const std::lock_guard lock(mutex_);
    counted_ = true;
    waiting_.insert(gettid());
    looked_again_.insert(gettid());
    if (looked_again_ != waiting_) return false;
    looked_again_.clear();

    const std::optional<Picture> picture = take_picture();
    if (picture != picture_) end_spell();
    if (!picture) return false;
    if (!picture_) {
      pulse_ = {pulse_.spell + 1, 0};
      picture_ = picture;
    }
    // Most waits end sooner, and are spared the reading of debug information.
    if (++pulse_.beats == kBeatsPerTurn) own().whereabouts = whereabouts_of(visit);
    show(pulse_);
    return true;
  }

  std::optional<Picture> take_picture() const {
    if (site_.runs_a_handler()) return std::nullopt;
    auto other_threads = sleep_of_threads_not(waiting_);
    if (!other_threads) return std::nullopt;
    const Counters& counted = site_.counters;
    return Picture{std::move(*other_threads), counted.sent.get() + counted.handled.get() +
                                                  counted.callbacks.get() +
                                                  counted.rendezvous_reads.get()};
  }

  void end_spell() noexcept {
    picture_.reset();
    show({0, 0});
  }

  Notices& own() const noexcept { return Notices::own(site_.router); }
  void show(Pulse pulse) const noexcept {
    std::atomic_ref(own().pulse).store(std::bit_cast<uint64_t>(pulse));
  }

  // Of this thread's present wait.
  static inline constinit thread_local std::optional<Clock::time_point> next_beat_;
  static inline constinit thread_local bool counted_ = false;

  const Site& site_;

  std::mutex mutex_;
  std::set<pid_t> waiting_;
  std::set<pid_t> looked_again_;
  std::optional<Picture> picture_;
  Pulse pulse_{};

  std::mutex watching_;
  Watch watch_;
};

}  // namespace

std::unique_ptr<Mode> check_for_deadlock(const Site& site) {
  return std::make_unique<Deadlock>(site);
}

}  // namespace pgas::debug
