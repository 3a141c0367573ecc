// Puts and gets that return at once. The local elements must stay until the future is ready.
#pragma once

#include <shmemx.h>

#include <array>
#include <bit>
#include <cstddef>
#include <ranges>
#include <span>
#include <type_traits>

#include "future.hpp"
#include "promise.hpp"
#include "ptr.hpp"
#include "traffic.hpp"

namespace pgas {
namespace detail {

template <class Result, class T>
future<Result> transfer(Promise<Result>* promise, decltype(shmemx_put_nb)* start, T* dest,
                        const T* source, size_t count, int pe) noexcept {
  require_plain_data<T>();
  pgas_request request = nullptr;
  if (count != 0) start(dest, source, count * sizeof(T), pe, &request);
  Traffic::follow(request, promise);
  return future<Result>(promise);
}

}  // namespace detail

/// Starts to copy local elements to any PE.
///
/// @param dest Where the first element goes.
/// @param source The elements, which must stay unchanged until the future is ready.
/// @return A future that is ready once every PE can see the new elements.
///
/// @code{.cpp}
/// pgas::symmetric<double> row(3);
/// const std::vector<double> values = {1, 2, 3};
/// const pgas::ptr<double> next = row.on((pgas::my_pe() + 1) % pgas::n_pes());
/// pgas::put(next, values).get();
/// assert(pgas::get(next + 2).get() == 3);
/// @endcode
/// @ingroup cxx
template <class T>
future<> put(ptr<T> dest, std::span<const std::type_identity_t<T>> source) {
  return detail::transfer(new detail::Promise<void>, shmemx_put_nb, dest.address(), source.data(),
                          source.size(), dest.pe());
}

/// Refuses a temporary container at compile time, as it may be gone before the put is over.
/// @ingroup cxx
template <class T, std::ranges::range Temporary>
requires(!std::ranges::borrowed_range<Temporary>) future<> put(ptr<T>, Temporary&&) {
  static_assert(detail::kNever<Temporary>,
                "pgas: the source is a temporary, which may be gone before the put is over. Keep "
                "it in a variable");
  return {};
}

/// Starts to copy elements from any PE.
///
/// @param dest The room for the elements, whose size says how many to copy. Leave it alone until
///   the future is ready.
/// @param source The first element to read.
/// @return A future that is ready once the elements have arrived.
/// @ingroup cxx
template <class T>
future<> get(std::span<std::remove_const_t<T>> dest, ptr<T> source) {
  return detail::transfer(new detail::Promise<void>, shmemx_get_nb, dest.data(), source.address(),
                          dest.size(), source.pe());
}

/// Starts to read one element from any PE, and returns a future of its value.
/// @ingroup cxx
template <class T>
future<std::remove_const_t<T>> get(ptr<T> source) {
  using Value = std::remove_const_t<T>;
  auto* promise = new detail::Promise<Value>;
  Value& dest = promise->value.emplace(std::bit_cast<Value>(std::array<std::byte, sizeof(T)>{}));
  return detail::transfer(promise, shmemx_get_nb, &dest, source.address(), 1, source.pe());
}

}  // namespace pgas
