#pragma once

#include <array>
#include <mutex>
#include <span>
#include <vector>

#include "core/os/mapping.hpp"
#include "net/verbs/device.hpp"

namespace pgas::verbs {

// The completion queues, the receive queue and the bounce buffers, which all connections share. So
// a connection allocates nothing that grows with their depth.
class Queues {
 public:
  static constexpr size_t kBounceBytes = 8 * kKiB;

  Queues(const Device& device, size_t receives);

  // For ibv_create_qp.
  ibv_qp_init_attr queue_pair_attributes() const noexcept;

  // ---- Sending ----

  // A completion queue is dead after an overrun, so each signalled request takes a place in it.
  bool can_signal() const noexcept { return signals_left_ > 0; }
  void take_signal() noexcept { --signals_left_; }

  // Null if all are in use.
  std::byte* take_bounce() noexcept;
  void give_back(std::byte* bounce) { free_bounces_.push_back(bounce); }
  uint32_t local_key() const noexcept { return registration_->lkey; }

  // ---- Completions. Both return whether there were any. ----

  template <class Handle>
  bool poll_sends(Handle handle) {
    return poll(sends_.get(), [&](const ibv_wc& completion) {
      ++signals_left_;
      handle(completion);
    });
  }

  // `handle` also gets the bytes received, which it must not keep.
  template <class Handle>
  bool poll_receives(Handle handle) {
    return poll(receives_.get(), [&](const ibv_wc& completion) {
      handle(completion, receive_buffer(completion.wr_id)
                             .first(completion.status == IBV_WC_SUCCESS ? completion.byte_len : 0));
      post_receive(completion.wr_id);
    });
  }

  // ---- For the service thread ----

  // Readable after an error, or a notice that cannot wait for the program.
  int event_descriptor() const noexcept { return channel_->fd; }
  void rearm_after_events();

  // For any thread. Has the next notice, of whatever kind, make the descriptor readable.
  void watch_for_any_notice();

  // Asks for an asynchronous event when the receive queue runs low.
  void watch_receive_queue();
  size_t receive_depth() const noexcept { return receive_depth_; }

 private:
  template <class Handle>
  static bool poll(ibv_cq* queue, Handle handle) {
    std::array<ibv_wc, 16> batch;
    const int count = ibv_poll_cq(queue, batch.size(), batch.data());
    if (count < 0) throw Error("cannot poll a completion queue");
    for (const ibv_wc& completion : std::span(batch).first(static_cast<size_t>(count))) {
      handle(completion);
    }
    return count > 0;
  }

  std::span<std::byte> receive_buffer(size_t index) const noexcept {
    return buffers_.bytes().subspan(index * kReceiveBytes, kReceiveBytes);
  }
  void post_receive(size_t index);
  CompletionQueue create_queue(const Device& device, size_t depth) const;

  size_t receive_depth_;
  size_t signals_left_;
  uint32_t send_depth_;
  Mapping buffers_;  // Those to receive in, then those to bounce through.
  Registration registration_;
  CompletionChannel channel_;
  CompletionQueue sends_;
  CompletionQueue receives_;
  SharedReceiveQueue receive_queue_;
  std::vector<std::byte*> free_bounces_;

  // mlx5 numbers a queue's events, and does not guard that number.
  std::mutex arming_;
  bool sleeper_waits_ = false;
};

}  // namespace pgas::verbs
