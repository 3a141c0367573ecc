// Has the members of a team write a file that replaces the old one whole, or not at all.
#pragma once

#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>

#include "descriptor.hpp"
#include "file_call.hpp"

namespace pgas::detail {

// The file that opening `path` for writing would reach. It need not exist.
inline std::filesystem::path follow_links(std::filesystem::path path) {
  constexpr int kMostLinks = 40;
  for (int links = 0; links <= kMostLinks; ++links) {
    if (is_private_path(path)) throw FileError("it is another file in each process", EINVAL);
    std::error_code is_no_link;
    const std::filesystem::path next = std::filesystem::read_symlink(path, is_no_link);
    if (is_no_link) return path;
    path = path.parent_path() / next;
  }
  throw FileError("cannot follow the link", ELOOP);
}

// One PE's temporary file beside a target. The destructor removes it unless it has been committed.
class Replacement {
 public:
  explicit Replacement(const std::filesystem::path& path)
      : old_(examine_old(path)), target_(follow_links(path)) {
    if (!target_.has_filename()) throw FileError("the path names no file", ENOENT);
    const std::filesystem::path directory = target_.has_parent_path() ? target_.parent_path() : ".";
    // A directory that may be written but not read cannot be synced, and is used all the same.
    directory_ = Descriptor(directory, O_RDONLY | O_DIRECTORY);
    check_errno(directory_.is_open() || errno == EACCES, "cannot open the directory");
    temporary_ = directory / unique_name();
    // The new contents of a private file are never open to others.
    file_ = Descriptor(temporary_, O_WRONLY | O_CREAT | O_EXCL, old_ ? kOwnerOnly : 0666);
    check_errno(file_.is_open(), "cannot create a temporary file in the directory");
  }
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement() {
    if (!is_committed_) ::unlink(temporary_.c_str());
  }

  // Returns the name by which the writers can open the file, whatever the umask is.
  std::string share() {
    const mode_t created = mode();
    final_mode_ = old_ ? old_->st_mode & ALLPERMS : created;
    set_mode(created | kOwnerOnly);
    return temporary_;
  }

  // The writers have synced and closed the file.
  void commit() {
    if (old_) keep_owners(*old_);
    set_mode(final_mode_);
    sync_and_close(file_);
    check_errno(::rename(temporary_.c_str(), target_.c_str()) == 0,
                "cannot rename the temporary file");
    is_committed_ = true;
    // EINVAL comes from a file system that does not sync directories.
    check_errno(!directory_.is_open() || directory_.sync() || errno == EINVAL,
                "the new file is in place, but its directory cannot be synced");
  }

  // A network file system may report a failed write only now.
  static void sync_and_close(Descriptor& file) {
    check_errno(file.sync(), "cannot sync the temporary file");
    check_errno(file.close(), "cannot close the temporary file");
  }

 private:
  static constexpr mode_t kOwnerOnly = S_IRUSR | S_IWUSR;

  static std::optional<struct stat> examine_old(const std::filesystem::path& path) {
    struct stat status;
    if (::stat(path.c_str(), &status) != 0) {
      check_errno(errno == ENOENT, "cannot examine the file");
      return std::nullopt;
    }
    require_regular_file(status);
    // A rename would ignore the file's write protection.
    check_errno(::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) == 0, "cannot write");
    return status;
  }

  // A member that finds a file of this name has found this very file.
  static std::string unique_name() {
    uint64_t bits = 0;
    check_errno(despite_signals([&] { return ::getrandom(&bits, sizeof bits, 0); }) >= 0,
                "cannot choose a name for the temporary file");
    return ".pgas-" + std::to_string(bits) + ".tmp";
  }

  mode_t mode() const {
    struct stat status;
    check_errno(file_.examine(status), "cannot examine the temporary file");
    return status.st_mode & ALLPERMS;
  }

  // Some file systems give all files one mode, and refuse every chmod.
  void set_mode(mode_t wanted) const {
    check_errno(mode() == wanted || ::fchmod(file_.number(), wanted) == 0,
                "cannot set the permissions of the temporary file");
  }

  // Only root can give a file away. If even the group changes, it gets no more than others had.
  void keep_owners(const struct stat& old) noexcept {
    if (::fchown(file_.number(), old.st_uid, old.st_gid) == 0) return;
    if (::fchown(file_.number(), static_cast<uid_t>(-1), old.st_gid) == 0) return;
    final_mode_ &= ~mode_t{S_IRWXG} | (final_mode_ & S_IRWXO) << 3;
  }

  std::optional<struct stat> old_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  Descriptor directory_;
  Descriptor file_;
  mode_t final_mode_ = 0;
  bool is_committed_ = false;
};

// Calls `write(descriptor)` on each member, and then replaces the call's file. It is collective.
void replace_file(const FileCall& call, auto write) {
  std::optional<Replacement> replacement;  // Rank 0 has it.
  try {
    const std::filesystem::path temporary =
        call.ask_first([&] { return replacement.emplace(call.path()).share(); });
    call.on_all([&] {
      Descriptor file(temporary, O_WRONLY | O_NOFOLLOW);
      check_errno(file.is_open(),
                  "cannot open the temporary file that rank 0 has made. All PEs must see the same "
                  "directory");
      write(file);
      Replacement::sync_and_close(file);
    });
    call.on_first([&] { replacement->commit(); });
  } catch (const std::runtime_error&) {
    // A member that threw earlier could end the job before the temporary file is gone.
    replacement.reset();
    call.members().barrier();
    throw;
  }
}

}  // namespace pgas::detail
