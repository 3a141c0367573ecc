// Checks an array's indices, and makes a future of the elements that they name.
#pragma once

#include <shmem.h>

#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "calls.hpp"
#include "container.hpp"
#include "error.hpp"
#include "future.hpp"
#include "statement.hpp"

namespace pgas::detail {

[[noreturn, gnu::cold, gnu::noinline]] void refuse_index(const char* call, std::integral auto index,
                                                         size_t size, const char* whole) noexcept {
  fail(call, "index " + std::to_string(index) + " is out of range: " + whole + " has " +
                 std::to_string(size) + (size == 1 ? " element" : " elements"));
}

size_t checked_index(const char* call, std::integral auto index, size_t size) noexcept {
  // A negative index becomes larger than any size.
  if (static_cast<size_t>(index) >= size) [[unlikely]]
    refuse_index(call, index, size, "the array");
  return static_cast<size_t>(index);
}

// The gets have no request between them, so a message to this PE completes them with a quiet. Every
// wait runs that message, and quiescence counts it.
inline void complete_gets(ContainerState& /*array*/, Token<PromiseBase> promise) noexcept {
  shmem_quiet();
  promise->finish();
}

// `start` begins to fill a span, and returns whether it has finished.
template <class T>
future<std::vector<T>> read_elements(const char* call, ContainerState& array, size_t count,
                                     auto start) {
  if constexpr (std::is_same_v<T, bool>) {
    return read_elements<unsigned char>(call, array, count, start)
        .then([](const std::vector<unsigned char>& bytes) {
          return std::vector<bool>(bytes.begin(), bytes.end());
        });
  } else {
    const Statement statement(call);
    auto promise = std::make_unique<Promise<std::vector<T>>>();
    const std::span<T> dest = promise->value.emplace(count);
    bool is_over = false;
    try {
      is_over = start(dest);
    } catch (...) {
      shmem_quiet();  // The program's range has thrown, and gets may be under way.
      throw;
    }
    if (is_over) {
      promise->finish_early();
    } else {
      promise->mark_as_transfer();
      post(my_pe(), complete_gets, StateOf<ContainerState>{array},
           Token<PromiseBase>(promise.get()));
    }
    return future<std::vector<T>>(promise.release());
  }
}

}  // namespace pgas::detail
