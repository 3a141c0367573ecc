#pragma once

#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>

#include <array>
#include <atomic>
#include <optional>
#include <span>

#include "core/os/mapping.hpp"
#include "net/driver.hpp"
#include "net/ofi/discovery.hpp"

namespace pgas::ofi {

class OfiConnection;

// Names a posted operation in its completion.
struct Slot {
  enum class Kind : uint8_t { kReceive, kWrite, kFlush, kProbe, kOther };

  fi_context2 context;  // The provider's, while it has the operation.
  Slot* next;
  OfiConnection* connection;
  net::Token* token;  // Null if nobody waits.
  Kind kind;
  bool is_complete;
  // An inline write's bytes, or an atomic's operands. Not all providers can inject those.
  alignas(uint64_t) std::array<std::byte, 64> data;
};

// One worker's endpoint, with a domain and a completion queue of its own. It also holds the memory
// that the provider may use until the endpoint is closed.
class Endpoint {
 public:
  static constexpr size_t kReceives = 64;
  static constexpr size_t kSlots = 1024;  // For all but the receives.

  // Enables it, but posts no receive.
  Endpoint(fid_fabric& fabric, fi_info& info, int n_pes);
  Endpoint(const Endpoint&) = delete;
  Endpoint& operator=(const Endpoint&) = delete;
  ~Endpoint();

  const Modes& modes() const noexcept { return modes_; }
  const fi_info& info() const noexcept { return info_; }
  fid_ep* get() const noexcept { return endpoint_.get(); }
  fid_cq* queue() const noexcept { return queue_.get(); }
  size_t max_message() const noexcept { return max_message_; }  // With its header.
  std::vector<std::byte> name() const;
  bool has_atomics() const noexcept;

  // Empty if the provider has none.
  std::optional<int> wait_descriptor() const noexcept { return wait_descriptor_; }
  // Returns false if there is something to poll for already.
  bool try_wait();

  fi_addr_t add_peer(std::span<const std::byte> name, int pe);

  // Any thread may call this.
  Handle<fid_mr> register_memory(std::span<const std::byte> memory, net::MemoryAccess access);

  // The receives' slots come first. All of them and the buffers have one descriptor.
  std::span<Slot> slots() const noexcept {
    return {reinterpret_cast<Slot*>(memory_.data()), kReceives + kSlots};
  }
  std::span<std::byte> buffer_of(const Slot& receive) const noexcept {
    const auto index = static_cast<size_t>(&receive - slots().data());
    return memory_.bytes().subspan(slots().size_bytes() + index * max_message_, max_message_);
  }
  void* own_descriptor() const noexcept { return region_ ? fi_mr_desc(region_.get()) : nullptr; }

 private:
  void open_queue();

  fid_fabric& fabric_;
  const fi_info& info_;
  Modes modes_;
  size_t max_message_;
  std::optional<int> wait_descriptor_;
  std::atomic<uint32_t> next_key_ = 0;
  Mapping memory_;
  Handle<fid_domain> domain_;
  Handle<fid_cq> queue_;
  Handle<fid_av> peers_;
  Handle<fid_ep> endpoint_;
  Handle<fid_mr> region_;
};

}  // namespace pgas::ofi
