#include "memory/allocator.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <map>
#include <vector>

#include "unit/generators.hpp"

namespace pgas::test {
namespace {

constexpr size_t kCapacity = 8192;
constexpr size_t kGrain = 16;

// The plainest allocator state there is: a flag for each byte.
class Model {
 public:
  bool is_free(size_t offset, size_t bytes) const {
    return offset + bytes <= kCapacity &&
           std::none_of(used_.begin() + offset, used_.begin() + offset + bytes, std::identity());
  }

  bool has_room(size_t bytes, size_t alignment) const {
    for (size_t offset = 0; offset < kCapacity; offset += std::max(alignment, kGrain)) {
      if (is_free(offset, bytes)) return true;
    }
    return false;
  }

  void add(size_t offset, size_t bytes) {
    blocks_[offset] = bytes;
    std::fill_n(used_.begin() + offset, bytes, true);
  }

  std::pair<size_t, size_t> remove_any() {
    const auto block = std::next(blocks_.begin(), any_between<size_t>(0, blocks_.size() - 1));
    const std::pair<size_t, size_t> removed = *block;
    std::fill_n(used_.begin() + removed.first, removed.second, false);
    blocks_.erase(block);
    return removed;
  }

  bool empty() const { return blocks_.empty(); }

 private:
  std::vector<bool> used_ = std::vector<bool>(kCapacity);
  std::map<size_t, size_t> blocks_;
};

void allocate_any(Allocator& allocator, Model& model) {
  const auto bytes = any_between<size_t>(1, 600);
  const size_t alignment = size_t{1} << any_between(0, 10);
  const auto offset = allocator.allocate(bytes, alignment);
  RC_ASSERT(offset.has_value() == model.has_room(bytes, alignment));
  if (!offset) return;
  RC_ASSERT(*offset % alignment == 0U);
  RC_ASSERT(model.is_free(*offset, bytes));
  RC_ASSERT(allocator.size_of(*offset).value_or(0) >= bytes);
  model.add(*offset, bytes);
}

void resize_any(Allocator& allocator, Model& model) {
  const auto [offset, old_bytes] = model.remove_any();
  const auto bytes = any_between<size_t>(1, 900);
  const bool resized = allocator.resize(offset, bytes);
  RC_ASSERT(resized == model.is_free(offset, bytes));
  model.add(offset, resized ? bytes : old_bytes);
}

void release_any(Allocator& allocator, Model& model) {
  const size_t offset = model.remove_any().first;
  allocator.release(offset);
  RC_ASSERT(!allocator.size_of(offset).has_value());
}

RC_GTEST_PROP(Allocator, NeverOverlapsAndFailsOnlyWhenThereIsNoRoom, ()) {
  Allocator allocator(kCapacity);
  Model model;
  for (int steps = any_between(1, 150); steps > 0; --steps) {
    const int choice = model.empty() ? 0 : any_between(0, 4);
    (choice < 3 ? allocate_any : choice == 3 ? resize_any : release_any)(allocator, model);
  }
  while (!model.empty()) release_any(allocator, model);
  RC_ASSERT(allocator.allocate(kCapacity, 1).value_or(kCapacity) == 0U);
}

TEST(Allocator, FindsTheOneAlignedGapAmongManyThatAreNot) {
  Allocator allocator(kCapacity);
  while (allocator.allocate(kGrain, 1)) {
  }
  for (size_t offset = kGrain; offset < 4000; offset += 2 * kGrain) allocator.release(offset);
  allocator.release(4096);

  EXPECT_EQ(allocator.allocate(kGrain, 4096), 4096U);
}

TEST(Allocator, RefusesSizesThatWouldWrapAround) {
  Allocator allocator(kCapacity);
  EXPECT_EQ(allocator.allocate(SIZE_MAX, 1), std::nullopt);
  EXPECT_EQ(allocator.allocate(1, 1), 0U);
  EXPECT_FALSE(allocator.resize(0, SIZE_MAX));
}

}  // namespace
}  // namespace pgas::test
