#include "core/os/signal_stack.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <cerrno>
#include <csignal>
#include <memory>
#include <new>

#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/os/imports.hpp"
#include "core/os/mapping.hpp"

namespace pgas {
namespace {

// The program's own handlers with SA_ONSTACK get this stack too.
constexpr size_t kStackBytes = 256 * kKiB;

class SignalStack {
 public:
  SignalStack() : memory_(Mapping::anonymous(page_size() + kStackBytes)) {
    forbid_access(memory_.bytes().first(page_size()));
    const stack_t stack{base(), 0, kStackBytes};
    sigaltstack(&stack, nullptr);
  }
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;
  ~SignalStack() {
    const stack_t none{nullptr, SS_DISABLE, 0};
    if (present().ss_sp == base() && sigaltstack(&none, nullptr) != 0) memory_.release();
  }

  static stack_t present() noexcept {
    stack_t stack{};
    sigaltstack(nullptr, &stack);
    return stack;
  }

 private:
  std::byte* base() const noexcept { return memory_.data() + page_size(); }

  Mapping memory_;
};

// Unlike a thread-local variable, a key's value lasts through the exit handlers.
pthread_key_t key_of_stacks() noexcept {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void* stack) { delete static_cast<SignalStack*>(stack); });
    return made;
  }();
  return key;
}

struct Start {
  void* (*body)(void*);
  void* argument;
};

constinit decltype(&pthread_create) create_thread = nullptr;

void* start_with_signal_stack(void* argument) {
  const Start start = *std::unique_ptr<Start>(static_cast<Start*>(argument));
  provide_signal_stack();
  return start.body(start.argument);
}

int create_with_signal_stack(pthread_t* thread, const pthread_attr_t* attributes,
                             void* (*body)(void*), void* argument) noexcept {
  auto* start = new (std::nothrow) Start{body, argument};
  if (start == nullptr) return EAGAIN;
  const int error = create_thread(thread, attributes, start_with_signal_stack, start);
  if (error != 0) delete start;
  return error;
}

}  // namespace

void provide_signal_stack() noexcept {
  static constinit thread_local bool tried = false;
  if (std::exchange(tried, true) || (SignalStack::present().ss_flags & SS_DISABLE) == 0) return;
  try {
    pthread_setspecific(key_of_stacks(), new SignalStack);
  } catch (const std::exception&) {
    // Only an overflow of this thread's stack goes without a handler.
  }
}

void provide_signal_stacks_to_new_threads() {
  constexpr const char* kName = "pthread_create";
  void* const next = dlsym(RTLD_NEXT, kName);
  if (next == nullptr || next != dlsym(RTLD_DEFAULT, kName)) return;
  if (create_thread == nullptr) create_thread = reinterpret_cast<decltype(create_thread)>(next);
  redirect_import("", kName, reinterpret_cast<void*>(create_with_signal_stack));
}

}  // namespace pgas
