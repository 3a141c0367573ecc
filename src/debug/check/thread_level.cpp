// Calls from threads that the thread level does not allow.
#include <mutex>
#include <thread>

#include "core/error.hpp"
#include "debug/check/checks.hpp"

namespace pgas::debug {
namespace {

class ThreadLevel final : public Mode {
 public:
  explicit ThreadLevel(const JobParts& parts) : level_(parts.thread_level) {}

  void enter(CallFrame& frame) override {
    const int level = level_();
    if (level == SHMEM_THREAD_MULTIPLE) return;
    const std::thread::id self = std::this_thread::get_id();
    if (level != SHMEM_THREAD_SERIALIZED && self != first_thread_) {
      throw Error("called from another thread than shmem_init_thread, which {} forbids",
                  level == SHMEM_THREAD_SINGLE ? "SHMEM_THREAD_SINGLE" : "SHMEM_THREAD_FUNNELED");
    }
    const std::lock_guard lock(mutex_);
    if (frames_ != 0 && inside_ != self) {
      throw Error(
          "called while another thread is in {}, which SHMEM_THREAD_SERIALIZED forbids; ask "
          "shmem_init_thread for SHMEM_THREAD_MULTIPLE",
          call_);
    }
    if (frames_++ == 0) call_ = frame.call();
    inside_ = self;
  }

  void leave(CallFrame& /*frame*/) noexcept override {
    if (level_() == SHMEM_THREAD_MULTIPLE) return;
    const std::lock_guard lock(mutex_);
    --frames_;
  }

 private:
  int (*level_)();
  const std::thread::id first_thread_ = std::this_thread::get_id();

  std::mutex mutex_;
  std::thread::id inside_;
  int frames_ = 0;  // Handlers and tasks make calls within calls.
  const char* call_ = nullptr;
};

}  // namespace

std::unique_ptr<Mode> check_thread_level(const JobParts& parts) {
  return std::make_unique<ThreadLevel>(parts);
}

}  // namespace pgas::debug
