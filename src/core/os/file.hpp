#pragma once

#include <cstddef>
#include <string_view>
#include <utility>

namespace pgas {

// Owns a file descriptor.
class File {
 public:
  File() = default;
  explicit File(int descriptor) noexcept : descriptor_(descriptor) {}
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~File();

  // Takes a new close-on-exec descriptor, or throws as checked() does. A descriptor below 3 is
  // moved to a higher number, as the program may still use the standard stream that it has closed.
  static File adopt(int descriptor, std::string_view action);

  // A sparse file in memory. It has no name anywhere, so nothing outlives its last user.
  static File in_memory(const char* label, size_t bytes);

  int get() const noexcept { return descriptor_; }
  explicit operator bool() const noexcept { return descriptor_ >= 0; }
  size_t size() const;
  void keep_across_exec(bool keep) const;

 private:
  int descriptor_ = -1;
};

struct Pipe {
  static Pipe open();

  File read_end;
  File write_end;
};

// Whether our standard output or standard error is full, and so holds up whoever writes to it.
bool reader_is_behind() noexcept;

// Returns false, with errno set, if the descriptor will not take all of `text`.
bool write_all(int descriptor, std::string_view text) noexcept;

}  // namespace pgas
