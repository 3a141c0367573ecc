#pragma once

#include <deque>

#include "core/os/mapping.hpp"
#include "net/verbs/connector.hpp"

namespace pgas::verbs {

// One worker's two completion queues and its receive queue, which all its connections share. So a
// connection allocates nothing that grows with their depth.
class VerbsDriver final : public net::Driver {
 public:
  // It adds itself to `siblings`, the drivers of this PE's workers in their order.
  VerbsDriver(const Device& device, const Listener& listener, std::vector<VerbsDriver*>& siblings,
              const Settings& settings, const net::DriverConfig& job, net::DriverEvents& events);

  bool poll() override;
  bool arm(bool all) override;
  void connect(int pe, const net::Address& address) override { connector_.connect(pe, address); }
  std::vector<int> descriptors() override;
  std::chrono::milliseconds handle_events(std::span<const pollfd> descriptors) override;

 private:
  // A completion queue, and which completions will raise its next event.
  struct Queue {
    enum class Armed : uint8_t { kNot, kForSolicited, kForAll };

    CompletionQueue handle;
    Armed armed = Armed::kNot;
  };

  Queue create_queue(size_t depth) const;
  SharedReceiveQueue create_receive_queue() const;
  std::span<std::byte> receive_buffer(size_t index) const noexcept {
    return buffers_.bytes().subspan(index * kReceiveBytes, kReceiveBytes);
  }
  void post_receive(size_t index);
  void on_receive(const ibv_wc& completion);
  void take_completion_events();
  void take_device_events();

  const Device& device_;
  const Listener& listener_;
  net::DriverEvents& events_;
  const std::vector<VerbsDriver*>& siblings_;  // The first takes the device's events for all.
  size_t receive_depth_;
  size_t free_completions_;
  Chain chain_{};
  Mapping buffers_;
  Registration registration_;
  CompletionChannel channel_;
  Queue sends_;
  Queue receives_;
  SharedReceiveQueue receive_queue_;
  bool watches_receive_queue_ = false;  // An event will say when it runs low.
  std::deque<VerbsConnection> connections_;
  Connector connector_;
};

}  // namespace pgas::verbs
