#include "debug/race/thread_state.hpp"

#include <pthread.h>

#include <climits>

#include "debug/race/threads.hpp"

namespace pgas::debug::race {

bool Runs::add(uintptr_t site, Interval bytes, bool writes, uintptr_t caller) {
  pgas_race_run& run = table_[PGAS_RACE_RUN_OF(site)];
  const uintptr_t origin = 2 * caller + (writes ? 1 : 0);
  if (run.site == site && run.origin == origin && bytes.start <= run.end &&
      bytes.end >= run.start) {
    run.start = std::min(run.start, bytes.start);
    run.end = std::max(run.end, bytes.end);
    return true;
  }
  run.site != 0 ? closed_.push_back(run) : in_use_.push_back(&run);
  run = {site, bytes.start, bytes.end, origin};
  return closed_.size() < kMostClosed;
}

Access Runs::access_of(const pgas_race_run& run) noexcept {
  return {.kind = run.origin % 2 != 0 ? Access::Kind::kWrite : Access::Kind::kRead,
          .role = Access::Role::kProgram,
          .site = run.origin / 2};
}

Vector<pgas_race_run>& Runs::close() {
  for (pgas_race_run* run : in_use_) closed_.push_back(std::exchange(*run, {}));
  in_use_.clear();
  return closed_;
}

OpenCall& ThreadState::open_call() {
  const CallFrame* frame = CallFrame::current();
  const auto found = std::ranges::find(open_calls, frame, &OpenCall::frame);
  return found != open_calls.end() ? *found : open_calls.emplace_back(OpenCall{frame});
}

// A state is used again and never freed, as the hooks of its exiting thread still read its runs.
ThreadState* ThreadState::find_or_make() {
  if (own_ != nullptr || exit_rounds_ != 0) return own_;
  static constinit std::mutex mutex;
  static constinit ThreadState* spare = nullptr;
  static constinit pthread_key_t key{};
  [[maybe_unused]] static const int created = pthread_key_create(&key, [](void* value) {
    // The destructors of the program's keys may still call the library, so ours goes last.
    if (++exit_rounds_ < PTHREAD_DESTRUCTOR_ITERATIONS) {
      pthread_setspecific(key, value);
      return;
    }
    end_this_thread();
    own_->runs.close().clear();
    const std::lock_guard lock(mutex);
    own_->next_spare_ = spare;
    spare = std::exchange(own_, nullptr);
  });
  const std::lock_guard lock(mutex);
  own_ = spare != nullptr ? std::exchange(spare, spare->next_spare_)
                          : std::construct_at(FromMalloc<ThreadState>().allocate(1));
  own_->detector = 0;
  pthread_setspecific(key, own_);
  return own_;
}

}  // namespace pgas::debug::race
