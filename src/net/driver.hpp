// The contract between the engine and a kind of network. A driver says what its hardware can do,
// and does it. Backlog, order, completion and keys are the engine's.
//
// Each driver is a module of its own, loaded only by the jobs that need it.
#pragma once

#include <poll.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bootstrap/bootstrap.hpp"
#include "core/config/settings.hpp"
#include "net/wire.hpp"

namespace pgas::net {

// What an adapter's 64-bit fetch-and-add and compare-and-swap are atomic with.
enum class AtomicScope : uint8_t { kNoAtomics, kAdapter, kCpus };

// These hold for all connections of an adapter.
struct Capabilities {
  // Memory can be registered. That pins it, so the adapter would not see new pages in its place.
  bool rdma = false;
  // A write lands before any later operation on its connection does. Writes may still pass reads
  // and atomics, and nothing else is in order: not even two messages.
  bool ordered_writes = false;
  // A write, a read or a payload of up to `max_payload` bytes may use unregistered memory.
  bool takes_unregistered = false;
  // MemoryRegion::remote_key is valid on any PE, with no unpack_key().
  bool portable_keys = false;
  // What has been posted moves on only while somebody polls.
  bool needs_polling = false;
  // Driver::arm() can leave out all but urgent messages and errors.
  bool selective_events = false;
  size_t max_payload = 0;  // Of a message.
  // That the adapter can hold, for all its users on this host together.
  size_t max_connections = SIZE_MAX;
};

// These may differ between peers. Both ends of a connection agree on `rdma`.
struct ConnectionLimits {
  bool rdma = false;
  size_t inline_bytes = 0;         // Of a write, or of a header and its payload.
  size_t max_transfer = SIZE_MAX;  // Of a write or a read.
  size_t max_posted = SIZE_MAX;    // For a driver that would queue without end, and never retry.
};

// Memory stays registered for as long as `handle` lives.
struct MemoryRegion {
  uint64_t local_key = 0;
  uint64_t remote_key = 0;
  std::vector<std::byte> packed_key{};  // It fits one message.
  std::shared_ptr<void> handle{};
};

enum class MemoryAccess : uint8_t { kLocalRead, kLocalWrite, kRemoteRead, kAll };

// A peer's key, valid for as long as `handle` lives. A driver with nothing to free leaves it null.
struct RemoteKey {
  uint64_t value = 0;
  std::shared_ptr<void> handle{};
};

struct RemoteAddress {
  uint64_t address;
  uint64_t key;
};

struct LocalBuffer {
  std::span<std::byte> bytes{};
  const MemoryRegion* region = nullptr;  // Null if it is to go inline, or unregistered.
};

enum class Result : uint8_t {
  kDone,    // The token and the local buffer are free again.
  kPosted,  // They are the driver's until it reports the token's completion.
  kRetry,   // Nothing has happened. A later completion will make room.
};

// Names an operation in its completion. Until then `next` and `scratch` are the driver's to use.
struct Token {
  Token* next = nullptr;
  uint64_t scratch = 0;
  int pe = 0;
  Header header{};  // For a send.
};

// The way to one peer. The engine holds its worker's lock for every call.
//
// The completion of a write or a send frees its buffer, and says nothing of the target. A read or
// an atomic is complete when its result is in the buffer. What has failed never completes.
class Connection {
 public:
  const ConnectionLimits& limits() const noexcept { return limits_; }

  // The fast path of a put, for up to `inline_bytes`. True is as kDone, and false as kRetry.
  virtual bool write_inline(std::span<const std::byte> source, RemoteAddress dest) = 0;

  virtual Result write(LocalBuffer source, RemoteAddress dest, Token& token) = 0;
  virtual Result read(LocalBuffer dest, RemoteAddress source, Token& token) = 0;

  // `operation` is a 64-bit kAdd or kCompareSwap. It never answers kDone.
  virtual Result atomic(const Atomic& /*operation*/, RemoteAddress /*target*/,
                        LocalBuffer /*fetched*/, Token& /*token*/) {
    throw Error("the adapter has no atomics");
  }

  // Completes once all earlier writes are visible at the target.
  virtual Result flush(Token& token) = 0;

  // Sends the token's header and `payload`. A registered payload has room for the header before it.
  virtual Result send(LocalBuffer payload, bool urgent, Token& token) = 0;

  // Between these two, the driver may gather what it is given and post it all at once. Nothing else
  // of the driver's is called meanwhile, and neither is write_inline().
  virtual void begin_chain() {}
  virtual void end_chain() {}

  // Sends something that fails if the peer's host is gone, unless the network checks that itself.
  virtual void probe() = 0;

  virtual RemoteKey unpack_key(std::span<const std::byte> packed_key) = 0;

 protected:
  ~Connection() = default;

  ConnectionLimits limits_;
};

// What a driver reports to its worker. The first two may come only from Driver::poll() or arm().
class DriverEvents {
 public:
  virtual void on_completion(Token& token) noexcept = 0;
  virtual void on_message(const Header& header, std::span<const std::byte> payload) noexcept = 0;

  // These three come from Driver::connect() or handle_events(). A peer is connected only once, and
  // `make` runs under the lock.
  virtual void on_connected(int pe, const std::function<Connection&()>& make) = 0;
  // A driver that reports `max_connections` asks before it accepts a connection. If the answer is
  // no, the caller's driver reports a refusal, after which it may be told to connect again.
  virtual bool admits(int pe) = 0;
  virtual void on_refused(int pe) = 0;

  // From anywhere. The job cannot go on.
  virtual void on_peer_error(std::string cause) noexcept = 0;

 protected:
  ~DriverEvents() = default;
};

// How to reach a PE. Only the driver reads the bytes.
using Address = std::vector<std::byte>;

// One worker's queues. It owns its connections, which lead to the same worker of each peer.
class Driver {
 public:
  Driver() = default;
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  virtual ~Driver() = default;

  // ---- With the worker's lock held ----

  // Returns whether anything happened.
  virtual bool poll() = 0;

  // Has the next urgent message, or with `all` any event, make the first descriptor readable.
  // Returns false if there is something to poll for already.
  virtual bool arm(bool all) = 0;

  // ---- For the service thread alone, which does not hold the lock ----

  // It does not wait for the peer, which may have connected to this PE meanwhile.
  virtual void connect(int pe, const Address& address) = 0;

  virtual std::vector<int> descriptors() = 0;

  // Follows each sleep on the descriptors. Returns how long the next one may last.
  virtual std::chrono::milliseconds handle_events(std::span<const pollfd> /*descriptors*/) {
    return std::chrono::milliseconds::max();
  }
};

// What a driver may know of its job.
struct DriverConfig {
  int pe;
  int n_pes;
  // For a module whose library shuts down at exit: its destructor must call this first.
  void (*before_unload)() noexcept;
};

// An opened device, which all workers of a PE share. So all atomics on the PE's memory enter by it.
// It comes before the job's memory, as all PEs must first agree on its kind.
class Adapter {
 public:
  Adapter() = default;
  Adapter(const Adapter&) = delete;
  Adapter& operator=(const Adapter&) = delete;
  virtual ~Adapter() = default;

  // Collective, once all PEs have opened this kind. It picks a fabric that they share. If there is
  // none, it returns the cause and the remedy, on every PE.
  virtual std::optional<std::string> agree_on_fabric(Bootstrap& /*bootstrap*/) {
    return std::nullopt;
  }

  // Collective, once all PEs have settled on this kind. All calls below come after it.
  virtual void listen(Bootstrap& bootstrap, int workers) = 0;

  virtual AtomicScope atomic_scope() const = 0;
  virtual Address address() const = 0;
  virtual Capabilities capabilities() const = 0;
  virtual std::string describe() const = 0;

  // For any thread, with no lock held. If it fails, it throws the cause and the remedy.
  virtual MemoryRegion register_memory(std::span<const std::byte> memory, MemoryAccess access) = 0;

  // The driver must not outlive any of the three.
  virtual std::unique_ptr<Driver> start(int worker, const DriverConfig& config,
                                        DriverEvents& events) = 0;
};

// A module's one export. It throws, with the cause and the remedy, if there is no device to use.
using OpenAdapter = Adapter*(const Settings& settings, int pe);
inline constexpr const char* kOpenAdapterSymbol = "pgas_open_adapter";

}  // namespace pgas::net
