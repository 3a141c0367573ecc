#pragma once

#include <atomic>
#include <future>
#include <memory>

#include "core/os/file.hpp"

namespace pgas::oshrun {

// Copies our standard input, on a thread that lives until the input or this process ends.
class InputCopier {
 public:
  // Starts to read at once. What it reads waits for send_to().
  InputCopier();

  void send_to(File sink) { sink_.set_value(std::move(sink)); }
  bool has_read_anything() const noexcept { return *has_read_; }

 private:
  std::promise<File> sink_;
  std::shared_ptr<std::atomic<bool>> has_read_ = std::make_shared<std::atomic<bool>>();
};

}  // namespace pgas::oshrun
