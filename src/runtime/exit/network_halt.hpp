#pragma once

#include <unistd.h>

#include <atomic>

#include "net/engine.hpp"

namespace pgas {

// While this object lives, an exit can halt the network engine. That may be during init, or after a
// global exit has taken the running job away.
class NetworkHalt {
 public:
  explicit NetworkHalt(net::Engine& engine) noexcept {
    process_ = getpid();
    engine_ = &engine;
  }
  NetworkHalt(const NetworkHalt&) = delete;
  NetworkHalt& operator=(const NetworkHalt&) = delete;
  ~NetworkHalt() { engine_ = nullptr; }

  // A forked child has no service thread, and must leave its parent's connections alone.
  static void now() noexcept {
    net::Engine* engine = engine_.exchange(nullptr);
    if (engine != nullptr && getpid() == process_) engine->halt();
  }

 private:
  static inline constinit std::atomic<net::Engine*> engine_ = nullptr;
  static inline constinit pid_t process_ = 0;
};

}  // namespace pgas
