#include "debug/modes.hpp"

#include <algorithm>

#include "debug/check/checks.hpp"
#include "debug/profile/recorders.hpp"
#include "debug/shuffle/shuffler.hpp"

namespace pgas::debug {

bool Modes::wanted(const Settings& settings) noexcept {
  return settings.check || settings.shuffle.wanted || settings.profile || settings.trace;
}

Modes::Modes(const Settings& settings, Site site)
    : site_(std::move(site)), checks_(settings.check) {
  if (settings.check) add_checks(all_, site_);
  if (settings.profile || settings.trace) add_recorders(all_, site_, settings);
  if (settings.shuffle.wanted) all_.push_back(make_shuffler(site_, settings.shuffle.seed));
  site_.router.waiter().show_to(this);
  modes = this;
}

void Modes::finish() {
  Visit::current()->leave();
  withdraw();
  tell(&Mode::finish);
  site_.world.barrier();
}

void Modes::withdraw() noexcept {
  modes = nullptr;
  site_.router.waiter().show_to(nullptr);
}

bool Modes::offer(const Transfer& transfer) const {
  return std::ranges::any_of(all_, [&](const auto& mode) { return mode->transfer(transfer); });
}

void Modes::tell_of_wait(void (Mode::*hook)(Visit&)) const {
  if (Visit* visit = Visit::current()) tell(hook, *visit);
}

void Visit::enter() {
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

void Visit::leave() noexcept {
  entered_ = false;
  if (modes != nullptr) modes->tell(&Mode::leave, *this);
}

}  // namespace pgas::debug
