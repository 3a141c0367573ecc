#include "runtime/messaging.hpp"

#include "debug/modes.hpp"
#include "runtime/process.hpp"

namespace pgas {

void Messaging::admit_threads() {
  if (std::exchange(threaded_, true)) return;
  if (engine_) engine_->admit_threads();
}

pgas_status Messaging::open(coll::Team& team, unsigned flags, pgas_channel& handle) {
  const bool with_thread = (flags & PGAS_CHANNEL_THREAD) != 0;
  if (with_thread && !threaded_) return PGAS_ERR_STATE;
  return start(with_thread).open(team, flags, handle);
}

void Messaging::finish(const std::function<bool()>& may_yet_send) {
  handler_thread_.reset();
  {
    const am::Engine::Invitation to_all(nullptr);
    debug::quiet({});
    debug::meet_as("finalize", teams_.world());
  }
  am::Engine::close_all(engine(), teams_.world(), may_yet_send);
}

am::Engine& Messaging::start(bool with_thread) {
  const std::lock_guard lock(starting_);
  if (!engine_) {
    engine_ = std::make_unique<am::Engine>(router_, teams_, plan_, counters_,
                                           threaded_ || slow_path_only_);
    engine_->report_unreceived_to([](size_t messages, const pgas_receipt& first) {
      debug::tell(&debug::Mode::never_received, messages, first);
    });
    started_.store(engine_.get(), std::memory_order_release);
  }
  if (with_thread && !handler_thread_) {
    handler_thread_.emplace(*engine_, router_.waiter(), cpus_,
                            [](std::string_view cause) { process::fail("a handler", cause); });
  }
  return *engine_;
}

}  // namespace pgas
