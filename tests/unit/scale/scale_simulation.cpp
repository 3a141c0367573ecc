// Runs a job of thousands of PEs over a fake network with the limits of a verbs adapter. Each real
// node is a process. Its PEs' programs are tasks of one thread, and their engines have their
// threads. It prints what each step cost the busiest node, and fails if a result is wrong or a
// bound is passed.
//
//   scale_simulation NODES PES_PER_NODE QUEUE_PAIRS [REAL_NODES]
//
// With REAL_NODES, the PEs of all other nodes only count, and the traffic is dense.
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <random>

#include "coll/movement.hpp"
#include "core/config/values.hpp"
#include "runtime/job_info.hpp"
#include "runtime/network_plan.hpp"
#include "runtime/tasks.hpp"
#include "unit/fake_job.hpp"
#include "unit/scale/fake_launcher.hpp"
#include "unit/scale/large_network.hpp"

namespace pgas::test {
namespace {

using Count = LargeNetwork::Count;

constexpr Location kWord = FakeJob::heap(0);
constexpr Location kSignal = FakeJob::heap(64);
constexpr Location kData = FakeJob::heap(4 * kKiB);
constexpr size_t kFaceBytes = 4 * kKiB;
constexpr size_t kBlockBytes = 264;  // Too large for the leaders of nodes to combine.
constexpr size_t kUpdates = 100'000;

void require(bool condition, const char* what) {
  if (!condition) throw Error("{}", what);
}

// The steps of collectives, in a job in which most nodes have nothing to wait for.
class InstantSteps final : public coll::StepTransport {
 public:
  void send_step(int /*pe*/, uint64_t /*tag*/, std::span<const std::byte> /*bytes*/,
                 bool /*may_run_ahead*/, Request& request) override {
    request.complete();
  }
  void receive_step(const Request::Pattern& from, std::span<std::byte> room,
                    Request& request) override {
    request.receipt = {from.rank, from.tag, room.size(), {}};
    request.complete();
  }
  void catch_up_with(int /*pe*/) override {}
};

class Simulation {
 public:
  Simulation(int nodes, int per_node, size_t queue_pairs, int real_nodes)
      : per_node_(per_node),
        pes_(nodes * per_node),
        real_pes_(real_nodes * per_node),
        host_({.pes = pes_,
               .pes_per_node = per_node,
               .tuning = {},
               .settings = read_settings(),
               .oversubscribed = false,
               .expects_no_failure = true},
              Placement::repeating({0, 1, per_node}, pes_),
              round_up(kData.offset + 2 * kBlockBytes * static_cast<size_t>(pes_), kMiB)),
        network_({host_.placement,
                  real_pes_,
                  {.rdma = true,
                   .ordered_writes = true,
                   .selective_events = true,
                   .max_payload = 2 * kKiB - sizeof(net::Header),
                   .max_connections = queue_pairs},
                  {.rdma = true, .inline_bytes = 256}}),
        launcher_(host_.placement),
        between_steps_(real_pes_) {
    host_.shape.tuning.max_connections =
        net::ConnectionBudget::share_of(queue_pairs, static_cast<size_t>(per_node));
  }

  // Returns whether every node has ended well. The others die with this process.
  bool run() {
    fmt::print(
        "| Step | Queue pairs | Refused | Pinned MiB | Look-ups | Messages | RDMA operations |\n"
        "|---|--:|--:|--:|--:|--:|--:|\n");
    std::fflush(stdout);
    for (int first = 0; first < real_pes_; first += per_node_) {
      const pid_t child = fork();
      if (child < 0) return false;
      if (child == 0) run_node(first);
    }
    int status = 0;
    while (wait(&status) > 0 && status == 0) {
    }
    if (WIFSIGNALED(status)) fmt::print(stderr, "a node has died of signal {}\n", WTERMSIG(status));
    return status == 0;
  }

 private:
  [[noreturn]] void run_node(int first) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    Scheduler scheduler;
    int running = per_node_;
    for (int pe = first; pe < first + per_node_; ++pe) {
      scheduler.add([&, pe] {
        real_pes_ == pes_ ? run_among_real_pes(pe) : run_among_counting_pes(pe);
        --running;
      });
    }
    // All nodes share a few cores.
    scheduler.add([&] {
      while (running > 0) {
        usleep(200 * (real_pes_ / per_node_ - 1));
        Scheduler::yield();
      }
    });
    scheduler.run(tasks::set_yield_hook);
    std::fflush(stdout);
    _exit(EXIT_SUCCESS);
  }

  // It takes the steps of Job that involve other nodes.
  void run_among_real_pes(int pe) {
    const std::shared_ptr<Bootstrap> bootstrap = launcher_.join(pe);
    const Settings& settings = host_.shape.settings;
    const JobInfo info = JobInfo::gather(
        *bootstrap,
        {settings, host_.messages, host_.segment.bytes(), {}, Backend(settings, pe, false)});
    require(info.placement.neighbours_of(pes_ - 1) == host_.placement.neighbours_of(pes_ - 1),
            "the PEs have found another placement");
    std::unique_ptr<net::Adapter> adapter = network_.open(pe);
    bootstrap->put(Key::kAddress, adapter->address());
    bootstrap->fence();
    host_.shape.tuning = NetworkPlan::agree(*bootstrap, settings, *adapter, info.host_pes).tuning;
    host_.shape.address_of = [bootstrap](int of) { return bootstrap->get(of, Key::kAddress); };
    FakePe self(pe, host_, std::move(adapter), nullptr, tasks::run_others);
    self.world().barrier();
    end_step(pe, "Start-up and a barrier");

    exchange_halos(self);
    end_step(pe, "Halo exchange");

    am::Messenger::close_all(&self.messenger(), self.world(), nullptr);
    for (int round = 0; round < 2; ++round) {
      self.router().flush(FlushScope::everything());
      self.world().sync();
    }
    self.engine().expect_departures();
    bootstrap->finish();
    end_step(pe, "Finalize");
  }

  // On a torus of three dimensions, with a put-with-signal to each of six neighbours.
  void exchange_halos(FakePe& self) const {
    const int side = static_cast<int>(std::cbrt(pes_));
    const std::array steps{1, -1, side, -side, side * side, -side * side};
    const auto neighbour = [&](int step) { return (self.pe() + step + pes_) % pes_; };
    const std::vector face(kFaceBytes / sizeof(int), self.pe());
    for (size_t index = 0; index < steps.size(); ++index) {
      self.router().put_signal(neighbour(steps[index]), kData + index * kFaceBytes,
                               std::as_bytes(std::span(face)), LocalCompletion::kAtQuiet, kSignal,
                               Atomic::of(AtomicOp::kAdd, uint64_t{1}));
    }
    self.router().waiter().until(
        [&] { return std::atomic_ref(*self.at<uint64_t>(kSignal)) == steps.size(); });
    for (size_t index = 0; index < steps.size(); ++index) {
      const std::span got(self.at<int>(kData + index * kFaceBytes), face.size());
      require(std::ranges::count(got, neighbour(-steps[index])) == std::ssize(face),
              "a halo is wrong");
    }
    self.router().quiet();
  }

  void run_among_counting_pes(int pe) {
    InstantSteps steps;
    FakePe self(pe, host_, network_.open(pe), &steps, tasks::run_others);
    between_steps_.arrive_and_wait();
    std::mt19937 random(static_cast<unsigned>(pe));
    const auto update = [&](size_t times, uint64_t* fetched) {
      for (; times > 0; --times) {
        self.router().atomic(static_cast<int>(random() % static_cast<unsigned>(pes_)), kWord,
                             Atomic::of(AtomicOp::kAdd, uint64_t{1}), fetched);
      }
      self.router().quiet();
    };
    update(kUpdates, nullptr);
    end_step(pe, "100,000 random updates from each PE");
    uint64_t old = 0;
    update(kUpdates / 4, &old);
    end_step(pe, "25,000 that fetch");

    const size_t connections = network_.count(pe, Count::kConnections);
    update(kUpdates, nullptr);
    end_step(pe, "100,000 more updates");
    require(network_.count(pe, Count::kConnections) - connections <= per_node_ * kUpdates / 10'000,
            "steady updates make too many connections");
    if (pe == 0) require_all_updates(2 * kUpdates + kUpdates / 4);

    all_to_all(self);
    end_step(pe, "All-to-all");

    network_.call_from_all(pe);
    while (network_.has_calls(pe)) Scheduler::yield();
    self.router().fetching(pes_ - 1, kWord, AtomicOp::kFetch, uint64_t{0});
    self.engine().expect_departures();
    end_step(pe, "Every PE asks for a connection");
  }

  void require_all_updates(size_t of_each_pe) const {
    size_t found = 0;
    for (int pe = 0; pe < real_pes_; ++pe) {
      found += word_of(pe);
      if (pe % per_node_ == 0) found += network_.count(pe, Count::kUpdatesCounted);
    }
    require(found == of_each_pe * static_cast<size_t>(real_pes_), "an update is lost");
  }

  void all_to_all(FakePe& self) const {
    const size_t bytes = kBlockBytes * static_cast<size_t>(pes_);
    const auto last_word = [&](Location array, int pe) -> int& {
      return self.at<int>(array + kBlockBytes * static_cast<size_t>(pe + 1))[-1];
    };
    for (int pe = 0; pe < real_pes_; ++pe) last_word(kData, pe) = self.pe() + 1;
    for (int pe = 0; pe < pes_; ++pe) last_word(kData + bytes, pe) = -1;
    between_steps_.arrive_and_wait();
    coll::all_to_all(self.world(), kData + bytes, kData,
                     {kBlockBytes, 1, kBlockBytes, kBlockBytes});
    for (int pe = 0; pe < pes_; ++pe) {
      require(last_word(kData + bytes, pe) == (pe < real_pes_ ? pe + 1 : 0), "a block is wrong");
    }
  }

  uint64_t word_of(int pe) const {
    return std::atomic_ref(
        *reinterpret_cast<uint64_t*>(&host_.memory_of(pe)[host_.segment.bytes() + kWord.offset]));
  }

  void end_step(int pe, const char* name) const {
    between_steps_.arrive_and_wait();
    if (pe == 0) print_step(name);
    between_steps_.arrive_and_wait();
  }

  // What a node holds is given as it stands, and what it has done is for this step alone.
  void print_step(const char* name) const {
    const auto most = [&](auto of_node) {
      size_t found = 0;
      for (int pe = 0; pe < real_pes_; pe += per_node_) found = std::max(found, of_node(pe));
      return found;
    };
    const auto held = [&](Count what) {
      return most([&](int pe) { return network_.count(pe, what).load(); });
    };
    const auto done = [&](Count what) {
      return most([&](int pe) { return network_.count(pe, what).exchange(0); });
    };
    const size_t heaps = host_.heap_bytes * static_cast<size_t>(per_node_);
    fmt::print("| {} | {} | {} | {} | {} | {} | {} |\n", name, held(Count::kConnections),
               done(Count::kRefusals), (held(Count::kRegisteredBytes) - heaps) / kMiB,
               most([&](int pe) { return launcher_.lookups(pe).exchange(0); }),
               done(Count::kMessages), done(Count::kTransfers));
    std::fflush(stdout);
  }

  int per_node_;
  int pes_;
  int real_pes_;
  FakeHost host_;
  LargeNetwork network_;
  FakeLauncher launcher_;
  TaskBarrier between_steps_;
};

}  // namespace
}  // namespace pgas::test

int main(int argc, char** argv) {
  const auto number = [&](int index) {
    return index < argc ? pgas::parse_integer(argv[index]).value_or(0) : 0;
  };
  const int real_nodes = number(argc > 4 ? 4 : 1);
  if (argc > 5 || number(1) < 2 || number(2) < 4 || number(3) < 1 || real_nodes < 1 ||
      real_nodes > number(1)) {
    fmt::print(stderr,
               "usage: scale_simulation NODES PES_PER_NODE QUEUE_PAIRS [REAL_NODES], with at least "
               "2 nodes of 4 PEs\n");
    return 2;
  }
  return pgas::test::Simulation(number(1), number(2), static_cast<size_t>(number(3)), real_nodes)
                 .run()
             ? EXIT_SUCCESS
             : EXIT_FAILURE;
}
