#include "debug/modes.hpp"

#include <algorithm>

#include "debug/check/checks.hpp"
#include "debug/profile/recorders.hpp"
#include "debug/shuffle/shuffler.hpp"

namespace pgas::debug {

bool Modes::wanted(const Settings& settings) noexcept {
  return settings.check || settings.shuffle.wanted || settings.profile || settings.trace;
}

Modes::Modes(const Settings& settings, JobParts parts)
    : parts_(std::move(parts)), checks_(settings.check) {
  if (settings.check) add_checks(all_, parts_);
  if (settings.profile || settings.trace) add_recorders(all_, parts_, settings);
  if (settings.shuffle.wanted) all_.push_back(make_shuffler(parts_, settings.shuffle.seed));
  parts_.router.waiter().show_to(this);
  modes = this;
}

void Modes::finish() {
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
