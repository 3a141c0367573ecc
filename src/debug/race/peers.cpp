#include "debug/race/peers.hpp"

#include <cstring>

namespace pgas::debug::race {
namespace {

template <class T>
T read_as(std::span<const std::byte> bytes) noexcept {
  T value{};
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

}  // namespace

void Peers::send(int pe, Head::Type type, uint64_t lamport, std::span<const std::byte> body,
                 std::span<const std::byte> more, Streams::Reader reader) {
  const Head head{type, static_cast<uint32_t>(body.size() + more.size()), lamport};
  streams_.append(pe, bytes_of(head), reader);
  streams_.append(pe, body, reader);
  if (!more.empty()) streams_.append(pe, more, reader);
}

void Peers::log(const Range& range, const Access& access,
                const std::shared_ptr<const Snapshot>& snapshot) {
  Outgoing& latest = outgoing_[range.pe];
  if (latest.snapshot != snapshot) {
    latest = {snapshot, std::nullopt};
    send(range.pe, Head::Type::kClock, lamport_, std::as_bytes(snapshot->clock.entries()));
  }
  if (latest.access != access || access.has_signal) {
    latest.access = access;
    send(range.pe, Head::Type::kAccess, lamport_, bytes_of(access));
  }
  send(range.pe, Head::Type::kRange, lamport_, bytes_of(Place{range.start, range.bytes}));
}

ExchangePointer Peers::query(const Range& word) {
  send(word.pe, Head::Type::kQuery, lamport_,
       bytes_of(Query{{word.start, word.bytes}, ++queries_made_}), {}, Streams::Reader::kDetector);
  const Exchange::Step answer{Exchange::Direction::kFrom,
                              {word.pe, {Label::Kind::kAnswer, 0, queries_made_}}};
  auto exchange = race::make_shared<Exchange>(Exchange{{}, {answer}, Streams::Reader::kAny});
  advance(exchange);
  return exchange;
}

void Peers::advance(const ExchangePointer& exchange) {
  for (; !exchange->is_done(); ++exchange->taken) {
    const auto& [direction, other] = exchange->steps[exchange->taken];
    if (direction == Exchange::Direction::kTo) {
      post(other, exchange->known, exchange->reader);
    } else if (!take(other, other.label.number, exchange->known)) {
      awaited_[other] = exchange;
      return;
    }
  }
}

void Peers::post(const Correspondent& to, const Clock& clock, Streams::Reader reader) {
  if (to.pe == pe_) {
    posted_[to].join(clock);
  } else {
    send(to.pe, Head::Type::kPost, std::max(lamport_, clock.lamport), bytes_of(to.label),
         std::as_bytes(clock.entries()), reader);
  }
}

bool Peers::take(const Correspondent& from, uint64_t lowest, Clock& clock) {
  const auto first = posted_.lower_bound({from.pe, {from.label.kind, from.label.series, lowest}});
  const auto end = posted_.upper_bound(from);
  if (first == end) return false;
  for (auto each = first; each != end; each = posted_.erase(each)) clock.join(each->second);
  return true;
}

const Clock* Peers::find(const Correspondent& from) const {
  const auto found = posted_.find(from);
  return found != posted_.end() ? &found->second : nullptr;
}

// What a record depends on was in its stream first, but we may have looked there too early. So we
// look twice, and once more before we answer a query.
bool Peers::receive() {
  if (!read_streams()) return false;
  do {
    const auto due = std::exchange(queries_, {});
    read_streams();
    handle_in_causal_order();
    for (const auto& [pe, query] : due) {
      Clock known;
      owner_.observe(query.word.start, query.word.bytes, known);
      post({pe, {Label::Kind::kAnswer, 0, query.number}}, known, Streams::Reader::kWaiting);
    }
  } while (!queries_.empty());
  return true;
}

bool Peers::read_streams() {
  return streams_.receive([&](int pe, std::span<const std::byte> piece) {
    Incoming& from = incoming_.try_emplace(pe, Incoming{pe}).first->second;
    from.bytes.insert(from.bytes.end(), piece.begin(), piece.end());
    if (!std::exchange(from.is_listed, true)) with_bytes_.push_back(&from);
  });
}

// Empty unless the whole record is there.
std::optional<Peers::Head> Peers::Incoming::next() const noexcept {
  const std::span rest = std::span(bytes).subspan(read);
  if (rest.size() < sizeof(Head)) return std::nullopt;
  const auto head = read_as<Head>(rest);
  return rest.size() - sizeof head >= head.bytes ? std::optional(head) : std::nullopt;
}

// A later access takes an earlier one's place in the history. In any other order, it could do so
// before the access that races with the earlier one had been read.
void Peers::handle_in_causal_order() {
  const auto time_of = [](const Incoming* from) {
    const std::optional<Head> head = from->next();
    return head ? head->lamport : UINT64_MAX;
  };
  std::ranges::make_heap(with_bytes_, std::greater(), time_of);
  while (!with_bytes_.empty()) {
    std::ranges::pop_heap(with_bytes_, std::greater(), time_of);
    Incoming& from = *with_bytes_.back();
    const uint64_t time = time_of(&from);
    std::optional<Head> head;
    while ((head = from.next()) && head->lamport <= time) {
      from.read += sizeof(Head) + head->bytes;
      handle(from, *head, std::span(from.bytes).subspan(from.read - head->bytes, head->bytes));
    }
    if (head) {
      std::ranges::push_heap(with_bytes_, std::greater(), time_of);
      continue;
    }
    from.bytes.erase(from.bytes.begin(),
                     from.bytes.begin() + static_cast<ptrdiff_t>(std::exchange(from.read, 0)));
    from.is_listed = false;
    with_bytes_.pop_back();
  }
}

void Peers::handle(Incoming& from, const Head& head, std::span<const std::byte> body) {
  switch (head.type) {
    case Head::Type::kClock:
      from.snapshot = race::make_shared<Snapshot>(Clock(body, head.lamport));
      break;
    case Head::Type::kAccess:
      from.event = race::make_shared<Event>(read_as<Access>(body), from.snapshot, head.lamport);
      break;
    case Head::Type::kRange: {
      const auto [start, bytes] = read_as<Place>(body);
      if (from.event->has_signal) {
        if (from.event->is_atomic()) from.landing = owner_.next_landing(start);
        from.event->landing = from.landing;
      }
      owner_.judge(start, bytes, from.event);
      break;
    }
    case Head::Type::kQuery:
      queries_.emplace_back(from.pe, read_as<Query>(body));
      break;
    case Head::Type::kPost: {
      const Correspondent sender{from.pe, read_as<Label>(body)};
      posted_[sender].join(Clock(body.subspan(sizeof(Label)), head.lamport));
      if (const auto waiting = awaited_.extract(sender)) advance(waiting.mapped());
      break;
    }
  }
}

}  // namespace pgas::debug::race
