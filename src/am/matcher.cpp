#include "am/matcher.hpp"

#include <algorithm>

namespace pgas::am {

void Matcher::arrive(Peer& from, int rank, Record record) {
  const size_t bytes = record.kind() == Kind::kTaggedRts ? record.body_as<ReadyToSend>().bytes
                                                         : record.body().size();
  const pgas_receipt receipt{rank, record.head().key, bytes, {}};
  if (const auto receive = posted_.take_match(receipt)) {
    return deliver(from, receipt, record, *receive);
  }
  state_.backlog.unmatched +=
      unexpected_.add({&from, receipt, {record.whole().begin(), record.whole().end()}}).cost();
}

void Matcher::receive(const Pattern& pattern, std::span<std::byte> room, Request& request) {
  const Receive receive{room, &request};
  if (const auto message = unexpected_.find(pattern)) return deliver_unexpected(*message, receive);
  request.posting = {channel_, pattern, ++receives_};
  posted_.add(receive);
}

std::optional<pgas_receipt> Matcher::probe(const Pattern& pattern) {
  const auto message = unexpected_.find(pattern);
  return message ? std::optional((*message)->receipt) : std::nullopt;
}

void Matcher::abandon() {
  for (const Receive& receive : posted_.take_all()) {
    receive.request->posting.reset();
    receive.request->status = PGAS_ERR_STATE;
    receive.request->complete();
  }
  while (const auto message = unexpected_.find({PGAS_ANY_PE, 0, UINT64_MAX})) {
    Request no_room(1);  // Finished at once, as there is nothing to read.
    deliver_unexpected(*message, {{}, &no_room});
  }
}

void Matcher::deliver(Peer& from, const pgas_receipt& receipt, Record record,
                      const Receive& receive) {
  Request& request = *receive.request;
  request.posting.reset();
  request.receipt = receipt;
  request.status = receipt.bytes > receive.room.size() ? PGAS_ERR_TRUNCATED : PGAS_OK;
  const std::span dest = receive.room.first(std::min(receipt.bytes, receive.room.size()));
  if (record.kind() == Kind::kTaggedRts) {
    return rendezvous_receiver_.fetch(from, record.body_as<ReadyToSend>(), dest, request);
  }
  copy_bytes(dest.data(), record.body().first(dest.size()));
  request.complete();
}

void Matcher::deliver_unexpected(UnexpectedQueue::Position message, const Receive& receive) {
  deliver(*message->from, message->receipt, Record(message->record.data()), receive);
  state_.backlog.unmatched -= message->cost();
  unexpected_.remove(message);
}

}  // namespace pgas::am
