#include "oshcheck/watchdog.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "core/error.hpp"
#include "oshcheck/ring.hpp"

namespace pgas::oshcheck {
namespace {

using namespace std::chrono_literals;

constexpr auto kTick = 1s;
// The first PE to speak ends the job. One that waits for a peer knows most, and then comes PE 0.
constexpr auto kHeadStart = 3s;

}  // namespace

Watchdog::Watchdog(std::chrono::seconds limit)
    : thread_(start_thread("pgas/oshcheck",
                           [=, this](const std::stop_token& stop) { watch(limit, stop); })) {}

void Watchdog::set_peer(const std::string* peer) {
  const std::lock_guard lock(mutex_);
  peer_ = peer;
}

void Watchdog::watch(std::chrono::seconds limit, const std::stop_token& stop) {
  const int pe = presumed_pe();
  const char* step = step_;
  for (auto waited = 0s; sleep_unless_stopped(kTick, stop);) {
    waited = std::exchange(step, step_.load()) == step_ ? waited + kTick : 0s;
    const std::lock_guard lock(mutex_);
    if (waited < limit + kHeadStart * (peer_ != nullptr ? 0 : pe == 0 ? 1 : 2)) continue;
    fmt::print(stderr,
               "oshcheck: PE {} on {}: {} has not finished in {} s, and waits for {}\n"
               "  Remedy: Check the links, the firewall and the kernel's log (dmesg) {}. If the "
               "hosts are only busy, raise --timeout.\n",
               pe, host_name(), step, limit.count(), peer_ != nullptr ? *peer_ : "other PEs",
               peer_ != nullptr
                   ? "on both hosts"
                   : "on the hosts. To find which, run oshcheck on half of them at a time");
    _exit(EXIT_FAILURE);
  }
}

}  // namespace pgas::oshcheck
