#pragma once

namespace pgas {

// A C library's function as the deleter of a std::unique_ptr.
template <auto Destroy>
struct Destroyer {
  void operator()(auto* object) const noexcept { Destroy(object); }
};

}  // namespace pgas
