#include "shm/shared_globals.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <filesystem>

#include "core/error.hpp"
#include "core/thread.hpp"

namespace pgas::shm {
namespace {

// A page's entry in /proc/self/pagemap.
constexpr uint64_t kPresentOrSwapped = uint64_t{3} << 62;
constexpr size_t kEntriesPerRead = 8192;

// pread or pwrite in full. It goes round the C library, where a sanitizer would object to the
// padding that it keeps between variables.
void transfer(long call, const File& file, void* memory, size_t bytes, size_t offset) {
  for (size_t done = 0; done < bytes;) {
    const long moved = syscall(call, file.get(), static_cast<std::byte*>(memory) + done,
                               bytes - done, offset + done);
    if (moved > 0) {
      done += static_cast<size_t>(moved);
    } else if (moved == 0 || errno != EINTR) {
      throw_errno("copy the global variables");
    }
  }
}

bool only_thread() {
  const std::filesystem::directory_iterator threads("/proc/self/task");
  return std::distance(begin(threads), end(threads)) == 1;
}

}  // namespace

SharedGlobals::SharedGlobals(ProgramImage image) : image_(std::move(image)) {
  // A write between the copy and the switch would be lost.
  if (!only_thread()) throw Error("the library was loaded after the program had started threads");
  const SignalBlock no_handlers;

  file_ = File::in_memory("pgas-globals", image_.globals.size());
  const File page_map(checked(open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC), "open pagemap"));
  for (const auto& piece : image_.writable) store(piece, page_map);
  for (const auto& piece : image_.writable) {
    map_over(piece.pages, file_, offset_of(piece.pages.data()), Sharing::kShared);
  }
}

size_t SharedGlobals::offset_of(const std::byte* address) const noexcept {
  return static_cast<size_t>(address - image_.globals.data());
}

// Pages of zeros that were never touched stay holes, so a huge array costs nothing.
void SharedGlobals::store(const ProgramImage::Piece& piece, const File& page_map) const {
  const auto write = [&](std::byte* from, size_t bytes) {
    transfer(SYS_pwrite64, file_, from, bytes, offset_of(from));
  };
  write(piece.pages.data(), piece.loaded_bytes);

  const size_t page = page_size();
  std::vector<uint64_t> entries;
  for (auto rest = piece.pages.subspan(piece.loaded_bytes); !rest.empty();
       rest = rest.subspan(entries.size() * page)) {
    entries.resize(std::min(kEntriesPerRead, rest.size() / page));
    transfer(SYS_pread64, page_map, entries.data(), entries.size() * sizeof(uint64_t),
             reinterpret_cast<uintptr_t>(rest.data()) / page * sizeof(uint64_t));
    for (size_t i = 0; i < entries.size(); ++i) {
      if ((entries[i] & kPresentOrSwapped) != 0) write(&rest[i * page], page);
    }
  }
}

Mapping SharedGlobals::private_copy(std::span<std::byte> pages) const {
  Mapping copy = Mapping::anonymous(pages.size());
  const size_t start = offset_of(pages.data());
  const size_t end = start + pages.size();
  const auto seek = [&](size_t from, int what) {
    const off_t found = lseek(file_.get(), static_cast<off_t>(from), what);
    if (found < 0 && errno == ENXIO) return end;
    return std::min(end, static_cast<size_t>(checked(found, "find the global variables")));
  };
  for (size_t data = seek(start, SEEK_DATA); data < end;) {
    const size_t hole = seek(data, SEEK_HOLE);
    transfer(SYS_pread64, file_, copy.data() + (data - start), hole - data, data);
    data = seek(hole, SEEK_DATA);
  }
  return copy;
}

SharedGlobals::Snapshot SharedGlobals::snapshot() const {
  Snapshot copies;
  for (const auto& piece : image_.writable) copies.push_back(private_copy(piece.pages));
  return copies;
}

void SharedGlobals::replace_with(Snapshot snapshot) const {
  for (size_t i = 0; i < snapshot.size(); ++i) {
    std::move(snapshot[i]).move_over(image_.writable[i].pages.data());
  }
}

}  // namespace pgas::shm
