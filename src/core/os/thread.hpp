#pragma once

#include <pthread.h>

#include <array>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <type_traits>
#include <utility>

namespace pgas {

// The signals that a thread's own fault raises.
constexpr std::array kCrashSignals = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT};

// Blocks signals in the calling thread until the end of the scope. kCrashSignals stay unblocked, as
// they would otherwise kill the process without running their handlers.
class SignalBlock {
 public:
  SignalBlock() noexcept {
    sigset_t all;
    sigfillset(&all);
    for (const int crash : kCrashSignals) sigdelset(&all, crash);
    pthread_sigmask(SIG_SETMASK, &all, &previous_);
  }
  SignalBlock(const SignalBlock&) = delete;
  SignalBlock& operator=(const SignalBlock&) = delete;
  ~SignalBlock() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

// As std::jthread, but with our own stack size. The default size may be too large to map, or be
// taken up by the program's thread-local variables.
class Thread {
 public:
  using Body = std::function<void(const std::stop_token&)>;

  Thread() = default;
  // If a limit of the host forbids another thread, the error names that limit.
  Thread(const char* name, Body body);
  Thread(Thread&& other) noexcept
      : handle_(std::exchange(other.handle_, {})), stop_(std::move(other.stop_)) {}
  Thread& operator=(Thread other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(stop_, other.stop_);
    return *this;
  }
  // Asks the thread to stop, and joins it.
  ~Thread();

  void detach() noexcept;
  void allow_on(const cpu_set_t& cpus) const noexcept;

 private:
  std::optional<pthread_t> handle_;
  std::stop_source stop_{std::nostopstate};
};

// Starts a library thread, which takes none of the program's signals. `name` starts with "pgas/",
// as no thread that is named after its program can. `body` may take a stop token.
template <class Body>
Thread start_thread(const char* name, Body body) {
  if constexpr (std::is_invocable_v<Body>) {
    return {name, [body = std::move(body)](const std::stop_token&) { body(); }};
  } else {
    return {name, std::move(body)};
  }
}

// Starts a thread that may run on any of `cpus`, as its own PE's cores may be busy.
template <class Body>
Thread start_thread(const char* name, const cpu_set_t& cpus, Body body) {
  Thread thread = start_thread(name, std::move(body));
  thread.allow_on(cpus);
  return thread;
}

// Returns false, at once, if the thread is asked to stop.
inline bool sleep_unless_stopped(std::chrono::nanoseconds time, const std::stop_token& stop) {
  std::mutex unshared;
  std::unique_lock lock(unshared);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace pgas
