#pragma once

#include <pgas/am.h>

#include <optional>
#include <span>

#include "am/match_queues.hpp"
#include "am/rendezvous/receiver.hpp"
#include "core/progress/request.hpp"

namespace pgas::am {

// Pairs one channel's tagged messages with its receives, oldest with oldest.
class Matcher {
 public:
  Matcher(State& state, RendezvousReceiver& rendezvous_receiver, int channel) noexcept
      : state_(state), rendezvous_receiver_(rendezvous_receiver), channel_(channel) {}

  void arrive(Peer& from, int rank, Record record);
  void receive(const Pattern& pattern, std::span<std::byte> room, Request& request);
  std::optional<pgas_receipt> probe(const Pattern& pattern);

  size_t unmatched() const noexcept { return unexpected_.size(); }

  // `request` must be a receive that is posted here and still unmatched.
  void withdraw(const Request& request) { posted_.remove(*request.posting); }

  // Declines every message, which lets its sender go on, and fails every receive.
  void abandon();

 private:
  void deliver(Peer& from, const pgas_receipt& receipt, Record record, const Receive& receive);
  void deliver_unexpected(UnexpectedQueue::Position message, const Receive& receive);

  State& state_;
  RendezvousReceiver& rendezvous_receiver_;
  int channel_;
  uint64_t receives_ = 0;
  PostedQueue posted_;
  UnexpectedQueue unexpected_;
};

}  // namespace pgas::am
