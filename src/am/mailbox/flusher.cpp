#include "am/mailbox/flusher.hpp"

namespace pgas::am {
namespace {

// A batch leaves within two ticks.
constexpr std::chrono::milliseconds kTick{2};

void serve(Messenger& messenger, const std::stop_token& stop) {
  PeerTable& peer_table = messenger.peer_table();
  WakeWord& bell = peer_table.flusher_bell();
  const std::stop_callback ring_on_stop(stop, [&] {
    bell.arm();  // Orders the stop before the wake.
    bell.wake();
  });
  for (uint64_t polls = 0, sends = 0; sleep_unless_stopped(kTick, stop);) {
    // Each poll sends all batches. While the program keeps polling and sending, this thread stays
    // off the bell, so that a send does not have to wake it.
    const uint64_t polls_before = std::exchange(polls, peer_table.polls());
    const uint64_t sends_before = std::exchange(sends, peer_table.sends_held());
    const bool polled = polls != polls_before;
    const bool sent = sends != sends_before;
    if (polled && sent) continue;
    const WakeWord::Ticket ticket = sent ? 0 : bell.arm();
    if (!messenger.flush_unattended() || sent || stop.stop_requested()) continue;
    bell.sleep(ticket, std::chrono::hours(1));
  }
}

}  // namespace

Flusher::Flusher(Messenger& messenger, const cpu_set_t& cpus,
                 std::function<void(std::string_view cause)> fail)
    : thread_(start_thread("pgas/flush", cpus,
                           [&messenger, fail = std::move(fail)](const std::stop_token& stop) {
                             try {
                               serve(messenger, stop);
                             } catch (const std::exception& error) {
                               fail(error.what());
                             }
                           })) {}

}  // namespace pgas::am
