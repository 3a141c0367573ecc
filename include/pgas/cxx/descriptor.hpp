// An open file, and the errors of one PE's work on it.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>

namespace pgas::detail {

// What has gone wrong on this PE. FileCall turns it into the exception that all members throw.
class FileError : public std::runtime_error {
 public:
  explicit FileError(const std::string& cause, int number = 0)
      : std::runtime_error(cause), number_(number) {}

  // The errno, or 0 if no system call is at fault.
  int number() const noexcept { return number_; }

 private:
  int number_;
};

inline void check_errno(bool has_succeeded, const char* cause) {
  if (has_succeeded) return;
  const int number = errno;
  throw FileError(cause, number);
}

auto despite_signals(auto system_call) noexcept {
  for (;;) {
    const auto result = system_call();
    if (result >= 0 || errno != EINTR) return result;
  }
}

inline void require_regular_file(const struct stat& status) {
  if (S_ISREG(status.st_mode)) return;
  throw FileError("it is not a regular file", S_ISDIR(status.st_mode) ? EISDIR : EINVAL);
}

// Whether the path means a different file in each process.
inline bool is_private_path(const std::filesystem::path& path) {
  const std::string name = path.lexically_normal();
  return name == "/dev/stdin" || name.starts_with("/dev/fd/") || name.starts_with("/proc/self/");
}

// If a constructor cannot open the file, it leaves the cause in errno.
class Descriptor {
 public:
  Descriptor() = default;
  // Opens for reading. Opening a FIFO does not wait for its writer. Standard input is duplicated,
  // because it may be a socket, which cannot be opened by name.
  explicit Descriptor(const std::filesystem::path& path) noexcept
      : number_(path.native() == "/dev/stdin" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                              : open(path, O_RDONLY | O_NONBLOCK, 0)) {}
  Descriptor(const std::filesystem::path& path, int flags, mode_t mode = 0) noexcept
      : number_(open(path, flags, mode)) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (is_open()) ::close(number_);
  }

  int number() const noexcept { return number_; }
  bool is_open() const noexcept { return number_ >= 0; }

  // These three return false, with the cause in errno, if they fail.
  bool examine(struct stat& status) const noexcept {
    return is_open() && ::fstat(number_, &status) == 0;
  }
  bool sync() const noexcept {
    return despite_signals([&] { return ::fsync(number_); }) == 0;
  }
  bool close() noexcept { return ::close(std::exchange(number_, -1)) == 0; }

  // These two transfer all the bytes, or throw a FileError. One system call moves less than 2 GiB.
  void read_at(uint64_t offset, std::span<std::byte> bytes) const {
    if (!transfer(::pread, offset, bytes, "cannot read")) {
      throw FileError("the file shrank while it was read");
    }
  }
  void write_at(uint64_t offset, std::span<const std::byte> bytes) const {
    if (!transfer(::pwrite, offset, bytes, "cannot write")) throw FileError("cannot write", EIO);
  }

 private:
  static int open(const std::filesystem::path& path, int flags, mode_t mode) noexcept {
    return despite_signals(
        [&] { return ::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode); });
  }

  // Returns false if a call has moved nothing.
  bool transfer(auto system_call, uint64_t offset, auto bytes, const char* failure) const {
    while (!bytes.empty()) {
      const ssize_t moved = despite_signals([&] {
        return system_call(number_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
      });
      check_errno(moved >= 0, failure);
      if (moved == 0) return false;
      offset += static_cast<uint64_t>(moved);
      bytes = bytes.subspan(static_cast<size_t>(moved));
    }
    return true;
  }

  int number_ = -1;
};

}  // namespace pgas::detail
