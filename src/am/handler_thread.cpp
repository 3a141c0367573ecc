#include "am/handler_thread.hpp"

#include "core/os/thread.hpp"

namespace pgas::am {
namespace {

// Unlike a Waiter, this never spins or yields, as the program probably needs this thread's core.
void serve(Messenger& messenger, const Waiter& waiter, const std::stop_token& stop) {
  while (!stop.stop_requested()) {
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
