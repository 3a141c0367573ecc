#include "debug/race/detector.hpp"

#include "core/error.hpp"
#include "core/os/imports.hpp"
#include "debug/race/turn.hpp"

constinit int pgas_race_is_on_v1 = 0;

namespace pgas::debug::race {
namespace {

using namespace std::chrono_literals;

constexpr size_t kStreamsOffset = Sites::kSharedBytes + Reporter::kSharedBytes;

// Accesses wake nobody, so this is how late a race may be reported.
constexpr auto kLongestSleep = 10ms;

}  // namespace

size_t Detector::shared_bytes(int n_pes) noexcept {
  return kStreamsOffset + Streams::shared_bytes(n_pes);
}

Detector::Detector(const JobParts& parts, Location shared, const Settings& settings)
    : parts_(parts),
      streams_(parts.router, shared + kStreamsOffset),
      sites_(parts.router, shared),
      objects_(parts.router),
      history_(parts.router.pe(), settings.race_history_bytes),
      reporter_(parts, shared + Sites::kSharedBytes, settings.race, sites_, objects_),
      peers_(streams_, *this, parts.router.pe()),
      timelines_(parts.router.pe(), is_instrumented) {
  if (parts.router.n_pes() > ThreadId::kMostPes) {
    throw Error("PGAS_RACE is for jobs of up to {} PEs", ThreadId::kMostPes);
  }
  if (number_ == 1) pthread_atfork(nullptr, nullptr, [] { running_ = nullptr; });
  server_ = start_thread("pgas/race", parts.cpus, [this](const std::stop_token& stop) {
    try {
      serve(stop);
    } catch (const std::exception& error) {
      parts_.fail("--race", error.what());
    }
  });
  imports_operator_new = has_import(LoadedObject::executable(), "_Znwm");
  addresses_ = &parts.router.addresses();
  running_ = this;
  std::atomic_ref(pgas_race_is_on_v1).store(1);
}

void Detector::serve(const std::stop_token& stop) {
  const Busy for_good;
  WakeWord& word = *streams_.wake_word(parts_.router.pe());
  const std::stop_callback on_stop(stop, [&] { word.wake(); });
  for (std::optional<WakeWord::Ticket> ticket; !stop.stop_requested();) {
    std::unique_lock lock(mutex_);
    const bool moved = is_running() && peers_.receive();
    const bool has_sent_all = !is_running() || streams_.send();
    lock.unlock();
    if (moved) {
      ticket.reset();
    } else if (!ticket) {
      ticket = word.arm();
    } else {
      word.sleep(*std::exchange(ticket, std::nullopt), has_sent_all ? kLongestSleep : 100us);
    }
  }
}

void Detector::stop() noexcept {
  {
    const std::lock_guard lock(mutex_);
    running_ = nullptr;
  }
  server_ = {};
  while (waiting_turns_ != 0) std::this_thread::yield();
}

void Detector::finish() {
  stop();
  const NoYield no_tasks;
  peers_.receive();
  reporter_.summarize(history_.overflows());
}

void Detector::finish_early() {
  Turn::take(
      [](Turn& turn) {
        turn.peers().receive();
        running_ = nullptr;  // So that no turn waits for PEs that have left.
      },
      Turn::Newcomer::kExpected);
  running_ = nullptr;
}

void Detector::judge(Location start, size_t bytes, const EventPointer& event) {
  const Interval own = objects_.own(start, bytes);
  for (const History::Clash& clash : history_.add(own, event, History::Keeping::kKeep))
    reporter_.report(clash, *event);
}

Landing Detector::next_landing(Location word) {
  return history_.next_landing(objects_.own(word, sizeof(uint64_t)));
}

void Detector::observe(Location word, size_t bytes, Clock& clock) {
  history_.observe(objects_.own(word, bytes), History::Observer::kAnotherPe, clock);
}

}  // namespace pgas::debug::race
