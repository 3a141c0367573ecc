#pragma once

#include <coroutine>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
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

// Destroys the coroutine's frame before it finishes the promise. The frame's parameters may refer
// to objects that the future's owner frees as soon as it has the result.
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

template <class T>
PromiseBase& promise_of(const future<T>& whole, const char* call) noexcept;

// What the function of a then() returns.
template <class T, class Function>
struct Continued : std::invoke_result<Function, T> {};
template <class Function>
struct Continued<void, Function> : std::invoke_result<Function> {};

template <class Result>
struct FutureOf : std::type_identity<future<Result>> {};
template <class Result>
struct FutureOf<future<Result>> : std::type_identity<future<Result>> {};

template <class T, class Function>
using Continuation =
    typename FutureOf<std::remove_cvref_t<typename Continued<T, Function>::type>>::type;

// GCC warns that a coroutine's frame in a header holds a lambda, although no other file shares it.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wsubobject-linkage"
#endif

// The frame keeps the function and its argument until the end, as a coroutine may refer to them.
// Relay resumes a chain of these frames in a loop.
template <class Result, class T, class Function>
future<Result> continue_with(std::type_identity<future<Result>> /*result*/, future<T> before,
                             Function function) {
  std::optional<std::conditional_t<std::is_void_v<T>, bool, T>> argument;
  if constexpr (std::is_void_v<T>) {
    co_await before;
  } else {
    argument.emplace(co_await before);
  }
  const auto call = [&]() -> decltype(auto) {
    if constexpr (std::is_void_v<T>) {
      return std::invoke(std::move(function));
    } else {
      return std::invoke(std::move(function), std::move(*argument));
    }
  };
  if constexpr (std::is_same_v<std::remove_cvref_t<decltype(call())>, future<Result>>) {
    future<Result> inner = std::move(call());
    co_return co_await inner;
  } else {
    co_return call();
  }
}

#pragma GCC diagnostic pop

}  // namespace detail

/// The result of an rpc(), a transfer or a coroutine, which may not be there yet.
///
/// A future can be moved but not copied. get(), then() and `co_await` take the result, and leave
/// the future empty. Waiting for an empty future ends the job.
///
/// A coroutine that returns a future starts at once. If its `co_await` has to wait, it resumes
/// where the functions of post() run, and under their rules.
///
/// Destroying the future of a transfer waits for the transfer. An rpc() or a coroutine goes on
/// without its future. If nobody takes an exception out of a future, the job ends with its message.
///
/// @tparam T The type of the result, or `void`.
/// @ingroup cxx
template <class T>
class [[nodiscard]] future {
 public:
  /// @cond
  using promise_type = detail::Coroutine<T>;
  /// @endcond

  /// Makes an empty future.
  future() = default;
  /// @cond
  explicit future(detail::Promise<T>* promise) noexcept : promise_(promise) {}
  /// @endcond

  /// Tells whether the future is not empty.
  bool valid() const noexcept { return promise_ != nullptr; }

  /// Tells whether get() would return at once. It also makes progress, so a loop may poll it.
  bool ready() const noexcept { return promise(kReady).test(kReady); }

  /// Waits until the result is there, and meanwhile runs the functions that arrive.
  void wait() const noexcept { promise(kWait).wait(kWait); }

  /// Waits, and then returns the result or throws the exception. The future is then empty.
  T get() {
    promise(kGet).wait(kGet);
    const auto taken = std::move(promise_);
    taken->rethrow_any_exception();
    if constexpr (!std::is_void_v<T>) return std::move(*taken->value);
  }

  /// Returns a future of what `function` makes of the result. This future is then empty.
  ///
  /// The function runs at once if the result is there. Otherwise it runs where the functions of
  /// post() run, and under their rules, even if the new future has been destroyed. If this future
  /// has an exception, the function is skipped, and the new future gets the exception.
  ///
  /// Destroying the new future waits for the transfers that destroying this one would wait for. But
  /// it is not itself a transfer, so a function of post() may not wait for it.
  ///
  /// @param function Takes a `T`, or nothing if that is `void`. It stays on this PE, so it may
  ///   capture. If it returns a future, the new future has that one's result.
  ///
  /// @code{.cpp}
  /// pgas::future<int> pe = pgas::rpc(0, pgas::my_pe);
  /// assert(pe.then([](int number) { return number + 1; }).get() == 1);
  /// @endcode
  template <class Function>
  detail::Continuation<T, Function> then(Function function) {
    using Next = detail::Continuation<T, Function>;
    const bool holds_transfer = promise(kThen).holds_transfer();
    Next next =
        detail::continue_with(std::type_identity<Next>(), std::move(*this), std::move(function));
    if (holds_transfer) detail::promise_of(next, kThen).follow_transfer();
    return next;
  }

  /// For `co_await`: tells whether the result is there.
  bool await_ready() const noexcept { return promise("co_await").finished(); }
  /// For `co_await`: has the coroutine resumed when the result is there.
  bool await_suspend(std::coroutine_handle<> coroutine) noexcept {
    return promise_->resume_when_finished(coroutine);
  }
  /// For `co_await`: takes the result.
  T await_resume() { return get(); }

 private:
  friend detail::PromiseBase& detail::promise_of<T>(const future& whole, const char* call) noexcept;

  static constexpr const char* kThen = "pgas::future::then";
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

/// @cond
template <class T>
detail::PromiseBase& detail::promise_of(const future<T>& whole, const char* call) noexcept {
  return whole.promise(call);
}
/// @endcond

}  // namespace pgas
