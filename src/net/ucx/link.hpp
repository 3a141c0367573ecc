#pragma once

#include <deque>
#include <map>
#include <memory_resource>
#include <vector>

#include "net/service.hpp"
#include "net/ucx/bundle.hpp"
#include "net/ucx/worker.hpp"

namespace pgas::ucx {

class Link;

// What all links of a PE share.
struct Station {
  const NetworkHost& host;
  const Worker& worker;
  net::Loss& loss;
  Network::Listener listener{};
  net::WindowTable<OwnWindow> windows{};
  // For what each operation needs, so that none allocates once the first few have.
  std::pmr::unsynchronized_pool_resource pool{};
  bool left_unfinished = false;  // UCX has taken something that it will do only when polled.
  std::vector<Link*> stalled{};
  std::vector<Link*> bundling{};
  std::vector<std::unique_ptr<Bundle>> spare_bundles{};

  // Callbacks leave sending until UCX has returned, as they may come from within a send.
  void list_as_stalled(Link& link);
  bool advance_stalled();

  void send_bundles();

  const OwnWindow& window_at(Location where) {
    return windows.find_or_open(where, host.addresses, [this](auto start, auto memory) {
      return worker.open_window(start, memory);
    });
  }
};

// All traffic between this PE and one other.
//
// Everything can travel as orders, which keep their sequence and so need no fence. Puts and gets
// go by RDMA instead, if there is any, once the peer has sent the key.
class Link {
 public:
  using Bytes = std::span<const std::byte>;

  Link(int pe, Station& station) : pe_(pe), station_(station) {}

  int pe() const noexcept { return pe_; }

  // A sentinel is a second connection that stays idle, so that TCP's keepalive watches the peer's
  // host. Silence on the first may only mean that the peer is stopped.
  void connect(const NetworkAddress& address, bool with_sentinel);
  void close();

  // Whether it will take a new operation now. `fences` counts this PE's fences so far.
  bool is_ready(uint64_t fences) {
    return waiting_.size() + awaited_.size() + rdma_in_flight_ < kMostUnfinished &&
           (fences == fences_ || pass_fence(fences));
  }

  // ---- As in Network, but these always accept ----

  void put(Location dest, Bytes source, Completion* completion);
  void get(std::span<std::byte> dest, Location source, Completion* completion);
  void get_exposed(std::span<std::byte> dest, uint64_t address, Completion& completion);
  void atomic(Location target, const Atomic& operation, void* fetched, Completion* completion);
  void post(Location dest, uint64_t word, Bytes rest);

  // Returns false if it would only add to those that wait.
  bool batch(const Update& update);
  void send_bundle();

  bool is_sending() const noexcept { return !waiting_.empty() || messages_in_flight_ != 0; }
  bool needs_flush() const noexcept { return orders_.unsettled() || rdma_.unsettled(); }
  void flush(Completion& completion);

  void advance();
  void catch_up();
  void beat();

  void receive(const Header& header, Bytes payload);
  // For a payload that is still with the sender. UCX keeps `descriptor` until it has been fetched.
  void receive_large(const Header& header, void* descriptor, size_t bytes);

  bool listed_as_bundling = false;
  bool listed_as_stalled = false;
  bool listed_as_unflushed = false;

 private:
  static constexpr size_t kMostUnfinished = 256;

  // Counts the operations on one path that a quiet has to wait for.
  struct Ledger {
    uint64_t begun = 0;
    uint64_t settled = 0;

    bool unsettled() const noexcept { return settled < begun; }
  };

  struct Parcel {
    Order order;
    Bytes payload;  // What is left of it.
    Completion* completion;
    std::unique_ptr<Bundle> bundle{};  // If that is the payload.
  };

  struct Awaited {
    std::span<std::byte> dest;  // What is left of it.
    Completion* completion;
    uint64_t settles;
  };

  // Lives until UCX has finished one of its requests.
  struct Request {
    enum class Kind : uint8_t { kMessage, kRdma };

    Link* link;
    Kind kind;
    Completion* completion;
    uint64_t settles = 0;
    Header header{};
    std::unique_ptr<Bundle> bundle{};
  };

  // An order that has come before its turn.
  struct Early {
    Order order;
    std::vector<std::byte> payload;
    void* descriptor = nullptr;
    size_t bytes = 0;
  };

  struct Window : net::Extent {
    std::unique_ptr<ucp_rkey, Destroyer<ucp_rkey_destroy>> key;
  };

  // ---- In link.cpp ----

  ucp_ep_h open_endpoint(const NetworkAddress& address);
  void send(const Order& order, Bytes payload = {}, Completion* completion = nullptr);
  void update(Order order, Bytes payload = {}, Completion* completion = nullptr);
  void ask(const Order& order, std::span<std::byte> dest, Completion* completion);
  void flush_orders(Completion& completion);
  Request& begin(Request::Kind kind, Completion* completion);
  static ucp_request_param_t parameters_for(Request& request) noexcept;
  void track(Request& request, ucs_status_ptr_t started);
  void finish(Request& request, ucs_status_t status);
  void lose(ucs_status_t status);

  // ---- In link_rdma.cpp ----

  enum class Direction { kPut, kGet };

  bool pass_fence(uint64_t fences);
  // Returns how many bytes at the start it has seen to.
  size_t by_rdma(Direction direction, Location remote, Bytes local, Completion* completion);
  void flush_rdma(Completion* completion);
  void add_window(const Order& order, Bytes packed_key);

  // ---- In receiving.cpp ----

  void carry_out(const Order& order, Bytes payload);
  void answer(const Order& order, Bytes payload = {});
  void take_answer(const Order& order, Bytes payload);
  void count_answer(size_t bytes);
  void fetch_payload(const Early& large);
  void on_fetched(ucs_status_t status);

  int pe_;
  Station& station_;
  ucp_ep_h endpoint_ = nullptr;
  ucp_ep_h sentinel_ = nullptr;
  // The peer's secret, and what both ends have. It is empty until the link is connected.
  Preamble shared_{};

  std::pmr::deque<Parcel> waiting_{&station_.pool};
  std::pmr::deque<Awaited> awaited_{&station_.pool};
  std::unique_ptr<Bundle> bundle_;  // It leaves before any later order.
  size_t messages_in_flight_ = 0;
  uint32_t sent_ = 0;
  Ledger orders_;
  uint64_t orders_at_last_flush_ = 0;
  bool last_flush_was_for_one_ = false;

  uint32_t received_ = 0;
  std::map<uint32_t, Early> early_;
  bool fetching_ = false;  // The payload of the order whose turn it is.

  net::WindowTable<Window> windows_;
  bool window_wanted_ = false;
  size_t rdma_in_flight_ = 0;
  Ledger rdma_;
  uint64_t rdma_being_flushed_ = 0;
  uint64_t fences_ = 0;
  uint64_t orders_before_fence_ = 0;
};

}  // namespace pgas::ucx
