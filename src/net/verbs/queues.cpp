#include "net/verbs/queues.hpp"

#include <sys/mman.h>

#include <algorithm>

namespace pgas::verbs {
namespace {

constexpr size_t kBounces = 64;
constexpr int kMostSignals = 4096;
constexpr int kSendDepth = 128;

size_t checked_depth(const Device& device, size_t receives) {
  const auto most =
      static_cast<size_t>(std::min(device.limits().max_srq_wr, device.limits().max_cqe));
  if (receives > most) {
    throw Error("PGAS_VERBS_RECEIVES is {}, but {} allows at most {}", receives, device.name(),
                most);
  }
  return receives;
}

}  // namespace

Queues::Queues(const Device& device, size_t receives)
    : receive_depth_(checked_depth(device, receives)),
      signals_left_(static_cast<size_t>(std::min(kMostSignals, device.limits().max_cqe))),
      send_depth_(static_cast<uint32_t>(std::min(kSendDepth, device.limits().max_qp_wr))),
      buffers_(Mapping::anonymous(receives * kReceiveBytes + kBounces * kBounceBytes)),
      registration_(device.register_memory(buffers_.bytes(), IBV_ACCESS_LOCAL_WRITE)),
      channel_(created(ibv_create_comp_channel(device.context()), "create a completion channel")),
      sends_(create_queue(device, signals_left_)),
      receives_(create_queue(device, receives)) {
  // On an old kernel a fork would make these copy-on-write, and leave the adapter with the copy.
  madvise(buffers_.data(), buffers_.size(), MADV_DONTFORK);
  stop_blocking(channel_->fd);
  ibv_srq_init_attr attributes{nullptr, {static_cast<uint32_t>(receives), 1, 0}};
  receive_queue_.reset(
      created(ibv_create_srq(device.domain(), &attributes), "create a shared receive queue"));
  for (size_t index = 0; index < receives; ++index) post_receive(index);
  for (size_t index = 0; index < kBounces; ++index) {
    give_back(buffers_.data() + receives * kReceiveBytes + index * kBounceBytes);
  }
  watch_receive_queue();
}

CompletionQueue Queues::create_queue(const Device& device, size_t depth) const {
  CompletionQueue queue(
      created(ibv_create_cq(device.context(), static_cast<int>(depth), nullptr, channel_.get(), 0),
              "create a completion queue"));
  succeed(ibv_req_notify_cq(queue.get(), /*solicited_only=*/1), "arm a completion queue");
  return queue;
}

ibv_qp_init_attr Queues::queue_pair_attributes() const noexcept {
  ibv_qp_init_attr attributes{};
  attributes.send_cq = sends_.get();
  attributes.recv_cq = receives_.get();
  attributes.srq = receive_queue_.get();
  attributes.cap.max_send_wr = send_depth_;
  attributes.cap.max_send_sge = 1;
  attributes.qp_type = IBV_QPT_RC;
  return attributes;
}

std::byte* Queues::take_bounce() noexcept {
  if (free_bounces_.empty()) return nullptr;
  std::byte* bounce = free_bounces_.back();
  free_bounces_.pop_back();
  return bounce;
}

void Queues::post_receive(size_t index) {
  ibv_sge buffer{reinterpret_cast<uintptr_t>(receive_buffer(index).data()), kReceiveBytes,
                 local_key()};
  ibv_recv_wr request{index, nullptr, &buffer, 1};
  ibv_recv_wr* refused = nullptr;
  succeed(ibv_post_srq_recv(receive_queue_.get(), &request, &refused), "post a receive");
}

// A sleeper may have armed after an event came, and before it was taken. That does not count.
void Queues::rearm_after_events() {
  const std::lock_guard lock(arming_);
  ibv_cq* queue = nullptr;
  for (void* context = nullptr; ibv_get_cq_event(channel_.get(), &queue, &context) == 0;) {
    ibv_ack_cq_events(queue, 1);
    const bool any = queue == receives_.get() && std::exchange(sleeper_waits_, false);
    succeed(ibv_req_notify_cq(queue, /*solicited_only=*/any ? 0 : 1), "arm a completion queue");
  }
}

void Queues::watch_for_any_notice() {
  const std::lock_guard lock(arming_);
  sleeper_waits_ = true;
  succeed(ibv_req_notify_cq(receives_.get(), /*solicited_only=*/0), "arm a completion queue");
}

void Queues::watch_receive_queue() {
  ibv_srq_attr attributes{0, 0, static_cast<uint32_t>(receive_depth_ / 2)};
  succeed(ibv_modify_srq(receive_queue_.get(), &attributes, IBV_SRQ_LIMIT),
          "watch the shared receive queue");
}

}  // namespace pgas::verbs
