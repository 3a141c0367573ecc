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

// Keeps signals from the calling thread for as long as it lives, but for those of a crash:
// blocked, they would kill the process without running their handlers.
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

// As std::jthread, which cannot be given a stack size. The default size may be too large to map, or
// be taken up by the program's thread-local variables.
class Thread {
 public:
  using Body = std::function<void(const std::stop_token&)>;

  Thread() = default;
  // If a limit of the host forbids another thread, the error names it.
  Thread(const char* name, Body body);
  Thread(Thread&& other) noexcept
      : handle_(std::exchange(other.handle_, {})), stop_(std::move(other.stop_)) {}
  Thread& operator=(Thread other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(stop_, other.stop_);
    return *this;
  }
  // Asks it to stop, and waits for it.
  ~Thread();

  void detach() noexcept;
  void allow_on(const cpu_set_t& cpus) const noexcept;

 private:
  std::optional<pthread_t> handle_;
  std::stop_source stop_{std::nostopstate};
};

// A thread of the library's own, which takes none of the program's signals. Its name starts with
// "pgas/", which a thread that is named after its program cannot. `body` may take a stop token.
template <class Body>
Thread start_thread(const char* name, Body body) {
  if constexpr (std::is_invocable_v<Body>) {
    return {name, [body = std::move(body)](const std::stop_token&) { body(); }};
  } else {
    return {name, std::move(body)};
  }
}

// One that may run on any of `cpus`, as its own PE's cores may be busy.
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
