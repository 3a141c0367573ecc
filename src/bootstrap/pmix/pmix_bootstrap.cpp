// The bootstrap of a job under a PMIx launcher: srun --mpi=pmix, prterun or Open MPI's mpirun.
#include "bootstrap/bootstrap.hpp"

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "bootstrap/pmix/client.hpp"
#include "core/os/thread.hpp"

namespace pgas::pmix {
namespace {

using namespace std::chrono_literals;

// After a failure PEs only flush their output.
constexpr auto kTimeToFlush = 700ms;

class PmixBootstrap final : public Bootstrap {
 public:
  explicit PmixBootstrap(ExitHandler on_exit_reason)
      : on_exit_reason_(std::move(on_exit_reason)),
        client_([this] { outlive_launcher(); }),
        n_pes_(client_.job_size()) {}

  int pe() const noexcept override { return client_.rank(); }
  int n_pes() const noexcept override { return n_pes_; }
  std::vector<int> host_pes() const override { return client_.local_ranks(); }
  std::string host_of(int pe) const override { return client_.host_of(pe); }

  void begin() override {
    ++inits_;
    needed_ = true;
  }
  void put(Key key, std::span<const std::byte> bytes) override { client_.put(key_of(key), bytes); }
  void fence() override { client_.fence(); }
  std::vector<std::byte> get(int pe, Key key) const override {
    return client_.get(pe, key_of(key));
  }
  void finish() override {
    fence();
    needed_ = false;
  }

  ExitReason end_job(ExitReason reason) noexcept override {
    ExitReason first;
    return exit_reason_.compare_exchange_strong(first, reason) ? reason : first;
  }

  // PMIx events could announce an exit, but Slurm does not carry them and they can hang Open MPI 4.
  bool broadcasts_exit() const noexcept override { return false; }

  std::optional<pid_t> library_thread() const noexcept override { return client_.thread(); }

  // PMIx stays open until the process exits, as launchers do not let a rank reconnect. They treat
  // an exit without PMIx_Finalize as a failure, and end the job.
  void depart() noexcept override {
    if (departed_.exchange(true)) return;
    const ExitReason reason = exit_reason_;
    if (reason.kind == ExitReason::Kind::kFailure) {
      // The launcher prints each abort, so the PE that failed goes first.
      std::this_thread::sleep_for(reason.pe == pe() ? kTimeToFlush : 3 * kTimeToFlush);
      client_.abort_job(reason.status, fmt::format("pgas: PE {} ended the job", reason.pe));
    } else if (reason.kind == ExitReason::Kind::kGlobalExit) {
      leave_together(reason);
    } else if (!needed_ || n_pes_ == 1) {
      client_.finalize();
    }
  }

 private:
  // Launchers cache the values that they have fetched, so each init uses new keys.
  std::string key_of(Key key) const {
    return fmt::format("pgas.{}.{}", inits_, static_cast<int>(key));
  }

  void outlive_launcher() {
    if (departed_.exchange(true)) return;
    report(presumed_pe(), "the launcher has gone, and so this PE goes too");
    const ExitReason reason = end_job({.kind = ExitReason::Kind::kFailure, .status = EXIT_FAILURE});
    start_thread("pgas/watch", [=, this] { on_exit_reason_(reason); }).detach();
  }

  // The launcher kills all PEs as soon as one exits with a nonzero status, so the PEs fence first.
  // If the fence times out, we have the launcher kill the job after all.
  void leave_together(ExitReason reason) const noexcept {
    if (client_.fence_within(kTimeToExitAtMost)) return client_.finalize();
    client_.abort_job(reason.status != 0 ? reason.status : 128 + SIGKILL,
                      fmt::format("pgas: PE {} called shmem_global_exit", reason.pe));
  }

  ExitHandler on_exit_reason_;
  alignas(uint64_t) std::atomic<ExitReason> exit_reason_{ExitReason{}};
  std::atomic<bool> needed_ = false;
  std::atomic<bool> departed_ = false;
  Client client_;
  int n_pes_;
  unsigned inits_ = 0;
};

}  // namespace

extern "C" [[gnu::visibility("default")]] Bootstrap* pgas_join_launcher(
    Bootstrap::ExitHandler on_exit_reason) {
  return new PmixBootstrap(std::move(on_exit_reason));
}
static_assert(std::is_same_v<decltype(pgas_join_launcher), JoinLauncher>);

}  // namespace pgas::pmix
