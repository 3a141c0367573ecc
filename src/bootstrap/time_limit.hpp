// Time limits on calls to a launcher, which has none of its own for most.
#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <optional>

#include "core/os/thread.hpp"

namespace pgas {

// Calls `wait_for(slice)` until it returns true, for `limit` in all. The time is counted in slices,
// as the clock also runs while this PE is stopped.
template <class Wait>
bool wait_in_slices(std::chrono::milliseconds limit, Wait wait_for) {
  for (constexpr std::chrono::milliseconds kSlice{100}; limit.count() > 0; limit -= kSlice) {
    if (wait_for(kSlice)) return true;
  }
  return false;
}

// Runs `call` on a thread that is abandoned after `limit`. So `call` must own all that it uses.
// Each time that the limit runs out, `is_excused` may grant as much again.
template <class Call>
auto within(std::chrono::milliseconds limit, Call call,
            const std::function<bool()>& is_excused = {}) -> std::optional<decltype(call())> {
  const auto task = std::make_shared<std::packaged_task<decltype(call())()>>(std::move(call));
  auto result = task->get_future();
  Thread thread = start_thread("pgas/launcher", [task] { (*task)(); });
  const auto is_done = [&](auto time) {
    return result.wait_for(time) == std::future_status::ready;
  };
  do {
    if (wait_in_slices(limit, is_done)) return result.get();
  } while (is_excused && is_excused());
  thread.detach();
  return std::nullopt;
}

}  // namespace pgas
