#include "net/verbs/driver.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>

namespace pgas::verbs {
namespace {

constexpr int kMostCompletions = 4096;

template <class Handle>
bool poll_queue(ibv_cq* queue, Handle handle) {
  std::array<ibv_wc, 16> batch;
  const int count = ibv_poll_cq(queue, batch.size(), batch.data());
  if (count < 0) throw Error("cannot poll a completion queue");
  std::ranges::for_each(std::span(batch).first(static_cast<size_t>(count)), handle);
  return count > 0;
}

}  // namespace

VerbsDriver::VerbsDriver(const Device& device, const Listener& listener,
                         std::vector<VerbsDriver*>& siblings, const Settings& settings,
                         const net::DriverConfig& job, net::DriverEvents& events)
    : device_(device),
      listener_(listener),
      events_(events),
      siblings_(siblings),
      receive_depth_(settings.verbs_receives),
      free_completions_(static_cast<size_t>(std::min(kMostCompletions, device.limits().max_cqe))),
      buffers_(Mapping::anonymous(receive_depth_ * kReceiveBytes)),
      registration_(device.register_memory(buffers_.bytes(), net::MemoryAccess::kLocalWrite)),
      channel_(created(ibv_create_comp_channel(device.context()), "create a completion channel")),
      sends_(create_queue(free_completions_)),
      receives_(create_queue(receive_depth_)),
      receive_queue_(create_receive_queue()),
      connector_(
          {job,
           settings,
           device,
           listener,
           static_cast<int>(siblings.size()),
           {device, sends_.handle.get(), receives_.handle.get(), receive_queue_.get(), job.n_pes},
           [this](int pe, const QueuePair& pair) {
             events_.on_connected(pe, [&]() -> net::Connection& {
               return connections_.emplace_back(pe, connections_.size(), pair, device_,
                                                free_completions_, chain_);
             });
           },
           events}) {
  // On an old kernel a fork would make these copy-on-write, and leave the adapter with the copy.
  madvise(buffers_.data(), buffers_.size(), MADV_DONTFORK);
  stop_blocking(channel_->fd);
  for (size_t index = 0; index < receive_depth_; ++index) post_receive(index);
  siblings.push_back(this);
}

VerbsDriver::Queue VerbsDriver::create_queue(size_t depth) const {
  return {CompletionQueue(created(ibv_create_cq(device_.context(), static_cast<int>(depth), nullptr,
                                                channel_.get(), device_.completion_vector()),
                                  "create a completion queue"))};
}

SharedReceiveQueue VerbsDriver::create_receive_queue() const {
  ibv_srq_init_attr attributes{nullptr, {static_cast<uint32_t>(receive_depth_), 1, 0}};
  return SharedReceiveQueue(
      created(ibv_create_srq(device_.domain(), &attributes), "create a shared receive queue"));
}

bool VerbsDriver::poll() {
  const bool sent = poll_queue(sends_.handle.get(), [this](const ibv_wc& completion) {
    connections_[VerbsConnection::index_of(completion)].on_completion(completion, events_);
  });
  return poll_queue(receives_.handle.get(), [this](const ibv_wc& it) { on_receive(it); }) || sent;
}

void VerbsDriver::on_receive(const ibv_wc& completion) {
  if (completion.status != IBV_WC_SUCCESS) {
    return events_.on_peer_error(
        fmt::format("a receive failed: {}", ibv_wc_status_str(completion.status)));
  }
  const std::span message = receive_buffer(completion.wr_id).first(completion.byte_len);
  events_.on_message(*reinterpret_cast<const net::Header*>(message.data()),
                     message.subspan(sizeof(net::Header)));
  post_receive(completion.wr_id);
}

void VerbsDriver::post_receive(size_t index) {
  ibv_sge buffer{reinterpret_cast<uintptr_t>(receive_buffer(index).data()), kReceiveBytes,
                 registration_->lkey};
  ibv_recv_wr request{index, nullptr, &buffer, 1};
  ibv_recv_wr* refused = nullptr;
  succeed(ibv_post_srq_recv(receive_queue_.get(), &request, &refused), "post a receive");
}

// A poll that found nothing has come first, so the receive queue is full again. An event that is
// asked for while it is still low might never come.
bool VerbsDriver::arm(bool all) {
  if (!std::exchange(watches_receive_queue_, true)) {
    ibv_srq_attr attributes{0, 0, static_cast<uint32_t>(receive_depth_ / 2)};
    succeed(ibv_modify_srq(receive_queue_.get(), &attributes, IBV_SRQ_LIMIT),
            "watch the shared receive queue");
  }
  const Queue::Armed wanted = all ? Queue::Armed::kForAll : Queue::Armed::kForSolicited;
  for (Queue* queue : {&sends_, &receives_}) {
    if (queue->armed >= wanted) continue;
    succeed(ibv_req_notify_cq(queue->handle.get(), /*solicited_only=*/all ? 0 : 1),
            "arm a completion queue");
    queue->armed = wanted;
  }
  return !poll();  // What came before the arming raises no event.
}

std::vector<int> VerbsDriver::descriptors() {
  return {channel_->fd, listener_.events()->fd,
          this == siblings_.front() ? device_.context()->async_fd : -1};
}

std::chrono::milliseconds VerbsDriver::handle_events(std::span<const pollfd> descriptors) {
  if (descriptors[0].revents != 0) take_completion_events();
  if (descriptors[1].revents != 0) connector_.handle_events();
  if (descriptors[2].revents != 0) take_device_events();
  return connector_.advance();
}

void VerbsDriver::take_completion_events() {
  ibv_cq* queue = nullptr;
  for (void* context = nullptr; ibv_get_cq_event(channel_.get(), &queue, &context) == 0;) {
    ibv_ack_cq_events(queue, 1);
    (queue == sends_.handle.get() ? sends_ : receives_).armed = Queue::Armed::kNot;
  }
}

void VerbsDriver::take_device_events() {
  for (ibv_async_event event{}; ibv_get_async_event(device_.context(), &event) == 0;) {
    switch (event.event_type) {
      case IBV_EVENT_COMM_EST:
        for (VerbsDriver* each : siblings_) each->connector_.note_traffic_on(event.element.qp);
        break;
      case IBV_EVENT_SRQ_LIMIT_REACHED:
        for (VerbsDriver* each : siblings_) {
          if (each->receive_queue_.get() == event.element.srq) each->watches_receive_queue_ = false;
        }
        break;
      case IBV_EVENT_CQ_ERR:
      case IBV_EVENT_QP_FATAL:
      case IBV_EVENT_QP_REQ_ERR:
      case IBV_EVENT_QP_ACCESS_ERR:
      case IBV_EVENT_SRQ_ERR:
      case IBV_EVENT_DEVICE_FATAL:
        events_.on_peer_error(
            fmt::format("{} reports: {}", device_.name(), ibv_event_type_str(event.event_type)));
        break;
      default:
        break;
    }
    ibv_ack_async_event(&event);
  }
}

}  // namespace pgas::verbs
