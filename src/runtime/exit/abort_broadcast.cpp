#include "runtime/exit/abort_broadcast.hpp"

#include <bit>

#include "core/os/thread.hpp"

namespace pgas {
namespace {

constexpr int64_t kFanOut = 32;
constexpr std::chrono::milliseconds kTimeBetweenLooks{150};

}  // namespace

AbortBroadcast::AbortBroadcast(Router& router, Location word, const cpu_set_t& cpus,
                               Bootstrap::ExitHandler on_exit_reason)
    : router_(router),
      word_(word),
      on_exit_reason_(std::move(on_exit_reason)),
      thread_(start_thread("pgas/watch", cpus, [this](const std::stop_token& stop) {
        try {
          listen(stop);
        } catch (const std::exception& error) {
          report(router_.pe(), fmt::format("the network: {}", error.what()));
          on_exit_reason_(
              {.kind = ExitReason::Kind::kFailure, .status = EXIT_FAILURE, .pe = router_.pe()});
        }
      })) {
  connect_to_next_node();
}

// Slurm may let a job run on when a node's last PE dies. In a ring, another node sees that
// connection break, even if the program has made none.
void AbortBroadcast::connect_to_next_node() {
  const auto leads_a_node = [&](int pe) { return router_.placement().node_of(pe) == pe; };
  if (!router_.has_network() || !leads_a_node(router_.pe())) return;
  int next = router_.pe();
  do {
    next = (next + 1) % router_.n_pes();
  } while (!leads_a_node(next));
  uint64_t unused = 0;
  router_.get(next, &unused, word_, sizeof unused);
}

void AbortBroadcast::announce(ExitReason reason) {
  tell(0, reason);
  pass_down(reason);
}

void AbortBroadcast::listen(const std::stop_token& stop) {
  const auto* word = reinterpret_cast<const uint64_t*>(router_.addresses().local(word_));
  while (load_acquire(word) == 0) {
    if (!sleep_unless_stopped(kTimeBetweenLooks, stop)) return;
    // A notification may land only when its target polls.
    if (router_.poll()) router_.waiter().wake_word().wake();
  }
  const auto reason = std::bit_cast<ExitReason>(load_acquire(word));
  pass_down(reason);
  on_exit_reason_(reason);
}

void AbortBroadcast::pass_down(ExitReason reason) {
  if (passed_down_.test_and_set()) return;
  const int64_t first = router_.pe() * kFanOut + 1;
  for (int64_t pe = first; pe < std::min<int64_t>(first + kFanOut, router_.n_pes()); ++pe) {
    tell(static_cast<int>(pe), reason);
  }
}

// The launcher eventually kills any PE that the notification does not reach.
void AbortBroadcast::tell(int pe, ExitReason reason) {
  router_.put_notify(pe, word_, std::bit_cast<uint64_t>(reason));
}

}  // namespace pgas
