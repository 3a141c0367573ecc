// What the runtime and a network backend know of each other. A backend is a module of its own,
// loaded only by jobs that need it.
#pragma once

#include <sched.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "bootstrap/bootstrap.hpp"
#include "core/config/settings.hpp"
#include "core/counters.hpp"
#include "core/progress/waiter.hpp"
#include "memory/address_map.hpp"
#include "net/transport.hpp"

namespace pgas {

// What an adapter's 64-bit atomics are atomic with.
enum class AtomicReach : uint8_t { kNothing, kAdapter, kCpus };

// How to reach a PE. Only the backend reads the bytes.
using NetworkAddress = std::vector<std::byte>;

struct NetworkHost {
  int pe;
  int n_pes;
  const AddressMap& addresses;
  Waiter& waiter;
  Counters& counters;
  cpu_set_t cpus;  // For its threads.
  bool adapter_atomics;
  // It may have to wait for another host.
  std::function<NetworkAddress(int pe)> address_of;
  std::function<std::string(int pe)> host_of;
  // Ends the job, from any thread. It returns if the job is ending anyway.
  std::function<void(std::string_view cause)> fail;
  // For a backend that must stop in a destructor. It finalizes if the exit calls for that, and so
  // may destroy the network.
  void (*finish_at_exit)();
};

// An opened device. It comes before the job's memory, as all PEs must first agree on its kind.
class Adapter {
 public:
  Adapter() = default;
  Adapter(const Adapter&) = delete;
  Adapter& operator=(const Adapter&) = delete;
  virtual ~Adapter() = default;

  // Collective, once all PEs have settled on this kind, and before address().
  virtual void listen(Bootstrap& /*bootstrap*/) {}

  virtual NetworkAddress address() const = 0;
  virtual AtomicReach atomic_reach() const = 0;
  virtual std::string describe() const = 0;

  // The network must not outlive the adapter.
  virtual std::unique_ptr<Network> start(NetworkHost host) = 0;
};

// A module's one export. It throws, with the cause and the remedy, if there is no device to use.
using OpenAdapter = Adapter*(const Settings& settings, int pe);
inline constexpr const char* kOpenAdapterSymbol = "pgas_open_adapter";

}  // namespace pgas
