#include "unit/fake_job.hpp"

#include <algorithm>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <thread>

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
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, finished, kLongestRun, [] { return false; });
  if (finished.stop_requested()) return;
  std::fprintf(stderr, "The job with seed %ju hangs.\n", uintmax_t{seed});
  std::fflush(nullptr);
  std::abort();
}

}  // namespace

FakePe::FakePe(int pe, const Layout& layout, const std::vector<Mapping>& memories,
               FakeNetwork& network)
    : waiter_(*reinterpret_cast<WakeWord*>(memories[static_cast<size_t>(pe)].data()),
              /*crowded=*/true),
      port_(network, addresses_, waiter_),
      router_(pe, layout.pes, layout.pes_per_node, addresses_, waiter_) {
  const int first = pe - pe % layout.pes_per_node;
  const coll::PeSet node{first, 1, std::min(layout.pes_per_node, layout.pes - first)};
  for (const Part& part : kParts) {
    const auto part_of = [&](int owner) {
      return memories[static_cast<size_t>(owner)].bytes().subspan(part.offset, part.bytes);
    };
    auto& table = tables_[static_cast<size_t>(part.segment)];
    for (int rank = 0; rank < node.size; ++rank) table.push_back(part_of(node.pe(rank)).data());
    addresses_.bind(part.segment, part_of(pe), table);
  }
  addresses_.start_at(node.start);
  router_.attach({.network = &port_});
  waiter_.install(&router_);
  teams_.emplace(router_, node);
}

FakeJob::FakeJob(const Layout& layout) : seed_(layout.seed), network_(layout.seed) {
  for (int pe = 0; pe < layout.pes; ++pe) {
    memories_.push_back(Mapping::anonymous(kParts.back().offset + kParts.back().bytes));
  }
  for (int pe = 0; pe < layout.pes; ++pe) pes_.emplace_back(pe, layout, memories_, network_);
}

void FakeJob::run(const std::function<void(FakePe&)>& body) {
  const std::jthread watchdog(abort_if_hung, seed_);
  std::vector<std::jthread> threads;
  for (FakePe& pe : pes_) {
    threads.emplace_back([&] {
      body(pe);
      pe.router().quiet();
    });
  }
}

}  // namespace pgas::test
