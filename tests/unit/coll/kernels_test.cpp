#include "coll/kernels.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "unit/generators.hpp"

namespace pgas::test {
namespace {

// Every version that this CPU can run, in place on either side, against one element at a time.
template <class Op, class T>
void check_versions() {
  const auto count = any_between<size_t>(0, 300);
  const auto left = *rc::gen::container<std::vector<T>>(count, rc::gen::arbitrary<T>());
  const auto right = *rc::gen::container<std::vector<T>>(count, rc::gen::arbitrary<T>());
  std::vector<T> expected(count);
  for (size_t i = 0; i < count; ++i) expected[i] = static_cast<T>(Op::of(left[i], right[i]));

  std::vector<decltype(coll::Operator::kernel)> versions{coll::combine<Op, T>};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) versions.push_back(coll::combine_with_avx2<Op, T>);
#endif
  for (const auto version : versions) {
    std::vector<T> result = left;
    version(result.data(), result.data(), right.data(), count);
    RC_ASSERT(result == expected);
    result = right;
    version(result.data(), left.data(), result.data(), count);
    RC_ASSERT(result == expected);
  }
}

RC_GTEST_PROP(Kernels, GiveTheSameResultsInVectorsOfAnyWidth, ()) {
  check_versions<coll::Sum, double>();
  check_versions<coll::Product, int64_t>();
  check_versions<coll::Min, float>();
  check_versions<coll::Max, int8_t>();
}

}  // namespace
}  // namespace pgas::test
