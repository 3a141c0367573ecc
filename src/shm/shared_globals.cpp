#include "shm/shared_globals.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <filesystem>

#include "core/error.hpp"
#include "core/os/mapping.hpp"
#include "core/os/thread.hpp"

namespace pgas::shm {
namespace {

// A page's entry in /proc/self/pagemap.
constexpr uint64_t kPresentOrSwapped = uint64_t{3} << 62;
constexpr size_t kEntriesPerRead = 8192;

// pread or pwrite in full. It bypasses the C library, where a sanitizer would object to accesses to
// the red zones between variables.
bool try_transfer(long call, const File& file, void* memory, size_t bytes, size_t offset) noexcept {
  for (size_t done = 0; done < bytes;) {
    const long moved = syscall(call, file.get(), static_cast<std::byte*>(memory) + done,
                               bytes - done, offset + done);
    if (moved > 0) {
      done += static_cast<size_t>(moved);
    } else if (moved == 0 || errno != EINTR) {
      return false;
    }
  }
  return true;
}

void transfer(long call, const File& file, void* memory, size_t bytes, size_t offset) {
  if (!try_transfer(call, file, memory, bytes, offset)) throw_errno("copy the global variables");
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

  file_ = File::in_memory("pgas-globals", image_.all_writable().size());
  const File page_map(checked(open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC), "open pagemap"));
  // Nothing may allocate from here on: in a static program, malloc's state is among the variables.
  std::vector<uint64_t> entries(kEntriesPerRead);
  for (const auto& piece : image_.writable) store(piece, page_map, entries);
  for (const auto& piece : image_.writable) {
    map_over(piece.pages, file_, offset_of(piece.pages.data()), Sharing::kShared);
  }
}

size_t SharedGlobals::offset_of(const std::byte* address) const noexcept {
  return static_cast<size_t>(address - image_.globals.data());
}

// Pages of zeros that were never touched stay holes, so a huge array costs nothing.
void SharedGlobals::store(const ProgramImage::Piece& piece, const File& page_map,
                          std::span<uint64_t> entries) const {
  const auto write = [&](std::byte* from, size_t bytes) {
    transfer(SYS_pwrite64, file_, from, bytes, offset_of(from));
  };
  write(piece.pages.data(), piece.loaded_bytes);

  const size_t page = page_size();
  for (auto rest = piece.pages.subspan(piece.loaded_bytes); !rest.empty();
       rest = rest.subspan(entries.size() * page)) {
    entries = entries.first(std::min(entries.size(), rest.size() / page));
    transfer(SYS_pread64, page_map, entries.data(), entries.size() * sizeof(uint64_t),
             reinterpret_cast<uintptr_t>(rest.data()) / page * sizeof(uint64_t));
    for (size_t i = 0; i < entries.size(); ++i) {
      if ((entries[i] & kPresentOrSwapped) != 0) write(&rest[i * page], page);
    }
  }
}

std::byte* SharedGlobals::take_snapshot() const noexcept {
  void* memory = mmap(nullptr, image_.all_writable().size(), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  auto* snapshot = static_cast<std::byte*>(memory);
  for (off_t data = 0, hole = 0; (data = lseek(file_.get(), hole, SEEK_DATA)) >= 0;) {
    hole = lseek(file_.get(), data, SEEK_HOLE);
    if (hole < 0 || !try_transfer(SYS_pread64, file_, snapshot + data,
                                  static_cast<size_t>(hole - data), static_cast<size_t>(data))) {
      drop_snapshot(snapshot);
      return nullptr;
    }
  }
  return snapshot;
}

void SharedGlobals::drop_snapshot(std::byte* snapshot) const noexcept {
  munmap(snapshot, image_.all_writable().size());
}

bool SharedGlobals::replace_with(std::byte* snapshot) const noexcept {
  const bool replaced = std::ranges::all_of(image_.writable, [&](const ProgramImage::Piece& piece) {
    const std::span pages = piece.pages;
    return mremap(snapshot + offset_of(pages.data()), pages.size(), pages.size(),
                  MREMAP_MAYMOVE | MREMAP_FIXED, pages.data()) != MAP_FAILED;
  });
  drop_snapshot(snapshot);
  return replaced;
}

}  // namespace pgas::shm
