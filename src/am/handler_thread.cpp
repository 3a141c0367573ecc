#include "am/handler_thread.hpp"

#include <algorithm>
#include <thread>

#include "core/os/thread.hpp"

namespace pgas::am {
namespace {

using namespace std::chrono_literals;

// While the program is busy in the library, whatever arrives would wake this thread in vain, at the
// cost of a system call to the sender. So the thread then naps on a timer instead.
class Standby {
 public:
  explicit Standby(Messenger& messenger) noexcept : messenger_(messenger) {}

  void while_the_program_waits(const std::stop_token& stop) {
    for (auto nap = kShortestNap; !stop.stop_requested(); nap = std::min(2 * nap, kLongestNap)) {
      const bool dispatches = has_grown(dispatches_, messenger_.dispatches());
      const bool polls = has_grown(polls_, messenger_.polls());
      if (!dispatches && !polls) return;
      // A program that only waits for gets or quiets runs no handlers.
      if (!dispatches && messenger_.run_background_handlers()) return;
      std::this_thread::sleep_for(nap);
    }
  }

 private:
  static constexpr auto kShortestNap = 100us;
  static constexpr auto kLongestNap = 1000us;
  // With fewer, the program is computing, or is asleep in a long wait.
  static constexpr uint64_t kRoundsOfABusyWait = 16;

  static bool has_grown(uint64_t& seen, uint64_t now) noexcept {
    return now - std::exchange(seen, now) >= kRoundsOfABusyWait;
  }

  Messenger& messenger_;
  uint64_t dispatches_ = 0;
  uint64_t polls_ = 0;
};

// Unlike a Waiter, this never spins or yields, as the program probably needs this thread's core.
void serve(Messenger& messenger, const Waiter& waiter, const std::stop_token& stop) {
  Standby standby(messenger);
  while (!stop.stop_requested()) {
    standby.while_the_program_waits(stop);
    if (messenger.dispatch_in_background()) continue;
    const WakeWord::Ticket ticket = waiter.arm();
    if (!messenger.dispatch_in_background())
      waiter.wake_word().sleep(ticket, Waiter::kLongestSleep);
  }
}

}  // namespace

HandlerThread::HandlerThread(Messenger& messenger, const Waiter& waiter, const cpu_set_t& cpus,
                             std::function<void(std::string_view cause)> fail)
    : thread_(start_thread("pgas/handlers", cpus,
                           [&, fail = std::move(fail)](const std::stop_token& stop) {
                             try {
                               serve(messenger, waiter, stop);
                             } catch (const std::exception& error) {
                               fail(error.what());
                             }
                           })) {}

}  // namespace pgas::am
