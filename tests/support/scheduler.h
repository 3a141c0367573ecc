#pragma once

#include <ucontext.h>

#include <functional>
#include <list>
#include <vector>

namespace pgas::test {

// Runs tasks, which have stacks of their own, in turn on this thread.
class Scheduler {
 public:
  void add(std::function<void()> body) {
    Task& task = tasks_.emplace_back(std::move(body));
    getcontext(&task.context);
    task.context.uc_stack = {task.stack.data(), 0, task.stack.size()};
    task.context.uc_link = &home_;
    makecontext(&task.context, start, 0);
  }

  // Returns when all tasks have ended. `set_hook` is like shmemx_set_yield_hook().
  void run(auto set_hook) {
    current_ = this;
    set_hook(yield, nullptr);
    while (!tasks_.empty()) {
      swapcontext(&home_, &tasks_.front().context);
      tasks_.front().body ? tasks_.splice(tasks_.end(), tasks_, tasks_.begin())
                          : tasks_.pop_front();
    }
    set_hook(nullptr, nullptr);
  }

  static int yield(void* /*user*/ = nullptr) {
    swapcontext(&current_->tasks_.front().context, &current_->home_);
    return current_->tasks_.size() > 1 ? 1 : 0;
  }

 private:
  struct Task {
    explicit Task(std::function<void()> work) : body(std::move(work)) {}

    std::function<void()> body;  // Empty once it has ended.
    std::vector<std::byte> stack = std::vector<std::byte>(size_t{256} << 10);
    ucontext_t context{};
  };

  static void start() {
    Task& task = current_->tasks_.front();
    task.body();
    task.body = nullptr;
  }

  static inline Scheduler* current_ = nullptr;

  std::list<Task> tasks_;
  ucontext_t home_{};
};

}  // namespace pgas::test
