#include "core/os/time_limit.hpp"

#include <future>
#include <memory>

#include "core/os/thread.hpp"

namespace pgas {

bool succeeds_within(std::chrono::milliseconds limit, std::function<void()> call,
                     const std::function<bool()>& is_excused) noexcept try {
  const auto task = std::make_shared<std::packaged_task<void()>>(std::move(call));
  auto result = task->get_future();
  Thread thread = start_thread("pgas/leave", [task] { (*task)(); });
  const auto is_done = [&](auto time) {
    return result.wait_for(time) == std::future_status::ready;
  };
  while (!wait_in_slices(limit, is_done)) {
    if (is_excused && is_excused()) continue;
    thread.detach();
    return false;
  }
  result.get();
  return true;
} catch (const std::exception&) {
  return false;
}

}  // namespace pgas
