// One PE's real engine makes random updates to thousands of peers, over a driver that only counts.
// It prints what the packs held and took, and fails if an update is lost or the memory passes its
// bound.
//
//   pack_simulation NODES PES_PER_NODE UPDATES
#include <fmt/core.h>
#include <malloc.h>

#include <random>

#include "core/config/values.hpp"
#include "core/os/event_fd.hpp"
#include "core/os/mapping.hpp"
#include "rma/router.hpp"

namespace pgas::test {
namespace {

using net::Result;

constexpr size_t kMostPackBytes = 16 * kMiB;

struct Traffic {
  std::atomic<size_t> updates = 0;
  std::atomic<size_t> messages = 0;
};

// Stands for the network and for all peers. They answer at once.
class Sink final : public net::Driver {
 public:
  Sink(Traffic& traffic, net::DriverEvents& events) noexcept : traffic_(traffic), events_(events) {}

  bool poll() override {
    const std::vector due = std::exchange(replies_, {});
    for (const net::Header& reply : due) events_.on_message(reply, {});
    return !due.empty();
  }
  bool arm(bool /*all*/) override { return replies_.empty(); }
  std::vector<int> descriptors() override { return {silent_.descriptor()}; }
  void connect(int pe, const net::Address& /*address*/) override {
    events_.on_connected(pe, [this]() -> net::Connection& { return peers_.emplace_back(*this); });
  }

 private:
  class Peer final : public net::Connection {
   public:
    explicit Peer(Sink& sink) noexcept : sink_(sink) {}

    Result send(net::LocalBuffer payload, bool /*urgent*/, net::Token& token) override {
      sink_.count(token.header, payload.bytes);
      if (token.header.reply_to == net::Header::kNoReply) return Result::kDone;
      sink_.replies_.push_back({.sequence = replies_++,
                                .sender = token.pe,
                                .target = token.header.sender,
                                .reply_to = token.header.reply_to,
                                .kind = net::Header::Kind::kReply});
      return Result::kDone;
    }

    // It has no RDMA, and so the engine asks for none of these.
    bool write_inline(std::span<const std::byte> /*source*/, net::RemoteAddress /*dest*/) override {
      std::abort();
    }
    Result write(net::LocalBuffer /*source*/, net::RemoteAddress /*dest*/,
                 net::Token& /*token*/) override {
      std::abort();
    }
    Result read(net::LocalBuffer /*dest*/, net::RemoteAddress /*source*/,
                net::Token& /*token*/) override {
      std::abort();
    }
    Result flush(net::Token& /*token*/) override { std::abort(); }
    net::RemoteKey unpack_key(std::span<const std::byte> /*packed_key*/) override { std::abort(); }
    void probe() override {}

   private:
    Sink& sink_;
    uint32_t replies_ = 0;
  };

  // Each update adds 1, and no head of a record is 1.
  void count(const net::Header& header, std::span<const std::byte> payload) {
    if (header.kind == net::Header::Kind::kFlush) return;
    const std::span words(reinterpret_cast<const uint64_t*>(payload.data()),
                          payload.size() / sizeof(uint64_t));
    ++traffic_.messages;
    traffic_.updates +=
        header.kind == net::Header::Kind::kAtomic ? 1 : std::ranges::count(words, 1U);
  }

  Traffic& traffic_;
  net::DriverEvents& events_;
  EventFd silent_;
  std::deque<Peer> peers_;
  std::vector<net::Header> replies_;
};

class SinkAdapter final : public net::Adapter {
 public:
  net::AtomicScope atomic_scope() const override { return net::AtomicScope::kNoAtomics; }
  void listen(Bootstrap& /*bootstrap*/, int /*workers*/) override {}
  net::Address address() const override { return {}; }
  std::string describe() const override { return "a sink"; }
  net::Capabilities capabilities() const override {
    return {.takes_unregistered = true, .max_payload = 63 * kKiB};
  }
  net::MemoryRegion register_memory(std::span<const std::byte> /*memory*/,
                                    net::MemoryAccess /*access*/) override {
    return {};
  }
  std::unique_ptr<net::Driver> start(int /*worker*/, const net::DriverConfig& /*job*/,
                                     net::DriverEvents& events) override {
    return std::make_unique<Sink>(traffic, events);
  }

  Traffic traffic;
};

size_t allocated_bytes() { return mallinfo2().uordblks + mallinfo2().hblkhd; }

// Returns whether all held.
bool simulate(const char* name, const Placement& placement, size_t updates, bool routes,
              bool in_session) {
  const Mapping library = Mapping::anonymous(kHugePage);
  const std::vector own_node(static_cast<size_t>(placement.largest_node()), library.data());
  AddressMap addresses;
  addresses.set_node(placement.neighbours_of(0));
  addresses.bind(Segment::kLibrary, library.bytes(), own_node);
  Waiter waiter(*addresses.wake_word(0), false);
  Router router(0, placement.n_pes(), placement, addresses, waiter);
  SinkAdapter adapter;
  Counters counters;
  net::Tuning tuning;
  if (!routes) tuning.route_from = SIZE_MAX;
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  net::Engine engine(adapter, {{0, placement.n_pes(), nullptr, nullptr},
                               [](int) { return net::Address(); },
                               1,
                               false,
                               placement,
                               addresses,
                               waiter.wake_word(),
                               counters,
                               cpus,
                               [](std::string_view) { std::abort(); },
                               tuning});
  router.attach(nullptr, &engine);

  // A word fetched from each peer sets up all that is kept for it, and takes no pack.
  const size_t at_start = allocated_bytes();
  uint64_t word = 0;
  for (int pe = placement.largest_node(); pe < placement.n_pes(); ++pe) {
    router.get(pe, &word, {Segment::kHeap, 0}, sizeof word);
  }
  const size_t with_peers = allocated_bytes();
  adapter.traffic.messages = 0;

  std::mt19937 random(1);
  std::uniform_int_distribution peer(placement.largest_node(), placement.n_pes() - 1);
  if (in_session) Router::begin_session(router.default_context());
  for (size_t left = updates; left > 0; --left) {
    router.atomic(peer(random), {Segment::kHeap, random() % kMiB * sizeof word},
                  Atomic::of(AtomicOp::kAdd, uint64_t{1}), nullptr);
  }
  router.quiet();

  const size_t for_packs = allocated_bytes() - with_peers;
  fmt::print("| {} | {:.1f} | {} | {} |\n", name,
             static_cast<double>(updates) / static_cast<double>(adapter.traffic.messages),
             for_packs / kKiB, (with_peers - at_start) / kKiB);
  return adapter.traffic.updates == updates && for_packs <= kMostPackBytes;
}

}  // namespace
}  // namespace pgas::test

int main(int argc, char** argv) {
  using namespace pgas;
  const auto number = [&](int index) {
    return argc == 4 ? parse_size(argv[index]).value_or(0) : 0;
  };
  if (number(1) < 2 || number(2) < 1 || number(1) * number(2) > 1'000'000 || number(3) < 1) {
    fmt::print(stderr,
               "usage: pack_simulation NODES PES_PER_NODE UPDATES, with 2 nodes or more and up to "
               "1,000,000 PEs\n");
    return 2;
  }
  const auto pes_per_node = static_cast<int>(number(2));
  const Placement placement =
      Placement::repeating({0, 1, pes_per_node}, static_cast<int>(number(1)) * pes_per_node);
  fmt::print("| | Updates in a message | KiB for packs | KiB for peers |\n|---|--:|--:|--:|\n");
  bool held = test::simulate("A pack for each PE", placement, number(3), false, false);
  held &= test::simulate("A pack for each PE, in a session", placement, number(3), false, true);
  held &= test::simulate("By way of nodes", placement, number(3), true, false);
  held &= test::simulate("By way of nodes, in a session", placement, number(3), true, true);
  return held ? 0 : 1;
}
