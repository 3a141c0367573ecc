#include "memory/memory_checker.hpp"

#include "core/bytes.hpp"
#include "core/os/memcheck.hpp"
#include "memory/allocator.hpp"

// These are null unless the program has brought AddressSanitizer.
// NOLINTBEGIN(readability-identifier-naming): the sanitizer chooses the names.
extern "C" {
[[gnu::weak, gnu::visibility("default")]] void __asan_poison_memory_region(const volatile void*,
                                                                           size_t);
[[gnu::weak, gnu::visibility("default")]] void __asan_unpoison_memory_region(const volatile void*,
                                                                             size_t);
}
// NOLINTEND(readability-identifier-naming)

namespace pgas {
namespace {

using enum memcheck::Request;

constexpr size_t kGrain = Allocator::kGrain;

// Of a freed block. Its shadow takes an eighth as much, even if the block was never touched.
constexpr size_t kMostPoisoned = kGiB;

bool has_address_sanitizer() noexcept { return &__asan_poison_memory_region != nullptr; }

}  // namespace

bool MemoryChecker::is_present() noexcept {
  return has_address_sanitizer() || memcheck::is_running();
}

// AddressSanitizer's marks would outlive the mapping. After a finalize at exit the memory stays
// mapped, and later exit handlers may still read their blocks.
MemoryChecker::~MemoryChecker() {
  for (const auto& [block, bytes] : blocks_) {
    memcheck::ask(kFreeLike, {block, size_t{0}});
    memcheck::ask(kMakeDefined, {block, bytes});
  }
  unpoison({0, memory_.size()});
}

void MemoryChecker::forbid(Interval bytes) {
  memcheck::ask(kMakeNoAccess, at(bytes));
  poison(bytes);
}

// The contents count as defined, since memcheck cannot see another PE's put.
void MemoryChecker::allocated(size_t offset, size_t bytes, size_t red_zone) {
  released(offset);
  const size_t end = offset + bytes;
  blocks_.emplace(&memory_[offset], bytes);
  unpoison({offset, round_up(end, kGrain)});
  memcheck::ask(kMallocLike, at({offset, end}), /*defined=*/true);
  forbid({end, round_up(end + red_zone, kGrain)});
}

void MemoryChecker::released(size_t offset) {
  const auto block = blocks_.extract(&memory_[offset]);
  if (!block) return;
  memcheck::ask(kFreeLike, {block.key(), size_t{0}});
  poison({offset, offset + std::min(round_up(block.mapped(), kGrain), kMostPoisoned)});
}

std::optional<size_t> MemoryChecker::size_of(size_t offset) const {
  const auto block = blocks_.find(&memory_[offset]);
  return block != blocks_.end() ? std::optional(block->second) : std::nullopt;
}

void MemoryChecker::poison(Interval bytes) {
  if (!has_address_sanitizer() || bytes.size() == 0) return;
  __asan_poison_memory_region(at(bytes).data(), bytes.size());
  poisoned_.add(bytes);
}

void MemoryChecker::unpoison(Interval bytes) {
  poisoned_.for_each_within(
      bytes, [&](Interval part) { __asan_unpoison_memory_region(at(part).data(), part.size()); });
  poisoned_.remove(bytes);
}

}  // namespace pgas
