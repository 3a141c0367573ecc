#include "runtime/messaging.hpp"

#include "bootstrap/launcher.hpp"
#include "debug/modes.hpp"
#include "runtime/process.hpp"

namespace pgas {

void Messaging::admit_threads() {
  if (std::exchange(threaded_, true)) return;
  if (messenger_) messenger_->admit_threads();
}

pgas_status Messaging::open(coll::Team& team, unsigned flags, pgas_channel& handle) {
  const bool with_thread = (flags & PGAS_CHANNEL_THREAD) != 0;
  if (with_thread && !threaded_) return PGAS_ERR_STATE;
  am::Messenger& messenger = start();
  {
    const std::lock_guard lock(starting_);
    if (!flusher_) {
      flusher_.emplace(messenger, cpus_,
                       [](std::string_view cause) { process::fail("sending a batch", cause); });
    }
    if (with_thread && !handler_thread_) {
      handler_thread_.emplace(messenger, router_.waiter(), cpus_,
                              [](std::string_view cause) { process::fail("a handler", cause); });
    }
  }
  return messenger.open(team, flags, handle);
}

am::Messenger& Messaging::start() {
  const std::lock_guard lock(starting_);
  if (!messenger_) {
    messenger_ = std::make_unique<am::Messenger>(router_, teams_, layout_, counters_,
                                                 threaded_ || slow_path_only_);
    if (router_.n_pes() > 1) messenger_->before_neighbours_read(let_neighbours_read_this_process);
    messenger_->report_unreceived_to([](size_t messages, const pgas_receipt& first) {
      debug::tell(&debug::Mode::never_received, messages, first);
    });
    started_.store(messenger_.get(), std::memory_order_release);
  }
  return *messenger_;
}

}  // namespace pgas
