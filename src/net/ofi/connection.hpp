#pragma once

#include <chrono>

#include "core/intrusive_queue.hpp"
#include "net/ofi/endpoint.hpp"
#include "net/ofi/wire.hpp"

namespace pgas::ofi {

// What MemoryRegion::local_key points to: a registration with each worker's domain.
using Registrations = std::vector<Handle<fid_mr>>;

// What the connections of a worker have in common.
struct Transmitter {
  Endpoint& endpoint;
  int worker;
  net::DriverEvents& events;
  std::vector<Slot*> free_slots{};
  // The provider has answered FI_EAGAIN, and may raise no event when it has room again.
  bool was_refused = false;
};

// A peer's entry in the address vector. Any connection is the provider's business.
class OfiConnection final : public net::Connection {
 public:
  OfiConnection(Transmitter& transmitter, int pe, const WorkerAddress& address);

  bool write_inline(std::span<const std::byte> source, net::RemoteAddress dest) override;
  net::Result write(net::LocalBuffer source, net::RemoteAddress dest, net::Token& token) override;
  net::Result read(net::LocalBuffer dest, net::RemoteAddress source, net::Token& token) override;
  net::Result atomic(const Atomic& operation, net::RemoteAddress target, net::LocalBuffer fetched,
                     net::Token& token) override;
  net::Result flush(net::Token& token) override;
  net::Result send(net::LocalBuffer payload, bool urgent, net::Token& token) override;
  void probe() override;
  net::RemoteKey unpack_key(std::span<const std::byte> packed_key) override;

  void on_completion(Slot& slot) noexcept;
  void on_failure(std::string_view cause) const noexcept;

 private:
  using Clock = std::chrono::steady_clock;

  // `call` posts the slot that it is given, and returns the provider's answer.
  net::Result post(Slot::Kind kind, net::Token* token, auto call);
  net::Result result_of(ssize_t status, net::Result if_accepted);
  void note_refusal();
  ssize_t transfer(Slot& slot, std::span<std::byte> local, void* descriptor,
                   net::RemoteAddress remote);
  ssize_t send_parts(Slot& slot, std::span<const iovec> parts, void* descriptor, uint64_t flags);
  void release(Slot& slot) noexcept;
  void* descriptor_of(const net::MemoryRegion* region) const noexcept;
  net::RemoteAddress translate(net::RemoteAddress remote) const noexcept;

  Transmitter& transmitter_;
  Endpoint& endpoint_;
  int pe_;
  uint64_t secret_;
  fi_addr_t peer_;
  size_t inject_bytes_;
  size_t slots_in_use_ = 0;
  // Writes complete in any order. Each stays here until the earlier ones have, and so does a flush.
  IntrusiveQueue<Slot> writes_;
  bool may_probe_;
  bool is_established_ = false;
  std::optional<Clock::time_point> first_refused_at_;
};

}  // namespace pgas::ofi
