// The modes that are on, and the calls by which the layers above tell them what the program does.
#pragma once

#include <array>

#include "core/config/settings.hpp"
#include "debug/mode.hpp"

namespace pgas::debug {

// debug::modes points to this object from its construction until finish().
class Modes final : Waiter::Observer {
 public:
  // This and flags() give the SHMEMX_MODE_ flags.
  static unsigned wanted(const Settings& settings) noexcept;

  // The constructor and finish() are collective.
  Modes(const Settings& settings, JobParts parts);
  void finish();

  Modes(const Modes&) = delete;
  Modes& operator=(const Modes&) = delete;
  ~Modes() { withdraw(); }

  unsigned flags() const noexcept { return flags_; }
  bool checks() const noexcept { return (flags_ & SHMEMX_MODE_CHECK) != 0; }

  template <class Hook, class... Arguments>
  [[gnu::noinline]] void tell(Hook hook, Arguments&&... arguments) const {
    for (const auto& mode : all_) (*mode.*hook)(arguments...);
  }

  // Returns whether a mode has taken the transfer over.
  bool offer(const Transfer& transfer) const;

 private:
  void begin_idling() noexcept override { tell_of_wait(&Mode::begin_idling); }
  void end_idling() noexcept override { tell_of_wait(&Mode::end_idling); }

  void tell_of_wait(void (Mode::*hook)(CallFrame&)) const;
  void withdraw() noexcept;

  JobParts parts_;
  unsigned flags_;
  ModeList all_;
};

inline bool checking() noexcept { return modes != nullptr && modes->checks(); }

template <class Hook, class... Arguments>
[[gnu::always_inline]] inline void tell(Hook hook, Arguments... arguments) {
  if (modes != nullptr) [[unlikely]]
    modes->tell(hook, Arguments(arguments)...);
}

// For a transfer that no mode may take over.
[[gnu::always_inline]] inline void show(Transfer::Kind kind, int pe, size_t bytes) {
  if (modes != nullptr) [[unlikely]]
    modes->offer({kind, pe, bytes});
}

[[gnu::always_inline]] inline void quiet(const Scope& scope = {SHMEM_CTX_DEFAULT}) {
  tell(&Mode::quiet, scope);
}

// Starts a collective of the given `kind`. enter_collective() uses the call's name as the kind.
template <class... Arguments>
[[gnu::always_inline]] inline void enter_collective_as(const char* kind, coll::Group& group,
                                                       Arguments... arguments) {
  CallFrame::current()->awaits(group);
  if (modes != nullptr) [[unlikely]] {
    const std::array<Argument, sizeof...(arguments)> all{arguments...};
    modes->tell(&Mode::enter_collective, group, kind, all);
  }
}

template <class... Arguments>
[[gnu::always_inline]] inline void enter_collective(coll::Group& group, Arguments... arguments) {
  enter_collective_as(CallFrame::current()->function(), group, arguments...);
}

// Starts a collective that also completes the default context's transfers.
template <class... Arguments>
[[gnu::always_inline]] inline void enter_quieting_collective(const char* kind, coll::Group& group,
                                                             Arguments... arguments) {
  quiet();
  enter_collective_as(kind, group, arguments...);
}

inline Argument argument(const char* name, std::integral auto value) noexcept {
  return {name, static_cast<uint64_t>(value)};
}

}  // namespace pgas::debug
