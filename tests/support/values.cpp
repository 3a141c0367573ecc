#include "support/values.h"

#include <gtest/gtest.h>

namespace pgas::test {

void report_mismatch(std::string_view what, size_t index, size_t count, const std::string& actual,
                     const std::string& expected) {
  ADD_FAILURE() << what << ": element " << index << " of " << count << " is " << actual
                << ", expected " << expected;
}

}  // namespace pgas::test
