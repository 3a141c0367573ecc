#pragma once

#include <deque>
#include <unordered_set>

#include "core/intrusive_queue.hpp"
#include "net/driver.hpp"
#include "net/ucx/context.hpp"

namespace pgas::ucx {

// UCX copies this much, and so never has to register it. With its headers it also fits TCP's
// receive segment, so that UCX need not put pieces together, and one packet of the kernel's. UCX's
// rendezvous is slower over TCP: each of its pieces is a few bytes too long for a packet.
inline constexpr size_t kMaxPayload = 63 * kKiB;

// A PE's network address starts with this. Its workers' addresses follow, each after its length.
struct Preamble {
  uint64_t secret;
  uint64_t host;  // A hash of its name. Asking the launcher would hold up the service thread.
  bool has_rdma;
  bool has_fabric;  // Anything but TCP, with or without RDMA.
};

// One UCP worker, and an endpoint for each peer.
class UcxDriver final : public net::Driver {
 public:
  UcxDriver(ucp_worker_h worker, int number, const Preamble& own, net::DriverEvents& events);
  ~UcxDriver() override;

  bool poll() override;
  bool arm(bool all) override;
  void connect(int pe, const net::Address& address) override;
  std::vector<int> descriptors() override;

 private:
  class Endpoint final : public net::Connection {
   public:
    // A sentinel is a second connection that stays idle, so that TCP's keepalive watches the peer's
    // host. Silence on the first may only mean that the peer is stopped.
    Endpoint(UcxDriver& driver, int pe, std::span<const std::byte> address, bool with_sentinel);
    void close();

    // UCX takes nothing inline, so the engine never asks.
    bool write_inline(std::span<const std::byte> /*source*/, net::RemoteAddress /*dest*/) override {
      return false;
    }
    net::Result write(net::LocalBuffer source, net::RemoteAddress dest, net::Token& token) override;
    net::Result read(net::LocalBuffer dest, net::RemoteAddress source, net::Token& token) override;
    net::Result atomic(const Atomic& operation, net::RemoteAddress target, net::LocalBuffer fetched,
                       net::Token& token) override;
    net::Result flush(net::Token& token) override;
    net::Result send(net::LocalBuffer payload, bool urgent, net::Token& token) override;
    void probe() override;
    net::RemoteKey unpack_key(std::span<const std::byte> packed_key) override;

   private:
    ucp_ep_h open(std::span<const std::byte> worker_address);

    UcxDriver& driver_;
    int pe_;
    Preamble peer_;
    ucp_ep_h endpoint_ = nullptr;
    ucp_ep_h sentinel_ = nullptr;
  };

  void set_handler(ucp_am_recv_callback_t handler);
  void on_message(std::span<const std::byte> header, std::span<const std::byte> payload) noexcept;
  ucp_request_param_t parameters_for(net::Token& token,
                                     const net::MemoryRegion* region = nullptr) noexcept;
  static void on_finished(void* request, ucs_status_t status, void* token) noexcept;
  net::Result result_of(ucs_status_ptr_t started, const net::Token& token) noexcept;
  void report(ucs_status_t status, int pe) noexcept;

  ucp_worker_h worker_;
  int number_;
  Preamble own_;
  net::DriverEvents& events_;
  // UCX may finish one request from within the call that starts another.
  IntrusiveQueue<net::Token> finished_;
  std::unordered_set<uint64_t> watched_hosts_;
  std::deque<Endpoint> endpoints_;
};

}  // namespace pgas::ucx
