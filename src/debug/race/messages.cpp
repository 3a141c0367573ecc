#include "debug/race/messages.hpp"

namespace pgas::debug::race {
namespace {

// Requests may finish in any order, so a receive learns of all that has come with its tag.
Label tagged_label(uint64_t channel, uint64_t tag) noexcept {
  constexpr uint64_t kTagClasses = 61;
  return {Label::Kind::kTagged, channel, tag % kTagClasses};
}

}  // namespace

// An active message is numbered by those that were accepted before it. That is never more than its
// true place, even if threads send at once, or a send is refused.
void Messages::send(Turn& turn, const Envelope& envelope) {
  const uint64_t channel = envelope.channel->number;
  const int pe = envelope.channel->members.pe(envelope.rank);
  const auto fences = turn.timeline().snapshot();
  Clock known = turn.timeline().release(turn.sites().of_this_call().id);
  learn_deliveries({.kind = Access::Kind::kWrite,
                    .role = Access::Role::kTarget,
                    .lane = kDefaultLane,
                    .thread = turn.timeline().id()},
                   fences->clock, pe, known);
  const Label label = envelope.kind == am::Kind::kTagged
                          ? tagged_label(channel, envelope.tag)
                          : Label{Label::Kind::kActive, channel, active_[{channel, pe}].sent};
  turn.peers().post({pe, label}, known, Streams::Reader::kAny);
}

void Messages::count_as_sent(const Envelope& envelope) {
  if (envelope.kind == am::Kind::kActive)
    ++active_[{envelope.channel->number, envelope.channel->members.pe(envelope.rank)}].sent;
}

void Messages::receive(Turn& turn, const Mailbox& mailbox, int rank, uint64_t tag) {
  turn.peers().receive();
  const Clock* known =
      turn.peers().find({mailbox.members.pe(rank), tagged_label(mailbox.number, tag)});
  if (known != nullptr) turn.acquire(*known);
}

am::Handler Messages::follow(Turn& turn, const am::Channel& channel, const am::Handler& handler) {
  leave_to_handlers(turn);
  std::list<Followed>& all = followed_[channel.number];
  if (channel.dispatcher.handler_count() == 0) all.clear();  // They were an earlier channel's.
  return {handle, handler.place != nullptr ? place : nullptr,
          &all.emplace_back(Followed{*this, Mailbox(channel), handler})};
}

Messages::Counts& Messages::follow_sender(Turn& turn, const Mailbox& mailbox, int rank) {
  const int pe = mailbox.members.pe(rank);
  Counts& counts = active_[{mailbox.number, pe}];
  turn.peers().receive();
  Clock known;
  turn.peers().take({pe, {Label::Kind::kActive, mailbox.number, counts.handled}}, 0, known);
  turn.acquire(known);
  return counts;
}

void* Messages::place(const pgas_message* message, void* followed) {
  const Followed& it = *static_cast<Followed*>(followed);
  void* chosen = nullptr;
  it.messages.run_as_a_handler([&] {
    Turn::take([&](Turn& turn) { it.messages.follow_sender(turn, it.mailbox, message->source); });
    chosen = it.handler.place(message, it.handler.user);
  });
  return chosen;
}

void Messages::handle(const pgas_message* message, void* followed) {
  const Followed& it = *static_cast<Followed*>(followed);
  it.messages.run_as_a_handler([&] {
    Turn::take([&](Turn& turn) {
      ++it.messages.follow_sender(turn, it.mailbox, message->source).handled;
    });
    it.handler.handle(message, it.handler.user);
  });
}

}  // namespace pgas::debug::race
