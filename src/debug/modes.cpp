#include "debug/modes.hpp"

#include <algorithm>

#include "debug/check/checks.hpp"
#include "debug/diagnostics.hpp"
#include "debug/profile/recorders.hpp"
#include "debug/race/mode.hpp"
#include "debug/shuffle/shuffler.hpp"

namespace pgas::debug {
namespace {

constexpr size_t kRaceOffset = round_up(sizeof(Diagnostics), 2 * kCacheLine);

}  // namespace

unsigned Modes::wanted(const Settings& settings) noexcept {
  return (settings.check ? SHMEMX_MODE_CHECK : 0) |
         (settings.shuffle.wanted ? SHMEMX_MODE_SHUFFLE : 0) |
         (settings.profile ? SHMEMX_MODE_PROFILE : 0) | (settings.trace ? SHMEMX_MODE_TRACE : 0) |
         (settings.race != RaceChoice::kNo ? SHMEMX_MODE_RACE : 0);
}

size_t Modes::shared_bytes(const Settings& settings, int n_pes) noexcept {
  return kRaceOffset + (settings.race != RaceChoice::kNo ? race::shared_bytes(n_pes) : 0);
}

Modes::Modes(const Settings& settings, const JobParts& parts)
    : parts_(parts), flags_(wanted(settings)) {
  if (settings.check) add_checks(all_, parts_);
  if (settings.profile || settings.trace) add_recorders(all_, parts_, settings);
  if (settings.race != RaceChoice::kNo)
    races_ = &race::add_mode(all_, parts_, parts_.diagnostics + kRaceOffset, settings);
  if (settings.shuffle.wanted) all_.push_back(make_shuffler(parts_, settings.shuffle.seed));
  parts_.router.waiter().show_to(this);
  modes = this;
}

void Modes::finish() {
  CallFrame::current()->record().is_last = true;
  CallFrame::current()->leave();
  withdraw();
  tell(&Mode::finish);
  parts_.world.barrier();
}

void Modes::withdraw() noexcept {
  modes = nullptr;
  parts_.router.waiter().show_to(nullptr);
}

bool Modes::offer(const Transfer& transfer) const {
  return std::ranges::any_of(all_, [&](const auto& mode) { return mode->transfer(transfer); });
}

void Modes::tell_of_wait(void (Mode::*hook)(CallFrame&)) const {
  if (CallFrame* frame = CallFrame::current()) tell(hook, *frame);
}

void CallFrame::enter() {
  record_ = {};
  record_.peer = kNobody;
  record_.continues_statement = statement() && std::exchange(work_.has_made_a_call, true);
  try {
    modes->tell(&Mode::enter, *this);
  } catch (...) {
    current_ = outer_;
    throw;
  }
  entered_ = true;
}

void CallFrame::leave() noexcept {
  entered_ = false;
  if (modes != nullptr) modes->tell(&Mode::leave, *this);
}

}  // namespace pgas::debug
