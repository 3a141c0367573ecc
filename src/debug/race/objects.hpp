// What lies at an address of this process: whose memory it is, and what a report calls it.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/intervals.hpp"
#include "debug/program.hpp"
#include "rma/router.hpp"

namespace pgas::debug::race {

inline Interval interval_of(const void* start, size_t bytes) noexcept {
  return {reinterpret_cast<size_t>(start), reinterpret_cast<size_t>(start) + bytes};
}

// A range of some PE's memory.
struct Range {
  int pe;
  Location start;
  size_t bytes;
};

class Objects {
 public:
  explicit Objects(const Router& router);

  // Whether other PEs can write there.
  bool is_shared(size_t address) const;

  // Empty unless `bytes` starts in the memory of a neighbour, as from shmem_ptr.
  std::optional<Range> at_a_neighbour(Interval bytes) const;
  void add_neighbour(int pe);

  // Empty for constants, and for memory that this PE does not have, which the access itself
  // reports.
  Interval own(Location start, size_t bytes) const;

  // Blocks are named by the calling thread's call, which has `made` them: "allocated".
  void add_block(Interval bytes, const char* made);

  // As "bytes 72 to 79 of the block allocated at halo.c:12".
  std::string describe(Interval bytes) const;

 private:
  struct Block {
    size_t end;
    const char* made;
    Caller caller;
  };
  struct Mapping {
    int pe;
    Segment segment;
  };

  const AddressMap& addresses_;
  int pe_;
  std::vector<Symbols::Variable> variables_ = global_variables();
  std::map<size_t, Block> blocks_;      // By start. A block stays until a new one covers it.
  std::map<size_t, Mapping> mappings_;  // By start.
  bool has_blocks_of_its_own_ = false;
};

}  // namespace pgas::debug::race
