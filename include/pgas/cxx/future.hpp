#pragma once

#include <coroutine>
#include <exception>
#include <memory>
#include <type_traits>
#include <utility>

#include "error.hpp"
#include "promise.hpp"
#include "recycled.hpp"
#include "relay.hpp"

namespace pgas {

template <class T = void>
class future;

namespace detail {

// The frame goes first, as its parameters may refer to what the future's owner frees next.
struct EndOfCoroutine : std::suspend_always {
  void await_suspend(std::coroutine_handle<> frame) const noexcept {
    PromiseBase* outliving = promise;
    frame.destroy();
    outliving->finish(Relay::hand_over);
  }

  PromiseBase* promise;
};

// A coroutine starts at once, and frees its own frame, so it outlives a future that is dropped.
template <class T>
class CoroutineBase : public Recycled {
 public:
  future<T> get_return_object() noexcept { return future<T>(promise_); }
  std::suspend_never initial_suspend() const noexcept { return {}; }
  void unhandled_exception() noexcept { promise_->set_exception(std::current_exception()); }
  EndOfCoroutine final_suspend() const noexcept { return {{}, promise_}; }

 protected:
  Promise<T>* promise_ = new Promise<T>;
};

template <class T>
struct Coroutine : CoroutineBase<T> {
  void return_value(T value) { this->promise_->value.emplace(std::move(value)); }
};

template <>
struct Coroutine<void> : CoroutineBase<void> {
  void return_void() const noexcept {}
};

}  // namespace detail

// The result of an rpc, a transfer or a coroutine. get() and co_await take it, and empty the
// future.
//
// Destroying a future waits for a transfer, and lets other work go on. An exception that nobody
// takes ends the job.
template <class T>
class [[nodiscard]] future {
 public:
  using promise_type = detail::Coroutine<T>;

  future() = default;
  explicit future(detail::Promise<T>* promise) noexcept : promise_(promise) {}

  bool valid() const noexcept { return promise_ != nullptr; }

  // Makes progress, so it can be polled.
  bool ready() const noexcept { return promise(kReady).test(kReady); }

  void wait() const noexcept { promise(kWait).wait(kWait); }

  T get() {
    promise(kGet).wait(kGet);
    const auto taken = std::move(promise_);
    taken->rethrow_any_exception();
    if constexpr (!std::is_void_v<T>) return std::move(*taken->value);
  }

  bool await_ready() const noexcept { return promise("co_await").finished(); }
  bool await_suspend(std::coroutine_handle<> coroutine) noexcept {
    return promise_->resume_when_finished(coroutine);
  }
  T await_resume() { return get(); }

 private:
  static constexpr const char* kReady = "pgas::future::ready";
  static constexpr const char* kWait = "pgas::future::wait";
  static constexpr const char* kGet = "pgas::future::get";

  struct Drop {
    void operator()(detail::PromiseBase* dropped) const noexcept { dropped->drop(); }
  };

  detail::Promise<T>& promise(const char* call) const noexcept {
    if (!valid()) detail::fail(call, "the future is empty: its result has been taken or moved");
    return *promise_;
  }

  std::unique_ptr<detail::Promise<T>, Drop> promise_;
};

}  // namespace pgas
