#include "core/os/file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "core/error.hpp"
#include "core/os/limits.hpp"

namespace pgas {

File::~File() {
  if (*this) close(descriptor_);
}

File File::adopt(int descriptor, std::string_view action) {
  File file(checked(descriptor, action));
  if (descriptor > STDERR_FILENO) return file;
  return File(checked(fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), action));
}

File File::in_memory(const char* label, size_t bytes) {
  // The kernel would answer a larger ftruncate with SIGXFSZ.
  if (const size_t limit = resource_limit(RLIMIT_FSIZE); bytes > limit) {
    throw Error("shared memory of {} bytes exceeds the file size limit of {}; raise `ulimit -f`",
                bytes, limit);
  }
  File file = adopt(memfd_create(label, MFD_CLOEXEC), "create shared memory");
  checked(ftruncate(file.get(), static_cast<off_t>(bytes)), "size shared memory");
  return file;
}

size_t File::size() const {
  struct stat status {};
  checked(fstat(descriptor_, &status), "read a file's size");
  return static_cast<size_t>(status.st_size);
}

void File::keep_across_exec(bool keep) const {
  checked(fcntl(descriptor_, F_SETFD, keep ? 0 : FD_CLOEXEC), "set a descriptor's flags");
}

Pipe Pipe::open() {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "create a pipe");
  return {File::adopt(ends[0], "create a pipe"), File::adopt(ends[1], "create a pipe")};
}

bool reader_is_behind() noexcept {
  std::array<pollfd, 2> sinks{{{STDOUT_FILENO, POLLOUT, 0}, {STDERR_FILENO, POLLOUT, 0}}};
  return poll(sinks.data(), sinks.size(), 0) < std::ssize(sinks);
}

bool write_all(int descriptor, std::string_view text) noexcept {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(static_cast<size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd writable{descriptor, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

}  // namespace pgas
