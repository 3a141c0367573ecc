#include "bootstrap/pmi/wire.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include "bootstrap/pmi/connection.hpp"
#include "bootstrap/pmi/endpoint.hpp"
#include "bootstrap/pmi/library.hpp"
#include "bootstrap/pmi/mpi_relay.hpp"
#include "bootstrap/time_limit.hpp"
#include "core/config/values.hpp"
#include "core/error.hpp"
#include "core/os/mpi.hpp"

namespace pgas::pmi {
namespace {

// Servers read lines of up to 1,024 bytes, whatever length of value they claim to take.
constexpr int kLongestLine = 1000;
constexpr int kRoomForCommandAndKey = 100;
constexpr int kShortestUsefulValue = 16;

// A launcher that takes longer to answer is waiting for the reader of the job's output.
constexpr std::chrono::milliseconds kPromptAnswer{100};

// Slurm ignores a request that it does not expect. Hydra answers all, but may take any time.
std::optional<std::chrono::seconds> time_to_reply() {
  const bool is_slurms = std::getenv("PMI_JOBID") != nullptr && !number_in("MPI_LOCALNRANKS");
  return is_slurms ? std::optional(kTimeToLookUp) : std::nullopt;
}

class Wire final : public Protocol {
 public:
  Wire(Endpoint endpoint, const LauncherClient::FailureHandler& on_failure,
       const ControlBlock* wrapper)
      : connection_(std::move(endpoint.socket), time_to_reply()),
        task_{endpoint.rank, endpoint.size, 0} {
    // Slurm answers no second init. An MPI that runs as a job of another size has sent none.
    const bool mpi_has_joined =
        mpi::has_started() && mpi::world_size().value_or(task_.size) == task_.size;
    try {
      if (!mpi_has_joined) ask("cmd=init pmi_version=1 pmi_subversion=1");
      store_ = field_of(ask("cmd=get_my_kvsname"), "kvsname");
    } catch (const Error& error) {
      throw Error("{}; each task can join its job once, and not after MPI_Finalize", error.what());
    }
    const int longest =
        std::min(parse_integer(field_of(ask("cmd=get_maxes"), "vallen_max")).value_or(0) - 1,
                 kLongestLine - kRoomForCommandAndKey - static_cast<int>(store_.size()));
    if (longest < kShortestUsefulValue) throw Error("the launcher's PMI has no room for values");
    task_.longest_value = static_cast<size_t>(longest);
    connection_.watch(on_failure);
    relay_.emplace(connection_, endpoint, MpiRelay::Config{mpi_has_joined, wrapper, on_failure});
  }

  Task task() const noexcept override { return task_; }

  void put(const std::string& key, const std::string& value) override {
    ask(fmt::format("cmd=put kvsname={} key={} value={}", store_, key, value));
  }

  std::string get(int /*owner*/, const std::string& key) override {
    return std::string(
        field_of(ask(fmt::format("cmd=get kvsname={} key={}", store_, key)), "value"));
  }

  void barrier() override {
    if (relay_->serves_as_last_barrier()) return;
    require_success("cmd=barrier_in", connection_.barrier("cmd=barrier_in"));
  }

  void abort_job(int status, const std::string& /*reason*/) override {
    connection_.tell(fmt::format("cmd=abort exitcode={}", status));
  }

  void finalize() override { ask("cmd=finalize"); }

  // Only mpiexec itself can say that a key is absent, and it is what waits for the reader.
  bool wait_while_stalled() override {
    const auto start = std::chrono::steady_clock::now();
    connection_.ask(fmt::format("cmd=get kvsname={} key={}", store_, kAbsentKey));
    return std::chrono::steady_clock::now() - start > kPromptAnswer;
  }

  bool has_running_mpi() const noexcept override { return relay_->mpi_is_running(); }
  void halt_mpi() noexcept override { relay_->halt(); }

 private:
  static void require_success(std::string_view request, std::string_view reply) {
    if (const std::string_view code = field_of(reply, "rc"); code.empty() || code == "0") return;
    throw Error("the launcher has answered {:?} with {:?}",
                request.substr(0, request.find(" value=")), reply);
  }

  std::string ask(std::string_view request) {
    std::string reply = connection_.ask(request);
    require_success(request, reply);
    return reply;
  }

  Connection connection_;
  Task task_;
  std::string store_;
  std::optional<MpiRelay> relay_;
};

}  // namespace

std::unique_ptr<Protocol> connect_to_socket(const LauncherClient::FailureHandler& on_failure,
                                            const ControlBlock* wrapper) {
  refuse_if_mpi_has_used_pmi2();
  return std::make_unique<Wire>(Endpoint::open(), on_failure, wrapper);
}

}  // namespace pgas::pmi
