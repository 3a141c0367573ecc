#include "unit/fake_job.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "core/os/thread.hpp"

namespace pgas::test {
namespace {

constexpr size_t kLibraryBytes = layout::library_bytes(4 * kMiB);

struct Part {
  Segment segment;
  size_t offset;
  size_t bytes;
};

constexpr std::array kParts = {
    Part{Segment::kLibrary, 0, kLibraryBytes},
    Part{Segment::kHeap, kLibraryBytes, FakeJob::kHeapBytes},
};

constexpr std::chrono::seconds kLongestRun{30};

// Hung threads cannot be stopped, so this ends the process.
void abort_if_hung(const std::stop_token& finished, uint64_t seed) {
  if (!sleep_unless_stopped(kLongestRun, finished)) return;
  std::fprintf(stderr, "The job with seed %ju hangs.\n", uintmax_t{seed});
  std::fflush(nullptr);
  std::abort();
}

Placement placement_of(const Layout& layout) {
  if (layout.host_of_pe.empty()) {
    return Placement::repeating({0, 1, layout.pes_per_node}, layout.pes);
  }
  return Placement::irregular(layout.pes, layout.pes_per_node, [&](int pe) {
    return std::to_string(layout.host_of_pe[static_cast<size_t>(pe)]);
  });
}

}  // namespace

Mapping FakePe::make_memory() {
  return Mapping::anonymous(kParts.back().offset + kParts.back().bytes);
}

FakePe::FakePe(int pe, const Placement& placement, const std::vector<Mapping>& memories,
               const Connect& connect)
    : waiter_(*reinterpret_cast<WakeWord*>(memories[static_cast<size_t>(pe)].data()),
              /*oversubscribed=*/true),
      router_(pe, static_cast<int>(memories.size()), placement, addresses_, waiter_) {
  const PeSet node = placement.neighbours_of(pe);
  for (const Part& part : kParts) {
    const auto part_of = [&](int owner) {
      return memories[static_cast<size_t>(owner)].bytes().subspan(part.offset, part.bytes);
    };
    auto& table = tables_[static_cast<size_t>(part.segment)];
    for (int other = node.start; other <= node.pe(node.size - 1); ++other) {
      table.push_back(node.rank_of(other) >= 0 ? part_of(other).data() : nullptr);
    }
    addresses_.bind(part.segment, part_of(pe), table);
  }
  addresses_.start_at(node.start);
  router_.attach({.network = &connect(addresses_, waiter_)});
  waiter_.install(&router_);
  teams_.emplace(router_);
}

FakeJob::FakeJob(const Layout& layout)
    : seed_(layout.seed), placement_(placement_of(layout)), network_(layout.seed) {
  for (int pe = 0; pe < layout.pes; ++pe) memories_.push_back(FakePe::make_memory());
  for (int pe = 0; pe < layout.pes; ++pe) {
    pes_.emplace_back(pe, placement_, memories_,
                      [&](const AddressMap& own, Waiter& waiter) -> Network& {
                        return ports_.emplace_back(network_, own, waiter);
                      });
  }
}

void FakeJob::run(const std::function<void(FakePe&)>& body) {
  const std::jthread watchdog(abort_if_hung, seed_);
  std::vector<std::jthread> threads;
  threads.reserve(pes_.size());
  for (FakePe& pe : pes_) {
    threads.emplace_back([&] {
      body(pe);
      pe.router().quiet();
    });
  }
}

}  // namespace pgas::test
