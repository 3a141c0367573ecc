#include "unit/fake_job.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "core/os/thread.hpp"

namespace pgas::test {
namespace {

constexpr std::chrono::seconds kLongestRun{30};

// Hung threads cannot be stopped, so this ends the process.
void abort_if_hung(const std::stop_token& finished, uint64_t seed) {
  if (!sleep_unless_stopped(kLongestRun, finished)) return;
  std::fprintf(stderr, "The job with seed %ju hangs.\n", uintmax_t{seed});
  std::fflush(nullptr);
  std::abort();
}

Placement placement_of(const JobShape& shape) {
  if (shape.host_of_pe.empty()) {
    return Placement::repeating({0, 1, shape.pes_per_node}, shape.pes);
  }
  return Placement::irregular(shape.pes, shape.pes_per_node, [&](int pe) {
    return std::to_string(shape.host_of_pe[static_cast<size_t>(pe)]);
  });
}

}  // namespace

Settings cramped_settings() {
  Settings settings;
  settings.mailbox_bytes = 4 * kKiB;
  settings.eager_limit = 56;
  settings.doorbells = 1;
  settings.fragment_bytes = kKiB;
  settings.backlog_bytes = kGiB;
  return settings;
}

net::Tuning cramped_tuning() {
  return {.max_unfinished = 8,
          .bulk_from = 4 * kKiB,
          .fragment_bytes = 48 * kKiB,
          .window_bytes = 64 * kKiB,
          .bounce_bytes = kKiB,
          .bounce_buffers = 2,
          .small_bounce_buffers = 2,
          .register_from = 8 * kKiB,
          .expose_from = 2 * kKiB,
          .pack_pool_bytes = 200 * kKiB,
          .pack_bytes_per_peer = 64 * kKiB,
          .relay_window = 4,
          .connect_after_bytes = 16 * kKiB,
          .launchers_turn = {},
          // Long enough that a lost wake-up shows as a hang.
          .heartbeat = std::chrono::minutes(1)};
}

FakeHost::FakeHost(const JobShape& of_the_job, Placement where, size_t heap_size)
    : shape(of_the_job), placement(std::move(where)), heap_bytes(heap_size) {
  const size_t bytes = static_cast<size_t>(shape.pes) * (segment.bytes() + heap_bytes);
  memory = Mapping::shared(File::in_memory("fake host", bytes));
}

std::span<std::byte> FakeHost::memory_of(int pe) const {
  const size_t bytes = segment.bytes() + heap_bytes;
  return memory.bytes().subspan(static_cast<size_t>(pe) * bytes, bytes);
}

FakePe::FakePe(int pe, const FakeHost& host, std::unique_ptr<net::Adapter> adapter,
               coll::StepTransport* transport, bool (*run_other_tasks)())
    : waiter_(*reinterpret_cast<WakeWord*>(host.memory_of(pe).data()), host.shape.oversubscribed,
              nullptr, run_other_tasks),
      router_(pe, host.shape.pes, host.placement, addresses_, waiter_),
      adapter_(std::move(adapter)),
      staging_(host.staging) {
  const PeSet node = host.placement.neighbours_of(pe);
  addresses_.set_node(node);
  const auto bind = [&](Segment segment, std::vector<std::byte*>& table, size_t offset,
                        size_t bytes) {
    const auto part_of = [&](int owner) { return host.memory_of(owner).subspan(offset, bytes); };
    for (int rank = 0; rank < node.size; ++rank) table.push_back(part_of(node.pe(rank)).data());
    addresses_.bind(segment, part_of(pe), table);
  };
  bind(Segment::kLibrary, tables_[0], 0, host.segment.bytes());
  bind(Segment::kHeap, tables_[1], host.segment.bytes(), host.heap_bytes);
  addresses_.admit(0, &registry_);
  if (adapter_ != nullptr && node.size < host.shape.pes) start_network(host);
  std::vector<int> sockets(static_cast<size_t>(node.size));
  for (int rank = 0; int& socket : sockets) socket = rank++ % host.shape.sockets;
  const auto steps = [this, transport]() -> coll::StepTransport& {
    return transport != nullptr ? *transport : *messenger_;
  };
  teams_.emplace(
      coll::Setup{router_, steps, std::move(sockets), adapter_ != nullptr ? &staging_ : nullptr},
      host.teams);
  if (transport != nullptr) return;
  messenger_ = std::make_unique<am::Messenger>(router_, *teams_, host.messages, counters,
                                               host.shape.threaded);
}

void FakePe::start_network(const FakeHost& host) {
  const bool adapter_atomics = adapter_->atomic_scope() != net::AtomicScope::kNoAtomics;
  addresses_.leave_long_atomics_to_the_adapter(adapter_atomics);
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  net::Tuning tuning = host.shape.tuning;
  if (adapter_atomics) tuning.max_connections = SIZE_MAX;  // No gateway can relay those.
  engine_ = std::make_unique<net::Engine>(
      *adapter_, net::Engine::Config{.job = {pe(), host.shape.pes, nullptr},
                                     .address_of = host.shape.address_of,
                                     .workers = host.shape.workers,
                                     .adapter_atomics = adapter_atomics,
                                     .placement = host.placement,
                                     .addresses = addresses_,
                                     .wake_word = waiter_.wake_word(),
                                     .counters = counters,
                                     .cpus = cpus,
                                     .fail =
                                         [this, &host](std::string_view cause) {
                                           if (host.shape.expects_no_failure)
                                             throw Error("PE {}: {}", pe(), cause);
                                           failure_.set_value(std::string(cause));
                                         },
                                     .tuning = tuning});
  router_.attach(nullptr, engine_.get());
  // In several regions, as a real heap has.
  const std::span heap = addresses_.own(Segment::kHeap);
  for (size_t offset = 0; offset < heap.size(); offset += heap.size() / 8) {
    router_.register_memory({Segment::kHeap, offset}, heap.subspan(offset, heap.size() / 8));
  }
}

FakeJob::FakeJob(const JobShape& shape)
    : host_(shape, placement_of(shape)), network_(shape.hardware, shape.seed) {
  for (int pe = 0; pe < shape.pes; ++pe) pes_.emplace_back(pe, host_, network_.open(pe));
}

void FakeJob::run(const std::function<void(FakePe&)>& body) {
  const std::jthread watchdog(abort_if_hung, host_.shape.seed);
  std::vector<std::jthread> threads;
  threads.reserve(pes_.size());
  for (FakePe& pe : pes_) {
    threads.emplace_back([&] {
      body(pe);
      pe.router().quiet(FlushScope::everything());
    });
  }
}

}  // namespace pgas::test
