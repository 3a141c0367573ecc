#include "runtime/exit/abort_broadcast.hpp"

#include <bit>

#include "core/os/thread.hpp"

namespace pgas {
namespace {

constexpr int64_t kFanOut = 32;
constexpr std::chrono::milliseconds kTimeBetweenLooks{150};

}  // namespace

Herald::Herald(Router& router, const cpu_set_t& cpus, Bootstrap::EndingHandler on_ending)
    : router_(router),
      on_ending_(std::move(on_ending)),
      thread_(start_thread("pgas/watch", cpus, [this](const std::stop_token& stop) {
        try {
          listen(stop);
        } catch (const std::exception& error) {
          report(router_.pe(), fmt::format("the network: {}", error.what()));
          on_ending_({.kind = Ending::Kind::kFailure, .status = EXIT_FAILURE, .pe = router_.pe()});
        }
      })) {
  connect_to_next_node();
}

// Slurm may let a job run on when a node's last PE dies. In a ring, another node sees that
// connection break, even if the program has made none.
void Herald::connect_to_next_node() {
  const auto leads_a_node = [&](int pe) { return router_.placement().node_of(pe) == pe; };
  if (!router_.has_network() || !leads_a_node(router_.pe())) return;
  int next = router_.pe();
  do {
    next = (next + 1) % router_.n_pes();
  } while (!leads_a_node(next));
  uint64_t unused = 0;
  router_.get(next, &unused, layout::kEnding, sizeof unused);
}

void Herald::announce(Ending ending) {
  tell(0, ending);
  pass_down(ending);
}

void Herald::listen(const std::stop_token& stop) {
  const auto* word = reinterpret_cast<const uint64_t*>(router_.addresses().local(layout::kEnding));
  while (load_acquire(word) == 0) {
    if (!sleep_unless_stopped(kTimeBetweenLooks, stop)) return;
    // A post may land only when its target polls.
    if (router_.poll()) router_.waiter().wake_word().wake();
  }
  const auto ending = std::bit_cast<Ending>(load_acquire(word));
  pass_down(ending);
  on_ending_(ending);
}

void Herald::pass_down(Ending ending) {
  if (passed_down_.test_and_set()) return;
  const int64_t first = router_.pe() * kFanOut + 1;
  for (int64_t pe = first; pe < std::min<int64_t>(first + kFanOut, router_.n_pes()); ++pe) {
    tell(static_cast<int>(pe), ending);
  }
}

// Whoever this does not reach is killed by the launcher in the end.
void Herald::tell(int pe, Ending ending) {
  router_.try_post(pe, layout::kEnding, std::bit_cast<uint64_t>(ending));
}

}  // namespace pgas
