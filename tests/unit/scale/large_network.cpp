#include "unit/scale/large_network.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <thread>
#include <unordered_set>

#include "net/worker.hpp"

namespace pgas::test {
namespace {

using net::Header;
using net::LocalBuffer;
using net::RemoteAddress;
using net::Result;
using net::Token;
using Bytes = std::span<const std::byte>;

struct Message {
  Header header;
  size_t payload_bytes;
};

class SpinLock {
 public:
  explicit SpinLock(std::atomic_flag& flag) noexcept : flag_(flag) {
    while (flag_.test_and_set()) std::this_thread::yield();
  }
  SpinLock(const SpinLock&) = delete;
  SpinLock& operator=(const SpinLock&) = delete;
  ~SpinLock() { flag_.clear(); }

 private:
  std::atomic_flag& flag_;
};

Bytes take(Bytes& rest, size_t bytes) {
  return std::exchange(rest, rest.subspan(bytes)).first(bytes);
}

// No head of a pack's record is 1.
size_t updates_in(const Header& header, Bytes payload) {
  if (header.kind == Header::Kind::kAtomic) return header.op == AtomicOp::kAdd ? 1 : 0;
  const std::span words(reinterpret_cast<const uint64_t*>(payload.data()),
                        payload.size() / sizeof(uint64_t));
  return header.kind == Header::Kind::kPack ? std::ranges::count(words, 1U) : 0;
}

}  // namespace

bool LargeNetwork::Queue::try_push(Bytes head, Bytes rest) {
  const SpinLock lock(busy);
  if (used + head.size() + rest.size() > bytes.size()) return false;
  std::ranges::copy(rest, std::ranges::copy(head, &bytes[used]).out);
  used += head.size() + rest.size();
  return true;
}

std::vector<std::byte> LargeNetwork::Queue::take_all() {
  if (used == 0) return {};
  const SpinLock lock(busy);
  return {bytes.data(), bytes.data() + used.exchange(0)};
}

class LargeNetwork::Connection final : public net::Connection {
 public:
  Connection(LargeNetwork& network, Driver& driver, int from, int to) noexcept
      : network_(network), driver_(driver), from_(from), to_(to) {
    limits_ = network.config_.limits;
  }

  bool write_inline(Bytes source, RemoteAddress dest) override {
    ++network_.count(from_, kTransfers);
    if (network_.is_real(to_)) copy_once(reinterpret_cast<std::byte*>(dest.address), source);
    return true;
  }
  Result write(LocalBuffer source, RemoteAddress dest, Token& /*token*/) override {
    write_inline(source.bytes, dest);
    return Result::kDone;
  }
  Result read(LocalBuffer dest, RemoteAddress source, Token& /*token*/) override {
    ++network_.count(from_, kTransfers);
    network_.is_real(to_)
        ? std::memcpy(dest.bytes.data(), reinterpret_cast<void*>(source.address), dest.bytes.size())
        : std::memset(dest.bytes.data(), 0, dest.bytes.size());
    return Result::kDone;
  }
  Result flush(Token& token) override;
  Result send(LocalBuffer payload, bool urgent, Token& token) override;
  void probe() override { ++network_.count(from_, kProbes); }
  net::RemoteKey unpack_key(Bytes /*packed_key*/) override { return {}; }

 private:
  void answer(const Header& header);

  LargeNetwork& network_;
  Driver& driver_;
  int from_;
  int to_;
  size_t credit_owed_ = 0;
};

class LargeNetwork::Driver final : public net::Driver {
 public:
  Driver(LargeNetwork& network, int pe, net::DriverEvents& events)
      : network_(network), pe_(pe), port_(network.ports_[pe]), events_(events) {
    if (!network.is_real(network.config_.placement.n_pes() - 1)) {
      answers_sent_.resize(static_cast<size_t>(network.config_.placement.n_pes()));
    }
  }

  bool poll() override {
    const std::vector records = port_.messages.take_all();
    for (Bytes rest = records; !rest.empty();) {
      const auto message = published_as<Message>(take(rest, sizeof(Message)), pe_);
      events_.on_message(message.header, take(rest, message.payload_bytes));
    }
    const std::vector answers = std::exchange(answers_, {});
    for (const Message& answer : answers) {
      zeros_.resize(answer.payload_bytes);
      events_.on_message(answer.header, zeros_);
    }
    const std::vector flushes = std::exchange(flushes_, {});
    for (Token* token : flushes) events_.on_completion(*token);
    return !records.empty() || !answers.empty() || !flushes.empty();
  }

  bool arm(bool all) override {
    port_.armed = all ? Armed::kForAll : Armed::kForUrgent;
    return port_.messages.used == 0 && answers_.empty() && flushes_.empty();
  }

  void connect(int pe, const net::Address& /*address*/) override {
    if (connected_.contains(pe)) return;
    network_.is_real(pe) ? network_.call(pe_, pe, Call::kRequest) : open(pe);
  }

  std::vector<int> descriptors() override { return {event().descriptor()}; }

  std::chrono::milliseconds handle_events(std::span<const pollfd> descriptors) override {
    if (descriptors.front().revents != 0) event().clear();
    const std::vector calls = port_.calls.take_all();
    for (Bytes rest = calls; !rest.empty();) {
      const auto pe = published_as<int>(take(rest, sizeof(int)), pe_);
      const auto what = published_as<Call>(take(rest, sizeof(Call)), pe_);
      if (what == Call::kRequest) {
        answer_call(pe);
      } else if (what == Call::kAcceptance) {
        open(pe);
      } else if (!connected_.contains(pe)) {
        events_.on_refused(pe);
      }
    }
    return std::chrono::milliseconds::max();
  }

  // From `pe`, which only counts.
  void answer(int pe, Header header, size_t payload_bytes = 0) {
    header.sender = pe;
    header.target = pe_;
    header.sequence = answers_sent_[static_cast<size_t>(pe)]++;
    answers_.push_back({header, payload_bytes});
  }
  void complete_flush(Token& token) { flushes_.push_back(&token); }

 private:
  const EventFd& event() const { return network_.events_[static_cast<size_t>(pe_)]; }

  void answer_call(int pe) {
    const bool admitted = events_.admits(pe);
    if (network_.is_real(pe)) network_.call(pe_, pe, admitted ? Call::kAcceptance : Call::kRefusal);
    if (admitted) return open(pe);
    ++network_.count(pe_, kRefusals);
  }

  void open(int pe) {
    if (!connected_.insert(pe).second) return;
    if (++network_.count(pe_, kConnections) > network_.config_.capabilities.max_connections) {
      throw Error("the adapter has no more connections");
    }
    events_.on_connected(pe, [&]() -> net::Connection& {
      return connections_.emplace_back(network_, *this, pe_, pe);
    });
  }

  LargeNetwork& network_;
  int pe_;
  Port& port_;
  net::DriverEvents& events_;
  std::unordered_set<int> connected_;
  std::deque<Connection> connections_;
  std::vector<Token*> flushes_;
  std::vector<Message> answers_;
  std::vector<uint32_t> answers_sent_;  // By each PE.
  std::vector<std::byte> zeros_;
};

Result LargeNetwork::Connection::flush(Token& token) {
  ++network_.count(from_, kTransfers);
  driver_.complete_flush(token);
  return Result::kPosted;
}

Result LargeNetwork::Connection::send(LocalBuffer payload, bool urgent, Token& token) {
  if (!network_.is_real(to_)) {
    network_.count(from_, kUpdatesCounted) += updates_in(token.header, payload.bytes);
    answer(token.header);
  } else if (!network_.deliver(to_, token.header, payload.bytes, urgent)) {
    return Result::kRetry;
  }
  ++network_.count(from_, kMessages);
  return Result::kDone;
}

// As the engine of a PE that only counts would, and that of its gateway.
void LargeNetwork::Connection::answer(const Header& header) {
  using enum Header::Kind;
  if (header.target != to_ && 2 * ++credit_owed_ >= net::Tuning().relay_window) {
    driver_.answer(to_, Header::of(kRelayCredit, {}, std::exchange(credit_owed_, 0)));
  }
  if (header.kind == kKeyWanted) {
    driver_.answer(to_, Header::of(kKey, {header.segment, 0}, SIZE_MAX));
  }
  if (header.reply_to == Header::kNoReply) return;
  size_t left = header.kind == kGet || header.kind == kPack ? header.first : 0;
  do {
    const size_t bytes = std::min(left, network_.config_.capabilities.max_payload);
    driver_.answer(header.target, {.reply_to = header.reply_to, .kind = kReply}, bytes);
    left -= bytes;
  } while (left > 0);
}

class LargeNetwork::Adapter final : public net::Adapter {
 public:
  Adapter(LargeNetwork& network, int pe) noexcept : network_(network), pe_(pe) {}

  void listen(Bootstrap& /*bootstrap*/, int /*workers*/) override {}
  net::AtomicScope atomic_scope() const override { return net::AtomicScope::kNoAtomics; }
  net::Address address() const override { return net::Address(sizeof pe_); }
  net::Capabilities capabilities() const override { return network_.config_.capabilities; }
  std::string describe() const override { return "a large fake network"; }

  net::MemoryRegion register_memory(Bytes memory, net::MemoryAccess /*access*/) override {
    std::atomic<size_t>& registered = network_.count(pe_, kRegisteredBytes);
    registered += memory.size();
    return {.handle = {nullptr, [&registered, memory](void*) { registered -= memory.size(); }}};
  }

  std::unique_ptr<net::Driver> start(int /*worker*/, const net::DriverConfig& /*job*/,
                                     net::DriverEvents& events) override {
    return std::make_unique<Driver>(network_, pe_, events);
  }

 private:
  LargeNetwork& network_;
  int pe_;
};

LargeNetwork::LargeNetwork(const Config& config)
    : config_(config),
      counts_(config.placement.n_nodes()),
      ports_(config.real_pes),
      events_(static_cast<size_t>(config.real_pes)) {}

std::unique_ptr<net::Adapter> LargeNetwork::open(int pe) {
  return std::make_unique<Adapter>(*this, pe);
}

void LargeNetwork::call_from_all(int pe) {
  for (int from = config_.real_pes; from < config_.placement.n_pes(); ++from) {
    call(from, pe, Call::kRequest);
  }
}

void LargeNetwork::call(int from, int to, Call what) {
  while (!ports_[to].calls.try_push(bytes_of(from), bytes_of(what))) std::this_thread::yield();
  events_[static_cast<size_t>(to)].signal();
}

bool LargeNetwork::deliver(int to, const Header& header, Bytes payload, bool urgent) {
  Port& port = ports_[to];
  if (!port.messages.try_push(bytes_of(Message{header, payload.size()}), payload)) return false;
  if (port.armed >= (urgent ? Armed::kForUrgent : Armed::kForAll) &&
      port.armed.exchange(Armed::kNo) != Armed::kNo) {
    events_[static_cast<size_t>(to)].signal();
  }
  return true;
}

}  // namespace pgas::test
