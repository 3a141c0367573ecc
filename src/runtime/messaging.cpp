#include "runtime/messaging.hpp"

#include "debug/modes.hpp"
#include "bootstrap/launcher.hpp"
#include "runtime/process.hpp"

namespace pgas {

void Messaging::admit_threads() {
  if (std::exchange(threaded_, true)) return;
  if (engine_) engine_->admit_threads();
}

pgas_status Messaging::open(coll::Team& team, unsigned flags, pgas_channel& handle) {
  const bool with_thread = (flags & PGAS_CHANNEL_THREAD) != 0;
  if (with_thread && !threaded_) return PGAS_ERR_STATE;
  am::Engine& engine = start();
  {
    const std::lock_guard lock(starting_);
    if (!flusher_) {
      flusher_.emplace(engine, cpus_,
                       [](std::string_view cause) { process::fail("sending a batch", cause); });
    }
    if (with_thread && !handler_thread_) {
      handler_thread_.emplace(engine, router_.waiter(), cpus_,
                              [](std::string_view cause) { process::fail("a handler", cause); });
    }
  }
  return engine.open(team, flags, handle);
}

am::Engine& Messaging::start() {
  const std::lock_guard lock(starting_);
  if (!engine_) {
    engine_ =
        std::make_unique<am::Engine>(router_, teams_, plan_, counters_,
                                     threaded_ || slow_path_only_ || !am::Gate::can_be_biased());
    if (router_.n_pes() > 1) let_neighbours_read_this_process();
    engine_->report_unreceived_to([](size_t messages, const pgas_receipt& first) {
      debug::tell(&debug::Mode::never_received, messages, first);
    });
    started_.store(engine_.get(), std::memory_order_release);
  }
  return *engine_;
}

}  // namespace pgas
