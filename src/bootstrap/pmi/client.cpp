#include "bootstrap/pmi/client.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <sstream>
#include <unordered_map>

#include "core/error.hpp"

namespace pgas::pmi {
namespace {

// A value is stored in hexadecimal, in parts. Each part ends with one of these marks.
constexpr char kMoreParts = '+';
constexpr char kLastPart = '.';

constexpr const char* kProcessKey = "pgas.process";

// Where a rank runs.
struct Process {
  static Process own() {
    std::array<char, HOST_NAME_MAX + 1> name{};
    checked(gethostname(name.data(), name.size()), "read this host's name");
    Process own{name.data(), "unknown", 0, getpid()};
    std::ifstream("/proc/sys/kernel/random/boot_id") >> own.boot_id;
    if (struct stat pids{}; stat("/proc/self/ns/pid", &pids) == 0) own.pid_namespace = pids.st_ino;
    return own;
  }

  static Process parse(std::span<const std::byte> bytes) {
    Process process{};
    std::istringstream text(std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
    text >> process.boot_id >> process.pid_namespace >> process.pid >> process.host_name;
    return process;
  }

  std::string text() const {
    return fmt::format("{} {} {} {}", boot_id, pid_namespace, pid, host_name);
  }

  // Hosts that were cloned from one image may all have the same name.
  std::string host() const { return fmt::format("{}/{}", host_name, boot_id); }
  std::string key_of_host() const {
    return fmt::format("pgas.host.{:x}", std::hash<std::string>()(host()));
  }

  std::string host_name;
  std::string boot_id;
  ino_t pid_namespace;
  pid_t pid;
};

class Client final : public LauncherClient {
 public:
  Client(std::unique_ptr<Protocol> protocol, const ControlBlock* wrapper)
      : protocol_(std::move(protocol)), wrapper_(wrapper), task_(protocol_->task()) {
    put(kProcessKey, std::as_bytes(std::span<const char>(own_.text())));
    fence();
    if (task_.rank == 0) publish_hosts();
    fence();
    const std::vector<std::byte> list = get(0, own_.key_of_host());
    local_ranks_.resize(list.size() / sizeof(int));
    std::ranges::copy(list, std::as_writable_bytes(std::span(local_ranks_)).begin());
    names_are_unique_ = local_ranks_.back() != 0;
    local_ranks_.pop_back();
  }

  int rank() const noexcept override { return task_.rank; }
  int job_size() const override { return task_.size; }
  std::vector<int> local_ranks() const override { return local_ranks_; }
  std::string host_of(int rank) const override {
    const Process process = Process::parse(get(rank, kProcessKey));
    return names_are_unique_ ? process.host_name : process.host();
  }

  void put(const std::string& key, std::span<const std::byte> bytes) override {
    const size_t bytes_in_a_part = (task_.longest_value - 1) / 2;
    for (int part = 0; part == 0 || !bytes.empty(); ++part) {
      const auto now = bytes.first(std::min(bytes.size(), bytes_in_a_part));
      bytes = bytes.subspan(now.size());
      const std::span numbers(reinterpret_cast<const uint8_t*>(now.data()), now.size());
      protocol_->put(
          key_of_part(task_.rank, key, part),
          fmt::format("{:02x}{}", fmt::join(numbers, ""), bytes.empty() ? kLastPart : kMoreParts));
    }
  }

  // Remembers each value, as a PMI library cannot be asked again while it waits in a barrier.
  std::vector<std::byte> get(int rank, const std::string& key) const override {
    const std::string name = key_of_part(rank, key, 0);
    {
      const std::lock_guard lock(mutex_);
      if (const auto known = known_.find(name); known != known_.end()) return known->second;
    }
    std::vector<std::byte> bytes = fetch(rank, key);
    const std::lock_guard lock(mutex_);
    return known_[name] = std::move(bytes);
  }

  void fence() override { protocol_->barrier(); }

  void abort_job(int status, const std::string& reason) override {
    if (!abort_through(wrapper_, status)) protocol_->abort_job(status, reason);
  }

  void finalize() override {
    if (wrapper_ != nullptr) wrapper_->slot(0).stage = ControlBlock::Stage::kDeparted;
    protocol_->finalize();
  }

  bool wait_while_stalled() override { return protocol_->wait_while_stalled(); }
  bool has_running_mpi() const noexcept override { return protocol_->has_running_mpi(); }
  void halt_mpi() noexcept override { protocol_->halt_mpi(); }

  // Slurm's pmi2 plugin lets a job run on when a task dies.
  std::optional<Neighbour> neighbour_to_watch() const override {
    const auto after = std::ranges::upper_bound(local_ranks_, task_.rank);
    const int rank = after != local_ranks_.end() ? *after : local_ranks_.front();
    const Process next = Process::parse(get(rank, kProcessKey));
    if (rank == task_.rank || next.pid_namespace != own_.pid_namespace) return std::nullopt;
    return Neighbour{rank, next.pid};
  }

 private:
  static std::string key_of_part(int rank, const std::string& key, int part) {
    return fmt::format("{}.{}.{}", key, rank, part);
  }

  std::vector<std::byte> fetch(int rank, const std::string& key) const {
    std::vector<std::byte> bytes;
    for (int part = 0;; ++part) {
      const std::string text = protocol_->get(rank, key_of_part(rank, key, part));
      if (!text.ends_with(kMoreParts) && !text.ends_with(kLastPart)) {
        throw Error("the launcher has cut short the value {} of PE {}", key, rank);
      }
      for (size_t at = 0; at + 2 < text.size(); at += 2) {
        uint8_t number = 0;
        std::from_chars(&text[at], &text[at + 2], number, 16);
        bytes.push_back(std::byte{number});
      }
      if (text.ends_with(kLastPart)) return bytes;
    }
  }

  // Puts each host's ranks, and then whether all hosts' names differ. PMI_process_mapping would
  // spare rank 0 this, but Slurm's is wrong for an arbitrary distribution, and Hydra drops a long
  // one.
  void publish_hosts() {
    std::map<std::string, std::vector<int>> hosts;
    std::set<std::string> names;
    for (int rank = 0; rank < task_.size; ++rank) {
      const Process process = Process::parse(fetch(rank, kProcessKey));
      hosts[process.key_of_host()].push_back(rank);
      names.insert(process.host_name);
    }
    for (auto& [key, list] : hosts) {
      list.push_back(names.size() == hosts.size() ? 1 : 0);
      put(key, std::as_bytes(std::span(list)));
    }
  }

  std::unique_ptr<Protocol> protocol_;
  const ControlBlock* wrapper_;
  Protocol::Task task_;
  Process own_ = Process::own();
  std::vector<int> local_ranks_;
  bool names_are_unique_ = true;
  mutable std::mutex mutex_;
  mutable std::unordered_map<std::string, std::vector<std::byte>> known_;
};

}  // namespace

bool abort_through(const ControlBlock* wrapper, int status) noexcept {
  const ExitReason reason{.kind = ExitReason::Kind::kFailure,
                          .status = static_cast<uint8_t>(status)};
  if (wrapper == nullptr || reason.status == 0) return false;
  wrapper->end_job(reason);
  return true;
}

std::unique_ptr<LauncherClient> make_client(std::unique_ptr<Protocol> protocol,
                                            const ControlBlock* wrapper) {
  return std::make_unique<Client>(std::move(protocol), wrapper);
}

}  // namespace pgas::pmi
