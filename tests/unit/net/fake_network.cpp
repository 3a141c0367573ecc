#include "unit/net/fake_network.hpp"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>

#include "core/os/event_fd.hpp"

namespace pgas::test {
namespace {

using net::LocalBuffer;
using net::MemoryAccess;
using net::RemoteAddress;
using net::Result;
using net::Token;
using Bytes = std::span<const std::byte>;

void require(bool condition, const char* breach) {
  if (condition) return;
  std::fprintf(stderr, "fake network: %s\n", breach);
  std::abort();
}

// A program may watch a word, and nothing else, while it is written.
void copy(std::byte* dest, Bytes source) {
  if (source.size() != sizeof(uint64_t) || reinterpret_cast<uintptr_t>(dest) % 8 != 0) {
    std::ranges::copy(source, dest);
    return;
  }
  uint64_t word = 0;
  std::memcpy(&word, source.data(), sizeof word);
  apply(AtomicOp::kSet, dest, word);
}

}  // namespace

Hardware Hardware::like_verbs() {
  return {.capabilities = {.rdma = true,
                           .ordered_writes = true,
                           .portable_keys = true,
                           .selective_events = true,
                           .max_payload = 208,
                           .max_connections = 1 << 18},
          .limits = {.inline_bytes = 64, .max_transfer = 12 * kKiB}};
}

Hardware Hardware::like_verbs_with_nic_atomics() {
  Hardware hardware = like_verbs();
  hardware.atomics = true;
  return hardware;
}

Hardware Hardware::like_verbs_that_reorders() {
  Hardware hardware = like_verbs();
  hardware.capabilities.ordered_writes = false;
  return hardware;
}

Hardware Hardware::like_ucx_over_tcp() {
  return {
      .capabilities = {.takes_unregistered = true, .needs_polling = true, .max_payload = 32 * kKiB},
      .limits = {.max_posted = 4},
      .retry_one_in = UINT32_MAX};
}

Hardware Hardware::like_ucx_with_rdma() {
  Hardware hardware = like_ucx_over_tcp();
  hardware.capabilities.rdma = true;
  return hardware;
}

Hardware Hardware::any(uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto heads = [&] { return random() % 2 == 0; };
  Hardware it = std::array{like_verbs(), like_verbs_with_nic_atomics(), like_ucx_over_tcp(),
                           like_ucx_with_rdma()}[random() % 4];
  if (heads()) return it;
  net::Capabilities& can = it.capabilities;
  can.ordered_writes = heads();
  can.takes_unregistered = !can.rdma || heads();
  can.needs_polling = heads();
  can.selective_events = heads();
  if (!can.takes_unregistered || heads()) can.max_payload = 208;
  it.limits.inline_bytes = heads() ? 0 : 256;
  it.queue_depth = heads() ? 1 : 32;
  it.retry_one_in = 4;
  if (can.rdma && can.takes_unregistered && heads()) it.pe_without_rdma = 1;
  it.atomics = can.rdma && it.pe_without_rdma < 0 && heads();
  can.portable_keys = can.rdma && it.pe_without_rdma < 0 && heads();
  return it;
}

// One operation. It departs, which is when a write or a send completes, and later it arrives.
struct FakeNetwork::Packet {
  enum class Kind : uint8_t { kWrite, kRead, kAtomic, kFlush, kSend, kProbe, kRoom };

  Kind kind;
  LocalBuffer local{};
  RemoteAddress remote{};
  Token* token = nullptr;
  Atomic atomic{};
  bool urgent = false;
  Connection* connection = nullptr;
  bool departed = false;
  net::Header header{};
  std::vector<std::byte> data{};
};

class FakeNetwork::Connection final : public net::Connection {
 public:
  Connection(FakeNetwork& fabric, Driver& owner, int own_pe, int peer)
      : network(fabric), driver(owner), from(own_pe), to(peer) {
    limits_ = network.hardware_.limits;
    limits_.rdma = network.has_rdma(from) && network.has_rdma(to);
  }

  bool write_inline(Bytes source, RemoteAddress dest) override {
    require(source.size() <= limits_.inline_bytes, "too much is written inline");
    const std::span bytes(const_cast<std::byte*>(source.data()), source.size());
    return post({Packet::Kind::kWrite, {bytes}, dest}) == Result::kDone;
  }
  Result write(LocalBuffer source, RemoteAddress dest, Token& token) override {
    return post({Packet::Kind::kWrite, source, dest, &token});
  }
  Result read(LocalBuffer dest, RemoteAddress source, Token& token) override {
    return post({Packet::Kind::kRead, dest, source, &token});
  }
  Result atomic(const Atomic& operation, RemoteAddress target, LocalBuffer fetched,
                Token& token) override {
    require(network.hardware_.atomics && operation.bytes == 8 &&
                (operation.op == AtomicOp::kAdd || operation.op == AtomicOp::kCompareSwap),
            "the adapter has no such atomic");
    return post({Packet::Kind::kAtomic, fetched, target, &token, operation});
  }
  Result flush(Token& token) override { return post({Packet::Kind::kFlush, {}, {}, &token}); }
  Result send(LocalBuffer payload, bool urgent, Token& token) override {
    return post({Packet::Kind::kSend, payload, {}, &token, {}, urgent});
  }
  void begin_chain() override;
  void end_chain() override;
  void probe() override { post({Packet::Kind::kProbe}); }

  net::RemoteKey unpack_key(Bytes packed_key) override {
    const std::lock_guard lock(network.mutex_);
    ++network.counts_.live_keys;
    return {published_as<uint64_t>(packed_key, to),
            {nullptr, [&fabric = network](void*) {
               const std::lock_guard released(fabric.mutex_);
               --fabric.counts_.live_keys;
             }}};
  }

  FakeNetwork& network;
  Driver& driver;
  int from;
  int to;
  size_t posted = 0;

 private:
  void check(const Packet& packet) const;
  Result post(Packet packet);

  bool chain_has_rung_ = false;
};

class FakeNetwork::Driver final : public net::Driver {
 public:
  Driver(FakeNetwork& network, int pe, int number, net::DriverEvents& events)
      : worker(number), network_(network), pe_(pe), events_(events) {
    const std::lock_guard lock(network_.mutex_);
    network_.drivers_[{pe_, worker}] = this;
  }
  ~Driver() override {
    const std::lock_guard lock(network_.mutex_);
    network_.drivers_.erase({pe_, worker});
    network_.in_flight_.remove_if(
        [this](const auto& it) { return &it->connection->driver == this; });
  }

  bool poll() override {
    require(!is_in_a_chain, "a poll comes within a chain");
    std::unique_lock lock(network_.mutex_);
    if (!network_.one_in(4)) network_.move_one(this);
    const auto due = std::exchange(pending_, {});
    lock.unlock();
    for (const auto& report : due) report(events_);
    return !due.empty();
  }

  bool arm(bool all) override {
    const std::lock_guard lock(network_.mutex_);
    armed_ = true;
    armed_for_all_ = all || !network_.hardware_.capabilities.selective_events;
    // Where only a poll sends, nothing else would tell of what is waiting for one.
    return pending_.empty() && !(network_.hardware_.capabilities.needs_polling &&
                                 std::ranges::any_of(network_.in_flight_, [this](const auto& it) {
                                   return &it->connection->driver == this && !it->departed;
                                 }));
  }

  // Where connections are limited, the peer's service thread must admit the caller.
  void connect(int pe, const net::Address& /*address*/) override {
    if (network_.hardware_.capabilities.max_connections == SIZE_MAX) return open(pe);
    if (!connected_.contains(pe)) call(pe, Call::kRequest);
  }

  std::vector<int> descriptors() override { return {event_.descriptor(), called_.descriptor()}; }
  std::chrono::milliseconds handle_events(std::span<const pollfd> descriptors) override {
    if (descriptors[0].revents != 0) event_.clear();
    if (descriptors[1].revents != 0) take_calls();
    return std::chrono::milliseconds::max();
  }

  // ---- With the network's mutex held ----

  void report(std::function<void(net::DriverEvents&)> event, bool urgent = false) {
    pending_.push_back(std::move(event));
    if (armed_ && (urgent || armed_for_all_)) {
      armed_ = false;
      event_.signal();
    }
  }

  void complete(const Packet& packet) {
    --packet.connection->posted;
    report([token = packet.token](net::DriverEvents& events) {
      if (token != nullptr) events.on_completion(*token);
    });
  }

  int worker;
  bool is_in_a_chain = false;

 private:
  enum class Call : uint8_t { kRequest, kAcceptance, kRefusal };

  void call(int pe, Call what) {
    const std::lock_guard lock(network_.mutex_);
    network_.counts_.refusals += what == Call::kRefusal ? 1 : 0;
    const auto other = network_.drivers_.find({pe, worker});
    if (other == network_.drivers_.end()) return;
    other->second->calls_.emplace_back(pe_, what);
    other->second->called_.signal();
  }

  void take_calls() {
    called_.clear();
    std::unique_lock lock(network_.mutex_);
    const auto calls = std::exchange(calls_, {});
    lock.unlock();
    for (const auto& [pe, what] : calls) {
      const bool opens = what == Call::kRequest ? events_.admits(pe) : what == Call::kAcceptance;
      if (what == Call::kRequest) call(pe, opens ? Call::kAcceptance : Call::kRefusal);
      if (opens) open(pe);
      if (what == Call::kRefusal && !connected_.contains(pe)) events_.on_refused(pe);
    }
  }

  void open(int pe) {
    if (!connected_.insert(pe).second) return;
    events_.on_connected(pe, [&]() -> net::Connection& {
      const std::lock_guard lock(network_.mutex_);
      ++network_.counts_.connections;
      return connections_.emplace_back(network_, *this, pe_, pe);
    });
  }

  FakeNetwork& network_;
  int pe_;
  net::DriverEvents& events_;
  std::set<int> connected_;
  std::vector<std::pair<int, Call>> calls_;
  EventFd called_;
  std::deque<Connection> connections_;
  std::vector<std::function<void(net::DriverEvents&)>> pending_;
  EventFd event_;
  bool armed_ = false;
  bool armed_for_all_ = false;
};

void FakeNetwork::Connection::begin_chain() {
  require(!std::exchange(driver.is_in_a_chain, true), "two chains are open");
  chain_has_rung_ = false;
}

void FakeNetwork::Connection::end_chain() { driver.is_in_a_chain = false; }

void FakeNetwork::Connection::check(const Packet& packet) const {
  using enum Packet::Kind;
  const net::Capabilities& can = network.hardware_.capabilities;
  const size_t bytes = packet.local.bytes.size();
  require(packet.kind == kSend || packet.kind == kProbe || limits_.rdma, "there is no RDMA");
  require(packet.kind == kSend ? bytes <= can.max_payload : bytes <= limits_.max_transfer,
          "an operation is too long");
  if (packet.local.region != nullptr || bytes == 0) return;
  const size_t inlined = packet.kind == kSend ? bytes + sizeof(net::Header) : bytes;
  require(((packet.kind == kSend || packet.kind == kWrite) && inlined <= limits_.inline_bytes) ||
              (can.takes_unregistered && (packet.kind == kSend || bytes <= can.max_payload)),
          "a buffer is not registered");
}

Result FakeNetwork::Connection::post(Packet packet) {
  const std::lock_guard lock(network.mutex_);
  check(packet);
  const Hardware& hardware = network.hardware_;
  const auto added = std::make_shared<Packet>(std::move(packet));
  added->connection = this;
  const bool refused = posted >= hardware.queue_depth || network.one_in(hardware.retry_one_in) ||
                       network.health_[from] == Health::kCongested;
  if (refused) {
    ++network.counts_.retries;
    ++retries_of_this_thread;
    if (posted > 0) return Result::kRetry;
    *added = {.kind = Packet::Kind::kRoom, .connection = this};  // A completion must follow.
  }
  ++posted;
  network.in_flight_.push_back(added);
  network.posted_.notify_one();
  if (refused) return Result::kRetry;

  const net::Header::Kind what =
      added->token != nullptr ? added->token->header.kind : net::Header::Kind::kPut;
  const bool answers = added->kind == Packet::Kind::kSend &&
                       (what == net::Header::Kind::kReply || what == net::Header::Kind::kKey);
  if (!answers) network.counts_.senders.insert(from);
  network.counts_.flushes += added->kind == Packet::Kind::kFlush ? 1 : 0;
  network.counts_.probes += added->kind == Packet::Kind::kProbe ? 1 : 0;
  network.counts_.urgent_messages += added->urgent ? 1 : 0;
  network.counts_.most_posted = std::max(network.counts_.most_posted, posted);
  if (!driver.is_in_a_chain || !std::exchange(chain_has_rung_, true)) ++network.counts_.doorbells;
  const bool is_send = added->kind == Packet::Kind::kSend;
  const bool copies_at_once =
      (is_send || added->kind == Packet::Kind::kWrite) && added->local.region == nullptr &&
      (added->token == nullptr || !hardware.capabilities.takes_unregistered || network.one_in(2));
  if (!copies_at_once) return Result::kPosted;
  if (added->token == nullptr) ++network.counts_.inline_writes;
  if (is_send) added->header = added->token->header;
  added->token = nullptr;
  network.depart(*added);
  return Result::kDone;
}

class FakeNetwork::Adapter final : public net::Adapter {
 public:
  Adapter(FakeNetwork& network, int pe) noexcept : network_(network), pe_(pe) {}

  net::AtomicScope atomic_scope() const override {
    return network_.hardware_.atomics ? net::AtomicScope::kAdapter : net::AtomicScope::kNoAtomics;
  }
  void listen(Bootstrap& /*bootstrap*/, int /*workers*/) override {}
  net::Address address() const override { return {}; }
  std::string describe() const override { return "a fake network"; }

  net::Capabilities capabilities() const override {
    net::Capabilities own = network_.hardware_.capabilities;
    own.rdma = network_.has_rdma(pe_);
    return own;
  }

  net::MemoryRegion register_memory(Bytes memory, MemoryAccess access) override {
    if (network_.on_register_ && !network_.on_register_()) throw Error("the test refuses");
    // So that half of all large messages have to come in pieces.
    if (access == MemoryAccess::kRemoteRead && std::popcount(memory.size()) % 2 != 0)
      throw Error("no memory can be pinned");
    const std::lock_guard lock(network_.mutex_);
    require(network_.has_rdma(pe_), "memory is registered with no adapter");
    const uint64_t key = ++network_.last_key_;
    ++network_.counts_.registrations;
    network_.regions_.emplace(key, Region{pe_, memory, access});
    const std::span packed = bytes_of(key);
    return {key,
            network_.hardware_.capabilities.portable_keys ? key : 0,
            {packed.begin(), packed.end()},
            {nullptr, [&fabric = network_, key](void*) {
               const std::lock_guard released(fabric.mutex_);
               fabric.regions_.erase(key);
             }}};
  }

  std::unique_ptr<net::Driver> start(int worker, const net::DriverConfig& /*job*/,
                                     net::DriverEvents& events) override {
    return std::make_unique<Driver>(network_, pe_, worker, events);
  }

 private:
  FakeNetwork& network_;
  int pe_;
};

FakeNetwork::FakeNetwork(const Hardware& hardware, uint64_t seed)
    : hardware_(hardware),
      random_(seed),
      adapters_([this](const std::stop_token& stop) { run_adapters(stop); }) {}

std::unique_ptr<net::Adapter> FakeNetwork::open(int pe) {
  return std::make_unique<Adapter>(*this, pe);
}

FakeNetwork::Counts FakeNetwork::counts() {
  const std::lock_guard lock(mutex_);
  counts_.live_regions = regions_.size();
  return counts_;
}

void FakeNetwork::set_health(int pe, Health health) {
  const std::lock_guard lock(mutex_);
  health_[pe] = health;
}

void FakeNetwork::check_access(uint64_t key, int pe, Bytes memory, MemoryAccess access) const {
  const auto entry = regions_.find(key);
  require(entry != regions_.end() && entry->second.pe == pe, "a key is not valid");
  const Region& region = entry->second;
  require(memory.data() >= region.memory.data() &&
              memory.data() + memory.size() <= region.memory.data() + region.memory.size(),
          "an access is outside its region");
  require(access == MemoryAccess::kLocalRead || region.access == access ||
              region.access == MemoryAccess::kAll,
          "a region does not allow an access");
}

// `poller` is null for the adapters' own thread.
bool FakeNetwork::may_move(const Packet& packet, const Driver* poller) {
  const Connection& connection = *packet.connection;
  if (!packet.departed)
    return !hardware_.capabilities.needs_polling || poller == &connection.driver;
  if (health_[connection.to] == Health::kStopped) return false;
  if (!hardware_.capabilities.ordered_writes && packet.kind != Packet::Kind::kFlush) return true;
  for (const auto& earlier : in_flight_) {
    if (earlier.get() == &packet) break;
    if (earlier->connection == &connection && earlier->kind == Packet::Kind::kWrite) return false;
  }
  return true;
}

bool FakeNetwork::move_one(const Driver* poller) {
  std::vector<decltype(in_flight_)::iterator> movable;
  for (auto it = in_flight_.begin(); it != in_flight_.end(); ++it) {
    if (may_move(**it, poller)) movable.push_back(it);
  }
  if (movable.empty()) return false;
  const auto chosen = movable[random_() % movable.size()];
  if (Packet& leaving = **chosen; !leaving.departed) {
    if (leaving.kind == Packet::Kind::kSend) leaving.header = leaving.token->header;
    depart(leaving);
    return true;
  }
  const std::shared_ptr packet = std::move(*chosen);
  counts_.overtakings += std::any_of(in_flight_.begin(), chosen, [&](const auto& earlier) {
    return earlier->connection == packet->connection;
  });
  in_flight_.erase(chosen);
  const Connection& connection = *packet->connection;
  const auto target = drivers_.find({connection.to, connection.driver.worker});
  if (health_[connection.to] == Health::kDead) {
    connection.driver.report(
        [pe = connection.to](net::DriverEvents& events) {
          events.on_peer_error(fmt::format("PE {} has died", pe));
        },
        /*urgent=*/true);
  } else if (target != drivers_.end()) {
    arrive(*packet);
  }
  return true;
}

void FakeNetwork::depart(Packet& packet) {
  packet.departed = true;
  if (packet.kind != Packet::Kind::kWrite && packet.kind != Packet::Kind::kSend) return;
  if (const net::MemoryRegion* region = packet.local.region) {
    check_access(region->local_key, packet.connection->from, packet.local.bytes,
                 MemoryAccess::kLocalRead);
  }
  if (packet.kind == Packet::Kind::kWrite) counts_.bytes_written += packet.local.bytes.size();
  packet.data.assign(packet.local.bytes.begin(), packet.local.bytes.end());
  packet.connection->driver.complete(packet);
}

void FakeNetwork::arrive(Packet& packet) {
  using enum Packet::Kind;
  const Connection& connection = *packet.connection;
  const std::span remote(reinterpret_cast<std::byte*>(packet.remote.address),
                         packet.local.bytes.size());
  if (packet.kind == kWrite || packet.kind == kRead || packet.kind == kAtomic) {
    check_access(packet.remote.key, connection.to, remote,
                 packet.kind == kRead ? MemoryAccess::kRemoteRead : MemoryAccess::kAll);
  }
  if ((packet.kind == kRead || packet.kind == kAtomic) && packet.local.region != nullptr) {
    check_access(packet.local.region->local_key, connection.from, packet.local.bytes,
                 MemoryAccess::kLocalWrite);
  }
  if (packet.kind == kWrite) {
    ++counts_.writes;
    return copy(remote.data(), packet.data);
  }
  if (packet.kind == kSend) {
    ++counts_.messages;
    return drivers_.at({connection.to, connection.driver.worker})
        ->report([header = packet.header, data = std::move(packet.data)](
                     net::DriverEvents& events) { events.on_message(header, data); },
                 packet.urgent);
  }
  if (packet.kind == kRead) {
    ++counts_.reads;
    std::ranges::copy(remote, packet.local.bytes.begin());
  } else if (packet.kind == kAtomic) {
    // Atomic with this adapter's other atomics, and not with a CPU's.
    ++counts_.atomics;
    uint64_t word = apply<uint64_t>(AtomicOp::kFetch, remote.data(), 0);
    packet.atomic.apply_to(&word, packet.local.bytes.data());
    apply(AtomicOp::kSet, remote.data(), word);
  }
  connection.driver.complete(packet);
}

// Moves what no poll has moved, after long enough for packets to pile up and pass each other.
void FakeNetwork::run_adapters(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (posted_.wait(lock, stop, [this] { return !in_flight_.empty(); }) &&
         !stop.stop_requested()) {
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    lock.lock();
    for (size_t moves = in_flight_.size(); moves > 0 && move_one(nullptr);) --moves;
  }
}

}  // namespace pgas::test
