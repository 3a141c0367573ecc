#pragma once

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>
#include <utility>

namespace pgas {

// Keeps all signals from the calling thread for as long as it lives.
class SignalBlock {
 public:
  SignalBlock() noexcept {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous_);
  }
  SignalBlock(const SignalBlock&) = delete;
  SignalBlock& operator=(const SignalBlock&) = delete;
  ~SignalBlock() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

// A thread of the library's own, which takes none of the program's signals. Its name starts with
// "pgas/", which a thread that is named after its program cannot.
template <class Body>
std::jthread start_thread(const char* name, Body body) {
  const SignalBlock block;
  std::jthread thread(std::move(body));
  pthread_setname_np(thread.native_handle(), name);
  return thread;
}

// One that may run on any of `cpus`, as its own PE's cores may be busy.
template <class Body>
std::jthread start_thread(const char* name, const cpu_set_t& cpus, Body body) {
  std::jthread thread = start_thread(name, std::move(body));
  pthread_setaffinity_np(thread.native_handle(), sizeof cpus, &cpus);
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
