// The system calls behind for_each_line().
#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <system_error>

#include "descriptor.hpp"
#include "error.hpp"

namespace pgas::detail {

inline constexpr const char* kForEachLine = "pgas::for_each_line";

// The size of a stream, which is any input that only one PE can read, from start to end.
inline constexpr uint64_t kUnknownSize = std::numeric_limits<uint64_t>::max();

struct FileFacts {
  uint64_t size = kUnknownSize;
  int error = 0;  // The errno that says why the file cannot be read.
};

inline FileFacts find_facts(const std::filesystem::path& path) {
  struct stat status;
  if (::stat(path.c_str(), &status) != 0) return {.error = errno};
  if (S_ISDIR(status.st_mode)) return {.error = EISDIR};
  if (S_ISFIFO(status.st_mode) && !is_private_path(path)) {
    // Opening and closing a FIFO would break its writer's pipe.
    return {.error = ::faccessat(AT_FDCWD, path.c_str(), R_OK, AT_EACCESS) == 0 ? 0 : errno};
  }
  const Descriptor file(path);
  if (!file.examine(status)) return {.error = errno};
  if (!S_ISREG(status.st_mode) || is_private_path(path)) return {};

  // Files in /proc claim to be empty, and those in /sys claim bytes that they do not have.
  char last = 0;
  if (status.st_size == 0 || ::pread(file.number(), &last, 1, status.st_size - 1) != 1) return {};
  return {.size = static_cast<uint64_t>(status.st_size)};
}

// A file that rank 0 has found readable. The other members are no longer listening for errors, so
// any error ends the job.
class InputFile {
 public:
  InputFile(const std::filesystem::path& path, uint64_t size)
      : path_(path), size_(size), descriptor_(path) {
    struct stat status;
    if (!descriptor_.examine(status)) {
      const std::string cause = std::generic_category().message(errno);
      refuse("rank 0 found the file, but this PE cannot open it: " + cause + kAdvice);
    }
    if (size != kUnknownSize && static_cast<uint64_t>(status.st_size) != size) {
      refuse("rank 0 found " + std::to_string(size) + " bytes, but this PE finds " +
             std::to_string(status.st_size) + kAdvice);
    }
  }

  const std::filesystem::path& path() const noexcept { return path_; }

  // Returns the number of bytes read, which is 0 at the end, or nothing if the caller should try
  // again. A stream ignores `offset`. Bytes that a file has gained since it was opened are left
  // out.
  std::optional<size_t> read(std::span<char> into, uint64_t offset) const {
    if (size_ == kUnknownSize) return read_stream(into);
    if (offset == size_) return 0;
    const ssize_t bytes =
        ::pread(descriptor_.number(), into.data(), std::min<uint64_t>(into.size(), size_ - offset),
                static_cast<off_t>(offset));
    if (bytes == 0) refuse("the file shrank while it was read");
    return checked(bytes);
  }

 private:
  static constexpr const char* kAdvice =
      ". All PEs must see the same file, and it must not change while they read it";

  // It waits only briefly, so that the caller can serve other PEs while the writer is slow.
  std::optional<size_t> read_stream(std::span<char> into) const {
    constexpr int kPatienceMs = 1;
    pollfd request = {.fd = descriptor_.number(), .events = POLLIN, .revents = 0};
    const int ready = ::poll(&request, 1, kPatienceMs);
    if (ready == 0) return std::nullopt;
    return checked(ready < 0 ? ready : ::read(descriptor_.number(), into.data(), into.size()));
  }

  std::optional<size_t> checked(ssize_t result) const {
    if (result >= 0) return static_cast<size_t>(result);
    if (errno == EINTR || errno == EAGAIN) return std::nullopt;
    refuse(std::generic_category().message(errno));
  }

  [[noreturn, gnu::cold]] void refuse(const std::string& cause) const {
    fail(kForEachLine, path_.native() + ": " + cause);
  }

  const std::filesystem::path& path_;
  uint64_t size_;
  Descriptor descriptor_;
};

}  // namespace pgas::detail
