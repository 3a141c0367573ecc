// A regular file that all members of a team read.
#pragma once

#include <sys/stat.h>

#include <cstdint>

#include "descriptor.hpp"
#include "file_call.hpp"

namespace pgas::detail {

class SharedInput {
 public:
  // Collective. All members have then opened the same file.
  explicit SharedInput(const FileCall& call) {
    identity_ = call.ask_first([&] {
      open(call.path(), "cannot open the file");
      return identify();
    });
    call.on_all([&] {
      if (descriptor_.is_open()) return;
      open(call.path(),
           "cannot open the file that rank 0 has found. All PEs must see the same file");
      if (identify() == identity_) return;
      throw FileError(
          "this PE finds another file than rank 0 does. All PEs must see the same file");
    });
  }

  const Descriptor& descriptor() const noexcept { return descriptor_; }
  uint64_t size() const noexcept { return identity_.size; }

  void require_unchanged() const {
    if (identify() != identity_) throw FileError("the file changed while it was read");
  }

 private:
  // The device is left out, because each node numbers its mounts in its own way.
  struct Identity {
    uint64_t inode;
    uint64_t size;
    int64_t modified_seconds;
    int64_t modified_nanoseconds;

    bool operator==(const Identity&) const = default;
  };

  // It looks before it opens, as opening a device or a FIFO has effects of its own.
  void open(const std::filesystem::path& path, const char* failure) {
    struct stat status;
    check_errno(::stat(path.c_str(), &status) == 0, failure);
    require_regular_file(status);
    descriptor_ = Descriptor(path);
    check_errno(descriptor_.is_open(), failure);
  }

  Identity identify() const {
    struct stat status;
    check_errno(descriptor_.examine(status), "cannot examine the file");
    return {status.st_ino, static_cast<uint64_t>(status.st_size), status.st_mtim.tv_sec,
            status.st_mtim.tv_nsec};
  }

  Descriptor descriptor_;
  Identity identity_{};
};

}  // namespace pgas::detail
