#include "debug/race/thread_state.hpp"

#include <pthread.h>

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

std::vector<pgas_race_run>& Runs::close() {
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
// The destructor of a key runs after those of the program's thread-local variables.
ThreadState* ThreadState::find_or_make() {
  if (own_ != nullptr || has_exited_) return own_;
  static std::mutex& mutex = *new std::mutex;
  static auto& spare = *new std::vector<ThreadState*>;
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void*) {
      end_this_thread();
      has_exited_ = true;
      own_->runs.close().clear();
      const std::lock_guard lock(mutex);
      spare.push_back(std::exchange(own_, nullptr));
    });
    return made;
  }();
  const std::lock_guard lock(mutex);
  if (spare.empty()) spare.push_back(new ThreadState);
  own_ = spare.back();
  spare.pop_back();
  own_->detector = 0;
  pthread_setspecific(key, own_);
  return own_;
}

}  // namespace pgas::debug::race
