#include "bootstrap/pmi/library.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>

#include "bootstrap/time_limit.hpp"
#include "core/config/settings.hpp"
#include "core/config/values.hpp"
#include "core/error.hpp"
#include "core/os/foreign_threads.hpp"
#include "core/os/imports.hpp"
#include "core/os/mpi.hpp"
#include "core/os/thread.hpp"

namespace pgas::pmi {
namespace {

// PMI2_MAX_VALLEN, which counts the final null.
constexpr int kValueBytes = 1024;

// Older releases of Cray's PMI have the PMI-2 calls in libpmi.
constexpr std::array kCrayLibraries = {"libpmi2.so.0", "libpmi.so.0"};

constexpr const char* kLibraryVariable = "PGAS_PMI_LIBRARY";

// Reads no other setting, as an error in one is best reported once the job has been joined.
std::optional<std::string> named_library() {
  const auto only_ours = [](std::string_view name) {
    return name == kLibraryVariable ? std::getenv(kLibraryVariable) : nullptr;
  };
  return read_settings(only_ours).pmi_library;
}

bool is_task_of_cray() { return number_in("PALS_RANKID") || number_in("ALPS_APP_PE"); }

// Never closed, as the library keeps its state for the life of the process.
void* load() {
  if (const auto name = named_library()) {
    void* library = dlopen(name->c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) throw Error("cannot load {}: {}", kLibraryVariable, dlerror());
    return library;
  }
  if (!is_task_of_cray()) return nullptr;
  for (const char* name : kCrayLibraries) {
    void* library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (library != nullptr && dlsym(library, "PMI2_Init") != nullptr) return library;
  }
  return nullptr;
}

int fail_mpis_init(int* /*spawned*/, int* /*size*/, int* /*rank*/, int* /*program*/) noexcept {
  report(presumed_pe(), fmt::format("MPI_Init: {}", kMpiSpeaksPmi2));
  _exit(EXIT_FAILURE);
}

class Library final : public Protocol {
 public:
  explicit Library(void* library) : library_(library) {
    int unused = 0;
    call("PMI2_Init", &unused, &task_.size, &task_.rank, &unused);
    if (task_.size > 1) call("PMI2_Job_GetId", job_.data(), kValueBytes);
  }

  Task task() const noexcept override { return task_; }

  void put(const std::string& key, const std::string& value) override {
    const std::lock_guard lock(mutex_);
    call("PMI2_KVS_Put", key.c_str(), value.c_str());
  }

  std::string get(int owner, const std::string& key) override {
    const std::lock_guard lock(mutex_);
    std::array<char, kValueBytes + 1> value{};
    int length = 0;
    ++lookup_edges_;
    const std::unique_ptr<std::atomic<uint64_t>, CountEdge> until_it_returns(&lookup_edges_);
    call("PMI2_KVS_Get", job_.data(), owner, key.c_str(), value.data(), kValueBytes, &length);
    return value.data();
  }

  // It counts ticks, as the clock also runs while this PE is stopped.
  void watch_lookups(const LauncherClient::FailureHandler& on_failure) override {
    watchdog_ = start_thread("pgas/launcher", [=, this](const std::stop_token& stop) {
      constexpr std::chrono::seconds kTick{1};
      uint64_t seen = 0;
      for (std::chrono::seconds waited{0}; waited < kTimeToLookUp;) {
        if (!sleep_unless_stopped(kTick, stop)) return;
        const uint64_t before = std::exchange(seen, lookup_edges_.load());
        waited = seen == before && seen % 2 == 1 ? waited + kTick : std::chrono::seconds(0);
      }
      on_failure(fmt::format(
          "the launcher's PMI2_KVS_Get has not returned in {} s; check whether a host is down or "
          "cut off",
          kTimeToLookUp.count()));
    });
  }

  void barrier() override {
    const std::lock_guard lock(mutex_);
    call("PMI2_KVS_Fence");
    if (fence_is_a_barrier_) return;
    // PMI-2 lets a fence return at once, as Hydra's does. Only when every task has entered the
    // fence can a server say that a key is absent.
    std::array<char, kValueBytes + 1> value{};
    int length = 0;
    attempt("PMI2_KVS_Get", job_.data(), 0, kAbsentKey, value.data(), kValueBytes, &length);
  }

  // Takes no lock, as another thread may be in a barrier that will never end. The 1 means all
  // tasks.
  void abort_job(int /*status*/, const std::string& reason) override {
    call("PMI2_Abort", 1, reason.c_str());
  }

  void finalize() override {
    watchdog_ = {};
    const std::lock_guard lock(mutex_);
    call("PMI2_Finalize");
  }

 private:
  struct CountEdge {
    void operator()(std::atomic<uint64_t>* edges) const noexcept { ++*edges; }
  };

  // There is no pmi2.h to build against, so the arguments' types must be those of the function.
  template <class... Arguments>
  int attempt(const char* name, Arguments... arguments) const {
    auto* function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, name));
    if (function == nullptr) throw Error("{} is no PMI-2 library: {}", kLibraryVariable, dlerror());
    return function(arguments...);
  }

  void call(const char* name, auto... arguments) const {
    if (const int code = attempt(name, arguments...); code != 0) {
      throw Error("the launcher's {} has failed with error {}", name, code);
    }
  }

  void* library_;
  const bool fence_is_a_barrier_ = is_task_of_cray();
  std::mutex mutex_;  // PMI-2 libraries are not thread-safe.
  Task task_{0, 1, kValueBytes / 2};
  std::array<char, kValueBytes + 1> job_{};
  std::atomic<uint64_t> lookup_edges_ = 0;  // Starts and ends, so it is odd during a look-up.
  Thread watchdog_;
};

}  // namespace

bool is_library_named() { return named_library().has_value(); }

std::unique_ptr<Protocol> connect_through_library() {
  const ForeignThreadScope for_its_threads;
  void* loaded = load();
  if (loaded == nullptr) return nullptr;
  if (mpi::has_started()) throw Error("{}", kMpiSpeaksPmi2);
  auto library = std::make_unique<Library>(loaded);
  if (library->task().size == 1) return nullptr;
  for (const char* init : {"PMI2_Init", "PMI_Init"}) {
    redirect_import("libmpi", init, reinterpret_cast<void*>(fail_mpis_init));
  }
  return library;
}

void refuse_if_mpi_has_used_pmi2() {
  auto* initialized = reinterpret_cast<int (*)()>(mpi::find_symbol("PMI2_Initialized"));
  if (initialized != nullptr && initialized() != 0) throw Error("{}", kMpiSpeaksPmi2);
}

}  // namespace pgas::pmi
