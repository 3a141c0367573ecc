// Joins several futures into one.
#pragma once

#include <algorithm>
#include <array>
#include <coroutine>
#include <exception>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "codecs.hpp"
#include "future.hpp"
#include "promise.hpp"

namespace pgas {
namespace detail {

inline constexpr const char* kWhenAll = "pgas::when_all";

// Awaits a promise, and leaves the result in it.
struct Finish {
  bool await_ready() const noexcept { return promise->finished(); }
  bool await_suspend(std::coroutine_handle<> coroutine) const noexcept {
    return promise->resume_when_finished(coroutine);
  }
  void await_resume() const noexcept {}

  PromiseBase* promise;
};

// The warning is as needless as for continue_with().
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wsubobject-linkage"
#endif

// `futures` own the promises, and `collect` makes the result of their values. Every
// exception is taken, because one that stayed in its future would end the job.
template <class Promises, class Futures, class Collect>
future<std::invoke_result_t<Collect&, Futures&>> await_all(Promises promises, Futures futures,
                                                           Collect collect) {
  std::exception_ptr first;
  for (PromiseBase* promise : promises) {
    co_await Finish{promise};
    const std::exception_ptr thrown = promise->take_exception();
    if (!first) first = thrown;
  }
  if (first) std::rethrow_exception(first);
  co_return collect(futures);
}

#pragma GCC diagnostic pop

template <class Promises, class Futures, class Collect>
auto join(Promises promises, Futures futures, Collect collect) {
  const bool holds_transfer = std::ranges::any_of(promises, &PromiseBase::holds_transfer);
  auto all = await_all(std::move(promises), std::move(futures), collect);
  if (holds_transfer) promise_of(all, kWhenAll).follow_transfer();
  return all;
}

template <class T>
T take_value(future<T>& finished) {
  return finished.get();
}
inline std::monostate take_value(future<>& /*finished*/) noexcept { return {}; }

template <class... T>
auto join_each(future<T>... futures) {
  const std::array<PromiseBase*, sizeof...(T)> promises{&promise_of(futures, kWhenAll)...};
  return join(promises, std::tuple<future<T>...>(std::move(futures)...),
              []([[maybe_unused]] auto& owned) {
                if constexpr (!(std::is_void_v<T> && ...)) {
                  const auto take_all = [](auto&... each) {
                    return std::tuple<decltype(take_value(each))...>(take_value(each)...);
                  };
                  return std::apply(take_all, owned);
                }
              });
}

}  // namespace detail

/// Returns a future that is ready once all of `futures` are. They are then empty.
///
/// It waits for all, even if one has thrown. It then has the exception of the first argument that
/// has one, and the other exceptions are discarded.
///
/// Destroying the new future waits for the transfers among `futures`. But it is not itself a
/// transfer, so a function of post() may not wait for it.
///
/// @return A future of a `std::tuple` of the results, in which a `std::monostate` stands for
/// `void`. If all results are `void`, it is a `future<>`.
///
/// @code{.cpp}
/// auto both = pgas::when_all(pgas::rpc(0, pgas::my_pe), pgas::rpc(0, pgas::n_pes));
/// assert(both.get() == std::tuple(0, pgas::n_pes()));
/// @endcode
/// @ingroup cxx
template <class... Futures>
requires(detail::kIsA<std::remove_reference_t<Futures>, future>&&...) auto when_all(
    Futures&&... futures) {
  // NOLINTNEXTLINE(bugprone-move-forwarding-reference): named futures are consumed too.
  return detail::join_each(std::move(futures)...);
}

/// Returns a future that is ready once all of a vector's futures are.
///
/// The rules for exceptions and transfers are those of the other when_all().
/// @return A future of a `std::vector<T>` of the results, or a `future<>` if `T` is `void`.
/// @ingroup cxx
template <class T>
auto when_all(std::vector<future<T>> futures) {
  std::vector<detail::PromiseBase*> promises;
  promises.reserve(futures.size());
  for (const future<T>& each : futures)
    promises.push_back(&detail::promise_of(each, detail::kWhenAll));
  return detail::join(std::move(promises), std::move(futures), []([[maybe_unused]] auto& owned) {
    if constexpr (!std::is_void_v<T>) {
      std::vector<T> values;
      values.reserve(owned.size());
      for (future<T>& each : owned) values.push_back(each.get());
      return values;
    }
  });
}

}  // namespace pgas
