#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <string>

#include "core/os/thread.hpp"

namespace pgas::oshcheck {

// Ends the job if a step takes too long, and says whom this PE was waiting for.
class Watchdog {
 public:
  explicit Watchdog(std::chrono::seconds limit);

  // `name` completes "... has not finished", and is a literal.
  void begin_step(const char* name) noexcept { step_ = name; }

  // Runs `call`, which needs an answer or data from `peer`.
  void await(const std::string& peer, const auto& call) {
    set_peer(&peer);
    call();
    set_peer(nullptr);
  }

 private:
  void set_peer(const std::string* peer);
  void watch(std::chrono::seconds limit, const std::stop_token& stop);

  std::atomic<const char*> step_ = "start-up";
  std::mutex mutex_;
  const std::string* peer_ = nullptr;
  Thread thread_;
};

}  // namespace pgas::oshcheck
