// Accesses that leave their block or variable, or that are misaligned.
#include <map>
#include <mutex>
#include <shared_mutex>

#include "core/error.hpp"
#include "debug/check/checks.hpp"
#include "debug/program.hpp"

namespace pgas::debug {
namespace {

struct Object {
  size_t bytes;
  bool freed = false;
  std::string name{};  // Empty for a heap block.
};
using Objects = std::map<uintptr_t, Object>;  // Keyed by each object's address on this PE.

// The last object that starts at or before `address`.
const Objects::value_type* nearest(const Objects& objects, uintptr_t address) {
  const auto after = objects.upper_bound(address);
  return after != objects.begin() ? &*std::prev(after) : nullptr;
}

class Bounds final : public Mode {
 public:
  explicit Bounds(const JobParts& parts) : addresses_(parts.router.addresses()) {
    for (auto& [name, address, bytes] : global_variables()) {
      // If several symbols share an address, the largest counts.
      if (Object& known = variables_[address]; bytes > known.bytes) known = {bytes, false, name};
    }
  }

  void allocated(size_t offset, size_t bytes) override {
    const uintptr_t start = address_of({Segment::kHeap, offset});
    const std::lock_guard lock(mutex_);
    blocks_.erase(blocks_.lower_bound(start), blocks_.lower_bound(start + bytes));
    blocks_[start] = {bytes};
  }

  void released(size_t offset) override {
    const std::lock_guard lock(mutex_);
    // allocated() was never called for an allocation that has failed on this PE.
    const auto block = blocks_.find(address_of({Segment::kHeap, offset}));
    if (block != blocks_.end()) block->second.freed = true;
  }

  void touch(const char* argument, Location where, size_t bytes) override {
    if (where.segment == Segment::kHeap) return touch_heap(argument, address_of(where), bytes);
    if (!is_in_the_executable(where.segment)) return;
    const uintptr_t address = address_of(where);
    const auto* variable = nearest(variables_, address);
    if (variable == nullptr) return;
    const auto& [start, object] = *variable;
    if (address < start + object.bytes && address + bytes > start + object.bytes) {
      throw Error("{} {:#x} with {} bytes runs {} bytes past the end of {}, which has {}", argument,
                  address, bytes, address + bytes - start - object.bytes, object.name,
                  object.bytes);
    }
  }

  bool transfer(const Transfer& transfer) override {
    if (transfer.operation) require_aligned("the target", transfer.remote, transfer.bytes);
    if (transfer.signal) require_aligned("sig_addr", transfer.signal->word, sizeof(uint64_t));
    if (transfer.bytes == 0 || transfer.strides || transfer.section != nullptr) return false;
    if (const auto own = addresses_.find(transfer.local, 1, Access::kRead)) {
      touch(transfer.fills_local() ? "dest" : "source", *own, transfer.bytes);
    }
    return false;
  }

 private:
  uintptr_t address_of(Location where) const noexcept {
    return reinterpret_cast<uintptr_t>(addresses_.local(where));
  }

  void touch_heap(const char* argument, uintptr_t address, size_t bytes) {
    const std::shared_lock lock(mutex_);
    const auto* block = nearest(blocks_, address);
    const uintptr_t end = block != nullptr ? block->first + block->second.bytes : 0;
    if (block == nullptr || (block->second.freed && address >= end)) {
      throw Error("{} {:#x} is in no allocation", argument, address);
    }
    if (block->second.freed) {
      throw Error("{} {:#x} is in a block of {} bytes that has been freed", argument, address,
                  block->second.bytes);
    }
    if (address + bytes > end) {
      throw Error("{} {:#x} with {} bytes runs {} bytes past the end of an allocation of {}{}",
                  argument, address, bytes, address + bytes - end, block->second.bytes,
                  address > end ? ", or is in freed memory" : "");
    }
  }

  // Checking the offset is enough, as segments start on a page.
  static void require_aligned(const char* what, Location where, size_t bytes) {
    if (where.offset % bytes == 0) return;
    throw Error("{} is misaligned: an atomic word of {} bytes starts {} past a multiple of that",
                what, bytes, where.offset % bytes);
  }

  const AddressMap& addresses_;
  Objects variables_;
  std::shared_mutex mutex_;
  Objects blocks_;  // A freed block stays until a new block covers its start.
};

}  // namespace

std::unique_ptr<Mode> check_bounds(const JobParts& parts) {
  return std::make_unique<Bounds>(parts);
}

}  // namespace pgas::debug
