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
  const Placement& placement = router_.placement();
  if (!router_.has_network() || placement.node_of(router_.pe()) != router_.pe()) return;
  const int next =
      placement.lowest_pe_of((placement.node_number(router_.pe()) + 1) % placement.n_nodes());
  uint64_t unused = 0;
  router_.get(next, &unused, word_, sizeof unused);
}

void AbortBroadcast::announce(ExitReason reason) {
  tell(0, reason);  // In case this node's lowest PE is stopped.
  tell_neighbours(reason);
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

// The tree is of the nodes' lowest PEs, as no message between those needs a gateway, which might
// have heard the news first and gone.
void AbortBroadcast::pass_down(ExitReason reason) {
  const Placement& placement = router_.placement();
  if (placement.node_of(router_.pe()) != router_.pe() || passed_down_.test_and_set()) return;
  if (placement.node_of(reason.pe) == router_.pe()) tell(0, reason);
  const int64_t first = placement.node_number(router_.pe()) * kFanOut + 1;
  for (int64_t node = first; node < std::min<int64_t>(first + kFanOut, placement.n_nodes());
       ++node) {
    tell(placement.lowest_pe_of(static_cast<int>(node)), reason);
  }
  tell_neighbours(reason);
}

void AbortBroadcast::tell_neighbours(ExitReason reason) {
  const PeSet node = router_.placement().neighbours_of(router_.pe());
  for (int rank = 0; rank < node.size; ++rank) {
    if (node.pe(rank) != router_.pe()) tell(node.pe(rank), reason);
  }
}

// The launcher eventually kills any PE that the notification does not reach.
void AbortBroadcast::tell(int pe, ExitReason reason) {
  router_.put_notify(pe, word_, std::bit_cast<uint64_t>(reason));
}

}  // namespace pgas
