#include "bootstrap/launcher_bootstrap.hpp"

#include <poll.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "bootstrap/time_limit.hpp"
#include "core/os/ancestors.hpp"
#include "core/os/thread.hpp"

namespace pgas {
namespace {

using namespace std::chrono_literals;

// After a failure PEs only flush their output.
constexpr auto kTimeToFlush = 700ms;
constexpr auto kTimeoutWhenLeaving = 2s;

// A neighbour may leave the last fence, and exit, before this PE has left that fence.
constexpr auto kTimeToLeaveAFence = 3s;

class LauncherBootstrap final : public Bootstrap {
 public:
  LauncherBootstrap(const ConnectClient& connect, ExitHandler on_exit_reason)
      : on_exit_reason_(std::move(on_exit_reason)),
        client_(connect([this](std::string_view cause) { fail(cause); })),
        n_pes_(client_->job_size()) {
    if (const auto neighbour = client_->neighbour_to_watch()) watch(*neighbour);
  }

  int pe() const noexcept override { return client_->rank(); }
  int n_pes() const noexcept override { return n_pes_; }
  std::vector<int> host_pes() const override { return client_->local_ranks(); }
  std::string host_of(int pe) const override { return client_->host_of(pe); }

  void begin() override {
    ++inits_;
    needed_ = true;
  }
  void put(Key key, std::span<const std::byte> bytes) override { client_->put(key_of(key), bytes); }
  void fence() override { client_->fence(); }
  std::vector<std::byte> get(int pe, Key key) const override {
    return client_->get(pe, key_of(key));
  }
  void finish() override {
    fence();
    needed_ = false;
  }

  ExitReason end_job(ExitReason reason) noexcept override {
    client_->halt_mpi();
    return keep_first(reason);
  }

  // PMI has no events. Those of PMIx are not carried by Slurm, and can hang Open MPI 4.
  bool broadcasts_exit() const noexcept override { return false; }

  std::optional<pid_t> library_thread() const noexcept override {
    return client_->library_thread();
  }

  // The client stays connected until the process exits, as launchers do not let a rank reconnect.
  void depart() noexcept override {
    if (departed_.exchange(true)) return;
    const ExitReason reason = exit_reason_;
    if (reason.kind == ExitReason::Kind::kFailure) {
      // The launcher prints each abort, so the PE that failed goes first.
      std::this_thread::sleep_for(reason.pe == pe() ? kTimeToFlush : 3 * kTimeToFlush);
      abort_job(reason.status, fmt::format("pgas: PE {} ended the job", reason.pe));
    } else if (reason.kind == ExitReason::Kind::kGlobalExit) {
      leave_together(reason);
    } else if (client_->has_running_mpi()) {
      // Our finalize would tell the launcher that all is well, while MPI's other ranks may wait.
      report(pe(), "exit: the program has not called MPI_Finalize");
      std::this_thread::sleep_for(kTimeToFlush);
      abort_job(EXIT_FAILURE, fmt::format("pgas: PE {} ended the job", pe()));
    } else if (!needed_ || n_pes_ == 1) {
      finalize();
    }
  }

 private:
  // Launchers cache the values that they have fetched, so each init uses new keys.
  std::string key_of(Key key) const {
    return fmt::format("pgas.{}.{}", inits_, static_cast<int>(key));
  }

  ExitReason keep_first(ExitReason reason) noexcept {
    ExitReason first;
    return exit_reason_.compare_exchange_strong(first, reason) ? reason : first;
  }

  // The client may call this before it is in `client_`.
  void fail(std::string_view cause) {
    if (departed_) return;
    const ExitReason reason = keep_first(
        {.kind = ExitReason::Kind::kFailure, .status = EXIT_FAILURE, .pe = presumed_pe()});
    report(presumed_pe(), cause);
    start_thread("pgas/watch", [=, this] { on_exit_reason_(reason); }).detach();
  }

  // The PEs of a host watch each other in a ring. Between hosts, AbortBroadcast has such a ring.
  void watch(LauncherClient::Neighbour neighbour) {
    const auto process = std::make_shared<File>(open_process(neighbour.pid));
    if (!*process && errno != ESRCH) return;  // Linux before 5.3.
    start_thread("pgas/watch", [=, this] {
      for (pollfd exit{process->get(), POLLIN, 0}; *process && poll(&exit, 1, -1) <= 0;) {
      }
      const auto can_do_without = [this](auto slice) {
        std::this_thread::sleep_for(slice);
        return !needed_ || exit_reason_.load().kind != ExitReason::Kind::kNone;
      };
      while (wait_in_slices(kTimeToLeaveAFence, can_do_without)) {
      }
      fail(fmt::format("the process of PE {} has ended, while this PE still needs it",
                       neighbour.rank));
    }).detach();
  }

  // Launchers kill all PEs as soon as one exits with a nonzero status, so the PEs fence first.
  // If the fence times out, we have the launcher kill the job after all.
  void leave_together(ExitReason reason) noexcept {
    if (succeeds_within(
            kTimeToExitAtMost, [this] { fence(); }, is_stalled()))
      return finalize();
    abort_job(reason.status != 0 ? reason.status : 128 + SIGKILL,
              fmt::format("pgas: PE {} called shmem_global_exit", reason.pe));
  }

  void abort_job(int status, const std::string& reason) noexcept {
    succeeds_within(kTimeoutWhenLeaving, [=, this] { client_->abort_job(status, reason); });
  }

  void finalize() noexcept {
    succeeds_within(
        kTimeoutWhenLeaving, [this] { client_->finalize(); }, is_stalled());
  }

  std::function<bool()> is_stalled() const {
    return [this] { return client_->wait_while_stalled(); };
  }

  ExitHandler on_exit_reason_;
  std::atomic<ExitReason> exit_reason_{ExitReason{}};
  std::atomic<bool> needed_ = false;
  std::atomic<bool> departed_ = false;
  std::unique_ptr<LauncherClient> client_;
  int n_pes_;
  unsigned inits_ = 0;
};

}  // namespace

std::unique_ptr<Bootstrap> join_through(const ConnectClient& connect,
                                        Bootstrap::ExitHandler on_exit_reason) {
  return std::make_unique<LauncherBootstrap>(connect, std::move(on_exit_reason));
}

}  // namespace pgas
