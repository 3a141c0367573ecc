// Sources of _nbi puts that change before their quiet.
#include <sys/mman.h>

#include <mutex>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "core/os/mapping.hpp"
#include "debug/check/checks.hpp"
#include "debug/program.hpp"

namespace pgas::debug {
namespace {

// Beyond this many pending puts, further puts are not checked until a quiet.
constexpr size_t kMostWatched = 65'536;

// Smaller blocks stay mapped when they are freed.
constexpr size_t kMayBeUnmapped = 64 * kKiB;

size_t hash_of(const Transfer& put) {
  return std::hash<std::string_view>()({static_cast<const char*>(put.local), put.bytes});
}

bool is_mapped(const Transfer& put) {
  const auto start = reinterpret_cast<uintptr_t>(put.local);
  const uintptr_t page = round_down(start, page_size());
  return put.bytes < kMayBeUnmapped ||
         msync(reinterpret_cast<void*>(page), start + put.bytes - page, MS_ASYNC) == 0;
}

class Sources final : public Mode {
 public:
  bool transfer(const Transfer& transfer) override {
    // A handler's put may be completed by the very call that runs it.
    if (transfer.kind != Transfer::Kind::kPut || transfer.settle != LocalCompletion::kAtQuiet ||
        transfer.bytes == 0 || am::Callback::running()) {
      return false;
    }
    const std::lock_guard lock(mutex_);
    if (puts_.size() < kMostWatched) {
      puts_.push_back({transfer, hash_of(transfer), CallFrame::current()->call(), Caller::here()});
    }
    return false;
  }

  void quiet(const Scope& scope) override {
    const std::lock_guard lock(mutex_);
    std::erase_if(puts_, [&](const Put& put) {
      if (!scope.covers(put.transfer)) return false;
      if (is_mapped(put.transfer) && hash_of(put.transfer) == put.hash) return true;
      throw Error("the source of {} {} was changed or freed before a quiet had completed that put",
                  put.call, put.caller.describe());
    });
  }

 private:
  struct Put {
    Transfer transfer;
    size_t hash;
    const char* call;
    Caller caller;
  };

  std::mutex mutex_;
  std::vector<Put> puts_;
};

}  // namespace

std::unique_ptr<Mode> check_sources() { return std::make_unique<Sources>(); }

}  // namespace pgas::debug
