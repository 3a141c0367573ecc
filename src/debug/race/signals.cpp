// Keeps the detector out of the program's signal handlers, which may have interrupted malloc.
#include <algorithm>
#include <csignal>

#include "core/os/thread.hpp"
#include "debug/race/interception.hpp"
#include "debug/race/thread_state.hpp"

namespace pgas::debug::race {
namespace {

// A handler that takes only the signal ignores the other two arguments.
using Handler = void(int, siginfo_t*, void*);
constinit std::array<std::atomic<Word>, NSIG> handlers{};

void run_handler(int signal, siginfo_t* info, void* context) {
  const bool outer = std::exchange(ThreadState::is_in_a_signal_handler, true);
  reinterpret_cast<Handler*>(handlers[static_cast<size_t>(signal)].load())(signal, info, context);
  ThreadState::is_in_a_signal_handler = outer;
}

// Swaps the program's handler for ours, while one call installs it.
class Substitution {
 public:
  explicit Substitution(Word signal) noexcept
      : signal_(static_cast<unsigned>(signal) % NSIG), before_(handlers[signal_]) {}

  Word to_install(Word handler) const noexcept {
    const bool is_a_function =
        handler > reinterpret_cast<Word>(SIG_HOLD) && handler != reinterpret_cast<Word>(SIG_ERR);
    if (!is_a_function || handler == ours() || std::ranges::count(kCrashSignals, signal_) != 0)
      return handler;
    handlers[signal_] = handler;
    return ours();
  }
  Word to_report(Word replaced) const noexcept { return replaced == ours() ? before_ : replaced; }

 private:
  static Word ours() noexcept { return reinterpret_cast<Word>(run_handler); }

  size_t signal_;
  Word before_;
};

Word installs_a_handler(Original original, Arguments arguments) {
  const Substitution swap(arguments[0]);
  return swap.to_report(original({arguments[0], swap.to_install(arguments[1])}));
}

void change_handler(struct sigaction& action, auto change) {
  action.sa_sigaction =
      reinterpret_cast<Handler*>(change(reinterpret_cast<Word>(action.sa_sigaction)));
}

Word installs_an_action(Original original, Arguments arguments) {
  const Substitution swap(arguments[0]);
  struct sigaction action {};
  if (arguments[1] != 0) {
    action = *reinterpret_cast<const struct sigaction*>(arguments[1]);
    change_handler(action, [&](Word handler) { return swap.to_install(handler); });
    arguments[1] = reinterpret_cast<Word>(&action);
  }
  const Word result = original(arguments);
  if (auto* replaced = reinterpret_cast<struct sigaction*>(arguments[2]))
    change_handler(*replaced, [&](Word handler) { return swap.to_report(handler); });
  return result;
}

constexpr auto kInterceptors = std::to_array<Interceptor>({
    {"signal", installs_a_handler},
    {"__sysv_signal", installs_a_handler},
    {"sigaction", installs_an_action},
});

}  // namespace

std::span<const Interceptor> signal_interceptors() { return kInterceptors; }

void wrap_installed_handlers() {
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action {};
    if (sigaction(signal, nullptr, &action) != 0) continue;
    Handler* const found = action.sa_sigaction;
    change_handler(action, [&](Word handler) {
      return Substitution(static_cast<Word>(signal)).to_install(handler);
    });
    if (action.sa_sigaction != found) sigaction(signal, &action, nullptr);
  }
}

}  // namespace pgas::debug::race
