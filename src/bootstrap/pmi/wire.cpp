#include "bootstrap/pmi/wire.hpp"

#include <algorithm>

#include "bootstrap/pmi/connection.hpp"
#include "bootstrap/pmi/endpoint.hpp"
#include "bootstrap/pmi/library.hpp"
#include "bootstrap/pmi/mpi_relay.hpp"
#include "core/config/values.hpp"
#include "core/error.hpp"
#include "core/os/mpi.hpp"

namespace pgas::pmi {
namespace {

// Servers read lines of up to 1,024 bytes, whatever length of value they claim to take.
constexpr int kLongestLine = 1000;
constexpr int kRoomForCommandAndKey = 100;
constexpr int kShortestUsefulValue = 16;

class Wire final : public Protocol {
 public:
  Wire(Endpoint endpoint, const LauncherClient::FailureHandler& on_failure)
      : connection_(std::move(endpoint.socket)), task_{endpoint.rank, endpoint.size, 0} {
    try {
      // Slurm answers no second init. An MPI that runs as a job of another size has sent none.
      if (!mpi::has_started() || mpi::world_size().value_or(task_.size) != task_.size) {
        ask("cmd=init pmi_version=1 pmi_subversion=1");
      }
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
    relay_.emplace(connection_, endpoint, on_failure);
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
    require_success("cmd=barrier_in", connection_.barrier("cmd=barrier_in"));
  }

  void abort_job(int status, const std::string& /*reason*/) override {
    connection_.tell(fmt::format("cmd=abort exitcode={}", status));
  }

  void finalize() override { ask("cmd=finalize"); }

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

std::unique_ptr<Protocol> connect_to_socket(const LauncherClient::FailureHandler& on_failure) {
  refuse_if_mpi_has_used_pmi2();
  return std::make_unique<Wire>(Endpoint::open(), on_failure);
}

}  // namespace pgas::pmi
