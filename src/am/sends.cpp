// The engine's sends, receives and requests.
#include "am/messenger.hpp"

namespace pgas::am {
namespace {

Draft with_loan(Draft draft, const Loan& loan) {
  draft.kind = draft.kind == Kind::kActive ? Kind::kActiveLoan : Kind::kTaggedLoan;
  draft.body = std::as_bytes(std::span(&loan, 1));
  return draft;
}

bool is_held(const Channel& channel, const Peer& to, const Draft& draft) {
  return draft.kind == Kind::kActive && (to.outbox.pressure() & channel.hold) != 0 &&
         !Callback::running();
}

}  // namespace

bool Engine::must_lend(const Peer& to, const Draft& draft) const noexcept {
  return draft.body.size() > site_.plan.eager_limit ||
         (draft.kind == Kind::kTagged && (to.outbox.pressure() & kUseRendezvous) != 0);
}

// The one place where a message is accepted, but for the fast path. Without a request nobody
// will wait for it, so a payload that must be lent is copied.
pgas_status Engine::accept(Channel& channel, Peer& to, const Draft& draft, Request* request) {
  if (must_lend(to, draft)) {
    const std::optional<Loan> loan = request != nullptr
                                         ? lender_.lend(to, draft, *request)
                                         : lender_.lend_copy(to, draft, channel.backlog);
    if (!loan) return PGAS_ERR_MEMORY;
    mailroom_.send(to, with_loan(draft, *loan), Outbox::Haste::kNow);
  } else {
    const Outbox::Ticket ticket = mailroom_.send(to, draft, channel.haste);
    if (request != nullptr) {
      ticket == 0 ? request->finish_unshared() : to.outbox.finish_when_posted(ticket, *request);
    }
    if (channel.haste == Outbox::Haste::kBatch) gate_.owe_poll();
  }
  count_sent(channel, draft.kind);
  return PGAS_OK;
}

bool Engine::refuses(const Channel& channel, Peer& to, const Draft& draft) {
  if (is_held(channel, to, draft)) {
    site_.counters.backlog_waits.add();
    return true;
  }
  to.outbox.pump();
  if (to.outbox.takes_at_once(must_lend(to, draft) ? with_loan(draft, {}).size() : draft.size())) {
    return false;
  }
  site_.counters.credit_waits.add();
  return true;
}

pgas_status Engine::send(Channel& channel, int rank, const Draft& draft, Patience patience) {
  std::unique_lock lock(gate_);
  Peer& to = mailroom_.peer(channel.members.pe(rank));
  if (patience == Patience::kRefuse && refuses(channel, to, draft)) {
    lock.unlock();
    // A program that only ever tries again must still let its peers' messages in.
    if (!poll()) waiter().give_way();
    return PGAS_AGAIN;
  }
  if (patience != Patience::kWait) return accept(channel, to, draft, nullptr);

  if (is_held(channel, to, draft)) {
    site_.counters.backlog_waits.add();
    lock.unlock();
    waiter().until([&] { return !is_held(channel, to, draft); });
    lock.lock();
  }
  Request request;
  const pgas_status status = accept(channel, to, draft, &request);
  lock.unlock();
  if (status == PGAS_OK && !request.done()) waiter().until([&] { return request.done(); });
  return status;
}

pgas_status Engine::start_send(Channel& channel, int rank, const Draft& draft, Request*& request) {
  const std::lock_guard lock(gate_);
  Request& started = requests_.take();
  const pgas_status status =
      accept(channel, mailroom_.peer(channel.members.pe(rank)), draft, &started);
  if (status == PGAS_OK) {
    request = &started;
  } else {
    requests_.give_back(started);
  }
  return status;
}

void Engine::start_receive(Channel& channel, const Pattern& pattern, std::span<std::byte> room,
                           Request& request) {
  const std::lock_guard lock(gate_);
  channel.matcher.receive(pattern, room, request);
}

Request& Engine::start_receive(Channel& channel, const Pattern& pattern,
                               std::span<std::byte> room) {
  const std::lock_guard lock(gate_);
  Request& request = requests_.take();
  channel.matcher.receive(pattern, room, request);
  return request;
}

std::optional<pgas_receipt> Engine::probe(Channel& channel, const Pattern& pattern) {
  std::optional<pgas_receipt> receipt;
  waiter().test([&] {
    const std::lock_guard lock(gate_);
    receipt = channel.matcher.probe(pattern);
    return receipt.has_value();
  });
  return receipt;
}

void Engine::release(Request& request) {
  const std::lock_guard lock(gate_);
  requests_.give_back(request);
}

bool Engine::cancel(Request& request) {
  const std::lock_guard lock(gate_);
  if (!request.posting) return false;
  channels_[static_cast<size_t>(request.posting->channel)]->matcher.withdraw(request);
  requests_.give_back(request);
  return true;
}

}  // namespace pgas::am
