#include "bootstrap/pmix/client.hpp"

#include <pmix.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <sstream>

#include "bootstrap/time_limit.hpp"
#include "core/error.hpp"
#include "core/os/foreign_threads.hpp"
#include "core/os/imports.hpp"

namespace pgas::pmix {
namespace {

#if PMIX_VERSION_MAJOR >= 4
constexpr pmix_status_t kLostConnection = PMIX_ERR_LOST_CONNECTION;
#else
constexpr pmix_status_t kLostConnection = PMIX_ERR_LOST_CONNECTION_TO_SERVER;
#endif

// Global, as a PMIx event handler gets no user pointer. Never freed, as events may come in exit.
const LauncherClient::FailureHandler* on_launcher_lost = nullptr;

void succeed(pmix_status_t status, std::string_view action) {
  if (status != PMIX_SUCCESS) throw Error("cannot {}: {}", action, PMIx_Error_string(status));
}

pmix_proc_t process(const std::string& job, pmix_rank_t rank) {
  pmix_proc_t process{};
  job.copy(process.nspace, PMIX_MAX_NSLEN);
  process.rank = rank;
  return process;
}

// A PMIx_Get_nb. PMIx keeps pointers into it until it calls back, which may be after we give up.
struct Lookup {
  pmix_proc_t owner;
  std::string key;
  pmix_data_type_t type;

  std::mutex mutex{};
  std::condition_variable answered{};
  std::optional<pmix_status_t> status{};
  std::string bytes{};
};

std::string bytes_in(const pmix_value_t& value) {
  if (value.type == PMIX_UINT32) return std::to_string(value.data.uint32);
  if (value.type == PMIX_STRING) return value.data.string;
  return {value.data.bo.bytes, value.data.bo.size};
}

// The value stays PMIx's. Releases before 5 never free it, but later ones may.
void on_value(pmix_status_t status, pmix_value_t* value, void* reference) noexcept {
  using Reference = std::shared_ptr<Lookup>;
  const std::unique_ptr<Reference> ours(static_cast<Reference*>(reference));
  Lookup& lookup = **ours;
  if (status == PMIX_SUCCESS && value == nullptr) status = PMIX_ERR_NOT_FOUND;
  if (status == PMIX_SUCCESS && value->type != lookup.type) status = PMIX_ERR_TYPE_MISMATCH;
  const std::lock_guard lock(lookup.mutex);
  if (status == PMIX_SUCCESS) lookup.bytes = bytes_in(*value);
  lookup.status = status;
  lookup.answered.notify_one();
}

// A number comes as text. PMIX_TIMEOUT would not do, as it is the server that has to enforce it.
std::string value_of(const pmix_proc_t& owner, const std::string& key, pmix_data_type_t type) {
  const std::string action =
      fmt::format("get {} of {} from the launcher", key,
                  owner.rank == PMIX_RANK_WILDCARD ? "the job" : fmt::format("PE {}", owner.rank));
  const std::shared_ptr<Lookup> lookup(new Lookup{owner, key, type});
  auto reference = std::make_unique<std::shared_ptr<Lookup>>(lookup);
  succeed(PMIx_Get_nb(&lookup->owner, lookup->key.c_str(), nullptr, 0, on_value, reference.get()),
          action);
  static_cast<void>(reference.release());  // NOLINT(bugprone-unused-return-value): PMIx has it.

  std::unique_lock lock(lookup->mutex);
  const auto is_answered = [&] { return lookup->status.has_value(); };
  wait_in_slices(kTimeToLookUp,
                 [&](auto slice) { return lookup->answered.wait_for(lock, slice, is_answered); });
  if (!lookup->status) {
    throw Error("cannot {} in {} s; check whether that host is down or cut off", action,
                kTimeToLookUp.count());
  }
  succeed(*lookup->status, action);
  return std::move(lookup->bytes);
}

void on_event(size_t /*handler*/, pmix_status_t /*event*/, const pmix_proc_t* /*source*/,
              pmix_info_t* /*details*/, size_t /*count*/, pmix_info_t* /*results*/,
              size_t /*result_count*/, pmix_event_notification_cbfunc_fn_t done,
              void* done_argument) {
  (*on_launcher_lost)(kLauncherHasGone);
  // An MPI in this process may have a handler for the same event.
  if (done != nullptr) done(PMIX_SUCCESS, nullptr, 0, nullptr, nullptr, done_argument);
}

// Open MPI 5 skips its own PMIx_Init if PMIx is already open, and then fails, as it has not learnt
// its rank. PMIx_Init is reference-counted, so a second call is safe.
int deny_once_that_pmix_is_open() noexcept {
  static constinit std::atomic_flag asked;
  return asked.test_and_set() ? PMIx_Initialized() : 0;
}

class Client final : public LauncherClient {
 public:
  explicit Client(FailureHandler on_failure);

  int rank() const noexcept override { return rank_; }
  int job_size() const override;
  std::vector<int> local_ranks() const override;
  std::string host_of(int rank) const override;

  void put(const std::string& key, std::span<const std::byte> bytes) override;
  std::vector<std::byte> get(int rank, const std::string& key) const override;
  void fence() override;

  void abort_job(int status, const std::string& reason) override {
    PMIx_Abort(status, reason.c_str(), nullptr, 0);
  }
  void finalize() override { PMIx_Finalize(nullptr, 0); }

  std::optional<pid_t> library_thread() const noexcept override { return thread_; }

 private:
  std::string job_;
  int rank_ = 0;
  pid_t thread_ = 0;
};

Client::Client(FailureHandler on_failure) {
  const ForeignThreadScope for_its_threads("libpmix");
  if (PMIx_Initialized() == 0) {
    redirect_import("libmpi.", "PMIx_Initialized",
                    reinterpret_cast<void*>(deny_once_that_pmix_is_open));
  }
  pmix_proc_t self{};
  succeed(PMIx_Init(&self, nullptr, 0), "reach the PMIx launcher that started this program");
  job_ = self.nspace;
  rank_ = static_cast<int>(self.rank);

  on_launcher_lost = new FailureHandler(std::move(on_failure));
  pmix_status_t event = kLostConnection;
  // Before PMIx 4, only the callback tells the status. The callback owns the promise, which it may
  // still be using after this thread has continued.
  using Promise = std::promise<std::pair<pmix_status_t, pid_t>>;
  const auto on_registered = [](pmix_status_t status, size_t /*handler*/, void* promise) {
    std::unique_ptr<Promise>(static_cast<Promise*>(promise))->set_value({status, gettid()});
  };
  auto promise = std::make_unique<Promise>();
  auto registered = promise->get_future();
  PMIx_Register_event_handler(&event, 1, nullptr, 0, on_event, on_registered, promise.release());
  const auto [status, thread] = registered.get();
  succeed(status, "listen to the launcher");
  thread_ = thread;
}

int Client::job_size() const {
  return std::stoi(value_of(process(job_, PMIX_RANK_WILDCARD), PMIX_JOB_SIZE, PMIX_UINT32));
}

std::vector<int> Client::local_ranks() const {
  std::istringstream list(
      value_of(process(job_, PMIX_RANK_WILDCARD), PMIX_LOCAL_PEERS, PMIX_STRING));
  std::vector<int> ranks;
  for (std::string rank; std::getline(list, rank, ',');) ranks.push_back(std::stoi(rank));
  std::ranges::sort(ranks);
  return ranks;
}

// Slurm and Open MPI 4 do not tell PMIX_NODEID of other hosts' ranks.
std::string Client::host_of(int rank) const {
  return value_of(process(job_, static_cast<pmix_rank_t>(rank)), PMIX_HOSTNAME, PMIX_STRING);
}

void Client::put(const std::string& key, std::span<const std::byte> bytes) {
  pmix_value_t value{};
  value.type = PMIX_BYTE_OBJECT;
  value.data.bo = {reinterpret_cast<char*>(const_cast<std::byte*>(bytes.data())), bytes.size()};
  const std::string action = fmt::format("give {} to the launcher", key);
  succeed(PMIx_Put(PMIX_GLOBAL, key.c_str(), &value), action);
  succeed(PMIx_Commit(), action);
}

std::vector<std::byte> Client::get(int rank, const std::string& key) const {
  const std::string value =
      value_of(process(job_, static_cast<pmix_rank_t>(rank)), key, PMIX_BYTE_OBJECT);
  const auto bytes = std::as_bytes(std::span(value));
  return {bytes.begin(), bytes.end()};
}

// Collects no data, so each get() fetches its value on demand. But under Slurm 22.05 such a fence
// does not wait for other hosts.
void Client::fence() {
  pmix_info_t collect{};
  std::string_view(PMIX_COLLECT_DATA).copy(collect.key, PMIX_MAX_KEYLEN);
  collect.value.type = PMIX_BOOL;
  collect.value.data.flag = job_.starts_with("slurm.pmix.");
  succeed(PMIx_Fence(nullptr, 0, &collect, 1), "meet the other PEs through the launcher");
}

}  // namespace

std::unique_ptr<LauncherClient> connect(LauncherClient::FailureHandler on_failure) {
  return std::make_unique<Client>(std::move(on_failure));
}

}  // namespace pgas::pmix
