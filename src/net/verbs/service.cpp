// The network's service thread.
#include <poll.h>

#include <array>

#include "net/verbs/network.hpp"

namespace pgas::verbs {
namespace {

constexpr int kTickMilliseconds = 2;
constexpr int kRoundsAtATime = 16;

}  // namespace

void VerbsNetwork::serve(const std::stop_token& stop) {
  const std::stop_callback wake_on_stop(stop, [this] { alarm_.ring(); });
  try {
    stop_blocking(device_.context()->async_fd);
    std::array<pollfd, 4> events{{{alarm_.descriptor(), POLLIN, 0},
                                  {queues_.event_descriptor(), POLLIN, 0},
                                  {device_.events()->fd, POLLIN, 0},
                                  {device_.context()->async_fd, POLLIN, 0}}};
    while (!stop.stop_requested()) {
      ::poll(events.data(), events.size(), serve_once());
      if (events[0].revents != 0) alarm_.silence();
      if (events[1].revents != 0) queues_.rearm_after_events();
      if (events[2].revents != 0) connector_.handle_events();
      if (events[3].revents != 0) handle_device_events();
    }
  } catch (const std::exception& error) {
    host_.fail(error.what());
  }
}

// Returns how long it may sleep.
int VerbsNetwork::serve_once() {
  std::unique_lock lock(mutex_);
  bool moved = false;
  // A flood has no end, so let the program's threads in, and come back at once.
  for (int rounds = 0; progress(); ++rounds) {
    moved = true;
    if (rounds == kRoundsAtATime) break;
  }
  loss_.throw_if_ripe();
  if (heartbeat_.is_due()) {
    for (auto& [pe, link] : links_.all()) link.beat();
  }
  if (stalled_.empty() && ticks_left_ > 0) --ticks_left_;
  const bool ticking = ticks_left_ > 0 || loss_;
  const std::vector<int> pes = links_.take_unconnected();
  lock.unlock();

  if (moved) host_.waiter.wake_word().wake();
  for (const int pe : pes) connector_.connect(pe);
  const bool connecting = connector_.watch_for_silence();
  if (moved || ticking) return moved ? 0 : kTickMilliseconds;
  return static_cast<int>(
      (connecting ? Connector::Look::kPeriod : net::Heartbeat::kPeriod).count());
}

void VerbsNetwork::handle_device_events() {
  for (ibv_async_event event{}; ibv_get_async_event(device_.context(), &event) == 0;) {
    const ibv_event_type type = event.event_type;
    if (type == IBV_EVENT_COMM_EST) connector_.note_traffic_on(event.element.qp);
    ibv_ack_async_event(&event);
    const std::lock_guard lock(mutex_);
    switch (type) {
      case IBV_EVENT_SRQ_LIMIT_REACHED:
        // Refill first: an event asked for while the queue is still low might never come.
        for (size_t rounds = queues_.receive_depth(); rounds > 0 && progress();) --rounds;
        queues_.watch_receive_queue();
        host_.waiter.wake_word().wake();
        break;
      case IBV_EVENT_CQ_ERR:
      case IBV_EVENT_QP_FATAL:
      case IBV_EVENT_QP_REQ_ERR:
      case IBV_EVENT_QP_ACCESS_ERR:
      case IBV_EVENT_SRQ_ERR:
      case IBV_EVENT_DEVICE_FATAL:
        loss_.note(fmt::format("{} reports: {}", device_.name(), ibv_event_type_str(type)));
        break;
      default:
        break;
    }
  }
}

}  // namespace pgas::verbs
