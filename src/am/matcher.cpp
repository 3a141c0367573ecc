#include "am/matcher.hpp"

#include <algorithm>

namespace pgas::am {

void Matcher::arrive(Peer& from, int rank, Record record) {
  const size_t bytes =
      record.kind() == Kind::kTaggedLoan ? record.body_as<Loan>().bytes : record.body().size();
  const pgas_receipt receipt{rank, record.head().key, bytes, {}};
  const auto receive = std::ranges::find_if(
      posted_, [&](const Receive& posted) { return posted.pattern.matches(receipt); });
  if (receive != posted_.end()) {
    deliver(from, receipt, record, *receive);
    posted_.erase(receive);
    return;
  }
  unmatched_.push_back({&from, receipt, {record.whole().begin(), record.whole().end()}});
  site_.backlog.unmatched += unmatched_.back().cost();
}

void Matcher::receive(const Pattern& pattern, std::span<std::byte> room, Request& request) {
  const Receive receive{pattern, room, &request};
  if (const auto message = find(pattern); message != unmatched_.end()) {
    return deliver_unmatched(message, receive);
  }
  posted_.push_back(receive);
  request.posted_on_channel = channel_;
}

std::optional<pgas_receipt> Matcher::probe(const Pattern& pattern) const {
  const auto message = find(pattern);
  return message != unmatched_.end() ? std::optional(message->receipt) : std::nullopt;
}

void Matcher::withdraw(const Request& request) {
  posted_.erase(std::ranges::find(posted_, &request, &Receive::request));
}

void Matcher::abandon() {
  for (const Receive& receive : posted_) {
    receive.request->posted_on_channel.reset();
    receive.request->status = PGAS_ERR_STATE;
    receive.request->finish();
  }
  posted_.clear();
  while (!unmatched_.empty()) {
    Request no_room;  // Finished at once, as there is nothing to read.
    deliver_unmatched(unmatched_.begin(), {{}, {}, &no_room});
  }
}

void Matcher::deliver(Peer& from, const pgas_receipt& receipt, Record record,
                      const Receive& receive) {
  Request& request = *receive.request;
  request.posted_on_channel.reset();
  request.receipt = receipt;
  request.status = receipt.bytes > receive.room.size() ? PGAS_ERR_TRUNCATED : PGAS_OK;
  const std::span dest = receive.room.first(std::min(receipt.bytes, receive.room.size()));
  if (record.kind() == Kind::kTaggedLoan) {
    return fetcher_.fetch(from, record.body_as<Loan>(), dest, request);
  }
  copy_bytes(dest.data(), record.body().first(dest.size()));
  request.finish();
}

void Matcher::deliver_unmatched(std::list<Unmatched>::const_iterator message,
                                const Receive& receive) {
  deliver(*message->from, message->receipt, Record(message->record.data()), receive);
  site_.backlog.unmatched -= message->cost();
  unmatched_.erase(message);
}

std::list<Matcher::Unmatched>::const_iterator Matcher::find(const Pattern& pattern) const {
  return std::ranges::find_if(
      unmatched_, [&](const Unmatched& message) { return pattern.matches(message.receipt); });
}

}  // namespace pgas::am
