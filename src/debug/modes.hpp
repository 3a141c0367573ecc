// The modes that are on, and the calls by which the layers above tell them what the program does.
#pragma once

#include <array>

#include "core/config/settings.hpp"
#include "debug/race/hooks.hpp"

namespace pgas::debug {

// debug::modes points to this object from its construction until finish().
class Modes final : Waiter::Observer {
 public:
  // This and flags() give the SHMEMX_MODE_ flags.
  static unsigned wanted(const Settings& settings) noexcept;

  // What JobParts::diagnostics must have room for.
  static size_t shared_bytes(const Settings& settings, int n_pes) noexcept;

  // The constructor and finish() are collective.
  Modes(const Settings& settings, const JobParts& parts);
  void finish();

  Modes(const Modes&) = delete;
  Modes& operator=(const Modes&) = delete;
  ~Modes() { withdraw(); }

  unsigned flags() const noexcept { return flags_; }
  bool checks() const noexcept { return (flags_ & SHMEMX_MODE_CHECK) != 0; }
  bool finds_races() const noexcept { return races_ != nullptr; }

  template <class Hook, class... Arguments>
  [[gnu::noinline]] void tell(Hook Mode::*hook, Arguments&&... arguments) const {
    for (const auto& mode : all_) (*mode.*hook)(arguments...);
  }
  template <class Hook, class... Arguments>
  [[gnu::noinline]] void tell(Hook RaceHooks::*hook, Arguments&&... arguments) const {
    if (races_ != nullptr) (races_->*hook)(arguments...);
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
  RaceHooks* races_ = nullptr;
};

inline bool checking() noexcept { return modes != nullptr && modes->checks(); }
inline bool finding_races() noexcept { return modes != nullptr && modes->finds_races(); }

template <class Hook, class... Arguments>
[[gnu::always_inline]] inline void tell(Hook hook, Arguments... arguments) {
  if (modes != nullptr) [[unlikely]]
    modes->tell(hook, Arguments(arguments)...);
}

// Whether a mode takes the transfer over. `describe` is called only if a mode is on.
template <class Describe>
[[gnu::always_inline]] inline bool offer(Describe describe) {
  return modes != nullptr && modes->offer(describe());
}

[[gnu::always_inline]] inline void use_buffer(const LocalBuffer& buffer,
                                              const Request* until = nullptr) {
  tell(&RaceHooks::use_buffer, buffer, until);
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
