#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

namespace pgas::detail {

template <class T>
std::string name_of_type() {
  const std::string_view signature = __PRETTY_FUNCTION__;
  const size_t start = signature.find("T = ") + 4;
  const size_t end = std::min(signature.find(';', start), signature.size() - 1);
  return std::string(signature.substr(start, end - start));
}

}  // namespace pgas::detail
