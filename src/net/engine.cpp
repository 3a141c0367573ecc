#include "net/engine.hpp"

#include <sys/prctl.h>

#include <algorithm>
#include <thread>

#include "core/os/numa.hpp"

namespace pgas::net {
namespace {

using namespace std::chrono_literals;

// A put of up to this is copied, inline or to a bounce buffer, even from registered memory.
constexpr size_t kAlwaysCopied = 256;

// The usual slack would hold each pack a quarter longer.
constexpr unsigned long kTimerSlackNs = 5000;

constexpr auto kTimeToSendAtExit = 1000ms;
constexpr auto kTimeToStopPolling = 2000ms;

}  // namespace

Engine::Engine(Adapter& adapter, Config config)
    : shared_{.job = config.job,
              .address_of = std::move(config.address_of),
              .capabilities = adapter.capabilities(),
              .tuning = config.tuning,
              .adapter_atomics = config.adapter_atomics,
              .workers = config.workers,
              .placement = config.placement,
              .addresses = config.addresses,
              .wake_word = config.wake_word,
              .counters = config.counters,
              .adapter = adapter,
              .resolver = AddressResolver(config.cpus)},
      fail_(std::move(config.fail)) {
  for (int number = 0; number < config.workers; ++number) {
    workers_.emplace_back(shared_, number);
  }
  service_thread_ = start_thread("pgas/network", config.cpus,
                                 [this, home = current_numa_node()](const std::stop_token& stop) {
                                   // Registering touches pages first, from any of the job's cores.
                                   prefer_numa_node(home);
                                   serve(stop);
                                 });
}

Engine::~Engine() {
  expect_departures();
  shared_.halted = true;
  service_thread_ = {};
  shared_.resolver.stop();
}

FlowSet& Engine::add_flow_set() {
  return workers_[++flow_sets_added_ % workers_.size()].add_flow_set();
}

bool Engine::transfer(FlowSet& set, int pe, Command command) {
  Worker& worker = set.worker;
  // A copy lets a blocking put return a round trip sooner.
  const size_t copied = command.request != nullptr ? shared_.tuning.bounce_bytes : kAlwaysCopied;
  if (!shared_.capabilities.rdma ||
      (command.kind == Command::Kind::kPut && command.local.size() <= copied)) {
    return worker.submit(set, pe, command);
  }
  if (shared_.halted || !worker.has_room(set, pe)) return false;
  // One operation for each region that the local buffer lies in.
  for (std::span rest = command.local; !rest.empty();) {
    command.local = rest;
    LocalRegions::Pointer region = region_for(command);
    if (region != nullptr) {
      const size_t skipped = reinterpret_cast<uintptr_t>(rest.data()) - region->address;
      command.local = rest.first(std::min(rest.size(), region->bytes - skipped));
    }
    worker.submit(set, pe, command, Worker::IfFull::kAccept, std::move(region));
    rest = rest.subspan(command.local.size());
    command.remote = command.remote + command.local.size();
    if (command.exposed) command.exposed->address += command.local.size();
  }
  return true;
}

// Temporary registrations are not cached: that would need hooks on munmap. A driver that takes
// unregistered memory may only be able to register for writing, which a constant does not allow.
// Null if the adapter refuses: earlier parts of the transfer may be under way, so it must go on.
LocalRegions::Pointer Engine::region_for(const Command& transfer) try {
  const std::span buffer = transfer.local;
  if (const auto where = shared_.addresses.find_reachable(buffer.data(), buffer.size())) {
    return shared_.regions.find_or_add(*where);
  }
  const bool is_put = transfer.kind == Command::Kind::kPut;
  if (buffer.size() < shared_.tuning.register_from ||
      (is_put && shared_.capabilities.takes_unregistered)) {
    return nullptr;
  }
  return shared_.regions.temporary(buffer,
                                   is_put ? MemoryAccess::kLocalRead : MemoryAccess::kLocalWrite);
} catch (const Error&) {
  return nullptr;
}

// Refusing records has the mailbox pack the next ones into a single notification.
bool Engine::put_notify(FlowSet& set, int pe, Location dest, uint64_t word,
                        std::span<const std::byte> rest) {
  return set.worker.submit(set, pe,
                           {.kind = Command::Kind::kNotify,
                            .awaited = true,
                            .remote = dest + sizeof word,
                            .local = {const_cast<std::byte*>(rest.data()), rest.size()},
                            .word = word,
                            .notify_at = dest.offset},
                           rest.empty() ? Worker::IfFull::kAccept : Worker::IfFull::kRefuse);
}

void Engine::flush_everything(Request& request) {
  for (Worker& worker : workers_) worker.flush_everything(request);
}

// A wait also ends the calling thread's bursts on other workers.
bool Engine::poll() {
  for (size_t number = 1; number < workers_.size(); ++number) {
    if (workers_[number].holds_for_this_thread()) workers_[number].poll();
  }
  return first_worker().poll();
}

bool Engine::poll_all() {
  bool moved = false;
  for (Worker& worker : workers_) moved |= worker.poll();
  return moved;
}

void Engine::register_memory(Location start, std::span<std::byte> memory) {
  if (shared_.capabilities.rdma) shared_.regions.add(start, memory);
}

void Engine::unregister_memory(Location start) {
  if (!shared_.capabilities.rdma) return;
  const LocalRegions::Pointer region = shared_.regions.withdraw(start);
  for (Worker& worker : workers_) worker.recall_key(*region, nullptr);
}

LocalRegions::Pointer Engine::shrink_region(Location start, std::span<const Interval> parts,
                                            Request& recalled) {
  LocalRegions::Pointer region = shared_.regions.withdraw(start, parts);
  for (Worker& worker : workers_) worker.recall_key(*region, &recalled);
  return region;
}

// A reader with no key asks by message. For a small buffer that costs less than registering it.
std::optional<TemporaryRegion> Engine::expose(std::span<const std::byte> memory) try {
  if (!shared_.capabilities.portable_keys || memory.size() < shared_.tuning.expose_from) {
    return TemporaryRegion{};
  }
  LocalRegions::Pointer region = shared_.regions.temporary(memory, MemoryAccess::kRemoteRead);
  return TemporaryRegion{region->registration.remote_key, std::move(region)};
} catch (const Error&) {
  return std::nullopt;
}

void Engine::prepare_to_sleep() {
  for (Worker& worker : workers_) worker.hand_over();
}

// What is still to be sent may be the news of a global exit. The waits are bounded, as the thread
// that is inside a worker may be this one.
void Engine::halt() noexcept {
  const auto wait_for_rest = [this](std::chrono::milliseconds limit, bool all_sent) {
    const auto deadline = Periodic::Clock::now() + limit;
    for (Worker& worker : workers_) {
      while (!(worker.is_at_rest(all_sent) && shared_.gate.is_empty()) &&
             Periodic::Clock::now() < deadline) {
        std::this_thread::sleep_for(1ms);
      }
    }
  };
  wait_for_rest(kTimeToSendAtExit, true);
  shared_.halted = true;
  shared_.gate.close();
  wait_for_rest(kTimeToStopPolling, false);
}

void Engine::serve(const std::stop_token& stop) try {
  prctl(PR_SET_TIMERSLACK, kTimerSlackNs, 0UL, 0UL, 0UL);
  const std::stop_callback wake_on_stop(stop, [this] { shared_.service_wakeup.signal(); });
  // Each worker's descriptors follow those of the one before, and our own comes last.
  std::vector<int> descriptors;
  std::vector<size_t> starts{0};
  for (Worker& worker : workers_) {
    std::ranges::copy(worker.descriptors(), std::back_inserter(descriptors));
    starts.push_back(descriptors.size());
  }
  descriptors.push_back(shared_.service_wakeup.descriptor());
  std::vector<pollfd> events(descriptors.size());
  std::ranges::transform(descriptors, events.begin(), [](int it) { return pollfd{it, POLLIN, 0}; });

  while (!stop.stop_requested()) {
    shared_.error.throw_if_due();
    std::chrono::milliseconds patience = shared_.tuning.heartbeat;
    // Any descriptor of a worker but its first may have news for all workers.
    bool all_woken = false;
    for (size_t number = 0; Worker & worker : workers_) {
      const std::span own = std::span(events).first(starts[number + 1]).subspan(starts[number]);
      shared_.gate.pass([&] { patience = std::min(patience, worker.handle_events(own)); });
      all_woken |= std::ranges::any_of(own.subspan(1), &pollfd::revents);
      ++number;
    }
    std::chrono::nanoseconds longest = patience;
    for (size_t number = 0; Worker & worker : workers_) {
      const size_t first = starts[number++];
      const Worker::Sleep sleep = worker.serve(all_woken || events[first].revents != 0);
      longest = std::min(longest, sleep.longest);
      events[first].fd = sleep.on_traffic ? descriptors[first] : -1;
    }
    const timespec limit{longest / 1s, (longest % 1s).count()};
    for (pollfd& event : events) event.revents = 0;  // A failed call would leave them.
    ppoll(events.data(), events.size(), &limit, nullptr);
    if (events.back().revents != 0) shared_.service_wakeup.clear();
  }
} catch (const std::exception& error) {
  fail_(error.what());
}

}  // namespace pgas::net
