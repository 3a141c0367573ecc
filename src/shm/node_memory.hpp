#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/os/file.hpp"
#include "core/os/mapping.hpp"
#include "memory/address_map.hpp"
#include "shm/file_exchange.hpp"
#include "shm/program_image.hpp"

namespace pgas::shm {

// This PE's symmetric memory and its node neighbours', mapped and entered in an AddressMap.
// Each PE has one file for the library segment and both heaps, and one for its globals.
class NodeMemory {
 public:
  struct Member {
    int pe;
    FileExchange::Address address;
    bool runs_our_executable;
  };

  struct Config {
    int pe;
    std::vector<Member> members;  // Evenly spaced, in ascending order, this PE included.
    size_t library_bytes;
    Location local_heap_size;  // A word of the library segment.
    size_t local_capacity;     // A multiple of the huge page size.
    size_t heap_capacity;      // A multiple of the page size.
    size_t heap_origin;  // The heap has this many more bytes, before the address that is aligned.
    const ProgramImage& image;
    const File* globals;  // Null if the globals could not be moved onto a file.
  };

  // Collective over the node. The heap starts with no bytes in use.
  NodeMemory(const Config& config, const FileExchange& exchange, AddressMap& addresses);
  NodeMemory(const NodeMemory&) = delete;
  NodeMemory& operator=(const NodeMemory&) = delete;
  ~NodeMemory() { addresses_.clear(); }

  // The heap's origin is a multiple of this on every PE, which bounds what a block can ask for.
  static size_t heap_alignment(size_t capacity) noexcept;

  std::span<std::byte> heap() const noexcept { return own_.bytes().subspan(heap_offset_); }
  std::span<std::byte> local_heap() const noexcept {
    return own_.bytes().first(heap_offset_).subspan(library_bytes_);
  }
  const File& file() const noexcept { return file_; }
  size_t heap_offset() const noexcept { return heap_offset_; }

  // Follows each growth of the local heap.
  void publish_local_heap_size() const noexcept;

  // For a process that ends with this memory mapped. A leak checker reads all that it can, and so
  // would fill in the parts that the heaps of the node's PEs have never grown to.
  void close_unused() const noexcept;

  // For a process that is exiting, in which other threads may still touch this memory.
  void leave_mapped() noexcept;

  // In a forked child: from now on its writes to the heap are its own.
  void make_private() const;

 private:
  std::vector<std::byte*>& table(Segment segment) { return tables_[static_cast<size_t>(segment)]; }
  std::atomic_ref<size_t> local_heap_size_in(std::byte* library) const noexcept;
  void enter(int pe, std::byte* library, std::byte* globals);
  void map_neighbour(const Member& member, const std::vector<File>& files);

  AddressMap& addresses_;
  PeSet node_;
  Location local_heap_size_;
  size_t library_bytes_;
  size_t heap_offset_;
  File file_;
  Mapping own_;
  std::vector<Mapping> neighbours_;
  std::array<std::vector<std::byte*>, kSegmentCount> tables_;
};

}  // namespace pgas::shm
